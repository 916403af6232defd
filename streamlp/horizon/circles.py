"""Features for a forecast over days: how two nodes' circles of contacts overlap.

The next message's features read only 16 recent contacts. A link over days hangs on wider circles,
so these walk the adjacency lists, though only their newest ends: the cost is bounded.
"""

import math
from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, Record, inline, kernel, record
from streamlp.compiled.arithmetic import decay
from streamlp.features.scaling import Feature, Scale
from streamlp.graph.links import find_pair, flow, is_known, last_contact, neighbours
from streamlp.graph.schema import NONE, Graph

CIRCLE = 256  # a node's newest contacts, among which shared ones are sought
STEP = 64  # a walk goes on to one of this many newest contacts
# What a link counts for, by how many links its node has made since.
NEWNESS = (2 / np.sqrt(4 + np.arange(CIRCLE))).astype(np.float32)

_FEW, _SMALL, _TINY = Scale(2, 1, 2), Scale(64, 2, 2.5), Scale(1024, 3, 3)

# "Fresh" is by the horizon's measure. A peer is a contact of "it" whose circle is like the asker's.
CIRCLE_FEATURES = {
    "busy_now": Feature(_FEW, "its recent contacts, halving every eighth of a horizon"),
    "busy": Feature(_FEW, "the same, halving every half horizon", 0.1),
    "busy_lately": Feature(_FEW, "the same, halving every two horizons"),
    "asker_busy_now": Feature(_FEW, "the asker's busy_now"),
    "asker_busy": Feature(_FEW, "the asker's busy", 0.1),
    "asker_busy_lately": Feature(_FEW, "the asker's busy_lately"),
    "shared": Feature(_FEW, "contacts in common"),
    "shared_share": Feature(_SMALL, "their share of both circles"),
    "shared_rare": Feature(_SMALL, "contacts in common, each counting 1 / degree", 0.2),
    "shared_fresh": Feature(_TINY, "the same, fresh links counting more"),
    "shared_devoted": Feature(_TINY, "the share of their messages that are with the two", 0.4),
    "shared_strong": Feature(_SMALL, "contacts in common, links with many messages counting more"),
    "shared_senders": Feature(_SMALL, "those that wrote to both"),
    "shared_recipients": Feature(_SMALL, "those that both wrote to"),
    "shared_moment": Feature(_SMALL, "those last in touch with both at about the same time"),
    "new_walks": Feature(_SMALL, "walks of three steps, new links counting more", 0.4),
    "best_peer": Feature(_SMALL, "the greatest likeness of a peer"),
    "peers": Feature(_TINY, "the sum of its peers' cubed likeness"),
    "close_peers": Feature(_TINY, "the same, strong and fresh links counting more", 0.4),
    "new_peers": Feature(_TINY, "the sum of squared likeness, new links counting more"),
}
CIRCLE_ROW = np.dtype([(name, "f4") for name in CIRCLE_FEATURES])

# Of the walks of two steps from the asker that end at a node: their number, and their weight.
_MARK = record(walks="f4", weight="f4", is_contact="?")


class Marks(NamedTuple):
    """Scratch space, which is all zeros between calls."""

    of_node: Array
    marked: Array  # the nodes that hold a mark


def empty_marks(nodes: int) -> Marks:
    return Marks(np.zeros(nodes, _MARK), np.zeros(CIRCLE + STEP * STEP, np.int32))


