"""Feeding messages to a model, with pauses for questions."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count, takewhile

import numpy as np
from numpy.typing import NDArray

from streamlp.model.predictor import LinkPredictor
from streamlp.stream.messages import Messages
from streamlp.utils.table import Table, joined

# Long stretches are learned in pieces, so that progress shows and Ctrl-C is heard.
LONGEST_STRETCH = 20_000
_FEW = 32  # messages, which are learned faster one by one


@dataclass(frozen=True)
class Watcher:
    """Callbacks that follow a run. Neither changes its results.

    `on_scores` gets every message, in batches, with its row of `LinkPredictor.watch_many`.
    Their scores have to be normalised, which makes learning several times slower.
    `on_progress` gets the number of messages learned since it was last called.
    """

    on_scores: Callable[[Messages, Table], None] | None = None
    on_progress: Callable[[int], None] | None = None


NOBODY = Watcher()


def learn_pausing(
    model: LinkPredictor, batch: Messages, pauses: Iterable[int], watcher: Watcher = NOBODY
) -> Iterator[int]:
    """Learns the batch, and yields each position in `pauses` before that message is learned."""
    watched: list[Table] = []

    def learn_between(start: int, stop: int) -> None:
        for first in range(start, stop, LONGEST_STRETCH):
            rows = slice(first, min(first + LONGEST_STRETCH, stop))
            if watcher.on_scores:
                watched.append(model.watch_many(*batch.take(rows)))
            elif rows.stop - first < _FEW:
                for message in zip(*(column[rows].tolist() for column in batch), strict=True):
                    model.learn_one(*message)
            else:
                model.learn_many(*batch.take(rows))
            if watcher.on_progress:
                watcher.on_progress(rows.stop - first)

    done = 0
    for pause in pauses:
        learn_between(done, pause)
        done = pause
        yield pause
    learn_between(done, batch.size)
    if watcher.on_scores and batch.size:
        watcher.on_scores(batch, joined(watched))


def learn(model: LinkPredictor, batch: Messages, watcher: Watcher = NOBODY) -> None:
    for _ in learn_pausing(model, batch, (), watcher):
        pass


def timestamps(
    model: LinkPredictor,
    batch: Messages,
    wanted: NDArray[np.bool_] | None = None,
    watcher: Watcher = NOBODY,
    picks: Iterable[int] | None = None,
) -> Iterator[tuple[float, slice]]:
    """Learns the batch, and yields each timestamp and its rows before any of them is learned.

    With `wanted`, only timestamps that hold a wanted message are yielded, and with `picks` only
    those of them at these ascending places. A late message has the time at which it is learned:
    the clock's.
    """
    times = np.maximum.accumulate(np.maximum(batch.time, model.clock))
    pausing_times = np.unique(times if wanted is None else times[wanted])
    starts = times.searchsorted(pausing_times, "left").tolist()
    stops = dict(zip(starts, times.searchsorted(pausing_times, "right").tolist(), strict=True))
    places = takewhile(lambda place: place < len(starts), count() if picks is None else picks)
    for start in learn_pausing(model, batch, (starts[place] for place in places), watcher):
        yield float(times[start]), slice(start, stops[start])
