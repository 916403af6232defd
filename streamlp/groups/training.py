"""Finding the groups among applied messages, and turning some of them into training rows."""

from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, Record, inline, kernel, record
from streamlp.compiled.arithmetic import scramble, uniform
from streamlp.compiled.references import by_reference
from streamlp.features.block import CANDIDATE, GROUP, LEARN, FeatureRows
from streamlp.groups.memory import MOST_RECIPIENTS, Memory, append
from streamlp.groups.rows import FEATURES, REST, Candidates, describe

_ALL_LEARNED, _LEAST_SHARE = 500, 1 / 20  # every group at first, then a falling share
_NEGATIVES, _EVEN_SHARE = 8, 0.15
_MOST_ROWS = _NEGATIVES + 3  # with the real one, the rest, and one for rounding
_HALF_TYPED = 0.15  # the share of examples in which more than one recipient may be missing

FOUND = record(time="f8", closing="i8", start="i4", size="i4", seed="u8", is_example="?")
TALLY = record(groups="i8", nodes="i8", examples="i8")


@by_reference
class Found(NamedTuple):
    """Groups that are not yet in the memory."""

    tally: Array  # one TALLY
    groups: Array
    nodes: Array  # each group's sender, then its recipients


def find(memory: Memory, copies: Array, seed: int, seen: int) -> Found:
    """The groups among `graph.mailings.COPY` records, which follow `seen` earlier ones."""
    size = len(copies)
    found = Found(np.zeros(1, TALLY), np.empty(size // 2, FOUND), np.empty(2 * size, np.int32))
    _find(memory, copies, np.empty(size, np.int32), np.uint64(seed), seen, found)
    return found


def empty_rows(examples: int) -> FeatureRows:
    values = np.empty((examples * _MOST_ROWS, len(FEATURES)), np.float32)
    return FeatureRows(np.zeros(examples, GROUP), np.zeros(len(values), CANDIDATE), values, values)


@kernel
def _find(
    memory: Memory, copies: Array, following: Array, seed: np.uint64, seen: int, found: Found
) -> None:
    """Senders may take turns within a timestamp, so each one's copies are first chained."""
    start, tally = 0, found.tally[0]
    while start < len(copies):
        stop = start + 1
        while stop < len(copies) and copies[stop].closing == copies[start].closing:
            stop += 1
        for position in range(stop - 1, start - 1, -1):
            sender = memory.nodes[copies[position].src]
            following[position], sender.mark = sender.mark, position + 1
        for position in range(start, stop):
            sender = memory.nodes[copies[position].src]
            if sender.mark:  # its first copy
                sender.mark = 0
                size = _list_members(copies, following, position, found.nodes[tally.nodes :])
                if 2 < size <= MOST_RECIPIENTS + 1:
                    _add_group(found, copies[position], size, seed, seen + tally.groups)
        start = stop


@inline
def _list_members(copies: Array, following: Array, position: int, nodes: Array) -> int:
    """The sender and its distinct recipients, until they are too many. Returns their number."""
    nodes[0], size = copies[position].src, 1
    while position >= 0 and size <= MOST_RECIPIENTS + 1:
        nodes[size], is_new = copies[position].dst, True
        for other in range(size):
            is_new &= nodes[other] != nodes[size]
        size, position = size + is_new, following[position] - 1
    return size


@inline
def _add_group(found: Found, first: Record, size: int, seed: np.uint64, number: int) -> None:
    tally = found.tally[0]
    group = found.groups[tally.groups]
    group.time, group.closing, group.start, group.size = (
        first.time,
        first.closing,
        tally.nodes,
        size,
    )
    group.seed, share = scramble(seed, -number - 1), max(_ALL_LEARNED / (number + 1), _LEAST_SHARE)
    group.is_example = first.is_learned and uniform(group.seed, -1) < share
    tally.groups += 1
    tally.nodes += size
    tally.examples += group.is_example


@kernel
def remember(
    memory: Memory, found: Found, bipartite: bool, candidates: Candidates, rows: FeatureRows
) -> tuple[int, int]:
    """Add the groups to the memory. Returns the training groups and rows written on the way.

    As in the main loop, all examples of a timestamp are built before any of its groups is added.
    """
    start, examples, filled, count = 0, 0, 0, found.tally[0].groups
    while start < count:
        stop = start
        while stop < count and found.groups[stop].closing == found.groups[start].closing:
            group, stop = found.groups[stop], stop + 1
            if group.is_example:
                size = _write_example(memory, found, group, bipartite, candidates, rows, filled)
                if size > 1:
                    example = rows.groups[examples]
                    example.kind, example.start, example.stop = LEARN, filled, filled + size
                    examples, filled = examples + 1, filled + size
        for number in range(start, stop):
            group = found.groups[number]
            append(memory, group.time, found.nodes[group.start : group.start + group.size])
        start = stop
    return examples, filled


@inline
def _write_example(
    memory: Memory,
    found: Found,
    group: Record,
    bipartite: bool,
    candidates: Candidates,
    rows: FeatureRows,
    first: int,
) -> int:
    """Hide a recipient, and write its row and a few negatives'. Returns their number."""
    sender = int(found.nodes[group.start])
    recipients = found.nodes[group.start + 1 : group.start + group.size]
    for last in range(len(recipients) - 1, 0, -1):
        other = int(uniform(group.seed, last) * (last + 1))
        recipients[last], recipients[other] = recipients[other], recipients[last]
    typed = len(recipients) - 1
    if uniform(group.seed, -2) < _HALF_TYPED:
        typed = 1 + int(uniform(group.seed, -3) * typed)
    count = describe(memory, sender, recipients[:typed], group.time, bipartite, candidates)

    real, total = REST, 0.0
    for number in range(1, count):
        real = number if candidates.nodes[number] == recipients[-1] else real
        total += _promise(candidates.rows[number])
    size, due = 1, uniform(group.seed, -4)  # systematic sampling, which bounds their number
    for number in range(count):
        chance = 1.0
        if number != REST:
            uneven = (1 - _EVEN_SHARE) * _promise(candidates.rows[number]) / total
            chance = min(_NEGATIVES * (uneven + _EVEN_SHARE / (count - 1)), 1.0)
        due += chance
        if number == real or due >= 1:
            row = first if number == real else first + size
            rows.candidates[row].density = chance
            for column in range(rows.values.shape[1]):
                rows.values[row, column] = candidates.values[number, column]
            size += number != real
        due -= due >= 1
    return size


@inline
def _promise(row: Record) -> float:
    """A rough guess at a candidate, so that the negatives are hard ones."""
    return row.likeness + 0.3 * row.overlap_day + 0.1 * row.with_sender + row.typed_share
