"""Training groups: a real message beside negatives drawn for it."""

import numpy as np

from streamlp.compiled import Record, inline
from streamlp.compiled.arithmetic import scramble, uniform
from streamlp.features.block import LEARN, Block
from streamlp.features.context import SenderContext, enter
from streamlp.features.negatives import AS_NEGATIVES, assess, draw, most_drawn
from streamlp.features.rows import add_group, write_destinations
from streamlp.graph.links import known_or_none
from streamlp.graph.schema import Graph

TRAINING_ROOM = most_drawn(1) + 1


@inline
def build_examples(
    graph: Graph, context: SenderContext, message: Record, tick: int, block: Block
) -> None:
    """Write the training rows of the stream's `tick`-th message."""
    totals, src, dst = graph.totals[0], np.int64(message.src), np.int64(message.dst)
    if src == dst and not totals.self_links:
        return
    seed = scramble(totals.seed, tick)
    if not totals.directed and uniform(seed, -1) < 0.5:
        src, dst = dst, src

    enter(graph, context, src, message.time)
    size = draw_group(graph, context, dst, seed, block)
    if size:
        write_destinations(graph, context, add_group(block, context, LEARN, size), block)


@inline
def draw_group(
    graph: Graph, context: SenderContext, real: int, seed: np.uint64, block: Block
) -> int:
    """Put the real node and its negatives next in the block. Their number, or 0 if it is alone."""
    candidates = block.candidates[block.fill[0].rows :]
    assess(graph, context, known_or_none(graph, real), AS_NEGATIVES, candidates[0])
    size = 1 + draw(graph, context, AS_NEGATIVES, seed, candidates[1:])
    for position in range(1, size):
        if candidates[position].node == candidates[0].node:
            size -= 1
            candidates[position] = candidates[size]
            break
    return size if size > 1 else 0
