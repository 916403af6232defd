"""The candidates for a further recipient, and their feature rows.

"It" is the candidate, and the typed are the recipients that the message already has. A group's
likeness is the Jaccard overlap of the typed with its other members, leaving out it and the sender.
"""

from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, Record, inline, kernel
from streamlp.compiled.references import by_reference
from streamlp.features.catalogue import AGE
from streamlp.features.scaling import PLAIN, Feature, Scale
from streamlp.graph.schema import NONE
from streamlp.graph.update import LONG_AGO, age
from streamlp.groups.memory import REMEMBERED, Memory
from streamlp.stream.times import DAY, HOUR

MOST_CANDIDATES = 511  # those of the newest groups come first
REST = 0  # the row that stands for everyone else
_MOST_CONSULTED, _CONSULTED_GROUPS = 8, 64  # of the typed, and of each one's groups
_FADING = (1 / (1 + np.arange(REMEMBERED) / 8)).astype(np.float32)  # by a group's rank
_TAKEN = -1  # marks the sender and the typed; a candidate's mark is its row

_SUM = Scale(gain=64, centre=2, deviation=3)
FEATURES = {
    # Sums over the sender's groups that it was in, the newest counting more.
    "with_sender": Feature(_SUM, "one over the members who are not typed", 0.45),
    "from_sender": Feature(_SUM, "the same, of groups that the sender wrote", 0.4),
    "overlap": Feature(_SUM, "the share of the typed who were members", -0.35),
    "overlap_day": Feature(_SUM, "the same, over the last day or so", 0.3),
    "likeness": Feature(_SUM, "squared likeness", 0.55),
    "likeness_sent": Feature(_SUM, "the same, of groups that the sender wrote", 0.25),
    "likeness_hour": Feature(_SUM, "likeness, over the last hour or so"),
    "likeness_week": Feature(_SUM, "likeness to the fourth power, over the last week or so"),
    "completes": Feature(_SUM, "groups of just the sender, the typed and it", 0.2),
    "completes_sent": Feature(_SUM, "the same, that the sender wrote", 0.15),
    "completes_day": Feature(_SUM, "the same, over the last day or so"),
    "wrote_hour": Feature(_SUM, "likeness of the groups that it wrote, in the last hour or so"),
    "best": Feature(Scale(0, 0.3, 0.3), "the greatest likeness of one such group", 0.25),
    "best_age": Feature(AGE, "time since that group", -0.25),
    "last_age": Feature(AGE, "time since such a group had any of the typed", -0.15),
    # Means over the typed.
    "typed_share": Feature(_SUM, "the share of their groups that it was in", 0.7),
    "typed_likeness": Feature(_SUM, "squared likeness, summed over those groups", 0.5),
    # Of it alone, and of the question.
    "groups": Feature(Scale(1, 6, 3), "groups that it has been in", -0.6),
    "group_age": Feature(AGE, "time since the last of them", -0.4),
    "typed": Feature(Scale(1, 1.5, 1), "recipients typed"),
    "precedent": Feature(_SUM, "squared likeness, summed over all the sender's groups"),
    "is_rest": Feature(PLAIN, "the row stands for everyone who is no candidate"),
}
ROW = np.dtype([(name, "f4") for name in FEATURES])


@by_reference
class Candidates(NamedTuple):
    nodes: Array  # [row]
    values: Array  # [row, feature], unscaled
    rows: Array  # the same memory, with a named field per feature


def empty_candidates() -> Candidates:
    rows = np.empty(MOST_CANDIDATES + 1, ROW)
    values = rows.view(np.float32).reshape(len(rows), -1)
    return Candidates(np.empty(len(rows), np.int32), values, rows)


@kernel
def describe(
    memory: Memory, sender: int, typed: Array, time: float, bipartite: bool, found: Candidates
) -> int:
    """Fill in the rest's row and each candidate's, and return how many rows that is.

    `typed` are distinct, and not the sender. Any of them, and the sender, may be NONE.
    """
    _mark(memory, sender, typed, _TAKEN)
    count = _open_row(found, REST, NONE)  # until the end, it takes what belongs to no candidate
    precedent = np.float32(0)
    if sender != NONE:
        count, precedent = _read_sender(memory, sender, len(typed), time, bipartite, found)
    consulted = 0
    for node in typed:
        if node != NONE and memory.nodes[node].latest != NONE and consulted < _MOST_CONSULTED:
            count = _read_typed(memory, node, len(typed), bipartite, found, count)
            consulted += 1
    _mark(memory, sender, typed, 0)

    _open_row(found, REST, NONE)
    found.rows[REST].is_rest = 1
    for position in range(count):
        row = found.rows[position]
        row.typed, row.precedent = len(typed), precedent
        if position != REST:
            state = memory.nodes[found.nodes[position]]
            latest, state.mark = memory.members[state.latest], 0
            row.groups, row.group_age = latest.count, age(time, memory.groups[latest.group].time)
            row.typed_share /= max(consulted, 1)
            row.typed_likeness /= max(consulted, 1)
    return count


