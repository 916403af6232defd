"""Work that overlaps with its caller's, one job at a time and in order."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any


class Background:
    """After a job has failed, every call raises its error, so no later job is ever run."""

    def __init__(self, timeout: float | None = None) -> None:
        self._timeout = timeout
        self._outcome: Future[Any] = Future()
        self._outcome.set_result(None)

    def start(self, job: Callable[..., Any], *arguments: Any) -> None:
        """Waits for the job before it, and then returns at once."""
        self.wait()
        outcome: Future[Any] = Future()
        self._outcome = outcome

        def run() -> None:
            try:
                outcome.set_result(job(*arguments))
            except BaseException as error:
                outcome.set_exception(error)

        # No executor: Kafka's calls have no time limit, and must not keep the process alive.
        Thread(target=run, daemon=True).start()

    def wait(self) -> Any:
        """The last job's result."""
        return self._outcome.result(self._timeout)

    @property
    def is_done(self) -> bool:
        return self._outcome.done()

    def join(self) -> None:
        """Waits for the last job, however that ends."""
        self._outcome.exception(self._timeout)

    def check(self) -> None:
        """Raises what `wait` would, without waiting."""
        if (outcome := self._outcome).done():
            outcome.result()
