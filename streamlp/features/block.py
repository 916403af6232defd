"""A block of feature rows: what the loop hands to a classifier."""

from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, aligned_zeros, inline, record
from streamlp.compiled.references import by_reference
from streamlp.graph.mailings import Copies

# What a group of rows is for.
LEARN = 0  # a real message's row, then its negatives
SAMPLE = 1  # a sample of all outcomes, which normalises the SCORE group after it
SCORE = 2  # rows to score, one per query
CALIBRATE = 3  # a larger SAMPLE, from which the normaliser learns

CANDIDATE = record(
    node="i4",
    pair="i4",
    density="f4",  # its proposal density as a negative
    chance="f4",  # of being in the sample that it was drawn for
    boost="f4",  # added to its logit before that becomes a probability, if its group `is_boosted`
)
GROUP = record(
    kind="i4",
    start="i4",
    stop="i4",
    sender="i4",
    time="f8",
    query="i8",  # the position of a SCORE group's first query
    unknown_share="f8",  # one unknown id's part of the newcomer's probability
    is_boosted="?",
    # Of a sample. Its first rows are certain to be in it: the newcomer, up to the recent contacts.
    rest="i4",  # the row at which the others begin
    size="f4",
    trust="f4",  # how far a prediction of their sum applies, from 0 to 1
)
FILL = record(
    rows="i8",
    groups="i8",
    # The block's last sample for an unknown sender serves the others at that time and tick.
    unknown_time="f8",
    unknown_tick="i8",  # 1 + the graph's messages, or 0 if there is none
)


@by_reference
class Block(NamedTuple):
    """Space that the loop fills, again and again."""

    fill: Array  # one FILL: how much is in use
    groups: Array
    candidates: Array  # [row]
    values: Array  # [row, feature], unscaled
    rows: Array  # the same memory, with a named field per feature
    blanks: Array  # [group, feature]: a newcomer's row, from which the group's rows start


@by_reference
class Blocks(NamedTuple):
    """For the model of where a message goes, for that of who sends next, and for that of groups."""

    destinations: Block
    senders: Block
    copies: Copies


@by_reference
class FeatureRows(NamedTuple):
    """The filled part of a block."""

    groups: Array
    candidates: Array
    values: Array
    blanks: Array


def empty_block(row_type: np.dtype, capacity: int) -> Block:
    rows = aligned_zeros((capacity,), row_type)
    return Block(
        fill=np.zeros(1, FILL),
        groups=np.empty(capacity, GROUP),
        candidates=np.empty(capacity, CANDIDATE),
        values=rows.view(np.float32).reshape(capacity, -1),
        rows=rows,
        blanks=aligned_zeros((capacity, len(row_type)), np.float32),
    )


def take_rows(block: Block) -> FeatureRows:
    """Empty the block. The rows stay valid until it is filled again."""
    rows, groups, *_ = block.fill.item()
    block.fill[0] = 0
    return FeatureRows(
        block.groups[:groups], block.candidates[:rows], block.values[:rows], block.blanks[:groups]
    )


def rows_to_score(values: Array, density: float = 1.0) -> FeatureRows:
    """Rows from elsewhere, as one group."""
    groups, candidates = np.zeros(1, GROUP), np.zeros(len(values), CANDIDATE)
    groups["kind"], groups["stop"], candidates["density"] = SCORE, len(values), density
    values = np.ascontiguousarray(values, np.float32)
    return FeatureRows(groups, candidates, values, np.zeros((1, values.shape[1]), np.float32))


@inline
def room(block: Block) -> int:
    return len(block.candidates) - block.fill[0].rows
