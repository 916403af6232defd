"""The optimiser: gradient descent in which the features count as uncorrelated.

Features overlap heavily, which slows plain descent down. Multiplying each gradient by the inverse
of the features' second moments, as K-FAC does (Martens and Grosse 2015), learns about as much from
one pass over a stream as RMSprop does from four.
"""

import math
from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, aligned_zeros, inline, record
from streamlp.compiled.matmul import multiply
from streamlp.compiled.references import by_reference

SCHEDULE = record(steps="i8", rate="f8")

_SETTLING_STEPS = 300  # after about this many, the rate falls as 1 / √steps
_LEAST_RATE = 0.15  # of the first rate: a stream may always change
_AVERAGED_STEPS = 100
_ENERGY_STEPS = 200
_RIDGE = 0.2  # keeps a rare or redundant feature from taking huge steps


@by_reference
class Descent(NamedTuple):
    """In a matrix of weights, the rows are the features, then the biases, then the read-out."""

    schedule: Array  # one SCHEDULE
    weights: Array  # [feature + 2, unit]
    average: Array  # a running mean of the weights, which is steadier than they are
    moments: Array  # [feature + 1, feature + 1], the last being the constant 1
    inverse: Array  # of the moments, as they were a little while ago
    energy: Array  # [layer, unit]: running mean of the squared gradient

    gradient: Array  # like `weights`, filled by the caller
    direction: Array
    pace: Array  # like `energy`
    scratch: Array  # like `moments`


def start_descent(weights: Array, rate: float) -> Descent:
    inputs, units = len(weights) - 1, weights.shape[1]
    descent = Descent(
        schedule=np.array([(0, rate)], SCHEDULE),
        weights=aligned_zeros(weights.shape, np.float32),
        average=aligned_zeros(weights.shape, np.float32),
        moments=np.zeros((inputs, inputs), np.float32),
        inverse=np.eye(inputs, dtype=np.float32),
        energy=np.zeros((2, units), np.float32),
        gradient=aligned_zeros(weights.shape, np.float32),
        direction=aligned_zeros(weights.shape, np.float32),
        pace=np.zeros((2, units), np.float32),
        scratch=np.zeros((inputs, inputs), np.float32),
    )
    descent.weights[...] = descent.average[...] = weights
    return descent


@inline
def descend(descent: Descent, batch: Array) -> None:
    """Take one step against `descent.gradient`, which came from these rows."""
    schedule = descent.schedule[0]
    schedule.steps += 1
    steps = schedule.steps
    if steps <= 64 or steps % 16 == 0:
        _track_moments(descent, batch, 1 / min(steps, 64))
    if steps & (steps - 1) == 0 or steps % 512 == 0:
        invert(descent.moments, _RIDGE, descent.inverse)

    gradient, direction = descent.gradient, descent.direction
    multiply(descent.inverse, gradient[:-1], direction[:-1])
    first, second = descent.pace[0], descent.pace[1]
    for unit in range(len(first)):
        direction[-1, unit] = gradient[-1, unit]
        first[unit], second[unit] = 0, gradient[-1, unit] ** 2
    for row in range(len(gradient) - 1):
        for unit in range(len(first)):
            first[unit] += gradient[row, unit] * direction[row, unit]

    rate = np.float32(schedule.rate * max((1 + steps / _SETTLING_STEPS) ** -0.5, _LEAST_RATE))
    fade = np.float32(1 / min(steps, _ENERGY_STEPS))
    for layer in range(2):
        pace, energy = descent.pace[layer], descent.energy[layer]
        share = np.float32(1 if layer else 1 / (len(gradient) - 1))
        for unit in range(len(pace)):
            # The constant bounds the step of an idle unit, and keeps denormal floats away.
            energy[unit] += fade * (share * abs(pace[unit]) + np.float32(1e-4) - energy[unit])
            pace[unit] = rate / math.sqrt(energy[unit])

    follow = np.float32(max(8 / (steps + 7), 1 / _AVERAGED_STEPS))
    for row in range(len(gradient)):
        weights, average = descent.weights[row], descent.average[row]
        pace = second if row == len(gradient) - 1 else first
        for unit in range(len(weights)):
            weight = weights[unit] - pace[unit] * direction[row, unit]
            weights[unit], average[unit] = weight, average[unit] + follow * (weight - average[unit])


@inline
def _track_moments(descent: Descent, batch: Array, fade: float) -> None:
    moments, latest = descent.moments, descent.scratch
    multiply(batch.T, batch, latest)
    kept, added = np.float32(1 - fade), np.float32(fade / len(batch))
    for row in range(len(moments)):
        for column in range(len(moments)):
            moment = kept * moments[row, column] + added * latest[row, column]
            moments[row, column] = moment if abs(moment) > 1e-12 else 0


@inline
def invert(moments: Array, ridge: float, inverse: Array) -> None:
    """(moments + ridge)⁻¹ by Gauss-Jordan, which needs no pivoting on a positive matrix."""
    size = len(moments)
    for row in range(size):
        for column in range(size):
            inverse[row, column] = moments[row, column]
        inverse[row, row] += ridge + 1e-4 * moments[row, row]
    for place in range(size):
        pivot, scale = inverse[place], 1 / inverse[place, place]
        pivot[place] = 1
        for column in range(size):
            pivot[column] *= inverse.dtype.type(scale)
        for row in range(size):
            if row != place:
                other = inverse[row]
                factor, other[place] = other[place], 0
                for column in range(size):
                    other[column] -= factor * pivot[column]
