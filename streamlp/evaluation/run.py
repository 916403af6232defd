"""A finished replay: everything that the terminal, the JSON and the report tell."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from streamlp.evaluation.protocols import evaluate
from streamlp.evaluation.published.standing import standing_of
from streamlp.evaluation.results import Evaluation
from streamlp.evaluation.verdict import Verdict, verdict_of
from streamlp.io.reading import MessageLog
from streamlp.model.predictor import LinkPredictor
from streamlp.utils.table import Table

if TYPE_CHECKING:  # river's drift detectors are slow to import, and most runs need none
    from streamlp.evaluation.loss_monitor import LossMonitor


@dataclass(frozen=True)
class Run:
    log: MessageLog
    model: LinkPredictor
    evaluation: Evaluation
    monitor: "LossMonitor | None"
    n_learned: int
    n_late: int
    seconds: float
    name: str
    command: str
    is_simulated: bool = False

    @classmethod
    def of(
        cls,
        log: MessageLog,
        model: LinkPredictor,
        monitor: "LossMonitor | None",
        options: dict[str, Any],
        **labels: Any,
    ) -> Self:
        """Replays the log, with these `options` of `evaluate`. `labels` are the last fields."""
        began, n_before, n_late_before = time.perf_counter(), model.n_messages, model.n_late
        evaluation = evaluate(log, model, **options)
        counts = model.n_messages - n_before, model.n_late - n_late_before
        return cls(log, model, evaluation, monitor, *counts, time.perf_counter() - began, **labels)

    @cached_property
    def verdict(self) -> Verdict:
        was_trained = self.model.n_messages > self.n_learned
        standing = standing_of(
            self.evaluation, self.log, bipartite=self.model.bipartite, was_trained=was_trained
        )
        return verdict_of(self.evaluation, standing)

    @property
    def span(self) -> tuple[float, float]:
        """The times of the first and last message replayed, which a validation run leaves early."""
        times = self.log.numbered()[2]
        return float(times[0]), float(times[self.n_learned - 1])

    def incidents(self, k: int | None = None) -> Table:
        """Those that had an alert in this run, and that the model still holds. Oddest first."""
        return self.model.incidents(k=k, numbers=[*self.monitor.incidents] if self.monitor else [])

    def as_dict(self) -> dict[str, Any]:
        """Plain data for JSON."""
        summary = {
            "source": self.name,
            "simulated": self.is_simulated,
            "messages": self.n_learned,
            "nodes": self.model.n_nodes,
            "links": self.model.n_links,
            "rejected": self.log.rejected,
            "late": self.n_late,
            "early": self.log.early,
            "seconds": round(self.seconds, 3),
        }
        if self.monitor:
            summary["alerts"] = self.monitor.n_flagged
            summary["incidents"] = len(self.monitor.incidents)
            summary["drifts"] = [drift._asdict() for drift in self.monitor.drifts]
        return summary | {"verdict": self.verdict.as_dict()} | self.evaluation.as_dict()
