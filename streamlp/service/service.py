"""One replica of the Kafka service: which shards it runs, and where a query should go."""

import logging
import math
import time
from collections.abc import Iterable
from contextlib import ExitStack, closing
from threading import Event

from kafka import KafkaAdminClient, TopicPartition, errors

from streamlp.model.ids import Side
from streamlp.service.context import Context
from streamlp.service.http.backend import Elsewhere, NotReady, Progress, Source, UnknownGraph
from streamlp.service.kafka.clients import Topic, find_topic
from streamlp.service.kafka.failures import plain_errors, riding_out_trouble
from streamlp.service.kafka.journal import Superseded
from streamlp.service.kafka.membership import Membership
from streamlp.service.kafka.topics import widen_journal
from streamlp.service.settings import Settings
from streamlp.service.state.folder import StateFolder
from streamlp.service.state.live_graph import LiveGraph, share_ranking_time
from streamlp.service.state.messages import ONLY_GRAPH
from streamlp.service.state.shard import Deletion, Forget
from streamlp.service.state.throttle import Throttle
from streamlp.service.warm_up import warm_up
from streamlp.service.worker import Worker

log = logging.getLogger(__name__)

STOP_SECONDS = 25.0  # within the 30 that Kubernetes allows by default
_TICK_SECONDS = 0.2
_TOPIC_CHECK_SECONDS = 5.0
_PROBE_TIMEOUT_MS = 5000
# A replica that has lost a shard hears the group's news first, or it would take the shard back.
_RETAKE_SECONDS = 2.0


