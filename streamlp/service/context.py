"""What all the shards of one replica share: its settings, its state folder and its topics."""

from functools import partial
from pathlib import Path

from streamlp.model.predictor import LinkPredictor
from streamlp.service.kafka.clients import Topic, ensure_topic
from streamlp.service.kafka.interface import Admin
from streamlp.service.kafka.outputs import Outlet
from streamlp.service.kafka.topics import JOURNAL_CONFIGS, OUTPUT_CONFIGS, own_topic
from streamlp.service.settings import Settings
from streamlp.service.state.deletions import Deletions
from streamlp.service.state.folder import MODEL_SETTINGS, StateFolder
from streamlp.service.state.graph_keys import GraphKeys
from streamlp.service.state.live_graph import LiveGraph
from streamlp.service.state.model_holder import Loader


class Context:
    def __init__(self, settings: Settings, state: StateFolder, admin: Admin, topic: Topic) -> None:
        """Refuses a state folder or topics that do not fit, and creates any missing topics."""
        self.settings, self.state, self.admin, self.topic = settings, state, admin, topic
        topics = settings.topics
        purpose = {
            "--topic": topics.input,
            "--output-topic": topics.output,
            "--graph-key": settings.format.graph,
            "the input topic's id": topic.id,
            MODEL_SETTINGS: settings.model,
            # Repeating the journal may load a graph from it again.
            "the --from-snapshot backfill": settings.backfill and settings.backfill.fingerprint,
        }
        self._model = state.check_purpose(purpose)[MODEL_SETTINGS]
        shards = topic.partitions if settings.many_graphs else 1
        self.predictions, self.dead_letters = (
            Outlet(name, own_topic(admin, name, shards, OUTPUT_CONFIGS).partitions)
            for name in (topics.output, topics.dead_letters)
        )
        self.incidents = None
        if name := topics.incidents:  # it may be compacted: an incident's last record is whole
            self.incidents = Outlet(name, ensure_topic(admin, name, shards).partitions)
        own_topic(admin, topics.journal, shards, JOURNAL_CONFIGS)
        if settings.retention:
            state.retention = settings.retention
        self.keys = GraphKeys(state, settings.backfill)
        self.deletions = Deletions(state)

    def is_backfilled(self, key: str) -> bool:
        return key in self.keys.backfilled and not self.deletions.is_withdrawn(key)

    def withdraw(self, key: str) -> bool:
        """Whether the graph was to start from the backfill, which it will not from now on."""
        was_backfilled = self.is_backfilled(key)
        if key in self.keys.backfilled:
            self.deletions.withdraw(key)
        return was_backfilled

    def new_graph(self, key: str) -> LiveGraph:
        """A graph as it is before its first record."""
        settings = self.settings
        if settings.backfill and not self.is_backfilled(key):
            return self.load(settings.backfill.untrained)
        if settings.backfill:
            amended = self.state.amended(key)
            return self.load(amended if amended.exists() else settings.backfill.snapshot(key))
        if settings.snapshot:
            return self.load(settings.snapshot)
        return LiveGraph(LinkPredictor(**self._model), settings.alert_budget)

    def loader(self, path: Path) -> Loader:
        return partial(LinkPredictor.load, path, self.settings.allow_pickle)

    def load(self, path: Path) -> LiveGraph:
        return LiveGraph.load(path, self.settings.alert_budget, self.settings.allow_pickle)
