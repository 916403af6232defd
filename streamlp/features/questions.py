"""Rows to score: the pairs asked about, and a sample that turns their logits into probabilities."""

import math

import numpy as np

from streamlp.block import SAMPLE, SCORE, Block
from streamlp.compiled import Array, Record, inline
from streamlp.features.rivals import assess, draw, effort_for_all, most_drawn
from streamlp.features.rows import add_group, describe_destinations, describe_senders
from streamlp.features.viewpoint import Viewpoint, enter, leave, look_at
from streamlp.graph.links import known_or_none
from streamlp.graph.records import NONE, Graph
from streamlp.quickmath import scramble

_LEAST_EFFORT, _MOST_EFFORT = 16.0, 160.0
SAMPLE_ROOM = most_drawn(_MOST_EFFORT) + 1


@inline
def ask_about_destinations(
    graph: Graph, view: Viewpoint, turn: Array, query: int, with_sample: int, block: Block
) -> None:
    """Write the rows that score one sender's messages at one time."""
    enter(graph, view, np.int64(turn[0].src), turn[0].time)
    if with_sample:
        describe_destinations(graph, view, _add_sample(graph, view, block), block)
    group = _add_queries(graph, view, block, query, len(turn))
    for i in range(len(turn)):
        assess(graph, view, known_or_none(graph, turn[i].dst), block.candidates[group.start + i])
    describe_destinations(graph, view, group, block)
    leave(graph, view)


@inline
def ask_about_sender(graph: Graph, view: Viewpoint, turn: Array, query: int, block: Block) -> None:
    """Write the rows that give the chance of this sender being the next, once per message."""
    look_at(view, turn[0].time, 0)
    describe_senders(graph, view, _add_sample(graph, view, block), block)
    group = _add_queries(graph, view, block, query, len(turn))
    for row in range(group.start, group.stop):
        assess(graph, view, known_or_none(graph, turn[0].src), block.candidates[row])
    describe_senders(graph, view, group, block)


@inline
def _add_queries(graph: Graph, view: Viewpoint, block: Block, query: int, size: int) -> Record:
    group = add_group(block, view, SCORE, size)
    group.query = query
    group.unknown_share = 1 / (20 + math.sqrt(graph.pools[view.moment[0].pool].size))
    return group


@inline
def _add_sample(graph: Graph, view: Viewpoint, block: Block) -> Record:
    sender, totals = view.moment[0].sender, graph.totals[0]
    # Recent contacts are summed exactly, so the effort follows what is likely to lie beyond them.
    strays = 1.0 if sender == NONE else graph.nodes[sender].strays
    effort = max(_LEAST_EFFORT, _MOST_EFFORT * min(1.0, strays))
    for_all = effort_for_all(graph.pools[view.moment[0].pool].size)
    if for_all <= _MOST_EFFORT:  # a small graph is summed exactly
        effort = max(effort, for_all)
    seed = scramble(totals.seed if sender == NONE else graph.nodes[sender].key, ~totals.messages)
    size = draw(graph, view, effort, seed, block.candidates[block.fill[0].rows :])
    group = add_group(block, view, SAMPLE, size)
    group.effort = effort
    return group
