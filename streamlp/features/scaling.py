"""Feature scaling: how a classifier gets to see each column of a row."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, kernel, unaliased
from streamlp.compiled.arithmetic import rough_log2
from streamlp.compiled.references import by_reference


class Scale(NamedTuple):
    """A classifier sees (log₂(1 + gain × value) − centre) / deviation; with no gain, the value.

    The logarithm of a negative value is minus that of its size.
    """

    gain: float
    centre: float
    deviation: float


PLAIN = Scale(gain=0, centre=0, deviation=1)


class Feature(NamedTuple):
    scale: Scale = PLAIN
    meaning: str = ""
    prior: float = 0.0  # its weight before anything is learned

    def __deepcopy__(self, memo: object) -> "Feature":
        return self  # copying them all would be most of copying a small model


@by_reference
class Scaling(NamedTuple):
    """The scales of all columns, as terms of one formula that vectorises."""

    gain: Array
    logarithmic: Array
    linear: Array
    shift: Array


def scaling_of(features: Mapping[str, Feature]) -> Scaling:
    gain, centre, deviation = np.array([f.scale for f in features.values()], np.float32).T.copy()
    return Scaling(gain, 1 / deviation, (gain == 0) / deviation, centre / deviation)


@unaliased
def scale_row(scaling: Scaling, values: Array, scaled: Array) -> None:
    for i in range(len(values)):
        log = np.copysign(rough_log2(np.float32(1) + scaling.gain[i] * abs(values[i])), values[i])
        scaled[i] = scaling.logarithmic[i] * log + scaling.linear[i] * values[i] - scaling.shift[i]


def scaled(scaling: Scaling, values: Array) -> Array:
    """Rows of values as a classifier sees them."""
    result = np.empty_like(values)
    _scale_rows(scaling, values, result)
    return result


@kernel
def _scale_rows(scaling: Scaling, values: Array, result: Array) -> None:
    for row in range(len(values)):
        scale_row(scaling, values[row], result[row])
