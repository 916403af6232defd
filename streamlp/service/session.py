"""A shard from one recovery to the next: recover it, then read, learn and commit entry by entry.

One journal entry is read while the one before it is learned and the one before that is committed.
So memory runs ahead of the journal, and after any failure the session is thrown away: a new one
starts from what was committed.
"""

import math
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing
from typing import NamedTuple

from kafka import TopicPartition

from streamlp.service.admission import Admission
from streamlp.service.checkpointing import Checkpointer
from streamlp.service.context import Context
from streamlp.service.kafka.background import Background
from streamlp.service.kafka.intake import Intake
from streamlp.service.kafka.interface import Consumer, Offsets
from streamlp.service.kafka.journal import Journal, first_entry
from streamlp.service.kafka.outputs import Output
from streamlp.service.state.folder import Checkpoint, ShardFolder
from streamlp.service.state.formats import unpack
from streamlp.service.state.live_graph import LiveGraph
from streamlp.service.state.messages import ONLY_GRAPH, Message
from streamlp.service.state.shard import ENTRY_MESSAGES, Deletion, Forget, JournalEntry, Shard
from streamlp.service.state.skew import SkewWatch
from streamlp.service.state.tombstones import uncovered

_POLL_SECONDS = 0.1
_AWAITED_POLL_SECONDS = 0.005  # while a request waits for its checkpoint


class Request(NamedTuple):
    """`done` says whether the id or the graph was there, once it is gone for good."""

    change: Forget | Deletion
    done: Future[bool]


