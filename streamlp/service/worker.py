"""The thread that keeps one shard running, through one session after another."""

import logging
import time
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack
from queue import SimpleQueue
from threading import Event, Thread

from streamlp.service.context import Context
from streamlp.service.http.backend import NotReady, Progress
from streamlp.service.kafka.failures import riding_out_trouble
from streamlp.service.kafka.journal import Superseded
from streamlp.service.session import Request, Session
from streamlp.service.state.folder import ShardFolder
from streamlp.service.state.shard import Deletion, Forget

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0
_REQUEST_SECONDS = 60.0
_SILENT_BROKER_SECONDS = 10.0
_STEADY_SECONDS = 10.0  # a session that fails sooner has not got over the trouble


class Worker(Thread):
    def __init__(self, context: Context, partitions: tuple[int, ...], address: str | None) -> None:
        super().__init__(name=f"shard-{partitions[0]}", daemon=True)
        self.session: Session | None = None  # None while it recovers
        self.failure: BaseException | None = None
        self._context = context
        self._partitions = partitions
        self._address = address
        self._requests: SimpleQueue[Request] = SimpleQueue()
        self._stopping = Event()
        self._drain = False
        self._failures = 0  # of sessions in a row

    def stop(self, drain: bool) -> None:
        self._drain = drain
        self._stopping.set()

    def progress(self) -> Progress:
        session = self.session
        if session is None:
            return Progress(ready=False)
        ready = time.monotonic() - session.intake.answered < _SILENT_BROKER_SECONDS
        rejected = {self._partitions[0]: session.shard.rejected}
        lag, held, skew = session.intake.lag, session.shard.held, session.skew.lasting
        return Progress(ready and self._failures < 2, lag, held, rejected, skew)

    def remove(self, change: Forget | Deletion) -> bool:
        """Whether the id or the graph was there. Returns only when it is gone for good."""
        request = Request(change, Future())
        self._requests.put(request)
        try:
            return request.done.result(_REQUEST_SECONDS)
        except (CancelledError, TimeoutError):
            raise NotReady("the request is not confirmed; send it again") from None

    def run(self) -> None:
        folder = None
        try:
            folder = self._context.state.take(self._partitions[0], self._address)
            while self._goes_on(folder):
                with riding_out_trouble(), ExitStack() as clients:
                    self._serve(Session(self._context, self._partitions, folder, clients), folder)
                self._stopping.wait(_RETRY_SECONDS)
        except BaseException as error:
            # A new owner renames the folder, and the old one then fails on whatever file is next.
            is_taken = folder and folder.taken_over and isinstance(error, OSError | ValueError)
            self.failure = Superseded() if is_taken else error

    def _serve(self, session: Session, folder: ShardFolder) -> None:
        self.session = session
        log.info("Serving partition %s.", ", ".join(map(str, self._partitions)))
        began = time.monotonic()
        try:
            while self._goes_on(folder):
                self._advance(session)
                if time.monotonic() - began > _STEADY_SECONDS:
                    self._failures = 0
            if self._drain:
                session.drain()
            session.save()
        finally:
            self.session = None
            self._failures += 1

    def _goes_on(self, folder: ShardFolder) -> bool:
        if folder.taken_over:
            raise Superseded
        return not self._stopping.is_set()

    def _advance(self, session: Session) -> None:
        requests = [self._requests.get() for _ in range(self._requests.qsize())]
        try:
            session.advance(requests)
        except BaseException:
            for request in requests:
                request.done.cancel()
            raise
