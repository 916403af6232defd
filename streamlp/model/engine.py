"""Runs numbered messages through the loop and the classifiers."""

import copy
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from streamlp.activity import catalogue as senders
from streamlp.activity.forecast import messages_per_day
from streamlp.alerts.readings import NO_READINGS, READING
from streamlp.classifiers import Classifier, NeuralClassifier
from streamlp.classifiers.softmax import REGRESSION, collect_scores
from streamlp.compiled import Array
from streamlp.features.block import Blocks, FeatureRows, empty_block, take_rows
from streamlp.features.catalogue import ROW
from streamlp.features.context import empty_context
from streamlp.features.normalising import MOST_EXACT, SAMPLE_ROOM
from streamlp.features.selection import FeatureSet
from streamlp.graph.mailings import empty_copies, take_copies
from streamlp.graph.pruning import pruned, renumbering
from streamlp.graph.rewinding import rewind
from streamlp.graph.schema import MESSAGE, Graph
from streamlp.graph.storage import grown, with_room
from streamlp.graph.volumes.repeats import empty_index
from streamlp.groups import GroupModel, holds_a_group
from streamlp.model import loop
from streamlp.model.loop import (
    AS_LOGARITHM,
    CLOSE,
    DESCRIBE,
    DESCRIBE_SENDER,
    KEEP,
    NORMALISE,
    LoopState,
    advance,
)

MOST_THREADS = 8  # sharing one job; any more would mostly wait for the GIL
_CHUNK = 2**13  # messages to make room for at a time
# Each block costs two threads a few waits for the GIL, which in a busy service are long.
_BLOCK_ROWS, _LARGE_BLOCK_ROWS = SAMPLE_ROOM + 4096, SAMPLE_ROOM + 16384
_BLOCKS_IN_FLIGHT = 3
_TRAINING_ROWS, _SAMPLE_ROWS = 6, 35  # roughly
# By size. All models share them, since each is megabytes of scratch space.
_spare_blocks: dict[int, list[Blocks]] = {_BLOCK_ROWS: [], _LARGE_BLOCK_ROWS: []}
_may_use_two_cores = ContextVar("may_use_two_cores", default=True)

BothRows = tuple[FeatureRows, FeatureRows]  # for destinations, and for senders


class Answers(NamedTuple):
    """Per message: the score of its destination, and its sender's share of all sending."""

    destinations: Array
    senders: Array


