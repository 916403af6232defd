"""The id table: ids are text outside, and node numbers inside."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, compress, repeat
from numbers import Number
from typing import Any, Literal

import numpy as np

from streamlp.compiled import Array
from streamlp.graph.schema import NONE
from streamlp.stream.spelling import canonical

Id = Any
Side = Literal["src", "dst"]


def text_of(id: Id) -> str:
    """The text that decides whether two ids are one node."""
    text = str(id) if type(id) is int else canonical(_as_typed(id))
    if not text:
        raise ValueError("an id is empty")
    return text


def distinct(ids: Iterable[Id]) -> list[Id]:
    """Each id once, in its first spelling."""
    first: dict[str, Id] = {}
    for id in ids:
        first.setdefault(text_of(id), id)
    return list(first.values())


def _plain(id: Id) -> Id:
    """NumPy's and Arrow's scalars as Python's own, as a whole column of them would give."""
    if type(id) is tuple:
        return tuple(map(_plain, id))
    if isinstance(id, np.generic):
        return id.item()
    return id.as_py() if hasattr(id, "as_py") else id


def _as_typed(id: Id) -> str:
    if type(id) is str:
        return id
    if isinstance(id := _plain(id), str):
        return str.__str__(id)
    if isinstance(id, bytes):
        return id.decode(errors="surrogateescape")
    if not isinstance(id, Hashable):
        raise ValueError(f"an id must be text or a number, not a {type(id).__name__}")
    if id is None or str(id == id) != "True":  # NaN and NaT are unequal to themselves, NA is NA
        raise ValueError(f"an id is missing: got {id!r}")
    if isinstance(id, Number):
        number: Any = id
        with suppress(OverflowError):  # infinity
            if number == int(number.real):  # then a dict takes it for that int too
                return str(int(number.real))
    return str(id)


def check_ids(*columns: Iterable[Id]) -> None:
    with _hashable_ids():
        for id in dict.fromkeys(chain(*columns)):
            text_of(id)
            _refuse_rounded(id)


def _refuse_rounded(id: Id) -> None:
    if isinstance(id, float | np.floating) and abs(np.spacing(id)) > 1:
        raise ValueError(f"the id {id} is a float too large to tell ids apart: give ids as text")


class _Table(dict[Id, int]):
    """Numbers of one id space. Looking up an id with [] adds it; `find` does not.

    An id is filed as it was given if that is a str or an int, so that the usual look-up runs at a
    dict's own speed. Other spellings of it are resolved through its text.
    """

    def __init__(self, names: list[Id]) -> None:
        self.names = names

    def find(self, id: Id) -> int:
        if type(id) in (str, int) and id in self:
            return self[id]
        text = text_of(id)
        number = self.get(text, NONE)
        if number == NONE and text.removeprefix("-").isdecimal():
            try:
                return self.get(int(text), NONE) if str(int(text)) == text else NONE
            except ValueError:  # more digits than Python converts
                return NONE
        return number

    def __missing__(self, id: Id) -> int:
        if type(id) not in (str, int):
            _refuse_rounded(id)
            id = _plain(id)
        number = self.find(id)
        if number == NONE:
            number = len(self.names)
            self.names.append(id)
        self.file(id, number)
        return number

    def file(self, id: Id, number: int) -> None:
        if type(id) in (str, int):
            self[id] = number
        if type(id) is not int:
            self.setdefault(canonical(_as_typed(id)), number)


class Ids:
    """Numbers count from 0 in order of arrival, and close up when ids are removed."""

    def __init__(self, bipartite: bool) -> None:
        self.names: list[Id] = []
        self._bipartite = bipartite
        self._has_twins = False  # two nodes with one text: see `from_names`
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
            numbers = np.fromiter(map(table.get, ids, repeat(NONE)), np.int32, len(ids))
            for place in (numbers == NONE).nonzero()[0].tolist():
                numbers[place] = table.find(ids[place])
        return numbers

    def add_one(self, src: Id, dst: Id) -> tuple[int, int]:
        senders, destinations = self._tables["src"], self._tables["dst"]
        try:
            if src in senders and dst in destinations:
                return senders[src], destinations[dst]
        except TypeError:
            pass
        check_ids((src, dst))
        return senders[src], destinations[dst]

    def add_many(self, src: Collection[Id], dst: Collection[Id]) -> Array:
        """Numbers [message, end], given out in order of arrival, up to the first bad id."""
        senders = map(self._tables["src"].__getitem__, src)
        destinations = map(self._tables["dst"].__getitem__, dst)
        ends = chain.from_iterable(zip(senders, destinations, strict=True))
        with _hashable_ids():
            return np.fromiter(ends, np.int32, 2 * len(src)).reshape(-1, 2)

    def truncate(self, length: int) -> None:
        """Drop the ids numbered from `length` on."""
        for table in self._tables.values() if length < len(self) else ():
            for id in [id for id, number in table.items() if number >= length]:
                del table[id]
        del self.names[length:]

    @classmethod
    def from_names(cls, names: Iterable[Id], pools: Array, bipartite: bool) -> "Ids":
        """A table of these ids, in this order; those in pool 1 are destinations.

        Each is a node of its own, even where a snapshot has two spellings of one id.
        """
        ids = cls(bipartite)
        ids.names += names
        tables = (ids._tables["src"], ids._tables["dst"])
        texts: list[set[str]] = [set(), set()]
        for number, (name, pool) in enumerate(zip(ids.names, pools.tolist(), strict=True)):
            tables[pool].file(name, number)
            texts[pool].add(str(name) if type(name) is int else canonical(_as_typed(name)))
        ids._has_twins = sum(map(len, texts)) < len(ids)
        return ids

    def matching(self, ids: Iterable[Id], side: Side) -> Array:
        """A mask of the nodes that are one of these ids, in any spelling."""
        texts, is_match = set(map(text_of, ids)), np.zeros(len(self), np.bool_)
        table = self._tables[side]
        if self._has_twins:
            found = [number for key, number in table.items() if canonical(str(key)) in texts]
        else:
            found = [number for number in map(table.find, texts) if number != NONE]
        is_match[found] = True
        return is_match

    def pools(self) -> Array:
        """For each id, 1 if it is a destination of a bipartite graph, and else 0."""
        pools = np.full(len(self), self._bipartite, np.int8)
        pools[np.fromiter(self._tables["src"].values(), np.int64)] = 0
        return pools

    def keeping(self, kept: Array) -> "Ids":
        """A table of the ids that a mask picks, renumbered."""
        if self._has_twins:  # the one that stays takes over their text
            return self.from_names(compress(self.names, kept), self.pools()[kept], self._bipartite)
        ids, numbers = Ids(self._bipartite), np.where(kept, kept.cumsum() - 1, NONE).tolist()
        ids.names += compress(self.names, kept.tolist())
        for side in ("src", "dst") if self._bipartite else ("src",):
            filed = self._tables[side].items()
            ids._tables[side].update(
                {id: numbers[old] for id, old in filed if numbers[old] != NONE}
            )
        return ids


@contextmanager
def _hashable_ids() -> Iterator[None]:
    try:
        yield
    except TypeError as error:
        raise ValueError(f"an id must be text or a number: {error}") from None
