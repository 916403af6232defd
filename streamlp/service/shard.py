"""A shard's whole state, which changes only by steps. It knows nothing of Kafka or of files."""

import time
from collections.abc import Callable, Mapping

from msgspec import Struct

from streamlp.ids import Side
from streamlp.service.live_graph import LiveGraph
from streamlp.service.ordering import Patience, ReorderBuffer
from streamlp.service.records import Message, columns

STEP_MESSAGES = 5000  # about the most that one graph releases in one step


class Forget(Struct):
    graph: str
    id: str
    side: Side | None = None


class Step(Struct, omit_defaults=True):
    """Everything that the wall clock, the network or a user decided, in the order it applies."""

    positions: dict[int, int] = {}  # of the next record of each partition
    rejected: int = 0
    arrived: dict[str, list[Message]] = {}
    forgotten: list[Forget] = []
    released: dict[str, int] = {}  # how many of each graph's oldest messages are learned


class Shard:
    def __init__(self, new_graph: Callable[[str], LiveGraph], patience: Patience) -> None:
        self.graphs: dict[str, LiveGraph] = {}
        self.positions: dict[int, int] = {}
        self.rejected = 0
        self.unsaved: set[str] = set()  # graphs that have changed since the last checkpoint
        self._new_graph = new_graph
        self._patience = patience
        self._buffers: dict[str, ReorderBuffer] = {}  # none of them is empty

    @property
    def held(self) -> int:
        return sum(map(len, self._buffers.copy().values()))

    def graph(self, key: str) -> LiveGraph:
        if key not in self.graphs:
            self.graphs[key] = self._new_graph(key)
            self.unsaved.add(key)
        return self.graphs[key]

    def receive(self, step: Step) -> None:
        """The first half of a step: all but its releases."""
        now = time.monotonic()
        self.positions |= step.positions
        self.rejected += step.rejected
        for key, messages in step.arrived.items():
            self.graph(key)
            if key not in self._buffers:
                self._buffers[key] = ReorderBuffer(self._patience, now)
            self._buffers[key].add(messages, now)
        for forget in step.forgotten:
            self._forget(forget)

    def due(self, read_until: Mapping[int, float]) -> dict[str, int]:
        """What a step should release now."""
        return {
            key: count
            for key, buffer in self._buffers.items()
            if (count := buffer.due(read_until, STEP_MESSAGES))
        }

    def release(self, key: str, count: int) -> list[Message]:
        """The second half of a step: messages that the caller has the graph learn."""
        messages = self._buffers[key].take(count)
        if not self._buffers[key]:
            del self._buffers[key]
        self.unsaved.add(key)
        return messages

    def repeat(self, step: Step) -> None:
        """Applies a step of the journal, whose outputs are written already."""
        self.receive(step)
        for key, count in step.released.items():
            self.graphs[key].learn(columns(self.release(key, count)))

    def full_partitions(self) -> set[int]:
        return {partition for buffer in self._buffers.values() for partition in buffer.full()}

    def summary(self) -> Step:
        """The step that gives a shard with these graphs the rest of this one's state."""
        held = {key: list(buffer) for key, buffer in self._buffers.items()}
        return Step(dict(self.positions), self.rejected, held)

    def _forget(self, forget: Forget) -> None:
        graph = self.graph(forget.graph)
        graph.forget(forget.id, forget.side)
        self.unsaved.add(forget.graph)
        if buffer := self._buffers.get(forget.graph):
            buffer.drop(lambda message: graph.involves(message, forget.id, forget.side))
            if not buffer:
                del self._buffers[forget.graph]
