"""Running the service as a user would, for its tests, its soak and its benchmark."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from threading import Event
from typing import Any, TypeVar

import httpx
import msgspec
from kafka import TopicPartition
from kafka.admin import MemberToRemove

from replay.broker import free_port
from replay.broker.forking import Forked
from streamlp.service.kafka.clients import KafkaCluster, ensure_topic
from streamlp.service.kafka.producing import produce
from streamlp.service.pacing import paced
from streamlp.stream.messages import Messages

Result = TypeVar("Result")


def wait_for(condition: Callable[[], Result], seconds: float = 120, pause: float = 0.05) -> Result:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"not within {seconds:g} s")
        time.sleep(pause)
    return result


class Command:
    """`streamlp ...` in a process of its own, with its API on a free port."""

    def __init__(
        self,
        arguments: Iterable[Any],
        log: Path,
        env: Mapping[str, str] = os.environ,
        program: Sequence[str] = ("streamlp",),
        forked: bool = False,
    ) -> None:
        """`program` is a module and its own arguments. A fork is quick, but not for measuring."""
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        token = env.get("STREAMLP_TOKEN")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)
        self._log = log
        module, *line = map(str, [*program, *arguments, "--port", port])
        with log.open("w") as output:
            if forked:
                self.process = Forked(module, line, log, env)
            else:
                command = [sys.executable, "-m", module, *line]
                self.process = subprocess.Popen(command, stdout=output, stderr=output, env=env)

    @property
    def log(self) -> str:
        return self._log.read_text()

    def status(self, **query: str) -> dict[str, Any]:
        """Empty until it listens. Raises if it has ended."""
        if self.process.poll() is not None:
            raise RuntimeError(f"the process has ended:\n{self.log}")
        with suppress(httpx.TransportError):
            return self.http.get("/status", params=query).json()
        return {}

    def ready(self) -> "Command":
        wait_for(lambda: self.status().get("ready"), 300)  # it may have to compile
        return self

    def end(self, how: signal.Signals | None = signal.SIGTERM) -> int:
        """Its exit status, after the signal, or after it has ended by itself."""
        if how:
            self.process.send_signal(how)
        self.http.close()
        return self.process.wait(120)


class Reader:
    """A `read_committed` reader of a topic of JSON records."""

    def __init__(self, cluster: KafkaCluster, topic: str) -> None:
        self.records: list[dict[str, Any]] = []
        self.consumer = cluster.consumer()
        with closing(cluster.admin()) as admin:
            partitions = ensure_topic(admin, topic, 1).partitions
        self._places = [TopicPartition(topic, partition) for partition in range(partitions)]
        self.consumer.assign(self._places)
        for place in self._places:
            self.consumer.seek(place, 0)

    def poll(self) -> list[dict[str, Any]]:
        batches = self.consumer.poll(timeout_ms=100).values()
        fresh = [msgspec.json.decode(record.value) for batch in batches for record in batch]
        self.records += fresh
        return fresh

    def at_least(self, count: int, seconds: float = 120) -> list[dict[str, Any]]:
        wait_for(lambda: (self.poll(), len(self.records) >= count)[1], seconds, pause=0)
        return self.records

    def everything(self) -> list[dict[str, Any]]:
        ends = self.consumer.end_offsets(self._places)
        while any(self.consumer.position(place) < end for place, end in ends.items()):
            self.poll()
        return self.records


class Deployment:
    """Fresh topics and a state folder, and the replicas of a service that run on them."""

    def __init__(
        self, brokers: str, folder: Path, partitions: int = 1, forked: bool = False
    ) -> None:
        self._forked = forked
        self.cluster = KafkaCluster(brokers)
        self.topic = f"messages-{uuid.uuid4().hex[:8]}"
        self.folder = folder / self.topic
        self.folder.mkdir()
        self.state = self.folder / "state"
        self.output = f"{self.topic}-predictions"
        self.admin = self.cluster.admin()
        ensure_topic(self.admin, self.topic, partitions)
        self.producer = self.cluster.producer(linger_ms=0)
        self._replicas: list[Command] = []
        self._readers: dict[str, Reader] = {}

    def serve(self, *options: Any, **launch: Any) -> Command:
        """Starts a replica. Later options override the deployment's own."""
        where = ["--brokers", self.cluster.brokers, "--state", self.state]
        topics = ["--topic", self.topic, "--output-topic", self.output]
        log = self.folder / f"replica-{len(self._replicas)}.log"
        launch = {"forked": self._forked} | launch
        self._replicas.append(Command(["serve", *where, *topics, *options], log, **launch))
        return self._replicas[-1]

    def evict(self) -> None:
        """Empties the group, which would wait for a killed replica's session to run out."""
        group = f"streamlp.{self.output}"
        members = self.admin.describe_groups([group])[group]["members"]
        self.admin.remove_group_members(group, [MemberToRemove(m["member_id"]) for m in members])

    def play(self, messages: Messages, graph: str | None = None) -> None:
        list(produce(paced([messages], None, Event()), self.cluster, self.topic, graph=graph))

    def send(self, *values: Any, partition: int = 0, **settings: Any) -> None:
        """Writes records: bytes and None as they are, anything else as JSON."""
        for value in values:
            raw = value if isinstance(value, bytes | None) else json.dumps(value).encode()
            self.producer.send(self.topic, raw, b"key", partition=partition, **settings).get(60)

    def reader(self, suffix: str = "") -> Reader:
        """Of the predictions, or with ".rejected" of the dead letters."""
        if suffix not in self._readers:
            self._readers[suffix] = Reader(self.cluster, self.output + suffix)
        return self._readers[suffix]

    def close(self) -> None:
        for replica in self._replicas:
            replica.end(signal.SIGKILL)
        for reader in self._readers.values():
            reader.consumer.close()
        self.producer.close()
        self.admin.close()
