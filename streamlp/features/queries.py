"""Rows to score: the pairs asked about, and a sample that turns their logits into probabilities."""

import math

import numpy as np

from streamlp.compiled import Array, Record, inline
from streamlp.features.block import SCORE, Block
from streamlp.features.context import SenderContext, enter
from streamlp.features.negatives import AS_NEGATIVES, assess
from streamlp.features.normalising import add_destinations_sample
from streamlp.features.rows import add_group, write_destinations
from streamlp.graph.links import known_or_none
from streamlp.graph.schema import NONE, Graph


@inline
def ask_about_destinations(
    graph: Graph, context: SenderContext, turn: Array, query: int, with_sample: int, block: Block
) -> None:
    """Write the rows that score one sender's messages at one time."""
    enter(graph, context, np.int64(turn[0].src), turn[0].time)
    if with_sample and needs_own_sample(graph, context.moment[0], block.fill[0]):
        write_destinations(graph, context, add_destinations_sample(graph, context, block), block)
    group = add_queries(graph, context, block, query, len(turn))
    for i in range(len(turn)):
        node = known_or_none(graph, turn[i].dst)
        assess(graph, context, node, AS_NEGATIVES, block.candidates[group.start + i])
    write_destinations(graph, context, group, block)


@inline
def needs_own_sample(graph: Graph, moment: Record, fill: Record) -> bool:
    if moment.sender != NONE:
        return True
    tick = graph.totals[0].messages + 1
    is_first = fill.unknown_tick != tick or fill.unknown_time != moment.time
    fill.unknown_tick, fill.unknown_time = tick, moment.time
    return is_first


@inline
def add_queries(
    graph: Graph, context: SenderContext, block: Block, query: int, size: int
) -> Record:
    group = add_group(block, context, SCORE, size)
    group.query = query
    group.unknown_share = 1 / (20 + math.sqrt(graph.pools[context.moment[0].pool].size))
    return group
