"""A batch of pairs, and the terms that their measures are made of. Each is worked out once."""

from functools import cached_property

import numpy as np

from streamlp.compiled import Array
from streamlp.graph.schema import NONE, Graph
from streamlp.measures import neighbourhood
from streamlp.measures.parameters import Parameters
from streamlp.stream.times import duration

EVERY_NEIGHBOUR = 2**31


class Pairs:
    """Senders x and destinations y, each at its time.

    The terms `k`, `m`, `r` and `strength` have one item for each common neighbour z of each pair,
    and `sum` adds such items up pair by pair.

    Args:
        queries: MESSAGE records, with NONE for any node that the graph does not know.
        reach: How many of a node's newest neighbours to look at.
    """

    def __init__(self, graph: Graph, queries: Array, parameters: Parameters, reach: int) -> None:
        self.graph, self.queries, self.parameters, self.reach = graph, queries, parameters, reach
        self.x, self.y, self.time = queries["src"], queries["dst"], queries["time"]
        self.is_exact = reach == EVERY_NEIGHBOUR
        self.x_degree = _of_nodes(graph.nodes["degree"], self.x, 0.0)
        self.y_degree = _of_nodes(graph.nodes["degree"], self.y, 0.0)
        # A bound on each pair's number of common neighbours.
        self.most_common = np.minimum(np.minimum(self.x_degree, self.y_degree), reach)

    def mean_degrees(self, nodes: Array) -> Array:
        degrees = np.empty(len(nodes))
        neighbourhood.average_degrees(self.graph, nodes.copy(), self.time.copy(), degrees)
        return degrees

    def recency(self, nodes: Array, traffic: str) -> Array:
        last = _of_nodes(self.graph.nodes[traffic]["last"], nodes, -np.inf)
        idle = (self.time - last) / duration(self.parameters.recency_unit)
        return np.sqrt(self.parameters.recency_constant / (idle + 1))

    @cached_property
    def _common(self) -> tuple[Array, Array]:
        counts = np.empty(len(self.queries), np.int64)
        common = np.empty(int(self.most_common.sum()), np.int32)
        neighbourhood.list_common(self.graph, self.queries, self.reach, counts, common)
        return counts, common[: counts.sum()]

    @property
    def counts(self) -> Array:
        """How many common neighbours each pair has."""
        return self._common[0]

    @property
    def z(self) -> Array:
        return self._common[1]

    @cached_property
    def _owners(self) -> Array:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def sum(self, terms: Array) -> Array:
        return np.bincount(self._owners, terms, len(self.counts))

    @cached_property
    def k(self) -> Array:
        return self.graph.nodes["degree"][self.z]

    @cached_property
    def r(self) -> Array:
        return (self.recency(self.x, "sent") + self.recency(self.y, "received"))[self._owners]

    @cached_property
    def m(self) -> Array:
        weights = np.empty((2, len(self.z)))
        for ends, row in zip((self.x, self.y), weights, strict=True):
            neighbourhood.weigh_links(self.graph, ends[self._owners], self.z, row)
        return (weights**self.parameters.alpha).sum(axis=0) / 2

    @cached_property
    def strength(self) -> Array:
        if self.parameters.alpha == 1:
            return self.graph.nodes["strength"][self.z]
        nodes, places = np.unique(self.z, return_inverse=True)
        alpha, strengths = float(self.parameters.alpha), np.empty(len(nodes))
        neighbourhood.sum_powers(self.graph, nodes, alpha, self.reach, strengths)
        return strengths[places]

    def guidances(self, moving: bool) -> Array:
        guidances = np.empty(len(self.z))
        neighbourhood.guide_common(self.graph, self.queries, moving, self.counts, self.z, guidances)
        return guidances


def _of_nodes(field: Array, nodes: Array, cold: float) -> Array:
    """A field's value for each node, and `cold` for NONE."""
    if not len(field):
        return np.full(len(nodes), cold)
    return np.where(nodes == NONE, cold, field[nodes])
