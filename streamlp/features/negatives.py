"""Negative sampling: drawing nodes so that each one's chance of being drawn is known.

Five sources propose nodes: the sender's recent contacts, all its contacts, nodes a few recent
hops away, recently active nodes, and everyone. A node's *proposal density* is the largest that a
source gives it, and only that source may draw it. So nothing is drawn twice, and the chance is
min(1, sample size × density).

A sample of size 1 is the negatives of one training group, about five nodes. A larger one normalises
a score: nodes of high density are certain to be in it, and the others stand for 1 / chance each.
That one can favour the sender's contacts, among which a few hold much of the probability.
"""

import math
from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, Record, inline, subroutine
from streamlp.compiled.arithmetic import scramble, uniform
from streamlp.features.context import MOST_NEARBY, SenderContext, pair_with, recent_contacts
from streamlp.graph.schema import CONTACTS, NONE, RECENT, Graph

_CONTACT, _NEARBY, _ACTIVE, _ANYONE = range(1, 5)  # each seeds a draw, after the newcomer's 0

# Proposals per unit of sample size. In the two ordered sources the density falls as
# scale / (position + offset).
_BY_RANK = 1.0 / np.arange(1, CONTACTS + 1)
_CONTACTS = 0.6
_NEARBY_SCALE, _NEARBY_OFFSET = 0.5, 32.0
_ACTIVE_SCALE, _ACTIVE_OFFSET = 0.5, 4.0
_ANYONES = 0.6


class Sizes(NamedTuple):
    """Sample sizes."""

    recent: float  # for the recent contacts, the newcomer and the sender itself
    contacts: float
    others: float


AS_NEGATIVES = Sizes(1.0, 1.0, 1.0)


def most_drawn(size: float) -> int:
    """No draw with sizes up to this one gives more candidates than this."""
    nearby = _NEARBY_SCALE * math.log(1 + 2 * MOST_NEARBY / _NEARBY_OFFSET)
    active = _ACTIVE_SCALE * math.log(1 + RECENT / _ACTIVE_OFFSET)
    return CONTACTS + 8 + math.ceil(size * (_CONTACTS + nearby + active + _ANYONES))


@inline
def size_for_all(nodes: int) -> float:
    """The sample size at which each of so many nodes is certain to be drawn."""
    return nodes / _ANYONES + 1


@inline
def assess(graph: Graph, context: SenderContext, node: int, sizes: Sizes, candidate: Record) -> int:
    """Fill in a candidate for a known node or a newcomer, and say which source may draw it."""
    moment, mark = context.moment[0], context.marks[node]
    if node == NONE:
        _fill(candidate, NONE, NONE, 0.1 + 4 * graph.totals[0].newcomer_share, sizes.recent)
        return NONE
    pair = pair_with(graph, context, node)
    if node == moment.sender or mark.place:
        _fill(candidate, node, pair, _BY_RANK[max(mark.place - 1, 0)], sizes.recent)
        return NONE
    pool = graph.pools[moment.pool]
    lag = pool.queued - 1 - graph.nodes[node].queued
    anyone = _ANYONES / pool.size
    active = _ACTIVE_SCALE / (lag + _ACTIVE_OFFSET + 0.5) if lag < RECENT else 0.0
    nearby = _NEARBY_SCALE / (mark.nearby + _NEARBY_OFFSET - 0.5) if mark.nearby else 0.0
    best = max(anyone, active, nearby)
    _fill(candidate, node, pair, best, sizes.others)
    if pair != NONE:
        contact = _CONTACTS / graph.nodes[moment.sender].degree
        candidate.density = max(best, contact)
        if sizes.contacts * contact >= sizes.others * best:
            candidate.chance = min(1.0, sizes.contacts * contact)
            return _CONTACT
    return _NEARBY if best == nearby else _ACTIVE if best == active else _ANYONE


@inline
def _fill(candidate: Record, node: int, pair: int, density: float, size: float) -> None:
    candidate.node, candidate.pair = node, pair
    candidate.density, candidate.chance = density, min(1.0, size * density)


@subroutine
def draw(graph: Graph, context: SenderContext, sizes: Sizes, seed: np.uint64, drawn: Array) -> int:
    """Fill `drawn` with a sample of candidates, the newcomer too, and return how many."""
    sender, count = context.moment[0].sender, 0
    assess(graph, context, np.int64(NONE), sizes, drawn[count])
    count += uniform(seed, 0) < drawn[count].chance
    if graph.totals[0].self_links and sender != NONE and not graph.totals[0].bipartite:
        _fill(drawn[count], sender, pair_with(graph, context, sender), 1.0, sizes.recent)
        count += uniform(seed, -3) < drawn[count].chance

    coins = np.uint64(0)
    for rank in range(0 if sender == NONE else recent_contacts(graph, sender)):
        coins = scramble(seed, 8 + rank) if rank % 4 == 0 else coins >> np.uint64(16)
        node, pair = graph.contacts[sender, rank], graph.contact_pairs[sender, rank]
        _fill(drawn[count], node, pair, _BY_RANK[rank], sizes.recent)
        count += np.int64(coins & np.uint64(0xFFFF)) < sizes.recent * _BY_RANK[rank] * 0x10000

    # The other sources step evenly from a random start, which varies less than free draws do.
    for source in range(_CONTACT, _ANYONE + 1):
        length = _length(graph, context, source)
        if length == 0:
            continue
        size = sizes.contacts if source == _CONTACT else sizes.others
        position, growth, stride = _steps(source, length, size, uniform(seed, source))
        previous = NONE
        while position < length:
            if int(position) != previous:
                previous = int(position)
                node = _node_at(graph, context, source, previous)
                if node != NONE:
                    count += assess(graph, context, node, sizes, drawn[count]) == source
            position = position * growth + stride
    return count


@inline
def _length(graph: Graph, context: SenderContext, source: int) -> int:
    moment = context.moment[0]
    if source == _CONTACT:
        degree = 0 if moment.sender == NONE else graph.nodes[moment.sender].degree
        return degree if degree > CONTACTS else 0
    if source == _NEARBY:
        return moment.nearby
    pool = graph.pools[moment.pool]
    return min(pool.queued, RECENT) if source == _ACTIVE else pool.size


@inline
def _steps(source: int, length: int, size: float, phase: float) -> tuple[float, float, float]:
    """The first position, and a and b such that a × position + b is the next."""
    if source == _CONTACT or source == _ANYONE:  # noqa: SIM109 (a tuple compiles to a loop)
        stride = max(1.0, length / (size * (_CONTACTS if source == _CONTACT else _ANYONES)))
        return phase * stride, 1.0, stride
    scale = _NEARBY_SCALE if source == _NEARBY else _ACTIVE_SCALE
    offset = _NEARBY_OFFSET if source == _NEARBY else _ACTIVE_OFFSET
    growth = math.exp(1 / (size * scale))
    return offset * (math.exp(phase / (size * scale)) - 1), growth, offset * (growth - 1)


@inline
def _node_at(graph: Graph, context: SenderContext, source: int, position: int) -> int:
    moment = context.moment[0]
    if source == _CONTACT:
        return graph.adjacency[graph.nodes[moment.sender].start + position]
    if source == _NEARBY:
        node = context.nearby[position]
        is_other_side = graph.totals[0].bipartite and graph.nodes[node].pool != moment.pool
        return NONE if is_other_side else node
    if source == _ACTIVE:
        return graph.recent[moment.pool, (graph.pools[moment.pool].queued - 1 - position) % RECENT]
    return graph.members[position, moment.pool]
