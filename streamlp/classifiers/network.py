"""The arithmetic of the built-in classifier: one hidden layer, and a sampled softmax.

Rows gather in a batch of fixed size, and each full batch is one matrix product.
"""

from typing import NamedTuple

import numpy as np

from streamlp.classifiers.descent import Descent, descend
from streamlp.compiled import Array, inline, kernel, record, subroutine, unaliased
from streamlp.compiled.matmul import multiply, multiply_sparse
from streamlp.compiled.references import by_reference
from streamlp.features.block import LEARN, SAMPLE, FeatureRows
from streamlp.features.scaling import Scaling, scale_row

BATCH_ROWS = 120
TILE_ROWS = 8  # scored at a time: few enough to have most of their blank columns in common

# A row in the batch. `size` is its group's, on the group's first row.
EXAMPLE = record(size="i4", target="f4", weight="f4", offset="f4", logit="f4", error="f4")


@by_reference
class Network(NamedTuple):
    descent: Descent
    scaling: Scaling
    floors: Array  # [unit]: 0 for a rectifier, −∞ for the one linear unit

    filled: Array  # one number: the rows in the batch
    examples: Array  # [row]
    batch: Array  # [row, feature + 1]; the last column is all ones

    hidden: Array  # [row, unit]
    tile: Array  # [row, feature + 1]: rows being scored, how far they differ, and their blank


def consume(network: Network, rows: FeatureRows) -> Array:
    """Go through the groups in order: learn from some, and give the logits of the others."""
    logits = np.empty(len(rows.values), np.float32)
    _consume(network, rows, np.empty(rows.values.shape[1], np.uint32), logits)
    return logits


@kernel
def _consume(network: Network, rows: FeatureRows, used: Array, logits: Array) -> None:
    for number, group in enumerate(rows.groups):
        if group.kind != LEARN:
            if number == 0 or rows.groups[number - 1].kind != SAMPLE:  # else it has that one's
                _weigh_blank(network, rows.blanks[number])
            values = rows.values[group.start : group.stop]
            _predict(network, values, used, logits[group.start : group.stop])
            continue
        start = _make_room(network, group.stop - group.start)
        for row in range(group.start, group.stop):
            example = network.examples[start + row - group.start]
            example.target, example.weight = row == group.start, 1
            # Often-drawn negatives would otherwise be learned as worse than they are.
            example.offset = -np.log(min(rows.candidates[row].density, np.float32(1)))
            scale_row(network.scaling, rows.values[row], network.batch[start + row - group.start])


@kernel
def learn_labelled(network: Network, values: Array, labels: Array, weights: Array) -> None:
    """Learn rows that are each a yes or a no by themselves."""
    for row in range(len(values)):
        place = _make_room(network, 1)
        example = network.examples[place]
        example.target, example.weight, example.offset = labels[row], weights[row], 0
        scale_row(network.scaling, values[row], network.batch[place])


@inline
def _weigh_blank(network: Network, blank: Array) -> None:
    """Keep the scaled row last in the tile, and its product last among the hidden rows."""
    scale_row(network.scaling, blank, network.tile[-1])
    multiply(network.tile[-1:], network.descent.average[:-1], network.hidden[-1:])


@inline
def _predict(network: Network, values: Array, used: Array, logits: Array) -> None:
    """Half of a row is as in its blank, so only the columns that differ are multiplied."""
    weights, tile, hidden = network.descent.average, network.tile, network.hidden
    for first in range(0, len(values), TILE_ROWS):
        size, count, spread = min(TILE_ROWS, len(values) - first), 0, tile[-2]
        for column in range(len(used)):
            spread[column] = 0
        for row in range(size):
            scale_row(network.scaling, values[first + row], tile[row])
            _subtract(tile[row][:-1], tile[-1], spread)
        for column in range(len(used)):
            used[np.uint32(count)] = column
            count += spread[column] != 0
        multiply_sparse(tile[:size], used[:count], weights[:-1], hidden[:size])
        for row in range(size):
            logits[first + row] = _read_out(network, hidden[row], hidden[-1], weights[-1])


@unaliased
def _subtract(row: Array, blank: Array, spread: Array) -> None:
    for column in range(len(row)):
        row[column] -= blank[column]
        spread[column] += abs(row[column])


@inline
def _read_out(network: Network, hidden: Array, shift: Array | None, readout: Array) -> np.float32:
    logit = np.float32(0)
    for unit in range(len(hidden)):
        value = hidden[unit] if shift is None else hidden[unit] + shift[unit]
        logit += (value if value > network.floors[unit] else np.float32(0)) * readout[unit]
    return logit


@inline
def _make_room(network: Network, size: int) -> int:
    """The place in the batch for a new group, after training on the batch if it is due."""
    # Batches start small, so that a short stream is learned from too.
    capacity = min(BATCH_ROWS, 8 + network.descent.schedule[0].steps)
    if network.filled[0] and network.filled[0] + size > capacity:
        _train(network)
    start = network.filled[0]
    network.examples[start].size = size
    network.filled[0] += size
    return start


@subroutine
def _train(network: Network) -> None:
    size, weights, gradient = network.filled[0], network.descent.weights, network.descent.gradient
    batch, hidden = network.batch[:size], network.hidden[:size]
    multiply(batch, weights[:-1], hidden)
    for row in range(size):
        example = network.examples[row]
        example.logit = _read_out(network, hidden[row], None, weights[-1]) + example.offset
    row = 0
    while row < size:
        _find_errors(network.examples[row : row + network.examples[row].size])
        row += network.examples[row].size

    readout, readout_gradient, floors = weights[-1], gradient[-1], network.floors
    for unit in range(len(readout)):
        readout_gradient[unit] = 0
    for row in range(size):
        error, units = network.examples[row].error, hidden[row]
        for unit in range(len(units)):
            passed = error if units[unit] > floors[unit] else np.float32(0)
            readout_gradient[unit] += passed * units[unit]
            units[unit] = passed * readout[unit]
    multiply(batch.T, hidden, gradient[:-1])
    descend(network.descent, batch)
    network.filled[0] = 0


@inline
def _find_errors(examples: Array) -> None:
    """The gradient of a softmax over the group. A row alone competes with a logit of zero."""
    top = np.float32(0) if len(examples) == 1 else examples[0].logit
    for example in examples:
        top = max(top, example.logit)
    total = np.exp(-top) if len(examples) == 1 else np.float32(0)
    for example in examples:
        example.error = np.exp(max(example.logit - top, np.float32(-30)))
        total += example.error
    for example in examples:
        example.error = example.weight * (example.error / total - example.target)
