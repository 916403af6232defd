"""A shard's whole state, which changes only by journal entries. It uses neither Kafka nor files."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping

from msgspec import Struct

from streamlp.model.ids import Side, text_of
from streamlp.service.state.live_graph import LiveGraph, Verdicts
from streamlp.service.state.messages import Message, columns, count_moved
from streamlp.service.state.ordering import ReorderBuffer, WatermarkSettings
from streamlp.service.state.redating import Move, Redating
from streamlp.service.state.skew import Skew
from streamlp.service.state.throttle import Throttle
from streamlp.service.state.tombstones import Tombstone, digest_of

ENTRY_MESSAGES = 5000  # about the most that an entry takes in, and that it releases of one graph


class Forget(Struct):
    graph: str
    id: str
    side: Side | None = None


class Deletion(Struct):
    graph: str


class JournalEntry(Struct, omit_defaults=True):
    """Everything that the wall clock, the network or a user decided, in the order it applies."""

    positions: dict[int, int] = {}  # of the next record of each partition
    rejected: int = 0
    arrived: dict[str, list[Message]] = {}
    moved: dict[str, list[Move]] = {}
    forgotten: list[Forget] = []
    deleted: list[str] = []  # graphs
    retention: str | None = None  # of every graph from now on; None leaves it as it is
    released: dict[str, int] = {}  # how many of each graph's oldest messages are learned
    epochs: dict[int, tuple[int, int]] = {}  # see `Intake.epochs`
    tombstones: list[Tombstone] = []
    format: int = 1  # set as it is stored


class Shard:
    def __init__(
        self, new_graph: Callable[[str], LiveGraph], watermarks: WatermarkSettings
    ) -> None:
        self.graphs: dict[str, LiveGraph] = {}
        self.positions: dict[int, int] = {}
        self.epochs: dict[int, tuple[int, int]] = {}
        self.tombstones: list[Tombstone] = []
        self.rejected = 0
        self.retention: str | None = None  # the latest that an entry has set
        self.unsaved: set[str] = set()  # graphs that have changed since the last checkpoint
        self._new_graph = new_graph
        self._watermarks = watermarks
        warnings = Throttle(60.0)
        self._redating: dict[str, Redating] = defaultdict(
            lambda: Redating(watermarks.grace, warnings)
        )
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
        """Which messages an entry that brings these should move back in time."""
        moves = {
            key: self._redating[key].moves(messages, self._buffers.get(key, ()))
            for key, messages in arrived.items()
        }
        return {key: some for key, some in moves.items() if some}

    def receive(self, entry: JournalEntry) -> list[bool]:
        """The first half of an entry: all but its releases.

        Says if each forgotten id was there, and then if each deleted graph was.
        """
        now = time.monotonic()
        self.positions |= entry.positions
        self.epochs |= entry.epochs
        standing = self.tombstones + entry.tombstones
        self.tombstones = [one for one in standing if not one.is_passed(self.positions)]
        self.rejected += entry.rejected
        for key, messages in entry.arrived.items():
            self.graph(key)
            if key not in self._buffers:
                self._buffers[key] = ReorderBuffer(
                    self._watermarks, now, self._redating[key].trusted
                )
            self._buffers[key].add(messages, now)
            self._buffers[key].move(entry.moved.get(key, []))
        found = list(map(self._forget, entry.forgotten)) + list(map(self._delete, entry.deleted))
        if entry.retention and entry.retention != self.retention:
            self.retention = entry.retention
            self.unsaved |= {k for k, graph in self.graphs.items() if graph.retain(entry.retention)}
        return found

    def due(self, read_until: Mapping[int, float]) -> dict[str, int]:
        """What an entry should release now."""
        counts = {key: held.due(read_until, ENTRY_MESSAGES) for key, held in self._buffers.items()}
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
        """The second half of an entry: messages for the caller to pass to `learn`."""
        messages = self._buffers[key].take(count)
        self._close_if_empty(key)
        self.unsaved.add(key)
        return messages

    def repeat(self, entry: JournalEntry) -> None:
        """Applies a committed entry, whose outputs are written already."""
        self.receive(entry)
        for key, count in entry.released.items():
            if key in self._buffers:  # a forget now takes more spellings than it may have then
                self.learn(key, self.release(key, count))

    def learn(self, key: str, released: list[Message], top_k: int = 0) -> Verdicts:
        """This may run beside the next entry's `receive`, unless that forgets or deletes."""
        return self.graphs[key].learn(columns(released), top_k, count_moved(released))

    def idle_since(self, moment: float) -> list[str]:
        """The graphs in memory that have not been used since then, nor changed since the cut."""
        holders = ((key, graph.holder) for key, graph in self.graphs.items())
        idle = (key for key, one in holders if one.loaded is not None and one.used < moment)
        return [key for key in idle if key not in self.unsaved]

    def full_partitions(self) -> set[int]:
        if self._surplus() > 0:
            return set(self.positions)
        return {partition for buffer in self._buffers.values() for partition in buffer.full()}

    def summary(self) -> JournalEntry:
        """The entry that gives a shard with these graphs the rest of this one's state."""
        return JournalEntry(
            dict(self.positions),
            self.rejected,
            {key: list(buffer) for key, buffer in self._buffers.items()},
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

    def _close_if_empty(self, key: str) -> None:
        if not self._buffers[key]:
            del self._buffers[key]
            self._redating[key].waiting.clear()

    def _delete(self, key: str) -> bool:
        self._buffers.pop(key, None)
        self._redating.pop(key, None)
        self.unsaved.discard(key)
        self.tombstones = [one for one in self.tombstones if one.graph != key]
        return self.graphs.pop(key, None) is not None

    def _forget(self, forget: Forget) -> bool:
        graph, id, held = self.graph(forget.graph), text_of(forget.id), self.held
        was_learned = graph.forget(id, forget.side)
        self.unsaved.add(forget.graph)
        if buffer := self._buffers.get(forget.graph):
            buffer.drop(lambda message: graph.involves(message, id, forget.side))
            self._close_if_empty(forget.graph)
        return was_learned or self.held < held
