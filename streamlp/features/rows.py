"""Writing a group of candidates' feature rows into a block."""

import numpy as np

from streamlp.compiled import Array, Record, inline, subroutine
from streamlp.features import activity
from streamlp.features.block import Block
from streamlp.features.context import SenderContext
from streamlp.graph.schema import NONE, Graph

_ROWS_AHEAD = 8


@inline
def add_group(block: Block, context: SenderContext, kind: int, size: int) -> Record:
    """Claim the next `size` rows, whose candidates are in place or soon will be."""
    fill = block.fill[0]
    group = block.groups[fill.groups]
    group.kind, group.start, group.stop = kind, fill.rows, fill.rows + size
    group.sender, group.time = context.moment[0].sender, context.moment[0].time
    group.is_boosted = False
    fill.rows += size
    fill.groups += 1
    return group


@inline
def spread_blank(block: Block, group: Record) -> None:
    """The first row is blank so far. Copy it to the others, and keep it as the last group's."""
    blank, first = block.blanks[block.fill[0].groups - 1], block.values[group.start]
    for column in range(len(blank)):
        blank[column] = first[column]
    for row in range(group.start + 1, group.stop):
        values = block.values[row]
        for column in range(len(values)):
            values[column] = blank[column]


@inline
def clear(values: Array) -> None:
    for column in range(len(values)):
        values[column] = 0


@subroutine
def write_destinations(graph: Graph, context: SenderContext, group: Record, block: Block) -> None:
    for row in range(group.start, min(group.start + _ROWS_AHEAD, group.stop)):
        activity.fetch_ahead(graph, context, block.candidates[row])
    clear(block.values[group.start])
    activity.describe_stream(graph, context, block.rows[group.start])
    activity.describe_sender(graph, context, block.rows[group.start])
    spread_blank(block, group)
    for row in range(group.start, group.stop):
        if row + _ROWS_AHEAD < group.stop:
            activity.fetch_ahead(graph, context, block.candidates[row + _ROWS_AHEAD])
        node, pair = np.int64(block.candidates[row].node), block.candidates[row].pair
        if node != NONE:
            activity.describe_node(graph, context, node, block.rows[row])
            if group.sender != NONE:
                activity.describe_pair(graph, context, node, pair, block.rows[row])
