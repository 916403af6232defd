"""The columns of a feature row: what each means, and how a classifier gets to see it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, inline, kernel
from streamlp.quickmath import rough_log2


class Kind(NamedTuple):
    """A classifier sees (log₂(1 + gain × value) − centre) / spread; without a gain, the value."""

    gain: float
    centre: float
    spread: float


PLAIN = Kind(gain=0, centre=0, spread=1)


class Feature(NamedTuple):
    kind: Kind = PLAIN
    meaning: str = ""
    prior: float = 0.0  # its weight before anything is learned


class Scaling(NamedTuple):
    """The kinds of all columns, as terms of one formula that vectorises."""

    gain: Array
    logarithmic: Array
    linear: Array
    shift: Array


def scaling_of(features: Mapping[str, Feature]) -> Scaling:
    gain, centre, spread = np.array([f.kind for f in features.values()], np.float32).T.copy()
    return Scaling(gain, 1 / spread, (gain == 0) / spread, centre / spread)


@inline
def scale_row(scaling: Scaling, values: Array, scaled: Array) -> None:
    for i in range(len(values)):
        log = rough_log2(np.float32(1) + scaling.gain[i] * values[i])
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
