"""How well a live model has ranked its latest messages."""

import operator
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamlp.evaluation.feed import Watcher
from streamlp.evaluation.metrics import mean, with_interval
from streamlp.evaluation.ranks import RANKERS, Ranks, rank_batch, rank_metrics, ranking_cost
from streamlp.evaluation.results import MODEL, json_ready
from streamlp.model.predictor import LinkPredictor
from streamlp.stream.messages import Messages
from streamlp.utils.table import Table, joined

SECONDS_PER_CANDIDATE = 2e-7  # a first guess, until rankings have been timed
TIMED_RANKINGS = 8  # their cost is averaged over about this many
PACE_MESSAGES = 100  # the stream's pace is averaged over about this many
LONGEST_CREDIT = 1.0  # seconds: a quiet night does not pay for a slow morning
TREND_POINTS = 64  # at most; an even number
FIRST_STRIDE = 100  # ranked messages to a point, until there are too many points
FOLLOWED = {"hits_at_1": 1, "hits_at_10": 10}  # over time, each with the worst rank that is a hit
_MEAN_COPIES = 8  # of a ranked message, where their chances differ

# What the figures need of a ranked message. A service keeps a window of these for each graph.
_PER_RANKER = (np.float32, (len(RANKERS),))
_KEPT = [("is_new_link", np.bool_), ("rank", *_PER_RANKER), ("new_link_rank", *_PER_RANKER)]
_WIDE = [(name, np.float64 if shape else kind, *shape) for name, kind, *shape in _KEPT]
_NO_RANKS = np.empty(0, _KEPT), np.empty(0, np.float32)
_random = np.random.default_rng()


class _Point(NamedTuple):
    time: float = 0.0  # of its last message
    size: int = 0  # ranked messages
    weight: float = 0.0  # the messages that they stand for,
    hits: Any = 0.0  # and the hits among those, by metric and ranker

    def then(self, later: "_Point") -> "_Point":
        return _Point(later.time, *map(operator.add, self[1:], later[1:]))


class Trend:
    """Hits since the start, in points of equally many messages. They merge as the run grows."""

    def __init__(self) -> None:
        self._stride = FIRST_STRIDE
        self._points: list[_Point] = []

    def add(self, ranks: Ranks, weight: float = 1.0) -> None:
        points = self._points.copy()  # another thread may be reading them
        worst = np.array(list(FOLLOWED.values()))[:, np.newaxis]
        while len(ranks):
            if len(points) == TREND_POINTS and points[-1].size == self._stride:
                points = list(map(_Point.then, points[::2], points[1::2]))
                self._stride *= 2
            point = points.pop() if points and points[-1].size < self._stride else _Point()
            part, ranks = np.split(ranks, [self._stride - point.size])
            hits = weight * (part["rank"][:, np.newaxis] <= worst).sum(axis=0)
            added = _Point(float(part["time"][-1]), len(part), weight * len(part), hits)
            points.append(point.then(added))
        self._points = points

    def points(self) -> dict[str, Any]:
        """{"time": [...], "messages": [...], "hits_at_1": {"streamlp": [...], ...}, ...}

        The newest point is left out while it has too few messages to be set beside the others.
        """
        points = [point for point in self._points if 2 * point.size >= self._stride]
        shares = np.reshape(
            [point.hits / point.weight for point in points], (-1, len(FOLLOWED), len(RANKERS))
        )
        return {
            "time": [point.time for point in points],
            "messages": [point.size for point in points],
        } | {
            metric: dict(zip(RANKERS, by_ranker, strict=True))
            for metric, by_ranker in zip(
                FOLLOWED, np.moveaxis(shares, 0, -1).round(4).tolist(), strict=True
            )
        }


