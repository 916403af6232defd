"""The service in the test's own process, on a Kafka in memory."""

import json
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Event

from kafka import TopicPartition

from replay.broker.harness import wait_for
from streamlp.service.context import Context
from streamlp.service.kafka.clients import ensure_topic
from streamlp.service.kafka.parsing import RecordFormat
from streamlp.service.kafka.topics import Topics
from streamlp.service.service import Service
from streamlp.service.session import Request, Session
from streamlp.service.settings import Settings
from streamlp.service.state.folder import StateFolder
from streamlp.service.state.ordering import WatermarkSettings
from tests.service.expected import message
from tests.service.memory_kafka import MemoryKafka

TOPICS = Topics("in", "out", "out.rejected")
NEVER_IDLE = WatermarkSettings(idle=3600)  # so that no test depends on the wall clock


class InProcess:
    def __init__(self, folder, partitions=1, fetch=500, **settings):
        self.kafka, self.state = MemoryKafka(fetch), folder / "state"
        self.topic = ensure_topic(self.kafka, TOPICS.input, partitions)
        self._settings = {"state": self.state, "watermarks": NEVER_IDLE} | settings

    def settings(self, **changes):
        return Settings(self.kafka, TOPICS, **self._settings | changes)

    def send(self, *values, partition=0):
        """Writes records: bytes and None as they are, anything else as JSON."""
        for value in values:
            raw = value if isinstance(value, bytes | None) else json.dumps(value).encode()
            self.kafka.append(TopicPartition(TOPICS.input, partition), raw)

    def play(self, messages):
        """Deals the timestamps round the partitions."""
        places = {time: place for place, time in enumerate(dict.fromkeys(messages.time.tolist()))}
        for src, dst, time, _ in zip(*(column.tolist() for column in messages), strict=True):
            self.send(message(src, dst, time), partition=places[time] % self.topic.partitions)

    def predictions(self):
        return self.kafka.readable(TOPICS.output)

    def dead_letters(self):
        return self.kafka.readable(TOPICS.dead_letters)

    def journal(self):
        return self.kafka.readable(TOPICS.journal)

    def context(self, **changes):
        settings = self.settings(**changes)
        return Context(settings, StateFolder(settings.state), self.kafka, self.topic)

    @contextmanager
    def session(self, **changes):
        """A recovered shard of all partitions. Leaving it saves nothing, like a kill."""
        context, partitions = self.context(**changes), tuple(range(self.topic.partitions))
        with ExitStack() as clients:
            yield Session(context, partitions, context.state.take(0, None), clients)

    def finish(self, **changes):
        """Recovers, learns all that the topic holds, and stops as on SIGTERM. Gives the shard."""
        with self.session(**changes) as session:
            catch_up(session)
            session.drain()
            session.save()
        return session.shard

    @contextmanager
    def service(self, **changes):
        """A ready replica of a service with one graph, and the future of its run."""
        service, stopping = Service(self.settings(**changes)), Event()
        with ThreadPoolExecutor() as threads:
            run = threads.submit(service.run, stopping)
            try:
                wait_for(lambda: service.progress().ready or run.done(), pause=0.005)
                yield service, run
            finally:
                stopping.set()


def teams(folder, **settings):
    """A service with the graph key "team"."""
    return InProcess(folder, format=RecordFormat(graph="team"), **settings)


def catch_up(session):
    session.intake.probe()
    while session.intake.lag:
        session.advance([])


def remove(session, *changes):
    """Forgets ids or deletes graphs in one entry, and waits for the answers."""
    requests = [Request(change, Future()) for change in changes]
    session.advance(requests)
    while not all(request.done.done() for request in requests):
        session.advance()
    return [request.done.result() for request in requests]