class Service:
    """A shard is named by its partitions: all of them, or with a graph key each one alone."""

    def __init__(self, settings: Settings) -> None:
        self.source = Source(f"Topic {settings.topics.input}", "topic")
        self._settings = settings
        self._address: str | None = None
        self._context: Context | None = None
        self._workers: dict[tuple[int, ...], Worker] = {}
        self._assigned = False
        self._superseded = -math.inf

    def run(self, stopping: Event, address: str | None = None) -> None:
        """Serves until `stopping` is set, then drains and saves. `address` is that of its API."""
        settings, self._address = self._settings, address
        cluster, topics = settings.cluster, settings.topics
        with plain_errors(), ExitStack() as resources:
            admin = resources.enter_context(closing(cluster.admin()))
            topic = find_topic(admin, topics.input)
            if topic is None:
                raise ValueError(f"there is no topic {topics.input!r} at {cluster.brokers}")
            state = StateFolder(settings.state)
            if not settings.many_graphs:
                resources.enter_context(state.alone())
            self._context = context = Context(settings, state, admin, topic)
            warm_up(settings.features)
            group = None
            if settings.many_graphs:
                group = resources.enter_context(closing(Membership(cluster, topics)))
            topic_checks, sharings = Throttle(_TOPIC_CHECK_SECONDS), Throttle(1.0)
            try:
                while not stopping.is_set():
                    with riding_out_trouble():
                        shards = group.shards() if group else {tuple(range(topic.partitions))}
                        if shards is not None:
                            self._run_only(shards, context)
                        if topic_checks.allows():
                            topic = self._look_again(admin, topic)
                    if sharings.allows():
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
            skew=max((shard.skew for shard in shards if shard.skew), default=None),
        )

    def graphs(self) -> dict[str, LiveGraph]:
        sessions = filter(None, (worker.session for worker in self._workers.copy().values()))
        return {
            k: graph for session in sessions for k, graph in session.shard.graphs.copy().items()
        }

    def graph(self, key: str) -> LiveGraph:
        context, key = self._find(key)
        session = self._owner(context, key).session
        graph = session.shard.graphs.get(key) if session else None
        if graph is None:
            raise NotReady("the graph is being recovered, made or deleted")
        return graph

    def forget(self, key: str, id: str, side: Side | None) -> bool:
        context, key = self._find(key)
        was_there = False
        if context.is_backfilled(key) and context.state.home(key) is None:
            with context.state.amending():
                graph = context.new_graph(key)
                if was_there := graph.forget(id, side):
                    graph.save(context.state.amended(key))
            # A shard gives a graph its home first and loads it then, so one of the two has it.
            if context.state.home(key) is None:
                return was_there
        self.graph(key).check_side(side)
        return self._owner(context, key).remove(Forget(key, id, side)) or was_there

    def delete(self, key: str) -> bool:
        context, key = self._find(key)
        if context.state.home(key) is not None:
            self._owner(context, key)  # which may be another replica
        context.deletions.mark(key, self._ends(context))
        was_there = False
        if context.state.home(key) is None:
            was_there = context.withdraw(key)
            context.deletions.unspell(key)
            # A shard gives a graph its home before it looks at either, so one of the two has it.
            if context.state.home(key) is None:
                return was_there
        return self._owner(context, key).remove(Deletion(key)) or was_there

    def _ends(self, context: Context) -> dict[int, int]:
        """Where each input partition ends now, after any open transactions."""
        cluster, name = self._settings.cluster, self._settings.topics.input
        try:
            topic = find_topic(context.admin, name) or context.topic
            places = [TopicPartition(name, partition) for partition in range(topic.partitions)]
            with closing(cluster.consumer(isolation_level="read_uncommitted")) as prober:
                ends = prober.end_offsets(places, _PROBE_TIMEOUT_MS)
        except errors.KafkaError as error:
            raise NotReady(f"the brokers do not answer; send it again ({error})") from None
        return {place.partition: end for place, end in ends.items() if end}

    def _find(self, spelling: str) -> tuple[Context, str]:
        if self._context is None:
            raise NotReady("the service is starting")
        if (spelling == ONLY_GRAPH) == self._settings.many_graphs:
            cause = "this service has one graph" if spelling else "name a graph, as ?graph="
            raise UnknownGraph(cause)
        return self._context, spelling and self._context.keys.find(spelling)

    def _owner(self, context: Context, key: str) -> Worker:
        home = context.state.home(key) if key else 0
        if home is None:
            raise UnknownGraph("no message of this graph has come, or it has been deleted")
        for partitions, worker in self._workers.copy().items():
            if home in partitions:
                return worker
        address = context.state.address(home)
        if address in (None, self._address) or not key:
            raise NotReady("no replica that answers queries has the graph just now")
        raise Elsewhere(str(address))

    def _look_again(self, admin: KafkaAdminClient, known: Topic) -> Topic:
        """The input topic with any partitions that it has gained."""
        # A broker that is starting may not know the topic yet.
        topic = find_topic(admin, self._settings.topics.input) or known
        if topic.id != known.id:
            raise ValueError(f"the topic {self._settings.topics.input} was deleted and made anew")
        return max(topic, known)

    def _run_only(self, shards: set[tuple[int, ...]], context: Context) -> None:
        ended = [shard for shard, worker in self._workers.items() if not worker.is_alive()]
        self._stop({*ended, *self._workers.keys() - shards}, drain=False)
        if time.monotonic() - self._superseded < _RETAKE_SECONDS:
            return
        for shard in shards - self._workers.keys():
            widen_journal(context.admin, self._settings.topics.journal, shard[0] + 1)
            self._workers[shard] = Worker(context, shard, self._address)
            self._workers[shard].start()
        self._assigned = True

    def _stop(self, shards: Iterable[tuple[int, ...]], drain: bool) -> None:
        workers = [self._workers.pop(shard) for shard in shards]
        for worker in workers:
            worker.stop(drain)
        deadline = time.monotonic() + STOP_SECONDS
        for worker in workers:
            worker.join(max(0.0, deadline - time.monotonic()))
        for worker in workers:
            if worker.is_alive():
                log.warning("Left %s without a checkpoint; its journal is whole.", worker.name)
            elif isinstance(worker.failure, Superseded) and self._settings.many_graphs:
                self._superseded = time.monotonic()
                log.info("Another replica has taken %s.", worker.name)
            elif worker.failure:
                raise worker.failure
