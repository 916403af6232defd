"""Kernels that look around pairs of nodes. None costs more than the shorter of two lists."""

import numpy as np

from streamlp.compiled import Array, inline, kernel, prefetch
from streamlp.graph.links import find_pair, is_known, link_weight, neighbours
from streamlp.graph.schema import NONE, Graph
from streamlp.graph.steps import mean_degree, step_of
from streamlp.measures.guidance import Period, guidance, is_linked, presence


def as_known(graph: Graph, queries: Array) -> Array:
    """The queries, with NONE for each node whose first messages are still waiting."""
    known = np.empty_like(queries)
    _copy_known(graph, queries, known)
    return known


@kernel
def _copy_known(graph: Graph, queries: Array, known: Array) -> None:
    for i, query in enumerate(queries):
        known[i].src = query.src if is_known(graph, query.src) else NONE
        known[i].dst = query.dst if is_known(graph, query.dst) else NONE
        known[i].time = query.time


@kernel
def list_common(graph: Graph, queries: Array, reach: int, counts: Array, common: Array) -> None:
    """Write each query's common neighbours after the last one's, and how many they are.

    Only the `reach` newest neighbours of the end with fewer are tried.
    """
    found = 0
    for i, query in enumerate(queries):
        _fetch_ahead(graph, queries, i)
        small, large, before = query.src, query.dst, found
        if small != NONE and large != NONE and small != large:
            if graph.nodes[small].degree > graph.nodes[large].degree:
                small, large = large, small
            for node in neighbours(graph, small)[-reach:]:
                common[found] = node
                found += node != large and find_pair(graph, large, node) != NONE
        counts[i] = found - before


@inline
def _fetch_ahead(graph: Graph, queries: Array, i: int) -> None:
    """Records come first, since they say where the lists are."""
    far, near = queries[min(i + 4, len(queries) - 1)], queries[min(i + 2, len(queries) - 1)]
    for node in (far.src, far.dst):
        prefetch(graph.nodes, node)
        prefetch(graph.signatures, node)
    for node in (near.src, near.dst):
        if node != NONE:
            prefetch(graph.adjacency, graph.nodes[node].start)


@kernel
def weigh_links(graph: Graph, ends: Array, other_ends: Array, weights: Array) -> None:
    for i in range(len(ends)):
        weights[i] = _weight(graph, ends[i], other_ends[i])


@kernel
def sum_powers(graph: Graph, nodes: Array, alpha: float, reach: int, strengths: Array) -> None:
    """Σ w^alpha over each node's links; its `reach` newest stand for any others."""
    for i, node in enumerate(nodes):
        newest, total = neighbours(graph, node)[-reach:], 0.0
        for neighbour in newest:
            total += _weight(graph, node, neighbour) ** alpha
        strengths[i] = total * (graph.nodes[node].degree / len(newest))


@kernel
def average_degrees(graph: Graph, nodes: Array, times: Array, degrees: Array) -> None:
    for i, node in enumerate(nodes):
        degrees[i] = 0.0 if node == NONE else mean_degree(graph, node, step_of(graph, times[i]))


@kernel
def guide_common(
    graph: Graph, queries: Array, moving: bool, counts: Array, common: Array, guidances: Array
) -> None:
    """The guidance of each common neighbour, within the subgraph of the two ends and all such."""
    start = 0
    for i, query in enumerate(queries):
        period, x, y = Period(moving, step_of(graph, query.time)), query.src, query.dst
        members = common[start : start + counts[i]]
        for place, node in enumerate(members):
            inner_degree = 0.0
            if _joins(graph, period, x, node, y):
                inner_degree = presence(graph, period, node, x) + presence(graph, period, node, y)
                is_hub = graph.nodes[node].degree > len(members)
                for other in members if is_hub else neighbours(graph, node):
                    share = presence(graph, period, node, other)
                    if share and _joins(graph, period, x, other, y):
                        inner_degree += share
            guidances[start + place] = guidance(graph, period, node, inner_degree)
        start += counts[i]


@inline
def _joins(graph: Graph, period: Period, x: int, node: int, y: int) -> bool:
    return is_linked(graph, period, x, node) and is_linked(graph, period, y, node)


@inline
def _weight(graph: Graph, a: int, b: int) -> float:
    return link_weight(graph, graph.pairs[find_pair(graph, a, b)])
