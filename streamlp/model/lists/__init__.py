"""Lists of recommendations: who may be in them, and who gets a place. A predictor ranks."""

import heapq
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from streamlp.compiled import Array
from streamlp.features.shortlist import all_destinations
from streamlp.graph.schema import NONE
from streamlp.model.engine import MOST_THREADS, on_one_core
from streamlp.model.ids import Id, check_ids, distinct, text_of
from streamlp.model.inspector import Inspector
from streamlp.stream import checks
from streamlp.utils.table import Table, column

_ALL_SCORED = 2048  # if `among` or the cap leaves so few destinations, none is passed over
_BATCH_ROWS = 2**18  # pairs scored at a time
_ROWS_PER_PLACE = 20  # roughly, in a shortlist
_FILLERS = 256
_RESERVE = 8  # under a cap, so many times k are kept ready for each list
_NOBODY = np.empty(0, np.int32)


class Ranked(NamedTuple):
    """One sender's destinations, best first."""

    nodes: Array
    scores: Array


class Recommender(NamedTuple):
    """Makes lists from one predictor's scores at one time. Only known nodes are recommended.

    Args:
        view: The predictor, with any timestamp before that time closed.
        shortlist: For a sender's number (NONE if it is unknown) and a count, the known nodes worth
            scoring, each once: at least that many, or else all that could be recommended.
        score: The scores of pairs, given their senders and nodes. A sender's pairs are adjacent.
        new_only: Leave out each sender's contacts.
        shortlists: `shortlist` for an array of senders, if that is faster: sizes, and all nodes.
        typed: Ids that no list may hold, since the message has them already.
        fork: Makes an equal recommender that another thread can use at the same time.
    """

    view: Inspector
    shortlist: Callable[[int, int], Array]
    score: Callable[[Array, Array], Array]
    new_only: bool = False
    shortlists: Callable[[Array, int], tuple[Array, Array]] | None = None
    typed: Sequence[Id] = ()
    fork: Callable[[], "Recommender"] | None = None

    def one(
        self, src: Id, k: int, among: Any = None, exclude: Any = None
    ) -> list[tuple[Id, float]]:
        """The best `k` with their scores, or all that are allowed if they are fewer."""
        # A request's upkeep would show at this speed.
        if among is None and exclude is None and not self.typed:
            nodes = self.shortlist(sender := self.view.number(src), k)
            ranked = _best(nodes, self.score(np.full(len(nodes), sender), nodes), k)
        else:
            [ranked] = _Request(self, [src], among, exclude).ranked([0], k)
        names = map(self.view.name, ranked.nodes.tolist())
        return list(zip(names, ranked.scores.tolist(), strict=True))

    def many(
        self, src: Any, k: int, among: Any = None, exclude: Any = None, exposure: int | None = None
    ) -> Table:
        """One list for each different id in `src`, as a table: src, rank from 1, dst, score.

        `src=None` is every node that has sent. `exclude` is ids, or a table of src and dst.
        `exposure` is the most lists that one destination may be in.
        """
        names = self._senders() if src is None else distinct(_ids(src=src))
        request = _Request(self, names, among, exclude)
        if exposure is None:
            lists = list(request.ranked(range(len(names)), k))
        else:
            lists = _capped(request, k, exposure)
        sizes = np.array([len(ranked.nodes) for ranked in lists], np.int64)
        nodes = np.concatenate([_NOBODY, *(ranked.nodes for ranked in lists)])
        listed, places = np.unique(nodes, return_inverse=True)
        return Table(
            src=column(names).repeat(sizes),
            rank=np.arange(len(nodes)) - (sizes.cumsum() - sizes).repeat(sizes) + 1,
            dst=column(map(self.view.name, listed.tolist()))[places],
            score=np.concatenate([np.empty(0), *(ranked.scores for ranked in lists)]),
        )

    def _senders(self) -> list[Id]:
        has_sent = self.view.graph.nodes["sent"]["count"] > 0
        return list(map(self.view.name, np.flatnonzero(has_sent).tolist()))


def checked(src: Any, k: int, among: Any, exclude: Any, exposure: int | None = None) -> list[Any]:
    """`src`, `among` and `exclude` for a Recommender. Call it before any timestamp is closed."""
    check_count(k, "k")
    if exposure is not None:
        check_count(exposure, "exposure", least=1)
    lists = []
    for name, given in {"src": src, "among": among, "exclude": exclude}.items():
        if name == "exclude" and given is not None and (headings := checks.headings(given)):
            check_ids(*_pairs(given, headings))
        elif given is not None:
            check_ids(given := _ids(**{name: given}))
        lists.append(given)
    return lists


