"""The thread that keeps one shard running, through one session after another."""

import logging
import time
from concurrent.futures import Future
from contextlib import ExitStack
from queue import SimpleQueue
from threading import Event, Thread

from streamlp.service.backend import NotReady, Progress
from streamlp.service.cluster import riding_out_trouble
from streamlp.service.folder import ShardFolder
from streamlp.service.journal import Superseded
from streamlp.service.session import Session, Site
from streamlp.service.shard import Forget

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0
_FORGET_SECONDS = 60.0
_SILENT_BROKER_SECONDS = 10.0


class Worker(Thread):
    def __init__(self, site: Site, partitions: tuple[int, ...]) -> None:
        super().__init__(name=f"shard-{partitions[0]}", daemon=True)
        self.session: Session | None = None  # None while it recovers
        self.failure: BaseException | None = None
        self._site = site
        self._partitions = partitions
        self._forgets: SimpleQueue[tuple[Forget, Future[None]]] = SimpleQueue()
        self._stopping = Event()
        self._drain = False

    def stop(self, drain: bool) -> None:
        self._drain = drain
        self._stopping.set()

    def progress(self) -> Progress:
        session = self.session
        if session is None:
            return Progress(ready=False)
        ready = time.monotonic() - session.intake.answered < _SILENT_BROKER_SECONDS
        rejected = {self._partitions[0]: session.shard.rejected}
        return Progress(ready, session.intake.lag, session.shard.held, rejected)

    def forget(self, forget: Forget) -> None:
        done: Future[None] = Future()
        self._forgets.put((forget, done))
        try:
            done.result(_FORGET_SECONDS)
        except Exception as error:
            raise NotReady("the forget is not confirmed; send it again") from error

    def run(self) -> None:
        try:
            folder = self._site.state.take(self._partitions[0], self._site.address)
            try:
                self._keep_running(folder)
            except (OSError, ValueError):
                if folder.taken_over:
                    raise Superseded from None
                raise
        except BaseException as error:
            self.failure = error

    def _keep_running(self, folder: ShardFolder) -> None:
        while self._goes_on(folder):
            with riding_out_trouble(), ExitStack() as clients:
                self._serve(Session(self._site, self._partitions, folder, clients), folder)
            self._stopping.wait(_RETRY_SECONDS)

    def _serve(self, session: Session, folder: ShardFolder) -> None:
        self.session = session
        log.info("Serving partition %s.", ", ".join(map(str, self._partitions)))
        try:
            while self._goes_on(folder):
                self._step(session)
            if self._drain:
                session.drain()
            session.save()
        finally:
            self.session = None

    def _goes_on(self, folder: ShardFolder) -> bool:
        if folder.taken_over:
            raise Superseded
        return not self._stopping.is_set()

    def _step(self, session: Session) -> None:
        requests = [self._forgets.get() for _ in range(self._forgets.qsize())]
        try:
            session.step([forget for forget, _ in requests])
        except BaseException:
            for _, done in requests:
                done.cancel()
            raise
        for _, done in requests:
            done.set_result(None)
