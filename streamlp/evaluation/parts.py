"""The part of a stream that a protocol scores."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

TRAINING_ENDS = 0.70
VALIDATION_ENDS = 0.85


class Part(NamedTuple):
    """The messages with `after` < time <= `until`."""

    after: float
    until: float

    def rows(self, times: NDArray[np.float64]) -> slice:
        """Where it lies among sorted times."""
        return slice(*times.searchsorted(self, "right").tolist())


def find_part(name: str, time_quantile: Callable[[float], float]) -> Part:
    if name == "test":
        return Part(float(time_quantile(VALIDATION_ENDS)), math.inf)
    if name == "validation":
        return Part(float(time_quantile(TRAINING_ENDS)), float(time_quantile(VALIDATION_ENDS)))
    raise ValueError(f"part must be 'test' or 'validation', not {name!r}")
