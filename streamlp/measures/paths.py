"""Counting the simple paths between two nodes that pass through each other node.

A path is x, a first node, a *middle*, a last node, and y. Only middles are listed; the ways to
begin and to end each one are counted. Up to length 5 a middle is one node or one link, so the work
follows the number of links near x, however many paths they make.
"""

from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, inline, kernel, record
from streamlp.graph.links import neighbours
from streamlp.graph.schema import NONE, Graph
from streamlp.graph.steps import step_of
from streamlp.measures.guidance import Period, guidance, is_linked, presence, still_counts
from streamlp.measures.parameters import LONGEST_PATH

# A node as seen from one end of the pair.
_SIDE = record(
    is_beside="?",  # it is linked to the end
    ways="i8",  # its neighbours that are
    passed="i8",  # the paths that each of those neighbours is still to be credited with
)
_MARK = record(
    x=_SIDE,
    y=_SIDE,
    is_taken="?",  # by an end, or by the middle being looked at
    is_touched="?",
    is_inside="?",  # it lies on some path
    paths="i8",  # through it, of the length being counted
    worth="f8",  # Σ β^l over the paths through it
)
_TALLY = record(x="i8", y="i8", touched="i8", shared="i8", steps_left="f8")


class Search(NamedTuple):
    """Scratch space, all zeros again after each pair."""

    tally: Array  # one _TALLY
    marks: Array  # [node]
    touched: Array  # the nodes whose marks are in use
    shared: Array  # the neighbours of the middle's start that are beside both ends
    middle: Array
    cursors: Array  # for each node of the middle, the next of its neighbours to try


class Terms(NamedTuple):
    moving: bool
    beta: float
    max_length: int
    budget: float
    gives_up: bool  # on all later pairs, after one that is over budget


def empty_search(nodes: int) -> Search:
    lists = (np.empty(length, np.int64) for length in (nodes, nodes, LONGEST_PATH, LONGEST_PATH))
    return Search(np.zeros(1, _TALLY), np.zeros(nodes, _MARK), *lists)


@kernel
def guide_paths(graph: Graph, queries: Array, terms: Terms, search: Search, values: Array) -> None:
    """Σ β^l × guidance, over the inner nodes of each query's paths; NaN if over budget."""
    tally = search.tally[0]
    for i, query in enumerate(queries):
        if NONE in (query.src, query.dst) or query.src == query.dst:
            continue
        period = Period(terms.moving, step_of(graph, query.time))
        tally.x, tally.y, tally.steps_left = query.src, query.dst, terms.budget
        _mark_surroundings(graph, period, search)
        for length in range(2, terms.max_length + 1):
            _count_paths(graph, period, search, length)
            for node in search.touched[: tally.touched]:
                mark = search.marks[node]
                mark.worth += mark.paths * terms.beta**length
                mark.is_inside |= mark.paths > 0
                mark.paths = mark.x.passed = mark.y.passed = 0
        values[i] = _sum_guidance(graph, period, search) if tally.steps_left >= 0 else np.nan
        _clear(search)
        if tally.steps_left < 0 and terms.gives_up:
            return


@inline
def _mark_surroundings(graph: Graph, period: Period, search: Search) -> None:
    tally, marks = search.tally[0], search.marks
    for end in (tally.x, tally.y):
        _touch(search, end)
        marks[end].is_taken = True
    for end in (tally.x, tally.y):
        for near in neighbours(graph, end):
            if _is_free(graph, period, search, end, near) and _spend(graph, search, near):
                _touch(search, near)
                (marks[near].x if end == tally.x else marks[near].y).is_beside = True
                for node in neighbours(graph, near):
                    if _is_free(graph, period, search, near, node):
                        _touch(search, node)
                        (marks[node].x if end == tally.x else marks[node].y).ways += 1


@inline
def _count_paths(graph: Graph, period: Period, search: Search, length: int) -> None:
    """Set each node's `paths` to the number of paths of this length through it."""
    marks, touched = search.marks, search.touched[: search.tally[0].touched]
    for node in touched:
        mark = marks[node]
        if length == 2:
            mark.paths = mark.x.is_beside and mark.y.is_beside
        elif length == 3:
            mark.paths = mark.x.is_beside * mark.y.ways + mark.y.is_beside * mark.x.ways
        elif mark.x.ways:
            _list_middles(graph, period, search, node, length - 3)
    for node in touched:
        mark = marks[node]
        if length > 3 and (mark.x.is_beside or mark.y.is_beside) and _spend(graph, search, node):
            for other in neighbours(graph, node):
                if still_counts(graph, period, node, other):
                    mark.paths += mark.x.is_beside * marks[other].x.passed
                    mark.paths += mark.y.is_beside * marks[other].y.passed


