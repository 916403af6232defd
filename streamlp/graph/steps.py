"""Moving averages: which links were active in each of the last `window` steps of time.

Each node and each pair has a ring with one place per step. Places are cleared when the ring is
next written, and skipped when it is read, so idle records cost nothing.
"""

import math

import numpy as np

from streamlp.compiled import inline
from streamlp.graph.links import find_pair, last_contact, neighbours
from streamlp.graph.schema import Graph


@inline
def step_of(graph: Graph, time: float) -> int:
    return math.floor(time / graph.totals[0].step_length)


@inline
def window_of(graph: Graph) -> int:
    return graph.step_degrees.shape[1]


@inline
def mean_degree(graph: Graph, number: int, step: int) -> float:
    """k̄: the node's mean degree over the window that ends with `step`."""
    node, window = graph.nodes[number], window_of(graph)
    if node.step_total == 0 or step - node.step >= window:
        return 0.0
    total = node.step_total
    for later in range(node.step + 1, step + 1):
        total -= graph.step_degrees[number, later % window]
    return total / window


@inline
def was_active(graph: Graph, pair: int, step: int) -> bool:
    """Whether the link had a message in `step`, which must lie within the current window."""
    if step > step_of(graph, last_contact(graph.pairs[pair])):
        return False
    place = step % window_of(graph)
    return graph.active_steps[pair, place >> 3] >> (place & 7) & 1 == 1


@inline
def mark_active(graph: Graph, number: int, time: float) -> None:
    """Count the link into the step of `time`. Call it before the pair's own times move on."""
    pair, window = graph.pairs[number], window_of(graph)
    step, before = step_of(graph, time), last_contact(pair)
    if before > -np.inf:
        idle = step - step_of(graph, before)
        if idle == 0:
            return
        place = step % window
        for _ in range(min(idle, window)):
            graph.active_steps[number, place >> 3] &= ~(1 << (place & 7))
            place = place - 1 if place else window - 1
    place = step % window
    graph.active_steps[number, place >> 3] |= 1 << (place & 7)
    for end in (pair.low, pair.high):
        _add_degree(graph, end, step, place)


@inline
def unmark(graph: Graph, number: int) -> None:
    """Take a link that is about to be removed out of its nodes' moving averages."""
    pair, window = graph.pairs[number], window_of(graph)
    for end in (pair.low, pair.high):
        node = graph.nodes[end]
        for step in range(node.step - window + 1, node.step + 1):
            if was_active(graph, number, step):
                graph.step_degrees[end, step % window] -= 1
                node.step_total -= 1


@inline
def move_back(graph: Graph, number: int, step: int) -> None:
    """Count a link's later steps as `step`. Call it before the pair's own times go back."""
    window, last = window_of(graph), step_of(graph, last_contact(graph.pairs[number]))
    for later in range(step + 1, min(last, step + window) + 1):
        graph.active_steps[number, later % window >> 3] &= ~(1 << (later % window & 7))
    graph.active_steps[number, step % window >> 3] |= 1 << (step % window & 7)


@inline
def recount(graph: Graph, number: int, step: int) -> None:
    """Work a node's ring out again from its links, none of which is active after `step`."""
    node, window = graph.nodes[number], window_of(graph)
    node.step, node.step_total = step, 0
    for place in range(window):
        graph.step_degrees[number, place] = 0
    for neighbour in neighbours(graph, number):
        pair = find_pair(graph, number, neighbour)
        for earlier in range(step - window + 1, step + 1):
            if was_active(graph, pair, earlier):
                graph.step_degrees[number, earlier % window] += 1
                node.step_total += 1


@inline
def _add_degree(graph: Graph, number: int, step: int, place: int) -> None:
    node, window = graph.nodes[number], window_of(graph)
    stale = place
    for _ in range(min(step - node.step, window) if node.step_total else 0):
        node.step_total -= graph.step_degrees[number, stale]
        graph.step_degrees[number, stale] = 0
        stale = stale - 1 if stale else window - 1
    graph.step_degrees[number, place] += 1
    node.step_total += 1
    node.step = step
