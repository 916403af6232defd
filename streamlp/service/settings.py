"""What a service is told at its start."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from streamlp.model.predictor import LinkPredictor
from streamlp.parallel.backfills import Backfill
from streamlp.service.kafka.clients import KafkaCluster
from streamlp.service.kafka.parsing import RecordFormat
from streamlp.service.kafka.topics import Topics
from streamlp.service.state.model_holder import NO_RETENTION
from streamlp.service.state.ordering import WatermarkSettings
from streamlp.snapshot import read_settings


@dataclass(frozen=True)
class Settings:
    cluster: KafkaCluster
    topics: Topics
    state: Path
    format: RecordFormat = field(default_factory=RecordFormat)
    watermarks: WatermarkSettings = field(default_factory=WatermarkSettings)
    model: dict[str, Any] = field(default_factory=dict)  # arguments of a new LinkPredictor
    retention: str | None = None  # a period, or NO_RETENTION; None leaves it as it is
    snapshot: Path | None = None  # what a new service starts from instead: a file, or a backfill
    allow_pickle: bool = False
    alert_budget: float = 0.01
    top_k: int = 0
    skip_backlog: bool = False
    skip_lost: bool = False
    checkpoint_every: float = 60.0
    unload_after: float = 300.0  # with a graph key

    def __post_init__(self) -> None:
        if self.snapshot and self.many_graphs and not self.snapshot.is_dir():
            raise ValueError(
                "a snapshot holds one graph: with --graph-key, give --from-snapshot the folder"
                " of a `streamlp backfill`"
            )
        if self.snapshot and self.model:
            raise ValueError("--from-snapshot brings its own model settings, but for --retention")
        # Refused now, and not when the first graph is made.
        period = None if self.retention == NO_RETENTION else self.retention
        LinkPredictor(**self.model, retention=period, alert_budget=self.alert_budget)
        if self.backfill:
            LinkPredictor.load(self.backfill.untrained, self.allow_pickle)

    @property
    def many_graphs(self) -> bool:
        return self.format.graph is not None

    @property
    def features(self) -> Any:
        """Those of every graph."""
        start = self.backfill.untrained if self.backfill else self.snapshot
        return (read_settings(start) if start and start.exists() else self.model).get(
            "features", "default"
        )

    @cached_property
    def backfill(self) -> Backfill | None:
        return Backfill(self.snapshot) if self.snapshot and self.many_graphs else None