class Engine:
    def __init__(self, graph: Graph, features: FeatureSet, classifier: Classifier) -> None:
        self.features = features
        self.regression = np.zeros(0, REGRESSION)  # none until the graph may need one
        seed = int(graph.totals["seed"][0])
        self.sender_classifier = NeuralClassifier(hidden=16, seed=seed).start(senders.FEATURES)
        self.groups: GroupModel | None = None  # until the first group message
        progress = np.zeros(1, loop.PROGRESS)
        progress["pauses"] = features.reads_graph
        context = empty_context(len(graph.nodes))
        self.state = LoopState(graph, context, np.zeros(0, MESSAGE), empty_index(0), progress)
        self.use(classifier)

    @property
    def graph(self) -> Graph:
        return self.state.graph

    def use(self, classifier: Classifier) -> None:
        self.classifier = classifier
        self.batches_well: bool = getattr(classifier, "is_compiled", False)
        # How far the regression can stand in for a sample is known only for the default model.
        is_default = isinstance(classifier, NeuralClassifier) and self.features.is_default
        self.state.progress["calibrates"] = is_default

    @property
    def is_compiled(self) -> bool:
        """Whether rows are written and classified with no Python between."""
        return self.batches_well and not self.features.reads_graph

    @property
    def suits_threads(self) -> bool:
        """Whether copies can share work: Python's own cannot be, and a user's code may not copy."""
        is_ours = (
            isinstance(self.classifier, NeuralClassifier) and not self.features.functions.named
        )
        return is_ours and self.is_compiled

    def reader(self) -> "Engine":
        """With scratch space of its own, to score on another thread while nothing is learned."""
        twin = copy.copy(self)
        twin.state = self.state._replace(context=empty_context(len(self.graph.nodes)))
        twin.classifier, twin.regression = copy.deepcopy(self.classifier), self.regression.copy()
        return twin

    @property
    def waiting(self) -> Array:
        return self.state.waiting[: self.state.progress["waiting"][0]]

    def make_room(self, nodes: int, messages: int) -> None:
        state, waiting = self.state, len(self.waiting) + messages
        graph = with_room(state.graph, nodes, waiting)
        if graph is not state.graph:
            state = state._replace(graph=graph, context=empty_context(len(graph.nodes)))
        if len(graph.nodes) > MOST_EXACT and not len(self.regression):
            self.regression = np.zeros(1, REGRESSION)
        if len(state.waiting) < min(waiting, loop.MOST_WAITING):
            longer = grown(self.waiting, min(2 * waiting, loop.MOST_WAITING))
            state = state._replace(waiting=longer, waiting_index=empty_index(len(longer)))
        self.state = state

    def new_group_model(self) -> GroupModel:
        return GroupModel(*self.graph.totals[["seed", "bipartite"]].item())

    def close_timestamp(self) -> None:
        if len(self.waiting):
            self.run(np.empty(0, MESSAGE), CLOSE)

    def prune(self, nodes: Array, pairs: Array | None) -> None:
        """Keep only the nodes and pairs that two masks pick, and the messages among those nodes."""
        self.make_room(len(nodes), 0)
        stays = nodes[self.waiting["src"]] & nodes[self.waiting["dst"]]
        waiting, progress = self.waiting[stays], self.state.progress.copy()
        for count in ("built", "owed"):
            progress[count] = stays[: progress[count][0]].sum()
        for end in ("src", "dst"):
            waiting[end] = renumbering(nodes)[waiting[end]]
        graph = pruned(self.graph, nodes, pairs)
        self.groups = self.groups and self.groups.among(nodes)
        self.state = self.state._replace(progress=progress)
        self.restore(graph, waiting)

    def rewind(self, time: float) -> None:
        """Date every message after `time` at `time`."""
        if self.groups and self.graph.totals["last"][0] > time:
            self.groups.rewind(time)
        rewind(self.graph, self.waiting, time)

    def freeze(self) -> None:
        progress = self.state.progress
        if not progress["frozen"][0]:
            progress[["frozen", "owed"]] = (True, len(self.waiting))

    def restore(self, graph: Graph, waiting: Array) -> None:
        self.state.progress["waiting"] = len(waiting)
        context, index = empty_context(len(graph.nodes)), empty_index(len(waiting))
        self.state = LoopState(graph, context, waiting, index, self.state.progress)
        self.make_room(0, 0)

    def answer(self, queries: Array, job: int) -> Array:
        """Of queries in time order: logits, with NORMALISE scores, with DESCRIBE_SENDER rates."""
        scores, shares = self.run(queries, job)
        if job & DESCRIBE_SENDER:
            scores *= shares * messages_per_day(self.graph, queries["time"])
        return scores

    @contextmanager
    def reading(self, count: int) -> Iterator[Array]:
        """The readings of the next run, which must keep so many messages."""
        self.state = self.state._replace(readings=np.zeros(count, READING))
        try:
            yield self.state.readings
        finally:
            self.state = self.state._replace(readings=NO_READINGS)

    def run(self, messages: Array, job: int) -> Answers:
        """Do a job on messages in time order. To KEEP them, first make room for their nodes."""
        asked = len(messages) if job & DESCRIBE else 0
        answers = Answers(np.empty(asked), np.empty(asked))
        is_alone = not (self.is_compiled and _may_use_two_cores.get())
        if is_alone or (expected := self._rows_expected(messages, job)) < 2 * _BLOCK_ROWS:
            for rows in self.rows(messages, job):
                self._classify(rows, job, answers)
            return answers

        def follow(rows: BothRows, copies: Array) -> None:
            self._learn_groups(copies)
            self._classify(rows, job, answers)

        # Features depend on no classifier, so those can follow behind on a second core.
        size = _LARGE_BLOCK_ROWS if expected > 4 * _LARGE_BLOCK_ROWS else _BLOCK_ROWS
        with _borrowed(_BLOCKS_IN_FLIGHT, size) as blocks, ThreadPoolExecutor(1) as follower:
            in_flight: deque[Future[None]] = deque()
            for rows, copies in self._fill(blocks, messages, job):
                in_flight.append(follower.submit(follow, rows, copies))
                if len(in_flight) == len(blocks):
                    in_flight.popleft().result()
            for future in in_flight:
                future.result()
        return answers

    def rows(self, messages: Array, job: int) -> Iterator[BothRows]:
        """The job's rows, a block at a time, each valid until the next."""
        with _borrowed(1, _BLOCK_ROWS) as blocks:
            for rows, copies in self._fill(blocks, messages, job):
                self._learn_groups(copies)
                yield rows

    def describe(self, queries: Array) -> Array:
        """The unscaled feature rows of queries in time order. Close any earlier timestamp first."""
        if len(self.waiting) and (queries["time"] > self.waiting["time"][0]).any():
            raise RuntimeError("the waiting messages would be applied without being learned")
        parts = [rows.values.copy() for rows, _ in self.rows(queries, DESCRIBE)]
        return np.concatenate([np.empty((0, len(self.features.features)), np.float32), *parts])

    def _rows_expected(self, messages: Array, job: int) -> int:
        rows = len(messages) * (_TRAINING_ROWS if job & KEEP else 1)
        if job & NORMALISE and len(messages) > 1:
            senders = messages["src"]
            rows += _SAMPLE_ROWS * int(np.count_nonzero(senders[1:] != senders[:-1]))
        return rows + len(self.waiting) * _TRAINING_ROWS

    def _fill(
        self, spare: list[Blocks], messages: Array, job: int
    ) -> Iterator[tuple[BothRows, Array]]:
        free_blocks, position = cycle(spare), 0
        while position < len(messages) or (job & CLOSE and len(self.waiting)):
            stop = min(position + _CHUNK, len(messages))
            if job & KEEP:
                self.make_room(0, stop - position)
            blocks = next(free_blocks)
            part_of_job = job if stop == len(messages) else job & ~CLOSE
            position = advance(self.state, messages[:stop], position, part_of_job, blocks)
            destinations = self.features.select(self.graph, take_rows(blocks.destinations))
            yield (destinations, take_rows(blocks.senders)), take_copies(blocks.copies)

    def _learn_groups(self, copies: Array) -> None:
        if len(copies) and (self.groups or holds_a_group(copies)):
            self.groups = self.groups or self.new_group_model()
            self.groups.learn(copies, len(self.graph.nodes))

    def _classify(self, both: BothRows, job: int, answers: Answers) -> None:
        classifiers = (self.classifier, self.sender_classifier)
        for rows, classifier, scores in zip(both, classifiers, answers, strict=True):
            if len(rows.groups):
                logits = classifier.consume(rows)
                collect_scores(rows, logits, self.regression, bool(job & AS_LOGARITHM), scores)


@contextmanager
def on_one_core() -> Iterator[None]:
    """For a thread whose siblings keep the other cores busy: its models start no second thread."""
    token = _may_use_two_cores.set(False)
    try:
        yield
    finally:
        _may_use_two_cores.reset(token)


@contextmanager
def _borrowed(count: int, size: int) -> Iterator[list[Blocks]]:
    blocks = [_spare_or_new_blocks(size) for _ in range(count)]
    yield blocks
    _spare_blocks[size].extend(blocks)  # not after an error, which may have left rows in them


def _spare_or_new_blocks(size: int) -> Blocks:
    try:
        return _spare_blocks[size].pop()
    except IndexError:
        copies = empty_copies(loop.MOST_WAITING + _CHUNK)  # all that one `advance` can apply
        return Blocks(empty_block(ROW, size), empty_block(senders.ROW, size), copies)


def numbered(src: Any, dst: Any, time: Any, weight: Any = 1.0) -> Array:
    """Messages from columns of node numbers, times and weights; scalars are repeated."""
    messages = np.empty(np.broadcast(src, dst, time, weight).size, MESSAGE)
    messages["src"], messages["dst"] = src, dst
    messages["time"], messages["weight"] = time, weight
    return messages
