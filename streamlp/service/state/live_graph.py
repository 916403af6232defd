"""One graph in service: its model, its alerts and its rolling quality, safe to ask at any time."""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, Self

import numpy as np

from streamlp.alerts import AlertBudget, surprise
from streamlp.evaluation import RollingQuality
from streamlp.model.ids import Side, text_of
from streamlp.model.predictor import LinkPredictor
from streamlp.snapshot import read_notes
from streamlp.stream.messages import Messages
from streamlp.stream.times import duration

NO_RETENTION = "none"
RECENT_ALERTS = 50
_RANKING_SHARE = 0.03  # of the wall clock
_SLICE = 2000  # messages learned while queries wait


class Alert(NamedTuple):
    src: Any
    dst: Any
    time: float
    score: float
    surprise: float


class Counts(NamedTuple):
    messages: int
    late: int
    early: int
    alerts: int
    nodes: int
    links: int
    clock: float | None


class Verdicts(NamedTuple):
    """What the model made of each message before it learned it."""

    scores: list[float]
    surprises: list[float | None]  # None for a message that is no prediction target
    alerts: list[bool]
    tops: list[list[dict[str, Any]] | None]


class LiveGraph:
    def __init__(self, model: LinkPredictor, budget: AlertBudget, n_moved: int = 0) -> None:
        model.close_timestamp()
        self.model = model
        self.budget = budget
        self.n_moved = n_moved  # messages that were moved back before the model saw them
        self.quality = RollingQuality(time_share=_RANKING_SHARE)
        self._alerts: deque[Alert] = deque(maxlen=RECENT_ALERTS)
        self._lock = Lock()
        self.counts = self._count()  # these, and the quality, can be read without the lock

    @classmethod
    def load(cls, path: Path, alert_budget: float, allow_pickle: bool) -> Self:
        model = LinkPredictor.load(path, allow_pickle=allow_pickle)
        notes = read_notes(path)
        budget = AlertBudget(**notes.get("alerts", {}) | {"share": alert_budget})
        return cls(model, budget, notes.get("moved", 0))

    def save(self, path: Path) -> None:
        with self._lock:
            self.model.save(path, notes={"alerts": self.budget.state(), "moved": self.n_moved})

    def learn(self, batch: Messages, top_k: int = 0) -> Verdicts:
        """Scores and learns messages in time order, and closes their last timestamp."""
        verdicts = Verdicts([], [], [], [])
        for part in self._slices(batch, 1 if top_k else _SLICE):
            with self._lock:
                verdicts.tops.extend(self._tops(part, top_k) if top_k else [None] * part.size)
                scores = self.quality.process(self.model, part)
                self.model.close_timestamp()
                surprises = surprise(scores)
                flags = self.budget.flag(surprises)
                for i in np.flatnonzero(flags):
                    facts = (part.src, part.dst, part.time, scores, surprises)
                    self._alerts.append(Alert(*(column.item(i) for column in facts)))
                self.counts = self._count()
            verdicts.scores.extend(scores.tolist())
            verdicts.surprises.extend(np.where(scores > 0, surprises, np.array(None)).tolist())
            verdicts.alerts.extend(flags.tolist())
        return verdicts

    @contextmanager
    def asking(self) -> Iterator[LinkPredictor]:
        """The model, with its timestamps closed, so that no query can change a later result."""
        with self._lock:
            yield self.model

    def recent_alerts(self) -> list[Alert]:
        with self._lock:
            self._keep_alerts(self._is_retained)
            return list(reversed(self._alerts))

    def retain(self, period: str) -> bool:
        """Sets the model's retention, and says whether that is a change."""
        with self._lock:
            before = self.model.retention
            self.model.retention = None if period == NO_RETENTION else period
            return self.model.retention != before

    def sides(self, side: Side | None) -> list[Side]:
        """The ends of a message at which an id of this side can be."""
        return [side] if side and self.model.bipartite else ["src", "dst"]

    def involves(self, message: Any, id: str, side: Side | None) -> bool:
        return any(text_of(getattr(message, end)) == id for end in self.sides(side))

    def check_side(self, side: Side | None) -> None:
        if self.model.bipartite and side is None:
            raise ValueError("the graph is bipartite, so give the id's side: src or dst")

    def forget(self, id: str, side: Side | None) -> bool:
        """Whether the id was there."""
        self.check_side(side)
        with self._lock:
            was_there = self.model.forget(id, side)
            self._keep_alerts(lambda alert: not self.involves(alert, id, side))
            self.counts = self._count()
        return was_there

    def _keep_alerts(self, is_kept: Callable[[Alert], bool]) -> None:
        self._alerts = deque(filter(is_kept, self._alerts), maxlen=RECENT_ALERTS)

    def _is_retained(self, alert: Alert) -> bool:
        """By age too, since a link may be dropped without its ids, and a dropped id may return."""
        model = self.model
        if model.retention and alert.time < model.clock - duration(model.retention):
            return False
        return model.knows(alert.src) and model.knows(alert.dst, "dst")

    def _count(self) -> Counts:
        model, alerts = self.model, self.budget.n_flagged
        clock = model.clock if math.isfinite(model.clock) else None
        untimely = model.n_late, model.n_early + self.n_moved
        return Counts(model.n_messages, *untimely, alerts, model.n_nodes, model.n_links, clock)

    def _slices(self, batch: Messages, size: int) -> Iterator[Messages]:
        """Runs of whole timestamps, so that where the batch is cut makes no difference."""
        learned_at = np.maximum(batch.time, self.model.clock)
        cuts = np.unique(np.searchsorted(learned_at, learned_at[::size]))
        for start, stop in pairwise([*cuts, batch.size]):
            yield batch.take(slice(start, stop))

    def _tops(self, timestamp: Messages, k: int) -> list[list[dict[str, Any]]]:
        time, senders = max(timestamp.time[0], self.model.clock), timestamp.src.tolist()
        tops = {
            src: [{"dst": dst, "score": score} for dst, score in self.model.recommend(src, k, time)]
            for src in set(senders)
        }
        return [tops[src] for src in senders]


def share_ranking_time(graphs: Collection[LiveGraph]) -> None:
    """However many graphs there are, their rolling quality takes as long as that of one."""
    for graph in graphs:
        graph.quality.time_share = _RANKING_SHARE / len(graphs)


def warm_up() -> None:
    """Loads the kernels, or compiles them, so that no message or query has to wait for that."""
    graph = LiveGraph(LinkPredictor(), AlertBudget())
    graph.quality = RollingQuality(time_share=math.inf)
    graph.learn(Messages(np.arange(3), np.arange(1, 4), np.arange(3.0), np.ones(3)), top_k=1)
    graph.model.explain(0, 1)
    graph.learn(Messages(np.arange(1), np.arange(1, 2), np.array([1e9]), np.ones(1)))
    graph.learn(Messages(np.arange(1), np.arange(1, 2), np.array([4.0]), np.ones(1)))  # a rewind
    graph.forget("0", None)