class Session:
    def __init__(
        self, context: Context, partitions: tuple[int, ...], folder: ShardFolder, clients: ExitStack
    ) -> None:
        self._context = context
        self._settings = settings = context.settings
        self._number = partitions[0]
        self._folder = folder
        self._busy = False  # whether the last entry released messages, and the next one may too
        self._probed = -math.inf
        self._learner = Background()
        self.skew = SkewWatch()
        self.shard = shard = Shard(context.new_graph, settings.watermarks)
        self._admission = Admission(context, self._number, shard.graphs)
        self.checkpointer = Checkpointer(context, self._number, shard, folder, self._committed)
        clients.callback(self.checkpointer.close)

        cluster, topics = settings.cluster, settings.topics
        consumer, prober = (
            clients.enter_context(closing(cluster.consumer(isolation_level=level)))
            for level in ("read_committed", "read_uncommitted")
        )
        start = first_entry(prober, topics, self._number, folder.checkpoint)
        if folder.checkpoint:
            self._restore(folder.checkpoint)
        else:
            self._begin(consumer, partitions)

        self._journal = clients.enter_context(closing(Journal(cluster, topics, self._number)))
        for entry in self._journal.entries(start):
            shard.repeat(entry)
            self._bury(entry.deleted)
        if folder.checkpoint and folder.checkpoint.format == 1:  # which has no spellings
            for key in shard.graphs.keys() - {ONLY_GRAPH}:
                context.keys.register(key)
        if (retention := context.state.retention) != shard.retention:
            shard.receive(entry := JournalEntry(retention=retention))
            self._journal.append(entry, [])
        places = [TopicPartition(topics.input, partition) for partition in partitions]
        shard.positions = _by_number(consumer.beginning_offsets(places)) | shard.positions
        self.save()  # also finishes a forget or a deletion that a crash cut short
        self.intake = Intake(
            consumer, prober, topics.input, shard.positions, shard.epochs, settings.skip_lost
        )

    def advance(self, requests: Sequence[Request] = ()) -> None:
        """Reads what has come and learns what is due. The requests are answered by later calls."""
        self._learner.check()
        self._journal.check()
        probe_every = _POLL_SECONDS if self.shard.held else 1.0
        if requests or time.monotonic() - self._probed > probe_every:
            self.intake.probe()
            self._probed = time.monotonic()
        wait = _AWAITED_POLL_SECONDS if self.checkpointer.is_awaited else _POLL_SECONDS
        wait = 0.0 if self._busy or requests else wait
        records = self.intake.records(wait, self.shard.full_partitions())
        arrived, letters = self._admission.take(records)
        arrived = uncovered(arrived, self.shard.tombstones)
        entry = JournalEntry(rejected=len(letters), arrived=arrived)
        entry.moved = self.shard.moves(arrived)
        entry.positions = dict(self.intake.positions.items() - self.shard.positions.items())
        entry.epochs = dict(self.intake.epochs.items() - self.shard.epochs.items())
        if requests:
            self._receive_with(requests, entry)
        else:
            self.shard.receive(entry)
        read_until = self.intake.read_until
        self._release(entry, letters, read_until)
        self._bury(entry.deleted)
        is_flowing = sum(entry.released.values()) >= ENTRY_MESSAGES  # then no partition holds it up
        skew = None if is_flowing else self.shard.skew(read_until)
        self.skew.note(skew, self.shard.held, time.monotonic())
        self.checkpointer.tend()

    def drain(self) -> None:
        """Releases the waiting messages, unless unread ones may belong before them."""
        asked = time.monotonic()
        self.intake.probe()
        if self.intake.answered > asked and not self.intake.lag:
            while self.shard.held:
                self._release(JournalEntry(), [], read_until={})

    def save(self) -> None:
        self.checkpointer.save()

    def _committed(self) -> int:
        self._learner.wait()
        return self._journal.end()

    def _receive_with(self, requests: Sequence[Request], entry: JournalEntry) -> None:
        self._learner.wait()
        unread, taken = self.intake.unread, []
        for change, done in requests:
            if isinstance(change, Forget) and change.graph in self.shard.graphs:
                entry.forgotten.append(change)
                entry.tombstones.append(self.shard.tombstone(change, unread))
                taken.append(done)
            elif isinstance(change, Forget):
                # Its graph is deleted, or its first entry failed and its records will come again.
                done.cancel()
        for change, done in requests:
            if isinstance(change, Deletion):
                entry.deleted.append(change.graph)
                self._context.deletions.mark(change.graph, {self._number: 0} | unread)
                taken.append(done)
        for done, was_there in zip(taken, self.shard.receive(entry), strict=True):
            self.checkpointer.confirm(done, was_there)

    def _bury(self, deleted: list[str]) -> None:
        """What the folder needs of a committed deletion, before a record makes the graph anew."""
        for key in deleted:
            self.checkpointer.dying[key] = self._committed()
            self._context.withdraw(key)

    def _begin(self, consumer: Consumer, partitions: tuple[int, ...]) -> None:
        """Saves a new shard before its first entry, so that no recovery needs an outside file."""
        if not self._settings.many_graphs:
            self.shard.graph(ONLY_GRAPH)
        # Of every shard, since one that begins later must not skip what came meanwhile.
        skipped = range(self._context.topic.partitions if self._settings.skip_backlog else 0)
        places = [TopicPartition(self._settings.topics.input, partition) for partition in skipped]
        ends = _by_number(consumer.end_offsets(places)) if places else {}
        starts = self._context.state.starts(ends)
        self.shard.positions = {p: starts[p] for p in partitions if p in starts}
        self._folder.write(self._folder.cut(self.shard, 0))

    def _restore(self, checkpoint: Checkpoint) -> None:
        context, settings = self._context, self._settings
        for key in checkpoint.snapshots:
            load = context.loader(path := self._folder.snapshot(key))
            if resting := checkpoint.resting.get(key):
                graph = LiveGraph.resting(load, resting, settings.alert_budget)
            else:  # of format 1, which is opened for its counts
                graph = context.load(path)
                graph.unload(load)
            if not settings.many_graphs:
                graph.holder.get()
            self.shard.graphs[key] = graph
        self.shard.retention = checkpoint.rest.retention
        self.shard.receive(unpack(checkpoint.rest))

    def _release(
        self, entry: JournalEntry, letters: list[Output], read_until: dict[int, float]
    ) -> None:
        entry.released = self.shard.due(read_until)
        self._busy = bool(entry.released)
        if entry != JournalEntry():
            self.checkpointer.has_entries = True
            due = {key: self.shard.release(key, count) for key, count in entry.released.items()}
            self._learner.start(self._learn, entry, due, letters)

    def _learn(
        self, entry: JournalEntry, due: dict[str, list[Message]], outputs: list[Output]
    ) -> None:
        with self.checkpointer.learning():
            for key, messages in due.items():
                verdicts = self.shard.learn(key, messages, self._settings.top_k)
                outputs += self._context.predictions.predictions(key, messages, verdicts)
                if outlet := self._context.incidents:
                    outputs += outlet.incidents(key, verdicts, self._number)
        self._journal.append(entry, outputs)


def _by_number(offsets: Offsets) -> dict[int, int]:
    return {place.partition: offset for place, offset in offsets.items()}
