"""When a shard is saved, and what follows: trimming the journal, and confirming what is gone.

A checkpoint is cut between two journal entries, and written while later ones are learned.
"""

import logging
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from threading import Event

from kafka import TopicPartition, errors

from streamlp.service.context import Context
from streamlp.service.http.backend import NotReady
from streamlp.service.kafka.background import Background
from streamlp.service.state.folder import Cut, ShardFolder
from streamlp.service.state.shard import Shard
from streamlp.service.state.throttle import Throttle

log = logging.getLogger(__name__)

# A checkpoint is due once a recovery would have this much learning to repeat, ...
_REDO_SECONDS = 5.0
# ... unless that would spend more than this share of the time on saving.
_SAVING_SHARE = 0.1
# A snapshot waits for the learner to pause, at most so many times as long as the last one took.
_YIELDING, _LONGEST_YIELD_SECONDS = 3, 0.2
_TIDY_SECONDS = 1.0
_TRIM_TIMEOUT_MS = 5000

Answer = tuple[Future[bool], bool]  # to a request, and whether what it removed was there


class Checkpointer:
    """`committed` waits until every entry is learned and committed, and gives the next offset."""

    def __init__(
        self,
        context: Context,
        number: int,
        shard: Shard,
        folder: ShardFolder,
        committed: Callable[[], int],
    ) -> None:
        self.has_entries = False  # since the last cut
        self.dying: dict[str, int] = {}  # deleted graphs, until the journal is trimmed this far
        self.untrimmed: errors.KafkaError | None = None  # why older entries are still there
        self._context = context
        self._number = number
        self._shard = shard
        self._folder = folder
        self._committed = committed
        self._writer = Background()
        self._cut: Cut | None = None  # while it is being written
        self._is_closing = False
        self._learning_seconds = 0.0  # since the last cut
        self._not_learning = Event()
        self._not_learning.set()
        self._answers: list[Answer] = []  # due after the checkpoint that is being written,
        self._later_answers: list[Answer] = []  # and after the next
        self._saved, self._saving_seconds = -math.inf, 0.0
        self._resumed = 0.0  # when the writer last stopped waiting for the learner
        self._trimmed = 0
        self._tidying = Throttle(_TIDY_SECONDS)

    @property
    def is_awaited(self) -> bool:
        return bool(self._answers or self._later_answers)

    @contextmanager
    def learning(self) -> Iterator[None]:
        """Saving gives way to this: side by side, each would keep waiting for the other's GIL."""
        began = time.monotonic()
        self._not_learning.clear()
        try:
            yield
        finally:
            self._not_learning.set()
            self._learning_seconds += time.monotonic() - began

    def confirm(self, done: Future[bool], was_there: bool) -> None:
        """Answers a request once no file and no journal entry has what it removed."""
        self._later_answers.append((done, was_there))

    def tend(self) -> None:
        """Call this between entries. It never waits for a checkpoint to be written."""
        if self._cut:
            if not self._writer.is_done:
                return
            self._finish()
        if self._later_answers or self._is_due():
            self._begin()
        elif self._tidying.allows():
            if self.untrimmed:
                self._trim()
            self._sweep()
            self._unload_idle()

    def save(self) -> None:
        """Returns when all that has been learned is in a checkpoint."""
        if self._cut:
            self._finish()
        self._begin()
        self._finish()

    def close(self) -> None:
        """Gives up any unfinished checkpoint, since the next session will use the folder."""
        self._is_closing = True
        self._writer.join()
        if self._cut:
            self._cut.give_up()
        for done, _ in self._answers + self._later_answers:
            done.cancel()

    def _is_due(self) -> bool:
        age = time.monotonic() - self._saved
        if not self.has_entries or age * _SAVING_SHARE < self._saving_seconds:
            return False
        is_old = age > self._context.settings.checkpoint_every
        return is_old or self._learning_seconds > _REDO_SECONDS

    def _begin(self) -> None:
        self._cut = cut = self._folder.cut(self._shard, self._committed())
        self._learning_seconds, self.has_entries = 0.0, False
        self._answers, self._later_answers = self._later_answers, []
        self._writer.start(self._write, cut)

    def _write(self, cut: Cut) -> None:
        self._resumed, self._saving_seconds = time.monotonic(), 0.0
        self._folder.write(cut, between_graphs=self._pause)
        self._context.state.drop_amended(cut.checkpoint.snapshots)
        self._saved = time.monotonic()
        self._saving_seconds += self._saved - self._resumed
        self._trim()

    def _pause(self) -> None:
        if self._is_closing:
            raise CancelledError
        worked = time.monotonic() - self._resumed
        self._saving_seconds += worked
        self._not_learning.wait(min(_YIELDING * worked, _LONGEST_YIELD_SECONDS))
        self._resumed = time.monotonic()

    def _finish(self) -> None:
        self._writer.wait()
        self._cut = None
        self._sweep()
        while self._answers:
            done, was_there = self._answers.pop()
            if self.untrimmed:
                cause = "it is gone from the service, but may still be read in the journal"
                done.set_exception(NotReady(f"{cause}; send it again ({self.untrimmed})"))
            else:
                done.set_result(was_there)

    def _trim(self) -> None:
        assert self._folder.checkpoint
        offset = self._folder.checkpoint.journal_offset
        place = TopicPartition(self._context.settings.topics.journal, self._number)
        try:
            self._context.admin.delete_records({place: offset}, _TRIM_TIMEOUT_MS)
            self.untrimmed, self._trimmed = None, offset
        except errors.KafkaError as error:
            if not self.untrimmed:
                log.warning("Cannot trim the journal, and will retry: %s", error)
            self.untrimmed = error

    def _sweep(self) -> None:
        assert self._folder.checkpoint
        self.dying = {key: end for key, end in self.dying.items() if end > self._trimmed}
        position = self._folder.checkpoint.rest.positions.get(self._number, 0)
        self._context.deletions.sweep(self._number, position, self._shard.graphs, self.dying)

    def _unload_idle(self) -> None:
        settings = self._context.settings
        if settings.many_graphs:
            for key in self._shard.idle_since(time.monotonic() - settings.unload_after):
                self._shard.graphs[key].unload(self._context.loader(self._folder.snapshot(key)))
