"""The arithmetic of the built-in classifier: one hidden layer, trained by RMSprop.

Rows gather in a batch of fixed size, and each full batch is one matrix product. Scores come from a
running average of the weights, which is steadier than the weights themselves.
"""

import math
from typing import NamedTuple

import numpy as np

from streamlp.block import LEARN, Rows
from streamlp.columns import Scaling, scale_row
from streamlp.compiled import Array, Record, inline, kernel, multiply, record

BATCH_ROWS = 96
# Scoring always multiplies a whole tile, so that a row's rounding never depends on its company.
TILE_ROWS = 16

# A row in the batch. `size` is its group's, on the group's first row.
LESSON = record(size="i4", target="f4", weight="f4", offset="f4", logit="f4", error="f4")
SCHEDULE = record(
    rows="i8", steps="i8", rate="f8", settle="f8", floor="f8", memory="f8", keep="f8", shrink="f8"
)


class Network(NamedTuple):
    """In a matrix of weights, the rows are the features, then the biases, then the read-out."""

    schedule: Array  # one SCHEDULE
    weights: Array  # [feature + 2, unit]
    average: Array
    squares: Array  # running mean of the squared gradient
    lessons: Array  # [row]
    batch: Array  # [row, feature + 1]; the last column is all ones

    scaling: Scaling
    floors: Array  # [unit]: 0 for a rectifier, −∞ for the one linear unit
    gradient: Array
    hidden: Array  # [row, unit]
    tile: Array


@kernel
def consume(network: Network, rows: Rows, logits: Array) -> None:
    """Go through the groups in order: learn from some, and write the logits of the others."""
    first = stop = 0  # rows still to be scored
    for group in rows.groups:
        if group.kind != LEARN:
            stop = group.stop
            continue
        predict(network, rows.values[first:stop], logits[first:stop])
        first = stop = group.stop
        start = _make_room(network, group.stop - group.start)
        for row in range(group.start, group.stop):
            lesson = network.lessons[start + row - group.start]
            lesson.target, lesson.weight = row == group.start, 1
            # Often-drawn rivals would otherwise be learned as worse than they are.
            lesson.offset = -np.log(min(rows.candidates[row].prominence, np.float32(1)))
            scale_row(network.scaling, rows.values[row], network.batch[start + row - group.start])
    predict(network, rows.values[first:stop], logits[first:stop])


@kernel
def learn_labelled(network: Network, values: Array, labels: Array, weights: Array) -> None:
    """Learn rows that are each a yes or a no by themselves."""
    for row in range(len(values)):
        place = _make_room(network, 1)
        lesson = network.lessons[place]
        lesson.target, lesson.weight, lesson.offset = labels[row], weights[row], 0
        scale_row(network.scaling, values[row], network.batch[place])


@kernel
def predict(network: Network, values: Array, logits: Array) -> None:
    hidden = network.hidden[:TILE_ROWS]
    for first in range(0, len(values), TILE_ROWS):
        size = min(TILE_ROWS, len(values) - first)
        for row in range(size):
            scale_row(network.scaling, values[first + row], network.tile[row])
        multiply(network.tile, network.average[:-1], hidden)
        for row in range(size):
            logits[first + row] = _read_out(hidden[row], network.floors, network.average[-1])


@inline
def _read_out(hidden: Array, floors: Array, readout: Array) -> np.float32:
    logit = np.float32(0)
    for unit in range(len(hidden)):
        logit += (hidden[unit] if hidden[unit] > floors[unit] else np.float32(0)) * readout[unit]
    return logit


@inline
def _make_room(network: Network, size: int) -> int:
    """The place in the batch for a new group, after training on the batch if it is due."""
    schedule = network.schedule[0]
    # Batches start small, so that a short stream is learned from too.
    if schedule.rows and schedule.rows + size > min(BATCH_ROWS, 8 + schedule.steps):
        _train(network)
    start = schedule.rows
    network.lessons[start].size = size
    schedule.rows += size
    return start


@kernel
def _train(network: Network) -> None:
    schedule, weights, gradient = network.schedule[0], network.weights, network.gradient
    batch, hidden = network.batch[: schedule.rows], network.hidden[: schedule.rows]
    multiply(batch, weights[:-1], hidden)
    for row in range(schedule.rows):
        lesson = network.lessons[row]
        lesson.logit = _read_out(hidden[row], network.floors, weights[-1]) + lesson.offset
    row = 0
    while row < schedule.rows:
        _find_errors(network.lessons[row : row + network.lessons[row].size])
        row += network.lessons[row].size

    readout, readout_gradient, floors = weights[-1], gradient[-1], network.floors
    for unit in range(len(readout)):
        readout_gradient[unit] = 0
    for row in range(schedule.rows):
        error, units = network.lessons[row].error, hidden[row]
        for unit in range(len(units)):
            passed = error if units[unit] > floors[unit] else np.float32(0)
            readout_gradient[unit] += passed * units[unit]
            units[unit] = passed * readout[unit]
    multiply(batch.T, hidden, gradient[:-1])
    _descend(network, schedule)
    schedule.rows = 0


@inline
def _find_errors(lessons: Array) -> None:
    """The gradient of a softmax over the group. A row alone competes with a logit of zero."""
    top = np.float32(0) if len(lessons) == 1 else lessons[0].logit
    for lesson in lessons:
        top = max(top, lesson.logit)
    total = np.exp(-top) if len(lessons) == 1 else np.float32(0)
    for lesson in lessons:
        lesson.error = np.exp(max(lesson.logit - top, np.float32(-30)))
        total += lesson.error
    for lesson in lessons:
        lesson.error = lesson.weight * (lesson.error / total - lesson.target)


@inline
def _descend(network: Network, schedule: Record) -> None:
    schedule.steps += 1
    rate = np.float32(
        schedule.rate * max(1 / math.sqrt(1 + schedule.steps / schedule.settle), schedule.floor)
    )
    forget = np.float32(max(1 / schedule.steps, schedule.keep))
    follow = np.float32(max(8 / (schedule.steps + 7), 1 / schedule.memory))
    keep = np.float32(1 - rate * schedule.shrink)
    for row in range(len(network.weights)):
        weights, average = network.weights[row], network.average[row]
        gradient, squares = network.gradient[row], network.squares[row]
        for unit in range(len(weights)):
            # The constant bounds the step on a rare feature, and keeps denormals away.
            squares[unit] += forget * (gradient[unit] ** 2 + np.float32(1e-4) - squares[unit])
            weights[unit] = keep * weights[unit] - rate * gradient[unit] / np.sqrt(squares[unit])
        for unit in range(len(weights)):
            average[unit] += follow * (weights[unit] - average[unit])
