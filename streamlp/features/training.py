"""Training groups: a real message beside negatives drawn for it."""

import numpy as np

from streamlp.compiled import Record, inline
from streamlp.compiled.arithmetic import scramble, uniform
from streamlp.features.block import LEARN, Block, Blocks
from streamlp.features.context import SenderContext, enter, look_at
from streamlp.features.negatives import AS_NEGATIVES, assess, draw, most_drawn
from streamlp.features.rows import add_group, write_destinations, write_senders
from streamlp.graph.links import known_or_none
from streamlp.graph.schema import Graph

TRAINING_ROOM = most_drawn(1) + 1
_SENDER_GROUPS = 4096  # who sends next is learned from every message at first, then from a share
_LEAST_SENDER_SHARE = 1 / 8


@inline
def build_examples(
    graph: Graph, context: SenderContext, message: Record, tick: int, blocks: Blocks
) -> None:
    """Write the training rows of the stream's `tick`-th message."""
    totals, src, dst = graph.totals[0], np.int64(message.src), np.int64(message.dst)
    if src == dst and not totals.self_links:
        return
    seed = scramble(totals.seed, tick)
    if not totals.directed and uniform(seed, -1) < 0.5:
        src, dst = dst, src

    enter(graph, context, src, message.time)
    block = blocks.destinations
    size = _draw_group(graph, context, dst, seed, block)
    if size:
        write_destinations(graph, context, add_group(block, context, LEARN, size), block)

    if uniform(seed, -2) < max(_SENDER_GROUPS / (tick + 1), _LEAST_SENDER_SHARE):
        look_at(graph, context, message.time, 0)
        block = blocks.senders
        size = _draw_group(graph, context, src, ~seed, block)
        if size:
            write_senders(graph, context, add_group(block, context, LEARN, size), block)


@inline
def _draw_group(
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
