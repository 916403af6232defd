"""A block of feature rows: what the loop hands to a classifier."""

import math
from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, exact_kernel, inline, record

# What a group of rows is for.
LEARN = 0  # a real message's row, then its negatives
SAMPLE = 1  # a sample of all outcomes, which normalises the SCORE group after it
SCORE = 2  # rows to score, one per query

CANDIDATE = record(node="i4", pair="i4", density="f4")
GROUP = record(
    kind="i4",
    start="i4",
    stop="i4",
    sender="i4",
    time="f8",
    sample_size="f8",  # of a SAMPLE's draw
    query="i8",  # the position of a SCORE group's first query
    unknown_share="f8",  # one unknown id's part of the newcomer's probability
)
FILL = record(rows="i8", groups="i8")


class Block(NamedTuple):
    """Space that the loop fills, again and again."""

    fill: Array  # one FILL: how much is in use
    groups: Array
    candidates: Array  # [row]
    values: Array  # [row, feature], unscaled
    rows: Array  # the same memory, with a named field per feature


class Blocks(NamedTuple):
    """For the model of where a message goes, and for that of who sends next."""

    destinations: Block
    senders: Block


class FeatureRows(NamedTuple):
    """The filled part of a block."""

    groups: Array
    candidates: Array
    values: Array


def empty_block(row_type: np.dtype, capacity: int) -> Block:
    rows = np.empty(capacity, row_type)
    return Block(
        fill=np.zeros(1, FILL),
        groups=np.empty(capacity, GROUP),
        candidates=np.empty(capacity, CANDIDATE),
        values=rows.view(np.float32).reshape(capacity, -1),
        rows=rows,
    )


def take_rows(block: Block) -> FeatureRows:
    """Empty the block. The rows stay valid until it is filled again."""
    rows, groups = block.fill.item()
    block.fill[0] = (0, 0)
    return FeatureRows(block.groups[:groups], block.candidates[:rows], block.values[:rows])


@inline
def room(block: Block) -> int:
    return len(block.candidates) - block.fill[0].rows


@exact_kernel
def collect_scores(rows: FeatureRows, logits: Array, scores: Array) -> None:
    """Put each query's probability in `scores`, or its logit if there is no sample to go by."""
    top, total = 0.0, 0.0
    for group in rows.groups:
        if group.kind == SAMPLE:
            top, total = -np.inf, 0.0
            for row in range(group.start, group.stop):
                top = max(top, logits[row])
            for row in range(group.start, group.stop):
                chance = min(1.0, group.sample_size * rows.candidates[row].density)
                total += math.exp(logits[row] - top) / chance
        elif group.kind == SCORE:
            for row in range(group.start, group.stop):
                score = np.float64(logits[row])
                if total:
                    score = min(1.0, math.exp(score - top) / total)
                    score *= group.unknown_share if rows.candidates[row].node < 0 else 1.0
                scores[group.query + row - group.start] = score
