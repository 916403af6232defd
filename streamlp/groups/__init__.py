"""Who else a message goes to, given the recipients that it already has. See docs/groups.md."""

import copy
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from streamlp.classifiers import NeuralClassifier
from streamlp.compiled import Array
from streamlp.features.block import FeatureRows
from streamlp.graph.mailings import COPY
from streamlp.graph.schema import NONE
from streamlp.groups import memory, training
from streamlp.groups.memory import NOTHING, Memory, Packed
from streamlp.groups.rows import FEATURES, ROW, describe, empty_candidates

_INBOX_BYTES = 2**16


class Company(NamedTuple):
    """Those who have been in a group with the sender or the typed. Row 0 is everyone else."""

    nodes: Array
    logits: Array
    rows: Array  # a record of features for each


NO_COMPANY = Company(np.array([NONE], np.int32), np.zeros(1), np.zeros(1, ROW))


def holds_a_group(copies: Array) -> bool:
    """Until some do, no model is needed."""
    recipients = Counter(one[:2] for one in set(copies[["closing", "src", "dst"]].tolist()))
    return any(2 <= count <= memory.MOST_RECIPIENTS for count in recipients.values())


class GroupModel:
    """The memory of group messages, and the small network that reads it."""

    def __init__(self, seed: int, bipartite: bool) -> None:
        self._seed, self._bipartite = seed, bipartite
        self._memory = memory.unpacked(NOTHING, 0)
        # Copies gather here: a batch gives the same result much faster.
        self._inbox, self._nodes = bytearray(), 0
        self.seen = 0  # groups, the dropped ones too
        self.network = NeuralClassifier(16, learning_rate=0.025, seed=self._seed).start(FEATURES)

    def learn(self, copies: Array, nodes: int) -> None:
        """Take the `graph.mailings.COPY` records of whole timestamps, among so many nodes."""
        self._inbox += copies.view(np.uint8).data
        self._nodes = nodes
        if len(self._inbox) >= _INBOX_BYTES:
            self._caught_up()

    def _caught_up(self) -> Memory:
        if self._inbox:
            copies, self._inbox = np.frombuffer(self._inbox, COPY), bytearray()
            self._learn(copies, self._nodes)
        return self._memory

    def _learn(self, copies: Array, nodes: int) -> None:
        self._memory = memory.with_room(self._memory, nodes)
        found = training.find(self._memory, copies, self._seed, self.seen)
        groups, members, examples = found.tally.item()
        self._memory = memory.with_room(self._memory, nodes, groups, members)
        rows, scratch = training.empty_rows(examples), empty_candidates()
        examples, size = training.remember(self._memory, found, self._bipartite, scratch, rows)
        self.seen += groups
        if examples:
            values = rows.values[:size]
            self.network.consume(
                FeatureRows(rows.groups[:examples], rows.candidates[:size], values, values)
            )

    def company(self, sender: int, typed: Array, time: float) -> Company:
        """`typed` are distinct nodes other than the sender, with NONE for each unknown id."""
        known, found = len(self._caught_up().nodes), empty_candidates()
        typed = np.sort(np.where(typed < known, typed, NONE)).astype(np.int32)
        sender = int(sender) if sender < known else NONE
        size = describe(self._memory, sender, typed, float(time), self._bipartite, found)
        logits = self.network.logits(found.values[:size]).astype(np.float64)
        return Company(found.nodes[:size], logits, found.rows[:size])

    def among(self, kept: Array) -> Self:
        """A copy that remembers only the nodes that a mask picks, renumbered."""
        left, other = memory.packed(self._caught_up()).among(kept), copy.copy(self)
        other._memory = memory.unpacked(left, int(kept.sum()))
        other._inbox = bytearray()
        return other

    def drop_before(self, time: float) -> None:
        kept = memory.packed(self._caught_up())
        self._memory = memory.unpacked(kept.keeping(kept.times >= time), len(self._memory.nodes))

    def rewind(self, time: float) -> None:
        memory.rewind(self._caught_up(), time)

    def arrays(self) -> dict[str, Array]:
        fields = memory.packed(self._caught_up())._asdict()
        kept = {f"memory_{name}": array for name, array in fields.items()}
        return kept | {"seen": np.array([self.seen])} | self.network.arrays()

    def restore(self, arrays: Mapping[str, Array], nodes: int) -> None:
        """Take the memory from stored `arrays`. The network is restored from them by itself."""
        kinds = {f"memory_{name}": one.dtype for name, one in NOTHING._asdict().items()}
        kept = Packed(*(arrays[name].astype(kind) for name, kind in kinds.items()))
        memory.check(kept, nodes)
        self._memory, self.seen = memory.unpacked(kept, nodes), int(arrays["seen"][0])
