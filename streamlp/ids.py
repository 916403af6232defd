"""The id table: ids are text outside, and node numbers inside."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, compress
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from streamlp.compiled import Array
from streamlp.graph.records import NONE

Id = Any
Side = Literal["src", "dst"]


def text_of(id: Id) -> str:
    """The text that decides whether two ids are one node."""
    if isinstance(id, str):
        text = id
    elif isinstance(id, bytes):
        text = id.decode()
    elif isinstance(id, Integral) or (isinstance(id, Real) and float(id).is_integer()):
        text = str(int(id))  # type: ignore[call-overload]
    elif id is None or str(id == id) != "True":  # NaN and NaT are unequal to themselves, NA is NA
        raise ValueError(f"an id is missing: got {id!r}")
    else:
        text = str(id)
    if not text.strip():
        raise ValueError("an id is empty")
    return text


def check_ids(*columns: Iterable[Id]) -> None:
    with _hashable_ids():
        for id in dict.fromkeys(chain(*columns)):
            text_of(id)


class _Table(dict[Id, int]):
    """Numbers of one id space. Looking up an id with [] adds it; `find` does not.

    An id is filed as it was given if that is a str or an int, so that the usual look-up runs at a
    dict's own speed. Other spellings of it are resolved through its text.
    """

    def __init__(self, names: list[Id]) -> None:
        self.names = names

    def find(self, id: Id) -> int:
        text = text_of(id)
        number = self.get(text, NONE)
        if number == NONE and text.lstrip("-").isdecimal() and len(text) < 100:
            try:
                return self.get(int(text), NONE) if str(int(text)) == text else NONE
            except ValueError:  # "--1"
                return NONE
        return number

    def __missing__(self, id: Id) -> int:
        number = self.find(id)
        if number == NONE:
            number = len(self.names)
            self.names.append(id.item() if isinstance(id, np.generic) else id)
        self[id if type(id) is int and abs(id) < 10**90 else text_of(id)] = number
        return number


class Ids:
    def __init__(self, bipartite: bool) -> None:
        self.names: list[Id] = []
        senders = _Table(self.names)
        self._tables = {"src": senders, "dst": _Table(self.names) if bipartite else senders}

    def __len__(self) -> int:
        return len(self.names)

    def name(self, number: int) -> Id:
        """The id as it was first given."""
        return self.names[number]

    def number(self, id: Id, side: Side = "src") -> int:
        """The id's number, or NONE if it is unknown."""
        return self._tables[side].find(id)

    def numbers(self, ids: Sequence[Id], side: Side) -> Array:
        table = self._tables[side]
        with _hashable_ids():
            numbers = (table[id] if id in table else table.find(id) for id in ids)
            return np.fromiter(numbers, np.int32, len(ids))

    def add_one(self, src: Id, dst: Id) -> tuple[int, int]:
        senders, destinations = self._tables["src"], self._tables["dst"]
        try:
            if src in senders and dst in destinations:
                return senders[src], destinations[dst]
        except TypeError:
            pass
        check_ids((src, dst))
        return senders[src], destinations[dst]

    def add_many(self, src: Sequence[Id], dst: Sequence[Id]) -> Array:
        """Numbers [message, end], given out in order of arrival. A bad id adds none at all."""
        before = len(self.names)
        senders = map(self._tables["src"].__getitem__, src)
        destinations = map(self._tables["dst"].__getitem__, dst)
        ends = chain.from_iterable(zip(senders, destinations, strict=True))
        try:
            with _hashable_ids():
                return np.fromiter(ends, np.int32, 2 * len(src)).reshape(-1, 2)
        except BaseException:
            self.truncate(before)
            raise

    def truncate(self, length: int) -> None:
        """Drop the ids numbered from `length` on."""
        for table in self._tables.values():
            for id in [id for id, number in table.items() if number >= length]:
                del table[id]
        del self.names[length:]

    @classmethod
    def from_names(cls, names: Iterable[Id], pools: Array, bipartite: bool) -> "Ids":
        """A table of these ids, in this order; those in pool 1 are destinations."""
        ids = cls(bipartite)
        tables = (ids._tables["src"], ids._tables["dst"])
        for name, pool in zip(names, pools.tolist(), strict=True):
            tables[pool][name]
        return ids

    def pools(self) -> Array:
        """For each id, 1 if it is a destination of a bipartite graph, and else 0."""
        pools = np.ones(len(self), np.int8)
        pools[np.fromiter(self._tables["src"].values(), np.int64)] = 0
        return pools

    def keeping(self, kept: Array) -> "Ids":
        """A table of the ids that a mask picks, renumbered."""
        bipartite = self._tables["src"] is not self._tables["dst"]
        return self.from_names(compress(self.names, kept), self.pools()[kept], bipartite)


@contextmanager
def _hashable_ids() -> Iterator[None]:
    try:
        yield
    except TypeError as error:
        raise ValueError(f"an id must be text or a number: {error}") from None