@kernel
def describe_circles(
    graph: Graph, marks: Marks, queries: Array, horizon: float, rows: Array
) -> None:
    """Fill zeroed rows. It is quickest if each asker's queries are adjacent."""
    asker, count = NONE, 0
    for i, query in enumerate(queries):
        if not (is_known(graph, query.src) and is_known(graph, query.dst)):
            continue
        if query.src != asker:
            _clear(marks, count)
            asker, count = query.src, _mark(graph, marks, query.src)
        row = rows[i]
        row.busy_now, row.busy, row.busy_lately = _busy(graph, query.dst, query.time, horizon)
        row.asker_busy_now, row.asker_busy, row.asker_busy_lately = _busy(
            graph, query.src, query.time, horizon
        )
        circle = neighbours(graph, query.dst)[-CIRCLE:]
        for place, between in enumerate(circle):
            mark = marks.of_node[between]
            if mark.is_contact or mark.walks:
                far = graph.pairs[find_pair(graph, query.dst, between)]
                if mark.is_contact:
                    _add_shared(graph, query, between, far, horizon, row)
                if mark.walks:
                    likeness = mark.walks * graph.rarities[query.src] * graph.rarities[between]
                    worth = NEWNESS[len(circle) - 1 - place] * graph.rarities[between]
                    row.new_walks += mark.weight * worth
                    _add_peer(likeness, worth, far, _idle(far, query.time, horizon), row)
        degrees = graph.nodes[query.src].degree + graph.nodes[query.dst].degree
        row.shared_share = row.shared / max(degrees - row.shared, 1)
        row.shared_strong *= graph.rarities[query.src] * graph.rarities[query.dst]
    _clear(marks, count)


@inline
def _mark(graph: Graph, marks: Marks, asker: int) -> int:
    """Mark the asker's circle and the nodes two steps away. Return how many were marked."""
    count = 0
    for contact in neighbours(graph, asker)[-CIRCLE:]:
        marks.of_node[contact].is_contact = True
        marks.marked[count] = contact
        count += 1
    firsts = neighbours(graph, asker)[-STEP:]
    for place, contact in enumerate(firsts):
        weight = NEWNESS[len(firsts) - 1 - place] * graph.rarities[contact]
        seconds = neighbours(graph, contact)[-STEP:]
        for onward, node in enumerate(seconds):
            if node != asker:
                mark = marks.of_node[node]
                marks.marked[count] = node
                count += mark.walks == 0
                mark.walks += 1
                mark.weight += weight * NEWNESS[len(seconds) - 1 - onward]
    return count


@inline
def _clear(marks: Marks, count: int) -> None:
    for node in marks.marked[:count]:
        mark = marks.of_node[node]
        mark.walks, mark.weight, mark.is_contact = 0, 0, False


@inline
def _idle(pair: Record, time: float, horizon: float) -> float:
    """Horizons since the pair's last message."""
    return min((time - last_contact(pair)) / horizon, 1e6)


@inline
def _messages(pair: Record) -> float:
    return float(pair.up.count) + float(pair.down.count)


@inline
def _busy(graph: Graph, node: int, time: float, horizon: float) -> tuple[float, float, float]:
    now = middle = lately = 0.0
    for number in graph.contact_pairs[node]:
        if number == NONE:
            break
        idle = _idle(graph.pairs[number], time, horizon)
        now += float(decay(idle, 1 / 8))
        middle += float(decay(idle, 1 / 2))
        lately += float(decay(idle, 2))
    return now, middle, lately


@inline
def _add_shared(
    graph: Graph, query: Record, between: int, far: Record, horizon: float, row: Record
) -> None:
    near, node = graph.pairs[find_pair(graph, query.src, between)], graph.nodes[between]
    near_idle, far_idle = _idle(near, query.time, horizon), _idle(far, query.time, horizon)
    fresh = decay(near_idle + far_idle, 4)
    worth = fresh * graph.rarities[between]
    row.shared += 1
    row.shared_rare += 1 / node.degree
    row.shared_fresh += fresh * fresh / node.degree
    devotion = math.sqrt(_messages(near) * _messages(far)) / (node.sent.count + node.received.count)
    row.shared_devoted += fresh * devotion
    row.shared_strong += 2 * worth * math.log1p(_messages(near)) * math.log1p(_messages(far))
    if flow(near, between).count and flow(far, between).count:
        row.shared_senders += worth
    if flow(near, query.src).count and flow(far, query.dst).count:
        row.shared_recipients += worth
    row.shared_moment += 1 / ((1 + 200 * abs(near_idle - far_idle)) * (1 + near_idle))


@inline
def _add_peer(likeness: float, worth: float, link: Record, idle: float, row: Record) -> None:
    row.best_peer = max(row.best_peer, likeness)
    row.peers += likeness**3
    row.close_peers += likeness**3 * math.log1p(_messages(link)) / (1 + idle / 2)
    row.new_peers += 4 * likeness**2 * worth