@inline
def _list_middles(graph: Graph, period: Period, search: Search, start: int, size: int) -> None:
    """Go depth first through the middles of `size` nodes that begin at `start`."""
    tally, marks, middle, cursors = search.tally[0], search.marks, search.middle, search.cursors
    if not _spend(graph, search, start):
        return
    tally.shared = 0
    for node in neighbours(graph, start):
        is_shared = marks[node].x.is_beside and marks[node].y.is_beside
        if is_shared and still_counts(graph, period, start, node):
            search.shared[tally.shared] = node
            tally.shared += 1

    depth, middle[0], cursors[0], marks[start].is_taken = 1, start, 0, True
    while depth:
        tip = middle[depth - 1]
        tally.steps_left -= 1
        if depth == size or cursors[depth - 1] == graph.nodes[tip].degree or tally.steps_left < 0:
            if depth == size and marks[tip].y.ways:
                _credit_middle(graph, period, search, size)
            marks[tip].is_taken = False
            depth -= 1
            continue
        node = neighbours(graph, tip)[cursors[depth - 1]]
        cursors[depth - 1] += 1
        can_end = depth + 1 < size or marks[node].y.ways > 0
        if can_end and _is_free(graph, period, search, tip, node):
            middle[depth], cursors[depth], marks[node].is_taken = node, 0, True
            depth += 1


@inline
def _credit_middle(graph: Graph, period: Period, search: Search, size: int) -> None:
    """Credit the paths with this middle: firsts × lasts, less those where one node is both."""
    tally, marks, middle = search.tally[0], search.marks, search.middle[:size]
    start, stop = middle[0], middle[-1]
    firsts, lasts = marks[start].x.ways, marks[stop].y.ways
    for node in middle:
        firsts -= marks[node].x.is_beside and is_linked(graph, period, node, start)
        lasts -= marks[node].y.is_beside and is_linked(graph, period, node, stop)
    tally.steps_left -= size + tally.shared
    paths = firsts * lasts
    for node in search.shared[: tally.shared]:
        if not marks[node].is_taken and is_linked(graph, period, node, stop):
            paths -= 1
            marks[node].paths -= 2

    # Every neighbour beside an end gets what is passed, so the middle's own nodes give it back.
    marks[start].x.passed += lasts
    marks[stop].y.passed += firsts
    for node in middle:
        _touch(search, node)
        mark = marks[node]
        mark.paths += paths
        mark.paths -= lasts * (mark.x.is_beside and is_linked(graph, period, node, start))
        mark.paths -= firsts * (mark.y.is_beside and is_linked(graph, period, node, stop))


@inline
def _sum_guidance(graph: Graph, period: Period, search: Search) -> float:
    marks, total = search.marks, 0.0
    for node in search.touched[: search.tally[0].touched]:
        if marks[node].is_inside:
            inner_degree = 0.0
            for other in neighbours(graph, node):
                if marks[other].is_inside or marks[other].is_taken:
                    inner_degree += presence(graph, period, node, other) if period.moving else 1
            total += marks[node].worth * guidance(graph, period, node, inner_degree)
    return total


@inline
def _is_free(graph: Graph, period: Period, search: Search, node: int, neighbour: int) -> bool:
    return not search.marks[neighbour].is_taken and still_counts(graph, period, node, neighbour)


@inline
def _spend(graph: Graph, search: Search, node: int) -> bool:
    """Pay for a pass over the node's neighbours, and say whether the budget allows it."""
    search.tally[0].steps_left -= graph.nodes[node].degree
    return search.tally[0].steps_left >= 0


@inline
def _touch(search: Search, node: int) -> None:
    if not search.marks[node].is_touched:
        search.marks[node].is_touched = True
        search.touched[search.tally[0].touched] = node
        search.tally[0].touched += 1


@inline
def _clear(search: Search) -> None:
    for node in search.touched[: search.tally[0].touched]:
        mark = search.marks[node]
        mark.is_taken = mark.is_touched = mark.is_inside = False
        mark.x.is_beside = mark.y.is_beside = False
        mark.x.ways = mark.y.ways = mark.worth = 0
    search.tally[0].touched = 0
