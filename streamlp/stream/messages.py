"""The fields of a message, and a batch of messages, column by column."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamlp.utils.table import Table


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

    def __repr__(self) -> str:
        return repr(Table(self._asdict())).replace("Table of", "Messages in", 1)

    def _repr_html_(self) -> str:
        return Table(self._asdict())._repr_html_().replace("Table of", "Messages in", 1)


FIELDS = Messages._fields
REQUIRED_FIELDS = FIELDS[:3]
# The types of a message in a record array, where its ids are numbers.
NUMBERED = dict(zip(FIELDS, ("i4", "i4", "f8", "f8"), strict=True))


def whole_timestamps(batches: Iterable[Messages]) -> Iterator[Messages]:
    """The same sorted messages, in batches that never split a timestamp."""
    waiting: list[Messages] = []
    for batch in batches:
        if not batch.size:
            continue
        last_begins = int(batch.time.searchsorted(batch.time[-1]))
        if last_begins or (waiting and waiting[0].time[0] < batch.time[0]):
            yield _joined([*waiting, batch.take(slice(last_begins))])
            waiting = []
        waiting.append(batch.take(slice(last_begins, None)))
    if waiting:
        yield _joined(waiting)


def _joined(batches: list[Messages]) -> Messages:
    return Messages(*map(np.concatenate, zip(*batches, strict=True)))
