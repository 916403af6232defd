"""Drawing pairs to forecast, with no look ahead.

Uniform draws alone would hardly ever meet two strangers who go on to link. So draws also come from
a few steps away and from recently active nodes, and are weighted by how many nodes they stand for.
"""

import math

import numpy as np

from streamlp.compiled import Array, inline, kernel, record
from streamlp.compiled.arithmetic import scramble, uniform
from streamlp.graph.links import find_pair, is_known, neighbours
from streamlp.graph.schema import NONE, RECENT, Graph
from streamlp.graph.update import destination_pool
from streamlp.horizon.circles import STEP

# Tries for each asker. A try that lands on a neighbour, or on nobody, is not repeated.
_TWO_STEPS, _ACTIVE, _ANYONE, _THREE_STEPS = 3, 4, 2, 4
WEIGHTED_TRIES = _TWO_STEPS + _ACTIVE + _ANYONE
TRIES = WEIGHTED_TRIES + _THREE_STEPS
TIES = 4  # linked pairs for each asker: half are its own, and half anyone's
_LAG_OFFSET = 16.0  # an active node's chance falls as 1 / (its lag in the queue + this)
_E_FOLDS = math.log(1 + RECENT / _LAG_OFFSET)
_ASKER_LAG_OFFSET, _ASKER_TRIES = 64.0, 16

# Over many rounds, the weights of an asker's draws add up to 1 for each of its strangers. The
# chance of a walk of three steps is too costly to work out, so those draws weigh nothing.
DRAW = record(src="i4", dst="i4", weight="f8")


def strangers_of(graph: Graph, askers: Array, seed: int) -> Array:
    """DRAW records of a few unlinked pairs for each asker."""
    drawn = np.empty(TRIES * len(askers), DRAW)
    return drawn[: _draw_strangers(graph, askers.astype(np.int32), np.uint64(seed), drawn)]


def ties_of(graph: Graph, askers: Array, seed: int) -> Array:
    """DRAW records of linked pairs, with no weights. In a bipartite graph `src` is the sender."""
    drawn = np.zeros(TIES * len(askers), DRAW)
    return drawn[: _draw_ties(graph, askers.astype(np.int32), np.uint64(seed), drawn)]


def active_askers(graph: Graph, count: int, seed: int) -> Array:
    """Nodes that could send, the recently active being likelier. There must be one."""
    askers = np.empty(count, np.int32)
    _draw_active(graph, np.uint64(seed), askers)
    return askers


def pair_numbers(graph: Graph, src: Array, dst: Array) -> Array:
    """Each link's place in `graph.pairs`, or NONE for two that are not linked."""
    numbers = np.empty(len(src), np.int32)
    _find_links(graph, np.array(src, np.int32), np.array(dst, np.int32), numbers)
    return numbers


@kernel
def _find_links(graph: Graph, src: Array, dst: Array, numbers: Array) -> None:
    for i in range(len(src)):
        are_two = src[i] != dst[i] and is_known(graph, src[i]) and is_known(graph, dst[i])
        numbers[i] = find_pair(graph, src[i], dst[i]) if are_two else NONE


@kernel
def _draw_strangers(graph: Graph, askers: Array, seed: np.uint64, drawn: Array) -> int:
    count = 0
    for position, src in enumerate(askers):
        for attempt in range(TRIES):
            dst = _propose(graph, src, attempt, scramble(seed, position * TRIES + attempt))
            if dst != NONE and dst != src and find_pair(graph, src, dst) == NONE:
                pair = drawn[count]
                pair.src, pair.dst = src, dst
                is_weighted = attempt < WEIGHTED_TRIES
                pair.weight = 1 / _expected_draws(graph, src, dst) if is_weighted else 0
                count += 1
    return count


@kernel
def _draw_ties(graph: Graph, askers: Array, seed: np.uint64, drawn: Array) -> int:
    count = 0
    for position, asker in enumerate(askers):
        for attempt in range(TIES if graph.totals[0].pairs else 0):
            luck = uniform(seed, position * TIES + attempt)
            if attempt % 2:
                pair = graph.pairs[int(luck * graph.totals[0].pairs)]
                src, dst = pair.low, pair.high
            else:
                src, dst = asker, _step(graph, asker, luck, graph.nodes[asker].degree)
            if dst != NONE and dst != src:
                is_reversed = graph.nodes[src].pool == 1
                drawn[count].src, drawn[count].dst = (dst, src) if is_reversed else (src, dst)
                count += 1
    return count


@kernel
def _draw_active(graph: Graph, seed: np.uint64, askers: Array) -> None:
    pool = graph.pools[0]
    e_folds = math.log1p(min(pool.queued, RECENT) / _ASKER_LAG_OFFSET)
    for position in range(len(askers)):
        own = scramble(seed, position)
        askers[position] = graph.members[int(uniform(own, -1) * pool.size), 0]
        for attempt in range(_ASKER_TRIES):  # most places in the queue are stale
            node = _queued(
                graph, 0, _ASKER_LAG_OFFSET * math.expm1(uniform(own, attempt) * e_folds)
            )
            if node != NONE:
                askers[position] = node
                break


@inline
def _propose(graph: Graph, src: int, attempt: int, seed: np.uint64) -> int:
    side, luck = destination_pool(graph), uniform(seed, 0)
    if attempt < _TWO_STEPS:
        between = _step(graph, src, luck, STEP)
        if graph.totals[0].bipartite or between == NONE:  # two steps lead back to the same side
            return NONE
        return _step(graph, between, uniform(seed, 1), graph.nodes[between].degree)
    if attempt < _TWO_STEPS + _ACTIVE:
        return _queued(graph, side, _LAG_OFFSET * math.expm1(luck * _E_FOLDS))
    if attempt < WEIGHTED_TRIES:
        size = graph.pools[side].size
        return graph.members[int(luck * size), side] if size else NONE
    node = src
    for hop in range(3):  # squared, so that newer links are likelier
        node = _step(graph, node, uniform(seed, hop) ** 2, STEP) if node != NONE else NONE
    return node


@inline
def _step(graph: Graph, node: int, luck: float, newest: int) -> int:
    """One of the node's `newest` neighbours, or NONE if it has none."""
    contacts = neighbours(graph, node)
    if not len(contacts):
        return NONE
    return contacts[len(contacts) - 1 - int(luck * min(newest, len(contacts)))]


@inline
def _queued(graph: Graph, pool: int, lag: float) -> int:
    position = graph.pools[pool].queued - 1 - int(lag)
    return graph.recent[pool, position % RECENT] if position >= 0 else NONE


@inline
def _expected_draws(graph: Graph, src: int, dst: int) -> float:
    """How often an asker's weighted tries land on `dst`, on average."""
    pool = graph.pools[destination_pool(graph)]
    expected = _ANYONE / pool.size
    lag = pool.queued - 1 - graph.nodes[dst].queued
    if lag < RECENT:
        expected += _ACTIVE * math.log1p(1 / (lag + _LAG_OFFSET)) / _E_FOLDS
    newest = neighbours(graph, src)[-STEP:]
    for between in newest:
        if find_pair(graph, dst, between) != NONE:
            expected += _TWO_STEPS / (len(newest) * graph.nodes[between].degree)
    return expected
