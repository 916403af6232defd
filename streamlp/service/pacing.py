"""Playing a message log as if it were happening now, or faster."""

import time
from collections.abc import Iterable, Iterator
from threading import Event

import numpy as np

from streamlp.stream.messages import Messages, whole_timestamps

_TICK_SECONDS = 0.02
_LARGEST_PIECE = 5000  # messages, unless one timestamp has more


def paced(batches: Iterable[Messages], speed: float | None, stopping: Event) -> Iterator[Messages]:
    """Whole timestamps as they fall due, at `speed` seconds of the log to a second."""
    if speed is not None and not speed > 0:
        raise ValueError(f"--speed must be more than 0, not {speed:g}")
    origin = began = None
    for batch in whole_timestamps(batches):
        if origin is None or began is None:
            origin, began = batch.time[0], time.monotonic()
        while batch.size and not stopping.is_set():
            reached = origin + (time.monotonic() - began) * speed if speed else np.inf
            reached = min(reached, batch.time[:_LARGEST_PIECE][-1])
            if due := int(np.searchsorted(batch.time, reached, side="right")):
                yield batch.take(slice(due))
                batch = batch.take(slice(due, None))
            else:
                stopping.wait(_TICK_SECONDS)
        if stopping.is_set():
            return
