"""How well a live model has ranked its latest messages."""

from time import perf_counter
from typing import Any

import numpy as np

from streamlp.evaluation.feed import Watcher
from streamlp.evaluation.metrics import Floats
from streamlp.evaluation.ranks import RANKED, RANKERS, rank_batch, rank_metrics, ranking_cost
from streamlp.evaluation.results import MODEL, json_ready
from streamlp.model.predictor import LinkPredictor
from streamlp.stream.messages import Messages

SECONDS_PER_CANDIDATE = 2e-7
PACE_MESSAGES = 100  # the stream's pace is averaged over about this many
LONGEST_CREDIT = 1.0  # seconds: a quiet night does not pay for a slow morning


class RollingQuality:
    """Ranks a random sample of live messages as the `next` protocol does, beside the simple rivals.

    Ranking takes roughly `time_share` of the wall clock. So a slow stream has every message ranked,
    and a fast one, or a large graph, ever fewer. The figures cover the latest `window` ranked
    messages. It holds no ids, and never changes what the model learns or scores.
    """

    def __init__(self, window: int = 1000, time_share: float = 0.03) -> None:
        self.window = window
        self.time_share = time_share
        self.n_ranked = 0
        self._ranks = np.empty(0, RANKED)
        self._random = np.random.default_rng()
        self._last_call = perf_counter()
        self._seconds_per_message = 0.0

    def process(self, model: LinkPredictor, batch: Messages) -> Floats:
        """Call this in place of `model.process_many(*batch)`. It returns the same scores."""
        seconds_per_ranking = (
            ranking_cost(model, model.n_nodes + batch.size) * SECONDS_PER_CANDIDATE
        )
        picks, draws = self._random.random((2, batch.size))
        wanted = picks < self.time_share * self._pace(batch.size) / seconds_per_ranking
        if not wanted.any():
            return model.process_many(*batch)

        scores: list[Floats] = []
        watcher = Watcher(on_scores=lambda _, batch_scores: scores.append(batch_scores))
        ranks = rank_batch(model, batch, wanted, draws, watcher)
        self._ranks = np.concatenate([self._ranks, ranks])[-self.window :]
        self.n_ranked += len(ranks)
        return scores[0]

    def _pace(self, n_messages: int) -> float:
        """Recent seconds per message.

        It moves slowly, because a sample that favoured messages after a pause would be biased.
        """
        now = perf_counter()
        elapsed, self._last_call = min(now - self._last_call, LONGEST_CREDIT), now
        weight = min(n_messages / PACE_MESSAGES, 1.0)
        self._seconds_per_message *= 1 - weight
        self._seconds_per_message += elapsed / max(n_messages, PACE_MESSAGES)
        return self._seconds_per_message

    def summary(self) -> dict[str, Any]:
        """The latest figures, fit for JSON; one that does not exist yet is None.

        {"scored": how many messages they cover, "metrics": {"mrr": ..., "hits_at_10": ...,
        "new_link_mrr": ..., ...}, "rivals": {"recent_contact": {"mrr": ..., ...}, ...}}
        """
        ranks = self._ranks
        rivals = {ranker: rank_metrics(ranks, ranker) for ranker in RANKERS}
        return json_ready({"scored": len(ranks), "metrics": rivals.pop(MODEL), "rivals": rivals})
