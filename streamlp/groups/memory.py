"""The groups that each node has lately been part of.

A group is one sender and its several distinct recipients at one timestamp. It is stored once, as a
run of members, and each member points to the same node's place in its previous group. Only a
node's last `REMEMBERED` are ever read, so a group that nobody can reach any more is dropped.
"""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, inline, kernel, record
from streamlp.compiled.references import by_reference
from streamlp.graph.pruning import renumbering
from streamlp.graph.schema import NONE

REMEMBERED = 128
MOST_RECIPIENTS = 100  # a wider message is a broadcast, which says little of who goes with whom
_NODES_PER_SPARE_GROUP = 32  # repacking visits every node, so it must be rarer in a larger graph

GROUP = record(time="f8", start="i4", size="i4")  # of its members, of whom the sender is the first
MEMBER = record(
    node="i4",
    group="i4",
    earlier="i4",  # the node's previous place in `members`, or NONE
    count="u4",  # of the node's groups, up to this one
)
NODE = record(
    latest="i4",  # its newest place in `members`, or NONE
    mark="i4",  # scratch space, which is 0 between calls
)
FILL = record(groups="i8", members="i8")


@by_reference
class Memory(NamedTuple):
    """Arrays have spare capacity at the end; `fill` says how much is in use."""

    fill: Array  # one FILL
    groups: Array  # oldest first
    members: Array
    nodes: Array


class Packed(NamedTuple):
    """A memory's groups and their members, with no pointers and nothing out of reach."""

    times: Array
    sizes: Array
    nodes: Array
    counts: Array

    def keeping(self, groups: Array, members: Array | bool = True) -> "Packed":
        """What two masks pick."""
        members = members & groups.repeat(self.sizes)
        sizes = self._per_group(members)[groups]
        return Packed(self.times[groups], sizes, self.nodes[members], self.counts[members])

    def among(self, kept: Array) -> "Packed":
        """Only the nodes that a mask picks, renumbered. A group goes with its sender."""
        stays = kept[self.nodes]
        is_group = stays[self.sizes.cumsum() - self.sizes] & (self._per_group(stays) > 2)
        left = self.keeping(is_group, stays)
        return left._replace(nodes=renumbering(kept)[left.nodes])

    def _per_group(self, members: Array) -> Array:
        return np.diff(members.cumsum()[self.sizes.cumsum() - 1], prepend=0).astype(np.int32)


NOTHING = Packed(*(np.zeros(0, kind) for kind in ("f8", "i4", "i4", "u4")))


@inline
def append(memory: Memory, time: float, nodes: Array) -> None:
    fill = memory.fill[0]
    group = memory.groups[fill.groups]
    group.time, group.start, group.size = time, fill.members, len(nodes)
    for position in range(len(nodes)):
        member, node = memory.members[fill.members], memory.nodes[nodes[position]]
        member.node, member.group, member.earlier = nodes[position], fill.groups, node.latest
        member.count = 1 if node.latest == NONE else memory.members[node.latest].count + 1
        node.latest = fill.members
        fill.members += 1
    fill.groups += 1


def packed(memory: Memory) -> Packed:
    groups, members = memory.groups[: memory.fill["groups"][0]], memory.members
    members, is_reached = members[: memory.fill["members"][0]], np.zeros(len(groups), np.bool_)
    _reach(memory, is_reached)
    whole = Packed(groups["time"], groups["size"], members["node"], members["count"])
    return whole.keeping(is_reached)


def unpacked(kept: Packed, nodes: int, groups: int = 0, members: int = 0) -> Memory:
    """With room for `nodes` in all, and for so many more groups and members."""
    memory = Memory(
        fill=np.zeros(1, FILL),
        groups=np.zeros(len(kept.times) + groups, GROUP),
        members=np.zeros(len(kept.nodes) + members, MEMBER),
        nodes=np.zeros(nodes, NODE),
    )
    memory.nodes["latest"] = NONE
    _append_all(memory, kept.times, kept.sizes, kept.nodes)
    memory.members["count"][: len(kept.counts)] = kept.counts
    return memory


def with_room(memory: Memory, nodes: int, groups: int = 0, members: int = 0) -> Memory:
    """The memory with room for `nodes` in all, and for so many more groups and members."""
    used_groups, used_members = memory.fill.item()
    if (
        nodes <= len(memory.nodes)
        and used_groups + groups <= len(memory.groups)
        and used_members + members <= len(memory.members)
    ):
        return memory
    kept, spare = packed(memory), nodes // _NODES_PER_SPARE_GROUP
    groups, members = 2 * groups + len(kept.times), 2 * members + len(kept.nodes)
    return unpacked(kept, nodes, groups + spare, members + 4 * spare)


def rewind(memory: Memory, time: float) -> None:
    """Date every group after `time` at `time`."""
    times = memory.groups["time"][: memory.fill["groups"][0]]
    times[bisect_right(times, time) :] = time


def check(kept: Packed, nodes: int) -> None:
    """Kernels trust every number that they look something up by."""
    is_whole = len(kept.times) == len(kept.sizes) and kept.sizes.sum() == len(kept.nodes)
    has_sizes = ((kept.sizes > 2) & (kept.sizes <= MOST_RECIPIENTS + 1)).all()
    if not (is_whole and has_sizes and ((kept.nodes >= 0) & (kept.nodes < nodes)).all()):
        raise ValueError("its group messages do not add up")


@kernel
def _reach(memory: Memory, is_reached: Array) -> None:
    for node in memory.nodes:
        place, rank = node.latest, 0
        while place != NONE and rank < REMEMBERED:
            is_reached[memory.members[place].group] = True
            place, rank = memory.members[place].earlier, rank + 1


@kernel
def _append_all(memory: Memory, times: Array, sizes: Array, nodes: Array) -> None:
    for number in range(len(times)):
        append(memory, times[number], nodes[memory.fill[0].members :][: sizes[number]])
