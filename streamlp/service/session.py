"""One unbroken turn at a shard: recover it, then read, learn and commit step by step.

One step is read while the step before it is learned and the one before that is committed. So
memory runs ahead of the journal, and after any failure the session is thrown away: a new one
starts from what was committed.
"""

import logging
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, TopicPartition, errors

from streamlp.alerts import AlertBudget
from streamlp.predictor import LinkPredictor
from streamlp.service.background import Background
from streamlp.service.folder import Checkpoint, ShardFolder, StateFolder
from streamlp.service.intake import Intake
from streamlp.service.journal import Journal, check_reach
from streamlp.service.live_graph import LiveGraph
from streamlp.service.outputs import Outlet, Output
from streamlp.service.records import ONLY_GRAPH, Message, columns
from streamlp.service.settings import Settings
from streamlp.service.shard import Forget, Shard, Step

log = logging.getLogger(__name__)

MOST_GRAPHS = 10_000  # of one partition
_POLL_SECONDS = 0.1
# A checkpoint is due once a recovery would have this much learning to repeat, ...
_REDO_SECONDS = 5.0
# ... unless that would spend more than this share of the time on saving.
_SAVING_SHARE = 0.1
_WARNING_SECONDS = 10.0


class Site(NamedTuple):
    """What all the shards of one copy of the service share."""

    settings: Settings
    state: StateFolder
    admin: KafkaAdminClient
    predictions: Outlet
    dead_letters: Outlet
    address: str | None


