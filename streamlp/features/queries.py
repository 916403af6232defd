"""Rows to score: the pairs asked about, and a sample that turns their logits into probabilities."""

import math

import numpy as np

from streamlp.compiled import Array, Record, inline
from streamlp.compiled.arithmetic import scramble
from streamlp.features.block import SAMPLE, SCORE, Block
from streamlp.features.context import SenderContext, enter, leave, look_at
from streamlp.features.negatives import assess, draw, most_drawn, size_for_all
from streamlp.features.rows import add_group, write_destinations, write_senders
from streamlp.graph.links import known_or_none
from streamlp.graph.schema import NONE, Graph

_LEAST_SIZE, _MOST_SIZE = 16.0, 160.0
SAMPLE_ROOM = most_drawn(_MOST_SIZE) + 1


@inline
def ask_about_destinations(
    graph: Graph, context: SenderContext, turn: Array, query: int, with_sample: int, block: Block
) -> None:
    """Write the rows that score one sender's messages at one time."""
    enter(graph, context, np.int64(turn[0].src), turn[0].time)
    if with_sample:
        write_destinations(graph, context, _add_sample(graph, context, block), block)
    group = _add_queries(graph, context, block, query, len(turn))
    for i in range(len(turn)):
        assess(graph, context, known_or_none(graph, turn[i].dst), block.candidates[group.start + i])
    write_destinations(graph, context, group, block)
    leave(graph, context)


@inline
def ask_about_sender(
    graph: Graph, context: SenderContext, turn: Array, query: int, block: Block
) -> None:
    """Write the rows that give the chance of this sender being the next, once per message."""
    look_at(context, turn[0].time, 0)
    write_senders(graph, context, _add_sample(graph, context, block), block)
    group = _add_queries(graph, context, block, query, len(turn))
    for row in range(group.start, group.stop):
        assess(graph, context, known_or_none(graph, turn[0].src), block.candidates[row])
    write_senders(graph, context, group, block)


@inline
def _add_queries(
    graph: Graph, context: SenderContext, block: Block, query: int, size: int
) -> Record:
    group = add_group(block, context, SCORE, size)
    group.query = query
    group.unknown_share = 1 / (20 + math.sqrt(graph.pools[context.moment[0].pool].size))
    return group


@inline
def _add_sample(graph: Graph, context: SenderContext, block: Block) -> Record:
    sender, totals = context.moment[0].sender, graph.totals[0]
    # Recent contacts are summed exactly, so the size follows what is likely to lie beyond them.
    strays = 1.0 if sender == NONE else graph.nodes[sender].strays
    sample_size = max(_LEAST_SIZE, _MOST_SIZE * min(1.0, strays))
    for_all = size_for_all(graph.pools[context.moment[0].pool].size)
    if for_all <= _MOST_SIZE:  # a small graph is summed exactly
        sample_size = max(sample_size, for_all)
    seed = scramble(totals.seed if sender == NONE else graph.nodes[sender].key, ~totals.messages)
    size = draw(graph, context, sample_size, seed, block.candidates[block.fill[0].rows :])
    group = add_group(block, context, SAMPLE, size)
    group.sample_size = sample_size
    return group
