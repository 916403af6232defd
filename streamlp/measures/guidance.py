"""Node guidance, on the whole graph or on the snapshots of the moving window.

Both are one computation. A link's *presence* is 1 in the whole graph; in the window it is the share
of the steps in which the link was active. A degree is a sum of presences.
"""

import math
from typing import NamedTuple

from streamlp.compiled import inline
from streamlp.graph.links import find_pair, last_contact
from streamlp.graph.schema import NONE, Graph
from streamlp.graph.steps import mean_degree, step_of, was_active, window_of


class Period(NamedTuple):
    """Which links count: all, or if `moving` those active in the window that ends with `step`."""

    moving: bool
    step: int


@inline
def is_linked(graph: Graph, period: Period, a: int, b: int) -> bool:
    pair = find_pair(graph, a, b) if a != b else NONE
    if pair == NONE or not period.moving:
        return pair != NONE
    return period.step - step_of(graph, last_contact(graph.pairs[pair])) < window_of(graph)


@inline
def still_counts(graph: Graph, period: Period, node: int, neighbour: int) -> bool:
    """`is_linked`, for a neighbour taken from the node's own list."""
    return not period.moving or is_linked(graph, period, node, neighbour)


@inline
def presence(graph: Graph, period: Period, a: int, b: int) -> float:
    if not is_linked(graph, period, a, b):
        return 0.0
    if not period.moving:
        return 1.0
    pair, window, active = find_pair(graph, a, b), window_of(graph), 0
    for step in range(period.step - window + 1, period.step + 1):
        active += was_active(graph, pair, step)
    return active / window


@inline
def guidance(graph: Graph, period: Period, node: int, inner_degree: float) -> float:
    """φ(z) / ln k(z). Only a moving average can fall below the floor of 2."""
    degree = mean_degree(graph, node, period.step) if period.moving else graph.nodes[node].degree
    return inner_degree / math.log(max(degree, 2))
