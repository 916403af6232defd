"""A batch of messages, column by column."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Messages(NamedTuple):
    """Four arrays of one length, in the order `learn_many` takes: `model.learn_many(*batch)`."""

    src: NDArray[Any]
    dst: NDArray[Any]
    time: NDArray[np.float64]
    weight: NDArray[np.float64]

    @property
    def size(self) -> int:
        return len(self.time)

    def take(self, rows: slice | NDArray[Any]) -> "Messages":
        """The messages picked by a slice, a mask or an array of positions."""
        return Messages(*(column[rows] for column in self))
