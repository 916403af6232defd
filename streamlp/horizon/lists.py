"""A forecaster's lists: the likeliest new contacts, and the ties that are going quiet."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from streamlp.compiled import Array
from streamlp.features.shortlist import all_destinations
from streamlp.graph.schema import NONE, RECENT, Graph
from streamlp.horizon.circles import NEWNESS, STEP
from streamlp.horizon.drawing import pair_numbers
from streamlp.horizon.forecaster import Forecaster
from streamlp.model.engine import numbered
from streamlp.model.lists import Recommender
from streamlp.utils.table import Table

_FEW = 256  # among so few, every node is scored
_LEAST_PLACES, _PLACES_PER_ANSWER = 180, 12  # on a shortlist, shared among its sources
_PEERS = 64  # the third step starts from so many nodes, those most like the asker
_LATELY = 4096  # places in the queue of active nodes, among which popular ones are sought
_NOBODY = np.empty(0, np.int32)

_LEAST_MESSAGES = 3  # of a tie that can fade
_LEAST_IDLE, _STALE = 0.5, 8.0  # horizons: until a silence counts, and until it is half as new


def new_contacts(forecaster: Forecaster, time: float) -> Recommender:
    """Close any timestamp before `time` first."""
    view = forecaster.model.inspect()
    return Recommender(
        view,
        _Shortlists(view.graph, time, forecaster.horizon).of,
        lambda src, dst: forecaster.chances(numbered(src, dst, time)),
        new_only=True,
    )


def _contacts_of(graph: Graph, node: int) -> Array:
    if node == NONE:
        return _NOBODY
    return graph.adjacency[graph.nodes["start"][node] :][: graph.nodes["degree"][node]]


class _Shortlists:
    """The strangers worth scoring: those two and three steps away, and the popular."""

    def __init__(self, graph: Graph, time: float, horizon: float) -> None:
        self._graph, self._time, self._horizon = graph, time, horizon
        self._pool = int(graph.totals["bipartite"][0])  # of the destinations

    def of(self, asker: int, count: int) -> Array:
        graph, places = self._graph, _LEAST_PLACES + _PLACES_PER_ANSWER * count
        contacts = _contacts_of(graph, asker)
        if asker == NONE or not graph.nodes["key"][asker]:
            nodes = self._popular[:count]  # all of a newcomer's scores are equal
        elif graph.pools["size"][self._pool] <= max(_FEW, places):
            return self._strangers(asker, all_destinations(graph))
        else:
            sources = [self._popular[: places + len(contacts)], *self._nearby(asker, contacts)]
            best = [self._strangers(asker, source)[: places // len(sources)] for source in sources]
            nodes = np.unique(np.concatenate(best))
        if len(nodes) < count:
            newest = all_destinations(graph)[-(count + len(contacts) + 1) :]
            nodes = np.union1d(nodes, self._strangers(asker, newest))
        return nodes

    def _nearby(self, asker: int, contacts: Array) -> Iterator[Array]:
        """The destinations three steps away, and those two steps away, each likeliest first."""
        graph, firsts = self._graph, contacts[-STEP:]
        seconds, likeness = self._step(firsts, NEWNESS[: len(firsts)][::-1])
        likeness[seconds == asker] = 0
        peers = np.argsort(-likeness * graph.rarities[seconds], kind="stable")[:_PEERS]
        weights = (likeness[peers] * graph.rarities[seconds[peers]]) ** 2
        thirds, support = self._step(seconds[peers], weights)
        yield thirds[np.argsort(-support, kind="stable")]
        if not graph.totals["bipartite"][0]:
            yield seconds[np.argsort(-likeness, kind="stable")]

    @cached_property
    def _popular(self) -> Array:
        """The lately active destinations, those that have made many links of late first."""
        graph, pool = self._graph, self._pool
        queued = graph.pools["queued"][pool]
        nodes = graph.recent[pool, np.arange(max(queued - _LATELY, 0), queued) % RECENT]
        nodes = nodes[nodes != NONE]
        appeal = np.zeros(len(nodes))
        for traffic in (graph.nodes["sent"], graph.nodes["received"]):
            idle = (self._time - traffic["last"][nodes]) / self._horizon
            appeal += traffic["slow"][nodes] * traffic["novelty"][nodes] / (1 + 4 * idle)
        return nodes[np.argsort(-appeal, kind="stable")]

    def _step(self, nodes: Array, weights: Array) -> tuple[Array, Array]:
        """Where walks from these nodes lead in one step, and how much of their weight arrives."""
        graph = self._graph
        degrees = graph.nodes["degree"][nodes]
        walks, later = np.nonzero(np.arange(STEP) < degrees[:, np.newaxis])
        ends = graph.adjacency[(graph.nodes["start"][nodes] + degrees - 1)[walks] - later]
        reached, places = np.unique(ends, return_inverse=True)
        carried = (weights * graph.rarities[nodes])[walks] * NEWNESS[later]
        return reached, np.bincount(places, carried).astype(np.float64)

    def _strangers(self, asker: int, nodes: Array) -> Array:
        is_unlinked = pair_numbers(self._graph, np.full(len(nodes), asker), nodes) == NONE
        return nodes[is_unlinked & (nodes != asker)]


def fading_ties(forecaster: Forecaster, node: int | None, k: int, time: float) -> Table:
    """The `k` ties of a node, or of all, that score highest: see `HorizonPredictor.fading`."""
    view = forecaster.model.inspect()
    graph = view.graph
    if node is None:
        pairs = graph.pairs[: graph.totals["pairs"][0]]
    else:
        contacts = _contacts_of(graph, node)
        pairs = graph.pairs[pair_numbers(graph, np.full(len(contacts), node), contacts)]
    up, down = pairs["up"], pairs["down"]
    messages = up["count"].astype(np.int64) + down["count"] * graph.totals["directed"][0]
    last = np.maximum(up["last"], down["last"])
    # A direction that has had only one turn has an endless gap, so a single burst is no tie.
    gaps = [np.where(flow["count"] > 0, flow["gap"], np.inf) for flow in (up, down)]
    idle = (time - last) / forecaster.horizon
    is_quiet = (idle >= _LEAST_IDLE) & (time - last > np.minimum(*gaps))
    ties = np.flatnonzero(
        is_quiet & (messages >= _LEAST_MESSAGES) & (pairs["low"] != pairs["high"])
    )

    is_up = up["count"] >= down["count"] if node is None else pairs["low"] == node
    src = np.where(is_up, pairs["low"], pairs["high"])[ties]
    dst = np.where(is_up, pairs["high"], pairs["low"])[ties]
    bounds = np.log2(messages[ties]) * (1 - 0.5 ** idle[ties]) / (1 + idle[ties] / _STALE)
    by_bound, count = np.argsort(-bounds, kind="stable"), 4 * k
    while True:  # only those are forecast that could be among the best
        top, rest = by_bound[:count], by_bound[count:]
        chances = forecaster.chances(numbered(src[top], dst[top], time))
        scores = bounds[top] * (1 - chances)
        best = np.argsort(-scores, kind="stable")[:k]
        if not k or not len(rest) or scores[best[-1]] >= bounds[rest[0]]:
            break
        count *= 4
    return Table(
        src=map(view.name, src[top[best]].tolist()),
        dst=map(view.name, dst[top[best]].tolist()),
        messages=messages[ties[top[best]]],
        last=last[ties[top[best]]],
        chance=chances[best],
        score=scores[best],
    )
