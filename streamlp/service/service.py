"""One copy of the Kafka service: which shards it runs, and where a query should go."""

import logging
import math
import time
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from threading import Event

from kafka import KafkaAdminClient, errors

from streamlp.ids import Side
from streamlp.service.backend import Elsewhere, NotReady, Progress, UnknownGraph
from streamlp.service.cluster import (
    Topic,
    ensure_topic,
    find_topic,
    plain_errors,
    riding_out_trouble,
)
from streamlp.service.folder import StateFolder
from streamlp.service.journal import JOURNAL_CONFIGS, Superseded
from streamlp.service.live_graph import LiveGraph, share_ranking_time, warm_up
from streamlp.service.membership import Membership
from streamlp.service.outputs import Outlet
from streamlp.service.records import ONLY_GRAPH
from streamlp.service.session import Site
from streamlp.service.settings import Settings
from streamlp.service.shard import Forget
from streamlp.service.worker import Worker

log = logging.getLogger(__name__)

STOP_SECONDS = 25.0  # within the 30 that Kubernetes allows by default
_TICK_SECONDS = 0.2
_TOPIC_CHECK_SECONDS = 5.0
# A copy that has lost a shard hears the group's news first, or it would take the shard back.
_RETAKE_SECONDS = 2.0


class Service:
    """A shard is named by its partitions: all of them, or with a graph key each one alone."""

    def __init__(self, settings: Settings) -> None:
        self.source = f"Topic {settings.topics.input}"
        self._settings = settings
        self._address: str | None = None
        self._state: StateFolder | None = None
        self._workers: dict[tuple[int, ...], Worker] = {}
        self._assigned = False
        self._superseded = -math.inf

    def run(self, stopping: Event, address: str | None = None) -> None:
        """Serves until `stopping` is set, then drains and saves. `address` is that of its API."""
        self._address = address
        with plain_errors(), ExitStack() as resources:
            admin = resources.enter_context(closing(self._settings.cluster.admin()))
            topic = self._input_topic(admin)
            site = self._prepare(admin, topic, resources)
            warm_up()
            group = None
            if self._settings.many_graphs:
                group = resources.enter_context(closing(Membership(self._settings)))
            checked = time.monotonic()
            try:
                while not stopping.is_set():
                    with riding_out_trouble():
                        shards = group.shards() if group else {tuple(range(topic.partitions))}
                        if shards is not None:
                            self._run_only(shards, site)
                        if time.monotonic() - checked > _TOPIC_CHECK_SECONDS:
                            checked = time.monotonic()
                            topic = self._look_again(admin, topic)
                    share_ranking_time(self.graphs().values())
                    stopping.wait(_TICK_SECONDS)
            finally:
                self._stop(list(self._workers), drain=stopping.is_set())

    def progress(self) -> Progress:
        shards = [worker.progress() for worker in self._workers.copy().values()]
        return Progress(
            ready=self._assigned and all(shard.ready for shard in shards),
            lag=sum(shard.lag for shard in shards),
            held=sum(shard.held for shard in shards),
            rejected={n: count for shard in shards for n, count in shard.rejected.items()},
        )

    def graphs(self) -> dict[str, LiveGraph]:
        sessions = filter(None, (worker.session for worker in self._workers.copy().values()))
        return {
            k: graph for session in sessions for k, graph in session.shard.graphs.copy().items()
        }

    def graph(self, key: str) -> LiveGraph:
        session = self._owner(key).session
        if session is None or key not in session.shard.graphs:
            raise NotReady("the graph is being recovered")
        return session.shard.graphs[key]

    def forget(self, key: str, id: str, side: Side | None) -> None:
        self._owner(key).forget(Forget(key, id, side))

    def _owner(self, key: str) -> Worker:
        if self._state is None:
            raise NotReady("the service is starting")
        if (key == ONLY_GRAPH) == self._settings.many_graphs:
            raise UnknownGraph("this service has one graph" if key else "name a graph, as ?graph=")
        home = self._state.home(key) if key else 0
        if home is None:
            raise UnknownGraph("no message of this graph has come")
        for partitions, worker in self._workers.copy().items():
            if home in partitions:
                return worker
        address = self._state.address(home)
        if address in (None, self._address) or not key:
            raise NotReady("no copy of the service that answers queries has the graph just now")
        raise Elsewhere(str(address))

    def _input_topic(self, admin: KafkaAdminClient) -> Topic:
        name, brokers = self._settings.topics.input, self._settings.cluster.brokers
        topic = find_topic(admin, name)
        if topic is None:
            raise ValueError(f"there is no topic {name!r} at {brokers}")
        return topic

    def _look_again(self, admin: KafkaAdminClient, known: Topic) -> Topic:
        """The input topic with any partitions that it has gained."""
        # A broker that is starting may not know the topic yet.
        topic = find_topic(admin, self._settings.topics.input) or known
        if topic.id != known.id:
            raise ValueError(f"the topic {self._settings.topics.input} was deleted and made anew")
        return max(topic, known)

    def _prepare(self, admin: KafkaAdminClient, topic: Topic, resources: ExitStack) -> Site:
        settings, topics = self._settings, self._settings.topics
        state = StateFolder(settings.state)
        if not settings.many_graphs:
            resources.enter_context(state.alone())
        state.check_purpose(
            {
                "--topic": topics.input,
                "--output-topic": topics.output,
                "--graph-key": settings.format.graph,
                "the input topic's id": topic.id,
                "the model settings": settings.model,
                # Repeating the journal may load a graph from it again.
                "the --from-snapshot backfill": settings.backfill and settings.backfill.fingerprint,
            }
        )
        shards = topic.partitions if settings.many_graphs else 1
        outlets = [
            Outlet(name, ensure_topic(admin, name, shards).partitions)
            for name in (topics.output, topics.dead_letters)
        ]
        ensure_topic(admin, topics.journal, shards, JOURNAL_CONFIGS)
        self._state = state
        return Site(settings, state, admin, outlets[0], outlets[1], self._address)

    def _run_only(self, shards: set[tuple[int, ...]], site: Site) -> None:
        ended = [shard for shard, worker in self._workers.items() if not worker.is_alive()]
        self._stop({*ended, *self._workers.keys() - shards}, drain=False)
        if time.monotonic() - self._superseded < _RETAKE_SECONDS:
            return
        for shard in shards - self._workers.keys():
            self._widen_journal(site.admin, shard[0] + 1)
            self._workers[shard] = Worker(site, shard)
            self._workers[shard].start()
        self._assigned = True

    def _widen_journal(self, admin: KafkaAdminClient, partitions: int) -> None:
        name = self._settings.topics.journal
        if ensure_topic(admin, name, partitions, JOURNAL_CONFIGS).partitions < partitions:
            with suppress(errors.InvalidPartitionsError):  # another copy was quicker
                admin.create_partitions({name: partitions})

    def _stop(self, shards: Iterable[tuple[int, ...]], drain: bool) -> None:
        workers = [self._workers.pop(shard) for shard in shards]
        for worker in workers:
            worker.stop(drain)
        deadline = time.monotonic() + STOP_SECONDS
        for worker in workers:
            worker.join(max(0.0, deadline - time.monotonic()))
        for worker in workers:
            if worker.is_alive():
                log.warning("Left %s without a checkpoint; the journal has its steps.", worker.name)
            elif isinstance(worker.failure, Superseded) and self._settings.many_graphs:
                self._superseded = time.monotonic()
                log.info("Another copy has taken %s.", worker.name)
            elif worker.failure:
                raise worker.failure
