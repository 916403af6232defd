"""A source's messages, checked and in time order."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamlp.io.reading.options import option
from streamlp.stream.messages import NUMBERED, Messages
from streamlp.utils.formatting import Calendar, counted
from streamlp.utils.table import SHOWN_ROWS, Shown, Table

BATCH_SIZE = 65_536
# Ids and graph keys are positions in the log's list of names.
STORED_ROW = np.dtype([*NUMBERED.items(), ("graph", "i4")])


class Rejection(NamedTuple):
    """A bad row. `place` is "line 32", "may.csv, line 32", or without lines "row 32"."""

    line: int
    cause: str
    place: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


@dataclass(frozen=True, eq=False, repr=False)
class MessageLog(Shown):
    """Messages in time order, to go through any number of times. `read_log` makes one.

    A large log stays in a temporary file, which goes when the log does; only its distinct ids are
    held in memory.
    """

    _stored: NDArray[Any]
    _names: NDArray[np.object_]
    description: str  # one line on how the source was read
    rejected: int = 0  # bad rows skipped
    rejections: tuple[Rejection, ...] = ()  # the first few of them
    has_graph_keys: bool = False
    early: int = 0  # rows that were dated far ahead, and have a neighbour's time
    _two_kinds: str = ""  # headings such as user and item
    calendar: Calendar = field(default_factory=Calendar)  # how its times are told to people

    @property
    def size(self) -> int:
        return len(self._stored)

    def messages(self) -> Messages:
        """All the messages at once."""
        return self._messages(self._stored)

    def batches(self, size: int = BATCH_SIZE) -> Iterator[Messages]:
        """The messages, `size` at a time: `for batch in log.batches(): model.learn_many(*batch)`"""
        if size < 1:
            raise ValueError(f"a batch holds at least one message, not {size!r}")
        parts = (self._stored[start : start + size] for start in range(0, self.size, size))
        return map(self._messages, parts)

    def numbered(self) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]:
        """Senders, destinations and times, with a number for each id. None of them is a copy."""
        return self._stored["src"], self._stored["dst"], self._stored["time"]

    def time_quantile(self, q: float) -> float:
        """`numpy.quantile` of the times, without loading them."""
        if not 0 <= q <= 1:
            raise ValueError(f"a quantile lies between 0 and 1, not {q!r}")
        below, share = divmod(q * (self.size - 1), 1)
        return float(np.quantile(self._stored["time"][int(below) : int(below) + 2], share))

    def check_kinds(self, bipartite: bool) -> None:
        """Refuses a model that would take user 1 and item 1 for one node."""
        if bipartite or not self._two_kinds:
            return
        is_sender = np.zeros(len(self._names), bool)
        is_sender[self._stored["src"]] = True
        on_both_sides = is_sender[self._stored["dst"]]
        if on_both_sides.any():
            example = self._names[self._stored["dst"][on_both_sides.argmax()]]
            raise ValueError(
                f"the columns {self._two_kinds} name two kinds of things, but ids such as "
                f"{example!r} are in both: give the model {option('bipartite', True)} to keep them "
                "apart. If they are one kind, list the columns in their order, as in "
                f"{option('columns', 'src,dst,time')}"
            )

    def after(self, time: float, is_new: Callable[[Any, Any], bool] | None = None) -> "MessageLog":
        """The log without its messages up to and at `time`, but those at it that `is_new` picks."""
        start, stop = (find(self._stored["time"], time) for find in (bisect_left, bisect_right))
        later, ties = self._stored[stop:], self._stored[start:stop]
        if is_new and any(picked := list(map(is_new, *self._messages(ties)[:2]))):
            later = np.concatenate([ties[picked], later])
        return replace(self, _stored=later)

    def by_graph(self) -> Iterator[tuple[str, "MessageLog"]]:
        """Each graph key, in sorted order, with a log that holds its messages alone."""
        if not self.has_graph_keys:
            raise ValueError(
                f"the log has no graph keys: name their column with {option('graph_column')}"
            )
        keys, sizes = np.unique(self._stored["graph"], return_counts=True)
        groups = np.split(np.argsort(self._stored["graph"], kind="stable"), sizes.cumsum()[:-1])
        for key, rows in sorted(zip(map(str, self._names[keys]), groups, strict=True)):
            yield key, self._only(rows, f"{self.description}; graph {key!r}")

    def _view(self) -> tuple[str, Table]:
        first = self._messages(self._stored[: SHOWN_ROWS + 1])
        return f"Log of {counted(self.size, 'message')}, from {self.description}", Table(
            first._asdict()
        )

    def _only(self, rows: NDArray[np.intp], description: str) -> "MessageLog":
        # Without the other graphs' ids, the log is small to send to another process.
        stored = self._stored[rows]
        columns = np.stack([stored["src"], stored["dst"], stored["graph"]])
        used, renumbered = np.unique(columns, return_inverse=True)
        stored["src"], stored["dst"], stored["graph"] = renumbered
        return replace(
            self,
            _stored=stored,
            _names=self._names[used],
            description=description,
            rejected=0,
            early=0,
            rejections=(),
        )

    def _messages(self, stored: NDArray[Any]) -> Messages:
        src, dst = self._names[stored["src"]], self._names[stored["dst"]]
        return Messages(src, dst, stored["time"].copy(), stored["weight"].copy())
