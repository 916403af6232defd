"""What all the shards of one copy of the service share."""

from pathlib import Path
from typing import Any, NamedTuple

from kafka import KafkaAdminClient

from streamlp.alerts import AlertBudget
from streamlp.model.predictor import LinkPredictor
from streamlp.service.kafka.outputs import Outlet
from streamlp.service.settings import Settings
from streamlp.service.state.folder import StateFolder
from streamlp.service.state.graph_keys import GraphKeys
from streamlp.service.state.live_graph import LiveGraph


class Context(NamedTuple):
    settings: Settings
    model: dict[str, Any]  # the arguments of a new LinkPredictor, as the state folder has them
    state: StateFolder
    keys: GraphKeys
    admin: KafkaAdminClient
    predictions: Outlet
    dead_letters: Outlet
    address: str | None

    def new_graph(self, key: str) -> LiveGraph:
        """A graph as it is before its first record."""
        settings = self.settings
        if settings.backfill:
            amended = self.state.amended(key)
            return self.load(amended if amended.exists() else settings.backfill.snapshot(key))
        if settings.snapshot:
            return self.load(settings.snapshot)
        return LiveGraph(LinkPredictor(**self.model), AlertBudget(settings.alert_budget))

    def load(self, path: Path) -> LiveGraph:
        return LiveGraph.load(path, self.settings.alert_budget, self.settings.allow_pickle)
