"""A shard's whole state, which changes only by steps. It knows nothing of Kafka or of files."""

import time
from collections.abc import Callable, Mapping

from msgspec import Struct

from streamlp.model.ids import Side, text_of
from streamlp.service.state.live_graph import LiveGraph
from streamlp.service.state.messages import Message, columns
from streamlp.service.state.ordering import ReorderBuffer, WatermarkSettings
from streamlp.service.state.redating import Move, Redating
from streamlp.service.state.skew import Skew
from streamlp.service.state.tombstones import Tombstone, digest_of

STEP_MESSAGES = 5000  # about the most that a step takes in, and that one graph releases in it


class Forget(Struct):
    graph: str
    id: str
    side: Side | None = None


class Step(Struct):
    """Everything that the wall clock, the network or a user decided, in the order it applies."""

    positions: dict[int, int] = {}  # of the next record of each partition
    rejected: int = 0
    arrived: dict[str, list[Message]] = {}
    moved: dict[str, list[Move]] = {}
    forgotten: list[Forget] = []
    retention: str | None = None  # of every graph from now on; None leaves it as it is
    released: dict[str, int] = {}  # how many of each graph's oldest messages are learned
    epochs: dict[int, tuple[int, int]] = {}  # see `Intake.epochs`
    tombstones: list[Tombstone] = []


class Shard:
    def __init__(
        self, new_graph: Callable[[str], LiveGraph], watermarks: WatermarkSettings
    ) -> None:
        self.graphs: dict[str, LiveGraph] = {}
        self.positions: dict[int, int] = {}
        self.epochs: dict[int, tuple[int, int]] = {}
        self.tombstones: list[Tombstone] = []
        self.rejected = 0
        self.retention: str | None = None  # the latest that a step has set
        self.unsaved: set[str] = set()  # graphs that have changed since the last checkpoint
        self._new_graph = new_graph
        self._watermarks = watermarks
        self._redating = Redating(watermarks.grace)
        self._buffers: dict[str, ReorderBuffer] = {}  # none of them is empty

    @property
    def held(self) -> int:
        return sum(map(len, self._buffers.copy().values()))

    def graph(self, key: str) -> LiveGraph:
        if key not in self.graphs:
            graph = self._new_graph(key)
            if self.retention:
                graph.retain(self.retention)
            self.graphs[key] = graph
            self.unsaved.add(key)
        return self.graphs[key]

    def moves(self, arrived: dict[str, list[Message]]) -> dict[str, list[Move]]:
        """Which messages a step that brings these should move back in time."""
        moves = {
            key: self._redating.moves(key, messages, len(self._buffers.get(key, ())))
            for key, messages in arrived.items()
        }
        return {key: some for key, some in moves.items() if some}

    def receive(self, step: Step) -> list[bool]:
        """The first half of a step: all but its releases. Says if each forgotten id was there."""
        now = time.monotonic()
        self.positions |= step.positions
        self.epochs |= step.epochs
        standing = self.tombstones + step.tombstones
        self.tombstones = [one for one in standing if not one.is_passed(self.positions)]
        self.rejected += step.rejected
        for key, messages in step.arrived.items():
            self.graph(key)
            if key not in self._buffers:
                self._buffers[key] = ReorderBuffer(self._watermarks, now)
            self._buffers[key].add(messages, now)
            self._buffers[key].move(step.moved.get(key, []))
        found = list(map(self._forget, step.forgotten))
        if step.retention:
            self.retention = step.retention
            self.unsaved |= {k for k, graph in self.graphs.items() if graph.retain(step.retention)}
        return found

    def due(self, read_until: Mapping[int, float]) -> dict[str, int]:
        """What a step should release now."""
        counts = {key: held.due(read_until, STEP_MESSAGES) for key, held in self._buffers.items()}
        surplus = self._surplus() - sum(counts.values())
        for key, buffer in self._buffers.items():  # from the one that has waited longest
            if surplus <= 0:
                break
            early = buffer.due({}, counts[key] + surplus) - counts[key]
            counts[key] += early
            surplus -= early
        return {key: count for key, count in counts.items() if count}

    def skew(self, read_until: Mapping[int, float]) -> Skew | None:
        skews = (buffer.skew(read_until) for buffer in self._buffers.values())
        return next(filter(None, skews), None) if len(self.positions) > 1 else None

    def release(self, key: str, count: int) -> list[Message]:
        """The second half of a step: messages that the caller has the graph learn."""
        messages = self._buffers[key].take(count)
        if not self._buffers[key]:
            del self._buffers[key]
        self.graphs[key].n_moved += sum(message.stated is not None for message in messages)
        self.unsaved.add(key)
        return messages

    def repeat(self, step: Step) -> None:
        """Applies a step of the journal, whose outputs are written already."""
        self.receive(step)
        for key, count in step.released.items():
            if key in self._buffers:  # a forget now takes more spellings than it may have then
                self.graphs[key].learn(columns(self.release(key, count)))

    def full_partitions(self) -> set[int]:
        if self._surplus() > 0:
            return set(self.positions)
        return {partition for buffer in self._buffers.values() for partition in buffer.full()}

    def summary(self) -> Step:
        """The step that gives a shard with these graphs the rest of this one's state."""
        held, moved = {}, {}
        for key, buffer in self._buffers.items():
            held[key] = [m if m.stated is None else m._replace(time=m.stated) for m in buffer]
            moves = (Move(m.stated, *m[1:3], m.time) for m in buffer if m.stated is not None)
            moved[key] = list(dict.fromkeys(moves))
        return Step(
            dict(self.positions),
            self.rejected,
            held,
            moved,
            retention=self.retention,
            epochs=dict(self.epochs),
            tombstones=self.tombstones,
        )

    def tombstone(self, forget: Forget, ends: dict[int, int]) -> Tombstone:
        sides = self.graph(forget.graph).sides(forget.side)
        return Tombstone(forget.graph, digest_of(forget.id), sides, ends)

    def _surplus(self) -> int:
        """Several graphs share one partition, and so its capacity. One buffer keeps to it alone."""
        return self.held - self._watermarks.capacity if len(self._buffers) > 1 else 0

    def _forget(self, forget: Forget) -> bool:
        graph, id, held = self.graph(forget.graph), text_of(forget.id), self.held
        was_learned = graph.forget(id, forget.side)
        self.unsaved.add(forget.graph)
        if buffer := self._buffers.get(forget.graph):
            buffer.drop(lambda message: graph.involves(message, id, forget.side))
            if not buffer:
                del self._buffers[forget.graph]
        return was_learned or self.held < held
