"""A shard from one recovery to the next: recover it, then read, learn and commit entry by entry.

One journal entry is read while the one before it is learned and the one before that is committed.
So memory runs ahead of the journal, and after any failure the session is thrown away: a new one
starts from what was committed.
"""

import logging
import math
import time
from contextlib import ExitStack, closing

from kafka import TopicPartition, errors

from streamlp.service.admission import Admission
from streamlp.service.context import Context
from streamlp.service.kafka.background import Background
from streamlp.service.kafka.intake import Intake
from streamlp.service.kafka.interface import Consumer, Offsets
from streamlp.service.kafka.journal import Journal, first_entry
from streamlp.service.kafka.outputs import Output
from streamlp.service.state.folder import Checkpoint, ShardFolder
from streamlp.service.state.formats import unpack
from streamlp.service.state.messages import ONLY_GRAPH, Message, columns
from streamlp.service.state.shard import Forget, JournalEntry, Shard
from streamlp.service.state.skew import SkewWatch
from streamlp.service.state.throttle import Throttle
from streamlp.service.state.tombstones import uncovered

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
# A checkpoint is due once a recovery would have this much learning to repeat, ...
_REDO_SECONDS = 5.0
# ... unless that would spend more than this share of the time on saving.
_SAVING_SHARE = 0.1
_TRIM_SECONDS = 2.0  # between tries
_TRIM_TIMEOUT_MS = 5000


class Session:
    def __init__(
        self, context: Context, partitions: tuple[int, ...], folder: ShardFolder, clients: ExitStack
    ) -> None:
        self._context = context
        self._settings = settings = context.settings
        self._number = partitions[0]
        self._folder = folder
        self._busy = False  # whether the last entry released messages, and the next one may too
        self._probed = self._saved = -math.inf
        self._trim_retries = Throttle(_TRIM_SECONDS)
        self._learning_seconds = self._saving_seconds = 0.0
        self._unsaved_entries = 0
        self._learner = Background()
        self._covered = 0  # the journal offset of the last checkpoint
        self.untrimmed: errors.KafkaError | None = None  # why older entries are still there
        self.skew = SkewWatch()
        self.shard = shard = Shard(context.new_graph, settings.watermarks)
        self._admission = Admission(context, self._number, shard.graphs)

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
        for key in shard.graphs.keys() - {ONLY_GRAPH}:
            context.keys.register(key)  # a folder of format 1 has no spellings
        if (retention := context.state.retention) != shard.retention:
            shard.receive(entry := JournalEntry(retention=retention))
            self._journal.append(entry, [])
        places = [TopicPartition(topics.input, partition) for partition in partitions]
        shard.positions = _by_number(consumer.beginning_offsets(places)) | shard.positions
        self.save()  # also finishes a forget that a crash cut short
        self.intake = Intake(
            consumer, prober, topics.input, shard.positions, shard.epochs, settings.skip_lost
        )

    def advance(self, forgets: list[Forget]) -> list[bool]:
        """Reads what has come and learns what is due. Says if each id to forget was there.

        When it returns the forgets are saved, and out of the journal unless that is `untrimmed`.
        """
        self._learner.check()
        self._journal.check()
        if forgets or time.monotonic() - self._probed > (_POLL_SECONDS if self.shard.held else 1.0):
            self.intake.probe()
            self._probed = time.monotonic()
        wait = 0.0 if self._busy or forgets else _POLL_SECONDS
        records = self.intake.records(wait, self.shard.full_partitions())
        arrived, letters = self._admission.take(records)
        arrived = uncovered(arrived, self.shard.tombstones)
        entry = JournalEntry(rejected=len(letters), arrived=arrived, forgotten=forgets)
        entry.moved = self.shard.moves(arrived)
        entry.positions = dict(self.intake.positions.items() - self.shard.positions.items())
        entry.epochs = dict(self.intake.epochs.items() - self.shard.epochs.items())
        if forgets:
            self._learner.wait()
            entry.tombstones = [self.shard.tombstone(one, self.intake.unread) for one in forgets]
        found, read_until = self.shard.receive(entry), self.intake.read_until
        self._release(entry, letters, read_until)
        self.skew.note(self.shard.skew(read_until), self.shard.held, time.monotonic())
        if forgets or self._checkpoint_due():
            self.save()
        elif self.untrimmed and self._trim_retries.allows():
            self._trim()
        return found

    def drain(self) -> None:
        """Releases the waiting messages, unless unread ones may belong before them."""
        asked = time.monotonic()
        self.intake.probe()
        if self.intake.answered > asked and not self.intake.lag:
            while self.shard.held:
                self._release(JournalEntry(), [], read_until={})

    def save(self) -> None:
        self._learner.wait()
        offset = self._journal.end()
        began = time.monotonic()
        self._context.state.drop_amended(self._folder.save(self.shard, offset).snapshots)
        self._saved = time.monotonic()
        self._saving_seconds = self._saved - began
        self._learning_seconds = self._unsaved_entries = 0
        self._covered = offset
        self._trim()

    def _trim(self) -> None:
        place = TopicPartition(self._settings.topics.journal, self._number)
        try:
            self._context.admin.delete_records({place: self._covered}, _TRIM_TIMEOUT_MS)
            self.untrimmed = None
        except errors.KafkaError as error:
            if not self.untrimmed:
                log.warning("Cannot trim the journal, and will retry: %s", error)
            self.untrimmed = error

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
        self._folder.save(self.shard, 0)

    def _restore(self, checkpoint: Checkpoint) -> None:
        for key, name in checkpoint.snapshots.items():
            self.shard.graphs[key] = self._context.load(self._folder.path / name)
        self.shard.receive(unpack(checkpoint.rest))

    def _release(
        self, entry: JournalEntry, letters: list[Output], read_until: dict[int, float]
    ) -> None:
        entry.released = self.shard.due(read_until)
        self._busy = bool(entry.released)
        if entry != JournalEntry():
            self._unsaved_entries += 1
            due = {key: self.shard.release(key, count) for key, count in entry.released.items()}
            self._learner.start(self._learn, entry, due, letters)

    def _learn(
        self, entry: JournalEntry, due: dict[str, list[Message]], outputs: list[Output]
    ) -> None:
        began = time.monotonic()
        for key, messages in due.items():
            verdicts = self.shard.graphs[key].learn(columns(messages), self._settings.top_k)
            outputs += self._context.predictions.predictions(key, messages, verdicts)
        self._learning_seconds += time.monotonic() - began
        self._journal.append(entry, outputs)

    def _checkpoint_due(self) -> bool:
        age = time.monotonic() - self._saved
        if not self._unsaved_entries or age * _SAVING_SHARE < self._saving_seconds:
            return False
        return self._learning_seconds > _REDO_SECONDS or age > self._settings.checkpoint_every


def _by_number(offsets: Offsets) -> dict[int, int]:
    return {place.partition: offset for place, offset in offsets.items()}
