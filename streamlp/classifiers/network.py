"""The arithmetic of the built-in classifier: one hidden layer, and a sampled softmax.

Rows gather in a batch of fixed size, and each full batch is one matrix product.
"""

from typing import NamedTuple

import numpy as np

from streamlp.classifiers.descent import Descent, descend
from streamlp.compiled import Array, inline, kernel, record
from streamlp.compiled.matmul import multiply
from streamlp.features.block import LEARN, FeatureRows
from streamlp.features.scaling import Scaling, scale_row

BATCH_ROWS = 120
TILE_ROWS = 16  # scored at a time: few enough to stay in the fastest cache

# A row in the batch. `size` is its group's, on the group's first row.
EXAMPLE = record(size="i4", target="f4", weight="f4", offset="f4", logit="f4", error="f4")


class Network(NamedTuple):
    descent: Descent
    scaling: Scaling
    floors: Array  # [unit]: 0 for a rectifier, −∞ for the one linear unit

    filled: Array  # one number: the rows in the batch
    examples: Array  # [row]
    batch: Array  # [row, feature + 1]; the last column is all ones

    hidden: Array  # [row, unit]
    tile: Array


@kernel
def consume(network: Network, rows: FeatureRows, logits: Array) -> None:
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
            example = network.examples[start + row - group.start]
            example.target, example.weight = row == group.start, 1
            # Often-drawn negatives would otherwise be learned as worse than they are.
            example.offset = -np.log(min(rows.candidates[row].density, np.float32(1)))
            scale_row(network.scaling, rows.values[row], network.batch[start + row - group.start])
    predict(network, rows.values[first:stop], logits[first:stop])


@kernel
def learn_labelled(network: Network, values: Array, labels: Array, weights: Array) -> None:
    """Learn rows that are each a yes or a no by themselves."""
    for row in range(len(values)):
        place = _make_room(network, 1)
        example = network.examples[place]
        example.target, example.weight, example.offset = labels[row], weights[row], 0
        scale_row(network.scaling, values[row], network.batch[place])


@kernel
def predict(network: Network, values: Array, logits: Array) -> None:
    weights = network.descent.average
    for first in range(0, len(values), TILE_ROWS):
        size = min(TILE_ROWS, len(values) - first)
        hidden = network.hidden[:size]
        for row in range(size):
            scale_row(network.scaling, values[first + row], network.tile[row])
        multiply(network.tile[:size], weights[:-1], hidden)
        for row in range(size):
            logits[first + row] = _read_out(hidden[row], network.floors, weights[-1])


@inline
def _read_out(hidden: Array, floors: Array, readout: Array) -> np.float32:
    logit = np.float32(0)
    for unit in range(len(hidden)):
        logit += (hidden[unit] if hidden[unit] > floors[unit] else np.float32(0)) * readout[unit]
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


@kernel
def _train(network: Network) -> None:
    size, weights, gradient = network.filled[0], network.descent.weights, network.descent.gradient
    batch, hidden = network.batch[:size], network.hidden[:size]
    multiply(batch, weights[:-1], hidden)
    for row in range(size):
        example = network.examples[row]
        example.logit = _read_out(hidden[row], network.floors, weights[-1]) + example.offset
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
