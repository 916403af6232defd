"""Training rows: a real message beside rivals drawn for it."""

import numpy as np

from streamlp.block import LEARN, Block, Blocks
from streamlp.compiled import Record, inline
from streamlp.features.rivals import assess, draw, most_drawn
from streamlp.features.rows import add_group, describe_destinations, describe_senders
from streamlp.features.viewpoint import Viewpoint, enter, leave, look_at
from streamlp.graph.links import known_or_none
from streamlp.graph.records import Graph
from streamlp.quickmath import scramble, uniform

LESSON_ROOM = most_drawn(1) + 1
_SENDER_LESSONS = 4096  # who sends next is learned from every message at first, then from a share
_LEAST_SENDER_SHARE = 1 / 8


@inline
def rehearse(graph: Graph, view: Viewpoint, message: Record, tick: int, blocks: Blocks) -> None:
    """Write the training rows of the stream's `tick`-th message."""
    totals, src, dst = graph.totals[0], np.int64(message.src), np.int64(message.dst)
    if src == dst and not totals.self_links:
        return
    seed = scramble(totals.seed, tick)
    if not totals.directed and uniform(seed, -1) < 0.5:
        src, dst = dst, src

    enter(graph, view, src, message.time)
    block = blocks.destinations
    size = _draw_lesson(graph, view, dst, seed, block)
    if size:
        describe_destinations(graph, view, add_group(block, view, LEARN, size), block)
    leave(graph, view)

    if uniform(seed, -2) < max(_SENDER_LESSONS / (tick + 1), _LEAST_SENDER_SHARE):
        look_at(view, message.time, 0)
        block = blocks.senders
        size = _draw_lesson(graph, view, src, ~seed, block)
        if size:
            describe_senders(graph, view, add_group(block, view, LEARN, size), block)


@inline
def _draw_lesson(graph: Graph, view: Viewpoint, real: int, seed: np.uint64, block: Block) -> int:
    """Put the real node and its rivals next in the block. Their number, or 0 without a rival."""
    candidates = block.candidates[block.fill[0].rows :]
    assess(graph, view, known_or_none(graph, real), candidates[0])
    size = 1 + draw(graph, view, 1.0, seed, candidates[1:])
    for position in range(1, size):
        if candidates[position].node == candidates[0].node:
            size -= 1
            candidates[position] = candidates[size]
            break
    return size if size > 1 else 0