class RollingQuality:
    """Ranks a random sample of live messages as the `next` protocol does, beside the simple rivals.

    Ranking takes roughly `time_share` of the wall clock. So a slow stream has every message ranked,
    and a fast one, or a large graph, ever fewer. The figures cover the latest `window` ranked
    messages. Each weighs as many as it stands for, or else a stream's quiet hours, which are
    harder to predict, would outweigh its busy ones. It holds no ids, and never changes what the
    model learns or scores.
    """

    def __init__(self, window: int = 1000, time_share: float = 0.03) -> None:
        self.window = window
        self.time_share = time_share
        self.n_ranked = 0
        self.trend = Trend()
        self._sample = _NO_RANKS  # and their weights; one value, since other threads read it
        self._summary: tuple[int, dict[str, Any]] | None = None  # with `n_ranked` at the time
        self._seconds_per_candidate = SECONDS_PER_CANDIDATE
        self._last_call = perf_counter()
        self._seconds_per_message = 0.0

    def process(self, model: LinkPredictor, batch: Messages) -> Table:
        """Call this in place of `model.watch_many(*batch)`. It returns the same table."""
        cost = ranking_cost(model, model.n_nodes + batch.size)
        picks, draws = _random.random((2, batch.size))
        allowed = self.time_share * self._pace(batch.size)
        chance = min(allowed / (cost * self._seconds_per_candidate), 1.0)
        wanted = picks < chance
        if not wanted.any():
            return model.watch_many(*batch)

        watched: list[Table] = []
        watcher = Watcher(on_scores=lambda _, rows: watched.append(rows))
        times, done = np.maximum.accumulate(np.maximum(batch.time, model.clock)), 0
        for time in np.unique(times[wanted]):
            rows = slice(times.searchsorted(time, "left"), times.searchsorted(time, "right"))
            if done < rows.start:
                watched.append(model.watch_many(*batch.take(slice(done, rows.start))))
            began, done = perf_counter(), int(rows.stop)
            ranks = rank_batch(model, batch.take(rows), wanted[rows], draws[rows], watcher)
            self._note(ranks, 1 / chance, (perf_counter() - began) / cost)
        if done < batch.size:
            watched.append(model.watch_many(*batch.take(slice(done, None))))
        return joined(watched)

    def _note(self, ranks: Ranks, weight: float, seconds_per_candidate: float) -> None:
        """The time includes waiting for other threads, which in a busy service is most of it."""
        if len(ranks):
            # One stall, such as a suspended process, must not end the sampling.
            timed = min(seconds_per_candidate / len(ranks), 10 * self._seconds_per_candidate)
            self._seconds_per_candidate += (timed - self._seconds_per_candidate) / TIMED_RANKINGS
            kept = ranks[[str(name) for name, *_ in _KEPT]].astype(_KEPT)
            earlier, weights = self._sample
            self._sample = (
                np.append(earlier, kept)[-self.window :],
                np.append(weights, np.full(len(kept), weight, np.float32))[-self.window :],
            )
            self.trend.add(ranks, weight)
            self.n_ranked += len(ranks)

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
        if self._summary is None or self._summary[0] != self.n_ranked:
            self._summary = self.n_ranked, _figures(*self._sample)
        return self._summary[1]

    def leads(self) -> dict[str, dict[str, Any]]:
        """For each followed metric: the best `rival`, and the model's `lead` over it.

        `low` and `high` are the lead's 95% interval. All three are None until a message is ranked.
        """
        ranks, weights = self._sample
        copies = _copies(weights)
        return json_ready(
            {metric: _lead(ranks["rank"] <= worst, copies) for metric, worst in FOLLOWED.items()}
        )


def _copies(weights: NDArray[np.float32]) -> NDArray[np.int64]:
    """Whole numbers in proportion to the weights, so that plain metrics can be used."""
    if not len(weights):
        return np.empty(0, np.int64)
    unit = max(weights.min(), weights.mean() / _MEAN_COPIES)
    return np.diff(np.cumsum(weights / unit, dtype=float).round(), prepend=0).astype(np.int64)


def _lead(is_hit: NDArray[np.bool_], copies: NDArray[np.int64]) -> dict[str, Any]:
    rival = 1 + int((copies @ is_hit[:, 1:]).argmax())
    gains = is_hit[:, 0].astype(int) - is_hit[:, rival]
    lead, low, high = with_interval(
        lambda rows: mean(gains[rows].repeat(copies[rows])),
        len(gains),
        name="lead",
        signed=True,
        support={"lead": copies},
    )
    return {"rival": RANKERS[rival], "lead": lead, "low": low, "high": high}


def _figures(kept: Ranks, weights: NDArray[np.float32]) -> dict[str, Any]:
    ranks = kept.astype(_WIDE).repeat(_copies(weights))
    rivals = {ranker: rank_metrics(ranks, ranker) for ranker in RANKERS}
    return json_ready({"scored": len(kept), "metrics": rivals.pop(MODEL), "rivals": rivals})
