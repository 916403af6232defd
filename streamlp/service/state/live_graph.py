"""One graph in service: its model, its alerts and its rolling quality, safe to ask at any time."""

import math
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec import Struct

from streamlp.evaluation import RollingQuality
from streamlp.model.ids import Side, text_of
from streamlp.model.predictor import LinkPredictor
from streamlp.service.state.model_holder import Copies, Loader, ModelHolder
from streamlp.snapshot import read_notes
from streamlp.stream.messages import Messages
from streamlp.stream.times import duration
from streamlp.utils.table import Table, joined

RECENT_ALERTS = 50
_RANKING_SHARE = 0.03  # of the wall clock
_SLICE = 2000  # messages learned while queries wait


class Alert(NamedTuple):
    src: Any
    dst: Any
    time: float
    score: float
    surprise: float
    anomaly: float
    cause: str
    reason: str
    incident: int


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

    rows: Table  # as from `LinkPredictor.watch_many`
    tops: list[list[dict[str, Any]] | None]
    incidents: dict[int, dict[str, Any]]  # those that had an alert, as they are now, by number


class Resting(Struct, omit_defaults=True):
    """What a checkpoint keeps beside a graph's snapshot, so that this need not be opened."""

    counts: Counts
    notes: dict[str, Any]
    retentions: tuple[str, ...] = ()  # see `ModelHolder.retentions`


class LiveGraph:
    """`counts` and `quality` can be read at any time, and without bringing the model to memory."""

    def __init__(
        self,
        model: LinkPredictor | Loader,
        alert_budget: float | None = None,
        n_moved: int = 0,
        counts: Counts | None = None,
    ) -> None:
        self.holder = ModelHolder(model)
        self._alert_budget = alert_budget  # in place of the model's own
        self.n_moved = n_moved  # messages that were moved back before the model saw them
        self.quality = RollingQuality(time_share=_RANKING_SHARE)
        self._alerts: list[Alert] = []
        self._lock = self.holder.lock
        if counts is None:
            self.model.close_timestamp()
        self.counts = counts or self._count()

    @classmethod
    def load(cls, path: Path, alert_budget: float, allow_pickle: bool) -> Self:
        model = LinkPredictor.load(path, allow_pickle=allow_pickle)
        return cls(model, alert_budget, read_notes(path).get("moved", 0))

    @classmethod
    def resting(cls, load: Loader, resting: Resting, alert_budget: float) -> Self:
        graph = cls(load, alert_budget, resting.notes.get("moved", 0), resting.counts)
        graph.holder.retentions = resting.retentions
        return graph

    @property
    def model(self) -> LinkPredictor:
        with self._lock:
            return self.holder.get()

    def save(self, path: Path) -> None:
        with self._lock:
            self.model.save(path, self._notes())

    def promise(self, path: Path, copies: Copies) -> None:
        """`save`, but the writing is left to `holder.keep_promise`, and learning can go on."""
        with self._lock:
            self.holder.promise(path, self._notes(), copies)

    def describe(self) -> Resting:
        return Resting(self.counts, self._notes(), self.holder.retentions)

    def unload(self, load: Loader) -> None:
        """Lets the model go. `load` reads its last snapshot, since which it has not changed."""
        with self._lock:
            self.recent_alerts()
            self.holder.unload(load)

    def learn(self, batch: Messages, top_k: int = 0, n_moved: int = 0) -> Verdicts:
        """Scores and learns messages in time order, and closes their last timestamp."""
        watched: list[Table] = []
        tops: list[list[dict[str, Any]] | None] = []
        incidents: dict[int, dict[str, Any]] = {}
        self.n_moved += n_moved
        for part in self._slices(batch, 1 if top_k else _SLICE):
            with self._lock:
                model = self.holder.changing()
                model.alert_budget = self._alert_budget or model.alert_budget
                tops.extend(self._tops(part, top_k) if top_k else [None] * part.size)
                watched.append(rows := self.quality.process(model, part))
                model.close_timestamp()
                if rows["alert"].any():
                    self._note_alerts(part, rows)
                    grown = model.incidents(numbers=rows["incident"])
                    incidents |= {row["incident"]: row for row in grown.records()}
                self.counts = self._count()
        return Verdicts(joined(watched), tops, incidents)

    @contextmanager
    def asking(self) -> Iterator[LinkPredictor]:
        """The model, with its timestamps closed, so that no query can change a later result."""
        with self._lock:
            yield self.model

    def recent_alerts(self) -> list[Alert]:
        with self._lock:
            if (model := self.holder.loaded) is not None:
                self._keep_alerts(lambda alert: _is_retained(alert, model))
            return list(reversed(self._alerts))

    def retain(self, period: str) -> bool:
        """Sets the retention, and says whether the model then needs a new snapshot."""
        with self._lock:
            return self.holder.retain(period)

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
            was_there = self.holder.changing().forget(id, side)
            self._keep_alerts(lambda alert: not self.involves(alert, id, side))
            self.counts = self._count()
        return was_there

    def _note_alerts(self, batch: Messages, rows: Table) -> None:
        latest = np.flatnonzero(rows["alert"])[-RECENT_ALERTS:]
        columns = batch._asdict() | rows
        self._alerts += map(Alert, *(columns[name][latest].tolist() for name in Alert._fields))
        del self._alerts[:-RECENT_ALERTS]

    def _keep_alerts(self, is_kept: Callable[[Alert], bool]) -> None:
        self._alerts = list(filter(is_kept, self._alerts))

    def _notes(self) -> dict[str, Any]:
        return {"moved": self.n_moved}

    def _count(self) -> Counts:
        model = self.model
        clock = model.clock if math.isfinite(model.clock) else None
        untimely = model.n_late, model.n_early + self.n_moved
        sizes = model.n_alerts, model.n_nodes, model.n_links
        return Counts(model.n_messages, *untimely, *sizes, clock)

    def _slices(self, batch: Messages, size: int) -> Iterator[Messages]:
        """Runs of whole timestamps, so that where the batch is cut makes no difference."""
        retention = self.model.retention
        if batch.size <= size and not retention:
            yield batch
            return
        learned_at = np.maximum(batch.time, self.model.clock)
        cuts = np.unique(np.searchsorted(learned_at, learned_at[::size]))
        if retention:  # so that no incident is dropped before it has been told
            cuts = np.union1d(cuts, np.flatnonzero(np.diff(learned_at // duration(retention))) + 1)
        for start, stop in pairwise([*cuts, batch.size]):
            yield batch.take(slice(start, stop))

    def _tops(self, timestamp: Messages, k: int) -> list[list[dict[str, Any]]]:
        time, senders = max(timestamp.time[0], self.model.clock), timestamp.src.tolist()
        tops = {
            src: [{"dst": dst, "score": score} for dst, score in self.model.recommend(src, k, time)]
            for src in set(senders)
        }
        return [tops[src] for src in senders]


def _is_retained(alert: Alert, model: LinkPredictor) -> bool:
    """By age too, since a link may be dropped without its ids, and a dropped id may return."""
    if model.retention and alert.time < model.clock - duration(model.retention):
        return False
    return model.knows(alert.src) and model.knows(alert.dst, "dst")


def share_ranking_time(graphs: Collection[LiveGraph]) -> None:
    """However many graphs are in use, their rolling quality takes as long as that of one."""
    in_use = sum(graph.holder.loaded is not None for graph in graphs)
    for graph in graphs:
        graph.quality.time_share = _RANKING_SHARE / max(in_use, 1)