class Session:
    def __init__(
        self, site: Site, partitions: tuple[int, ...], folder: ShardFolder, clients: ExitStack
    ) -> None:
        self._site = site
        self._settings = settings = site.settings
        self._number = partitions[0]
        self._folder = folder
        self._busy = False  # whether the last step released messages, and the next one may too
        self._probed = self._warned = self._saved = -float("inf")
        self._learning_seconds = self._saving_seconds = 0.0
        self._unsaved_steps = 0
        self._learner = Background()
        self.shard = Shard(self._new_graph, settings.patience)

        cluster, topics = settings.cluster, settings.topics
        consumer = clients.enter_context(closing(cluster.consumer()))
        places = [TopicPartition(topics.input, partition) for partition in partitions]
        check_reach(cluster, topics, self._number, folder.checkpoint)
        if folder.checkpoint:
            checkpoint = self._restore(folder.checkpoint)
        else:
            checkpoint = self._begin(consumer.end_offsets(places) if settings.skip_backlog else {})

        self._journal = clients.enter_context(closing(Journal(cluster, topics, self._number)))
        for step in self._journal.steps(checkpoint.journal_offset):
            self.shard.repeat(step)
        self.shard.positions = _by_number(consumer.beginning_offsets(places)) | self.shard.positions
        self.save()  # also finishes a forget that a crash cut short
        self.intake = Intake(consumer, topics.input, self.shard.positions, settings.skip_lost)

    def step(self, forgets: list[Forget]) -> None:
        """Reads what has come and learns what is due. When it returns, the forgets are done."""
        self._learner.check()
        self._journal.check()
        if time.monotonic() - self._probed > (_POLL_SECONDS if self.shard.held else 1.0):
            self.intake.probe()
            self._probed = time.monotonic()
        wait = 0.0 if self._busy or forgets else _POLL_SECONDS
        step, outputs = self._parse(self.intake.poll(wait, self.shard.full_partitions()))
        if forgets:
            self._learner.wait()
            step.forgotten = forgets
        self.shard.receive(step)
        self._release(step, outputs, self.intake.read_until)
        if forgets or self._checkpoint_due():
            self.save()

    def drain(self) -> None:
        """Releases the waiting messages, unless unread ones may belong before them."""
        asked = time.monotonic()
        self.intake.probe()
        if self.intake.answered > asked and not self.intake.lag:
            while self.shard.held:
                self._release(Step(), [], read_until={})

    def save(self) -> None:
        self._learner.wait()
        offset = self._journal.end()
        began = time.monotonic()
        self._folder.save(self.shard, offset)
        self._saved = time.monotonic()
        self._saving_seconds = self._saved - began
        self._learning_seconds = self._unsaved_steps = 0
        covered = {TopicPartition(self._settings.topics.journal, self._number): offset}
        try:
            self._site.admin.delete_records(covered)
        except errors.KafkaError as error:
            log.warning("The journal will be trimmed at a later checkpoint: %s", error)

    def _begin(self, positions: dict[TopicPartition, int]) -> Checkpoint:
        """Saves a new shard before its first step, so that no recovery needs an outside file."""
        self.shard.positions = _by_number(positions)
        if not self._settings.many_graphs:
            self.shard.graph(ONLY_GRAPH)
        return self._folder.save(self.shard, 0)

    def _restore(self, checkpoint: Checkpoint) -> Checkpoint:
        for key, name in checkpoint.snapshots.items():
            self.shard.graphs[key] = self._load(self._folder.path / name)
        self.shard.receive(checkpoint.rest)
        return checkpoint

    def _parse(self, records: list[Any]) -> tuple[Step, list[Output]]:
        parse, now = self._settings.format.parse, time.time()
        arrived: dict[str, list[Message]] = defaultdict(list)
        letters = []
        for record in records:
            try:
                graph, messages = parse(record, now)
                if graph != ONLY_GRAPH and graph not in arrived:
                    self._admit(graph, arrived)
            except ValueError as cause:
                letters.append(self._site.dead_letters.dead_letter(record, str(cause)))
                self._warn(record, cause)
            else:
                arrived[graph] += messages
        moved = dict(self.intake.positions.items() - self.shard.positions.items())
        return Step(moved, len(letters), dict(arrived)), letters

    def _admit(self, graph: str, arrived: dict[str, Any]) -> None:
        if graph in self.shard.graphs:
            return
        if len(self.shard.graphs.keys() | arrived.keys()) >= MOST_GRAPHS:
            raise ValueError(f"a partition holds at most {MOST_GRAPHS:,} graphs")
        home = self._site.state.settle(graph, self._number)
        if home != self._number:
            raise ValueError(
                f"this graph's records come on partition {home}:"
                " give each record its graph as its Kafka key"
            )

    def _release(self, step: Step, letters: list[Output], read_until: dict[int, float]) -> None:
        step.released = self.shard.due(read_until)
        self._busy = bool(step.released)
        if step != Step():
            self._unsaved_steps += 1
            due = {key: self.shard.release(key, count) for key, count in step.released.items()}
            self._learner.start(self._learn, step, due, letters)

    def _learn(self, step: Step, due: dict[str, list[Message]], outputs: list[Output]) -> None:
        began = time.monotonic()
        for key, messages in due.items():
            verdicts = self.shard.graphs[key].learn(columns(messages), self._settings.top_k)
            outputs += self._site.predictions.predictions(key, messages, verdicts)
        self._learning_seconds += time.monotonic() - began
        self._journal.append(step, outputs)

    def _checkpoint_due(self) -> bool:
        age = time.monotonic() - self._saved
        if not self._unsaved_steps or age * _SAVING_SHARE < self._saving_seconds:
            return False
        return self._learning_seconds > _REDO_SECONDS or age > self._settings.checkpoint_every

    def _warn(self, record: Any, cause: ValueError) -> None:
        if time.monotonic() - self._warned > _WARNING_SECONDS:
            self._warned = time.monotonic()
            topic, place = self._site.dead_letters.topic, (record.offset, record.partition)
            log.warning("Set aside in %s: offset %d of partition %d: %s", topic, *place, cause)

    def _new_graph(self, key: str) -> LiveGraph:
        settings = self._settings
        if settings.backfill:
            return self._load(settings.backfill.snapshot(key))
        if settings.snapshot:
            return self._load(settings.snapshot)
        return LiveGraph(LinkPredictor(**settings.model), AlertBudget(settings.alert_budget))

    def _load(self, path: Path) -> LiveGraph:
        return LiveGraph.load(path, self._settings.alert_budget, self._settings.allow_pickle)


def _by_number(offsets: dict[TopicPartition, int]) -> dict[int, int]:
    return {place.partition: offset for place, offset in offsets.items()}
