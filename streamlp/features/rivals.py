"""Drawing nodes so that each one's chance of being drawn is known.

Four sources propose nodes: the sender's recent contacts, all its contacts, recently active nodes,
and everyone. A node's *prominence* is the largest density that a source gives it, and only that
source may draw it. So nothing is drawn twice, and the chance is min(1, effort × prominence).

One unit of effort gives the rivals for learning. More effort gives the sample that normalises a
score, in which prominent nodes are certain and the others stand for 1 / chance nodes each.
"""

import math

import numpy as np

from streamlp.compiled import Array, Record, inline
from streamlp.features.viewpoint import Viewpoint, pair_with, recent_contacts
from streamlp.graph.records import CONTACTS, NONE, RECENT, Graph
from streamlp.quickmath import scramble, uniform

_RECENT_CONTACT, _CONTACT, _ACTIVE, _ANYONE = range(4)

# Proposals per unit of effort.
_BY_RANK = 1.0 / np.arange(1, CONTACTS + 1)
_CONTACTS = 1.0
_ACTIVE_PER_E_FOLD = 0.8  # the density falls as 1 / (lag + _LAG_OFFSET)
_LAG_OFFSET = 4.0
_ANYONES = 1.0
_E_FOLDS = math.log(1 + RECENT / _LAG_OFFSET)


def most_drawn(effort: float) -> int:
    """No draw at this effort gives more candidates than this."""
    return CONTACTS + 6 + math.ceil(effort * (_CONTACTS + _ACTIVE_PER_E_FOLD * _E_FOLDS + _ANYONES))


@inline
def assess(graph: Graph, view: Viewpoint, node: int, candidate: Record) -> int:
    """Fill in a candidate for a known node or a newcomer, and say which source may draw it."""
    candidate.node, candidate.pair = node, NONE
    if node == NONE:
        candidate.prominence = 0.1 + 4 * graph.totals[0].newcomer_share
        return NONE
    moment = view.moment[0]
    candidate.pair = pair_with(graph, view, node)
    if node == moment.sender:
        candidate.prominence = 1
        return NONE
    if view.places[node]:
        candidate.prominence = _BY_RANK[view.places[node] - 1]
        return _RECENT_CONTACT
    pool = graph.pools[moment.pool]
    source, density = _ANYONE, _ANYONES / pool.size
    lag = pool.queued - 1 - graph.nodes[node].queued
    by_lag = _ACTIVE_PER_E_FOLD / (lag + _LAG_OFFSET + 0.5)
    if lag < RECENT and by_lag > density:
        source, density = _ACTIVE, by_lag
    if candidate.pair != NONE:
        by_link = _CONTACTS / graph.nodes[moment.sender].degree
        if by_link > density:
            source, density = _CONTACT, by_link
    candidate.prominence = density
    return source


@inline
def draw(graph: Graph, view: Viewpoint, effort: float, seed: np.uint64, drawn: Array) -> int:
    """Fill `drawn` with candidates, the newcomer among them, and return how many."""
    sender, pool_number = view.moment[0].sender, view.moment[0].pool
    pool = graph.pools[pool_number]
    count = 0

    assess(graph, view, NONE, drawn[count])
    count += uniform(seed, 0) < effort * drawn[count].prominence
    if graph.totals[0].self_links and sender != NONE and not graph.totals[0].bipartite:
        assess(graph, view, sender, drawn[count])
        count += uniform(seed, -3) < effort

    coins = np.uint64(0)
    for rank in range(recent_contacts(graph, sender)):
        coins = scramble(seed, 4 + rank) if rank % 4 == 0 else coins >> np.uint64(16)
        contact, candidate = graph.contacts[sender, rank], drawn[count]
        candidate.node, candidate.pair = contact.node, contact.pair
        candidate.prominence = _BY_RANK[rank]
        count += np.int64(coins & np.uint64(0xFFFF)) < effort * _BY_RANK[rank] * 0x10000

    # The other sources step evenly from a random start, which varies less than free draws do.
    degree = 0 if sender == NONE else graph.nodes[sender].degree
    if degree > CONTACTS:
        stride = max(1.0, degree / (effort * _CONTACTS))
        position = uniform(seed, 1) * stride
        while position < degree:
            node = graph.adjacency[graph.nodes[sender].start + int(position)]
            count += assess(graph, view, node, drawn[count]) == _CONTACT
            position += stride

    e_folds = 1 / (effort * _ACTIVE_PER_E_FOLD)
    growth, previous = math.exp(e_folds), NONE
    position = _LAG_OFFSET * math.exp(uniform(seed, 2) * e_folds)
    while position - _LAG_OFFSET < min(pool.queued, RECENT):
        lag = int(position - _LAG_OFFSET)
        node = graph.recent[pool_number, (pool.queued - 1 - lag) % RECENT]
        if node != NONE and lag != previous:
            count += assess(graph, view, node, drawn[count]) == _ACTIVE
        position, previous = position * growth, lag

    stride = max(1.0, pool.size / (effort * _ANYONES))
    position = uniform(seed, 3) * stride
    while position < pool.size:
        node = graph.members[int(position), pool_number]
        count += assess(graph, view, node, drawn[count]) == _ANYONE
        position += stride
    return count
