"""Playing a message log as if it were happening now, or faster."""

import math
import time
from collections.abc import Iterable, Iterator
from threading import Event, Lock

import numpy as np

from streamlp.stream.messages import Messages, whole_timestamps

_TICK_SECONDS = 0.02
_LARGEST_PIECE = 5000  # messages, unless one timestamp has more


class Pace:
    """Plays `speed` seconds of a log in a second, or all at once. Another thread may steer it."""

    def __init__(self, speed: float | None = None) -> None:
        self.speed = _checked(speed)
        self.paused = False
        self.reached: float | None = None  # the log's time, up to which all has been played
        self._anchor = (0.0, 0.0)  # a time of the log, and when it was due
        self._lock = Lock()

    def steer(self, **changes: float | None) -> None:
        """Sets `speed` or `paused`. It goes on from where it is, even if it had fallen behind."""
        with self._lock:
            self.speed = _checked(changes.get("speed", self.speed))
            self.paused = bool(changes.get("paused", self.paused))
            self._anchor = (self.reached or 0.0, time.monotonic())

    def play(self, batches: Iterable[Messages], stopping: Event) -> Iterator[Messages]:
        """Whole timestamps as they fall due."""
        for batch in whole_timestamps(batches):
            while batch.size and not stopping.is_set():
                if due := self._advance(batch):
                    yield batch.take(slice(due))
                    batch = batch.take(slice(due, None))
                else:
                    stopping.wait(_TICK_SECONDS)
            if stopping.is_set():
                return

    def _advance(self, batch: Messages) -> int:
        """How many of these messages are due."""
        with self._lock:
            if self.paused:
                return 0
            if self.reached is None:
                self._anchor = (float(batch.time[0]), time.monotonic())
            origin, began = self._anchor
            due = origin + (time.monotonic() - began) * self.speed if self.speed else math.inf
            self.reached = min(due, float(batch.time[:_LARGEST_PIECE][-1]))
            return int(np.searchsorted(batch.time, self.reached, side="right"))


def paced(batches: Iterable[Messages], speed: float | None, stopping: Event) -> Iterator[Messages]:
    """At one speed throughout."""
    return Pace(speed).play(batches, stopping)


def _checked(speed: float | None) -> float | None:
    if speed is not None and not speed > 0:
        raise ValueError(f"--speed must be more than 0, not {speed:g}")
    return None if speed == math.inf else speed