@inline
def _read_sender(
    memory: Memory, sender: int, typed: int, time: float, bipartite: bool, found: Candidates
) -> tuple[int, np.float32]:
    count, precedent, one = 1, np.float32(0), np.float32(1)
    place, rank = memory.nodes[sender].latest, 0
    while place != NONE and rank < REMEMBERED:
        group, weight = memory.groups[memory.members[place].group], _FADING[rank]
        shared = _count_taken(memory, group) - 1
        others, likeness = group.size - 1 - shared, _likeness(group.size - 1, shared, typed)
        sent = np.float32(place == group.start)
        completes = np.float32(shared == typed and others == 1)
        seconds = np.float32(age(time, group.time))
        hour, day = one / (one + seconds / HOUR), one / (one + seconds / DAY)
        week = (likeness * likeness / (one + seconds / (7 * DAY))) ** 2
        share, squared = np.float32(shared) / np.float32(max(typed, 1)), likeness * likeness
        precedent += weight * squared
        for position in range(group.start + bipartite, group.start + group.size):
            number, count = _row_of(memory, memory.members[position].node, found, count)
            row = found.rows[number]
            row.with_sender += weight / np.float32(max(others, 1))
            row.from_sender += sent * weight / np.float32(max(others, 1))
            if shared:
                row.overlap += weight * share
                row.overlap_day += day * share
                row.likeness += weight * squared
                row.likeness_sent += sent * weight * squared
                row.likeness_hour += hour * likeness
                row.likeness_week += week
                row.completes += weight * completes
                row.completes_sent += sent * weight * completes
                row.completes_day += day * completes
                row.wrote_hour += hour * likeness * np.float32(position == group.start)
                row.last_age = min(row.last_age, seconds)
                if likeness > row.best + np.float32(1e-5):  # of equals the newest, however rounded
                    row.best, row.best_age = likeness, seconds
        place, rank = memory.members[place].earlier, rank + 1
    return count, precedent


@inline
def _read_typed(
    memory: Memory, node: int, typed: int, bipartite: bool, found: Candidates, count: int
) -> int:
    depth = min(memory.members[memory.nodes[node].latest].count, _CONSULTED_GROUPS)
    total = np.float32(0.5)  # so that one group alone is no certainty
    for rank in range(depth):
        total += _FADING[rank]
    place, rank = memory.nodes[node].latest, 0
    while place != NONE and rank < depth:
        group, weight = memory.groups[memory.members[place].group], _FADING[rank]
        likeness = _likeness(group.size, _count_taken(memory, group), typed + 1)
        for position in range(group.start + bipartite, group.start + group.size):
            number, count = _row_of(memory, memory.members[position].node, found, count)
            found.rows[number].typed_share += weight / total
            found.rows[number].typed_likeness += weight * likeness * likeness
        place, rank = memory.members[place].earlier, rank + 1
    return count


@inline
def _likeness(size: int, shared: int, typed: int) -> np.float32:
    """With the candidate left out of the group; 0 if the group has no candidate."""
    return np.float32(shared * (size > shared)) / np.float32(max(typed + size - shared - 1, 1))


@inline
def _count_taken(memory: Memory, group: Record) -> int:
    count = 0
    for position in range(group.start, group.start + group.size):
        count += memory.nodes[np.uint32(memory.members[position].node)].mark == _TAKEN
    return count


@inline
def _row_of(memory: Memory, node: int, found: Candidates, count: int) -> tuple[int, int]:
    """The node's row, which is opened if need be, and the rows in use after that."""
    state = memory.nodes[np.uint32(node)]
    if state.mark == 0 and count <= MOST_CANDIDATES:
        state.mark, count = count, _open_row(found, count, node)
    return max(state.mark, REST), count


@inline
def _open_row(found: Candidates, number: int, node: int) -> int:
    for column in range(found.values.shape[1]):
        found.values[number, column] = 0
    row, found.nodes[number] = found.rows[number], node
    row.best_age = row.last_age = LONG_AGO
    return number + 1


@inline
def _mark(memory: Memory, sender: int, typed: Array, mark: int) -> None:
    if sender != NONE:
        memory.nodes[sender].mark = mark
    for node in typed:
        if node != NONE:
            memory.nodes[node].mark = mark