class _Request:
    """The senders of one call, by position, and the destinations that are open to each."""

    def __init__(self, recommender: Recommender, names: list[Id], among: Any, exclude: Any) -> None:
        self._recommender, self._view = recommender, recommender.view
        self._graph = recommender.view.graph
        self.senders = self._view.numbers(names, "src")
        self._among = None if among is None else np.unique(self._known(_ids(among=among)))
        self._barred_for: dict[int, Array] = {}
        self.is_closed = np.zeros(len(self._graph.nodes), np.bool_)  # to every sender
        self._active: Array | None = None
        self._n_closed = 0  # by `exclude` or the cap
        if recommender.typed:
            self.close(self._known(list(recommender.typed)))
        if (headings := checks.headings(exclude)) is not None:
            self._bar_pairs(names, exclude, headings)
        elif exclude is not None:
            self._bar_ids(_ids(exclude=exclude))
        if self._among is not None:
            self._among = self._among[~self.is_closed[self._among]]
            self.is_closed[:], self.is_closed[self._among] = True, False

    def close(self, nodes: Array | list[int]) -> None:
        self.is_closed[nodes] = True
        self._n_closed += len(nodes)

    def ranked(self, positions: Any, depth: int, taken: Array = _NOBODY) -> Iterator[Ranked]:
        """The best `depth` for each of these senders, but for the nodes `taken`."""
        few_open, fork = self._few_open(), self._recommender.fork
        is_free = self._among is None and not (self._n_closed or self._barred_for or len(taken))
        rows_each = _ROWS_PER_PLACE * depth if few_open is None else len(few_open)
        step = max(_BATCH_ROWS // max(rows_each, 200), 1)
        batches = [positions[start : start + step] for start in range(0, len(positions), step)]

        def rank(recommender: Recommender, batch: Any) -> list[Ranked]:
            senders = self.senders.take(batch)
            if is_free and recommender.shortlists:
                sizes, nodes = recommender.shortlists(senders, depth)
            else:
                lists = [self._candidates(position, depth, few_open, taken) for position in batch]
                sizes, nodes = np.array(list(map(len, lists))), np.concatenate(lists)
            scores = recommender.score(senders.repeat(sizes), nodes)
            if len(batch) == 1:
                return [_best(nodes, scores, depth)]
            return list(_best_of_each(sizes, nodes, scores, depth))

        if not (is_free and fork and len(batches) > 1):
            return chain.from_iterable(rank(self._recommender, batch) for batch in batches)
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
            on_its_own = on_one_core()(lambda batch: rank(fork(), batch))
            return chain.from_iterable(list(pool.map(on_its_own, batches)))

    def _few_open(self) -> Array | None:
        """The open destinations, if they are few of all: a shortlist would hardly meet them."""
        if self._among is not None:
            nodes = self._among
        elif (
            2 * self._n_closed > self._graph.pools["size"][int(self._graph.totals["bipartite"][0])]
        ):
            nodes = all_destinations(self._graph)
        else:
            return None
        nodes = nodes[~self.is_closed[nodes]]
        return nodes if len(nodes) <= _ALL_SCORED else None

    def _candidates(self, position: int, depth: int, few_open: Array | None, taken: Array) -> Array:
        sender = int(self.senders[position])
        barred = np.concatenate([taken, self._barred_for.get(position, _NOBODY)])
        if few_open is not None:
            return self._open(few_open, np.append(barred, self._never_for(sender)))
        usual = 0
        for wanted in (depth, 4 * depth):
            listed = self._recommender.shortlist(sender, wanted)
            nodes, usual = self._open(listed, barred), usual or len(listed)
            # The best need others to be picked from: at least half as many as if none were barred.
            if len(nodes) >= max(depth, usual // 2) or len(listed) < wanted:
                return nodes
        barred = np.append(barred, self._never_for(sender))
        active = self._most_active(depth + _FILLERS + len(barred))
        return np.union1d(nodes, self._open(active, barred))

    def _most_active(self, count: int) -> Array:
        """So many open destinations, the last active first: for when a shortlist has too few."""
        if self._active is None:
            nodes = all_destinations(self._graph)
            self._active = nodes[np.argsort(-self._graph.nodes["queued"][nodes], kind="stable")]
        if np.count_nonzero(~self.is_closed[self._active[: 2 * count]]) < count:
            self._active = self._open(self._active, _NOBODY)
        return self._open(self._active[: 2 * count], _NOBODY)[:count]

    def _open(self, nodes: Array, barred: Array) -> Array:
        """Closing the barred nodes for a moment is many times faster than searching them."""
        before, self.is_closed[barred] = self.is_closed[barred], True
        nodes = nodes[~self.is_closed[nodes]]
        self.is_closed[barred] = before
        return nodes

    def _never_for(self, sender: int) -> Array:
        if sender == NONE:
            return _NOBODY
        if not self._recommender.new_only:
            return _NOBODY if self._graph.totals["self_links"][0] else np.array([sender])
        node = self._graph.nodes[sender]
        return np.append(self._graph.adjacency[node["start"] :][: node["degree"]], sender)

    def _known(self, ids: list[Id]) -> Array:
        nodes = self._view.numbers(ids, "dst")
        nodes = nodes[nodes != NONE]
        return nodes[self._graph.nodes["key"][nodes] != 0]  # not those that only wait

    def _bar_ids(self, ids: list[Id]) -> None:
        for id in ids:
            is_pair = isinstance(id, tuple) and len(id) == 2 and self._view.number(id[0]) != NONE
            if is_pair and self._view.number(id, "dst") == NONE:
                raise ValueError(f"exclude holds the pair {id!r}: give a table of src and dst")
        self.close(np.unique(self._known(ids)))

    def _bar_pairs(self, names: list[Id], table: Any, headings: list[Any]) -> None:
        src, dst = _pairs(table, headings)
        nodes_of = defaultdict(list)
        for text, node in zip(map(text_of, src), self._view.numbers(dst, "dst"), strict=True):
            if node != NONE:
                nodes_of[text].append(node)
        for position, text in enumerate(map(text_of, names)):
            if text in nodes_of:
                self._barred_for[position] = np.array(nodes_of[text])


def _best(nodes: Array, scores: Array, depth: int) -> Ranked:
    """Of equal scores, the lower node comes first."""
    best = np.lexsort((nodes, -scores))[:depth]
    return Ranked(nodes[best], scores[best])


def _best_of_each(sizes: Array, nodes: Array, scores: Array, depth: int) -> Iterator[Ranked]:
    """`_best` of lists that lie end to end. Sorting all their rows would take most of the time."""
    lists = np.arange(len(sizes)).repeat(sizes)
    rows = np.arange(len(nodes))
    if 0 < depth < (longest := sizes.max()):
        padded = np.full((len(sizes), longest), -np.inf)
        padded[np.arange(longest) < sizes[:, np.newaxis]] = scores
        padded.partition(-depth)
        rows = np.flatnonzero(scores >= padded[:, -depth].repeat(sizes))
    rows = rows[np.lexsort((nodes[rows], -scores[rows], lists[rows]))]
    nodes, scores = nodes[rows], scores[rows]
    for start, stop in pairwise(lists[rows].searchsorted(np.arange(len(sizes) + 1)).tolist()):
        yield Ranked(nodes[start:stop][:depth], scores[start:stop][:depth])


def _capped(request: _Request, k: int, exposure: int) -> list[Ranked]:
    """Give out places in the order of their scores. Who loses one moves on to their next best."""
    everyone, depth = range(len(request.senders)), _RESERVE * k
    reserves = list(request.ranked(everyone, depth))
    may_deepen = [len(reserve.nodes) == depth for reserve in reserves]
    chosen: list[dict[int, float]] = [{} for _ in everyone]
    shown = np.zeros(len(request.is_closed), np.int64)
    bids = [(-own.scores[0], position) for position, own in enumerate(reserves) if len(own.nodes)]
    heapq.heapify(bids)
    while bids:
        _, position = heapq.heappop(bids)
        (nodes, scores), own = reserves[position], chosen[position]
        if not request.is_closed[node := int(nodes[0])]:
            own[node] = scores[0]
            shown[node] += 1
            if shown[node] == exposure:
                request.close([node])
        if len(own) == k:
            continue
        is_open = ~request.is_closed[nodes[1:]]
        rest = Ranked(nodes[1:][is_open], scores[1:][is_open])
        if not len(rest.nodes) and may_deepen[position]:
            [rest] = request.ranked([position], depth, np.array(list(own), np.int32))
            may_deepen[position] = len(rest.nodes) == depth
        if len(rest.nodes):
            reserves[position] = rest
            heapq.heappush(bids, (-rest.scores[0], position))
    return list(map(_best_first, chosen))


def _best_first(scores: dict[int, float]) -> Ranked:
    nodes = sorted(scores, key=lambda node: -scores[node])
    return Ranked(np.array(nodes, np.int32), np.array([scores[node] for node in nodes]))


def _pairs(table: Any, headings: list[Any]) -> list[list[Id]]:
    if "src" not in headings or "dst" not in headings:
        raise ValueError(f"a table to exclude needs the columns src and dst, not {headings}")
    return list(map(checks.id_list, checks.columns(src=table["src"], dst=table["dst"])))


def _ids(**named: Any) -> list[Id]:
    return checks.id_list(*checks.columns(**named))


def check_count(count: Any, name: str, least: int = 0) -> None:
    if not isinstance(count, int | np.integer) or count < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {count!r}")
