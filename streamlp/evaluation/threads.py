"""Ranking on every core: copies of the model each learn the whole stream, and share the ranking.

Learning a message costs about a thousandth of ranking one, and the kernels release the GIL.
"""

import copy
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from streamlp.evaluation.feed import NOBODY, Watcher, learn
from streamlp.evaluation.metrics import Floats
from streamlp.evaluation.ranks import Ranks, rank_batch
from streamlp.model.engine import MOST_THREADS, on_one_core
from streamlp.model.predictor import LinkPredictor
from streamlp.stream.messages import Messages

_MOST_MESSAGES = 4_000_000  # in all copies together, which is at most a few gigabytes


class RankingThreads:
    """Stands in for a model that is about to learn `n_messages`, and ranks on up to `threads`."""

    def __init__(
        self, model: LinkPredictor, n_messages: int, threads: int, watcher: Watcher
    ) -> None:
        fitting = _MOST_MESSAGES // max(model.n_messages + n_messages, 1)
        count = min(threads, MOST_THREADS, fitting) if model.inspect().suits_threads else 1
        self._watcher = watcher
        # Scores are far quicker in whole batches, so a model that has to give them does not rank.
        self._scorer = model if watcher.on_scores and count > 1 else None
        self._rankers = [] if self._scorer else [model]
        self._rankers += [copy.deepcopy(model) for _ in range(len(self._rankers), count)]

    def freeze(self) -> None:
        for model in filter(None, [self._scorer, *self._rankers]):
            if not model.frozen:
                model.close_timestamp()
                model.freeze()

    def rank(self, batch: Messages, wanted: NDArray[np.bool_], draws: Floats) -> Ranks:
        """`rank_batch`, with the same result."""
        first, *others = self._rankers
        if not others:
            return rank_batch(first, batch, wanted, draws, self._watcher)
        unclaimed = deque(range(np.count_nonzero(wanted)))  # there are no more timestamps than that

        def claims() -> Iterator[int]:
            with suppress(IndexError):
                while True:
                    yield unclaimed.popleft()

        def rank_on(model: LinkPredictor, watcher: Watcher) -> Ranks:
            with on_one_core():
                return rank_batch(model, batch, wanted, draws, watcher, claims())

        with ThreadPoolExecutor(len(others)) as pool:
            try:
                shares = [pool.submit(rank_on, model, NOBODY) for model in others]
                if self._scorer:
                    learn(self._scorer, batch, replace(self._watcher, on_progress=None))
                own = rank_on(first, replace(self._watcher, on_scores=None))
            finally:
                unclaimed.clear()  # so that an error or Ctrl-C need not wait for the others
            ranks = np.concatenate([own, *(share.result() for share in shares)])
        return ranks[ranks["position"].argsort()]
