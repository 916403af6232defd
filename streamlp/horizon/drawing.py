"""Drawing a node's non-neighbours, with no look ahead and with each draw's chance known.

Uniform draws alone would hardly ever meet a pair that goes on to link. So draws also come from two
steps away and from recently active nodes, and each is weighted by how many nodes it stands for.
"""

import math

import numpy as np

from streamlp.compiled import Array, inline, kernel, record
from streamlp.compiled.arithmetic import scramble, uniform
from streamlp.graph.links import find_pair, is_known, neighbours
from streamlp.graph.schema import NONE, RECENT, Graph
from streamlp.graph.update import destination_pool

# Tries for each asker. A try that lands on a neighbour, or on nobody, is not repeated.
_TWO_STEPS, _ACTIVE, _ANYONE = 3, 4, 2
TRIES = _TWO_STEPS + _ACTIVE + _ANYONE
_FIRST_STEPS = 64  # the first of two steps is to one of this many newest neighbours
_LAG_OFFSET = 16.0  # an active node's chance falls as 1 / (its lag in the queue + this)
_E_FOLDS = math.log(1 + RECENT / _LAG_OFFSET)

# `is_sender` is false for a node picked at random, which teaches what holds for idle nodes.
DRAW = record(src="i4", dst="i4", weight="f8", is_sender="?")


@kernel
def draw_pairs(graph: Graph, senders: Array, chance: float, drawn: Array) -> int:
    """With this chance, draw for each sender and for one random node. Return the number drawn."""
    totals, count = graph.totals[0], 0
    for position, sender in enumerate(senders):
        seed = scramble(scramble(graph.nodes[sender].key, totals.messages), position)
        if uniform(seed, -1) >= chance:
            continue
        anyone = graph.members[int(uniform(seed, -2) * graph.pools[0].size), 0]
        for attempt in range(2 * TRIES):
            src = sender if attempt < TRIES else anyone
            dst = _propose(graph, src, attempt % TRIES, scramble(seed, attempt))
            if dst != NONE and dst != src and find_pair(graph, src, dst) == NONE:
                pair = drawn[count]
                pair.src, pair.dst, pair.is_sender = src, dst, attempt < TRIES
                pair.weight = 1 / (chance * _expected_draws(graph, src, dst))
                count += 1
    return count


@kernel
def find_linked(graph: Graph, queries: Array, is_linked: Array) -> None:
    for i, query in enumerate(queries):
        are_two = query.src != query.dst and is_known(graph, query.src)
        are_two = are_two and is_known(graph, query.dst)
        is_linked[i] = are_two and find_pair(graph, query.src, query.dst) != NONE


@inline
def _propose(graph: Graph, src: int, attempt: int, seed: np.uint64) -> int:
    side, luck = destination_pool(graph), uniform(seed, 0)
    if attempt < _TWO_STEPS:
        newest = neighbours(graph, src)[-_FIRST_STEPS:]
        if graph.totals[0].bipartite or not len(newest):  # two steps lead back to the same side
            return NONE
        onward = neighbours(graph, newest[int(luck * len(newest))])
        return onward[int(uniform(seed, 1) * len(onward))]
    if attempt < _TWO_STEPS + _ACTIVE:
        lag = int(_LAG_OFFSET * math.expm1(luck * _E_FOLDS))
        position = graph.pools[side].queued - 1 - lag
        return graph.recent[side, position % RECENT] if position >= 0 else NONE
    return graph.members[int(luck * graph.pools[side].size), side]


@inline
def _expected_draws(graph: Graph, src: int, dst: int) -> float:
    """How often all of an asker's tries land on `dst`, on average."""
    pool = graph.pools[destination_pool(graph)]
    expected = _ANYONE / pool.size
    lag = pool.queued - 1 - graph.nodes[dst].queued
    if lag < RECENT:
        expected += _ACTIVE * math.log1p(1 / (lag + _LAG_OFFSET)) / _E_FOLDS
    newest = neighbours(graph, src)[-_FIRST_STEPS:]
    for between in newest:
        if find_pair(graph, dst, between) != NONE:
            expected += _TWO_STEPS / (len(newest) * graph.nodes[between].degree)
    return expected
