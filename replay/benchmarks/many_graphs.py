"""A service of many small graphs: what each takes, and the delay while they are all saved."""

import os
import secrets
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import psutil

from replay.benchmarks import Result
from replay.broker.harness import Command, Deployment
from streamlp.service.kafka.clients import KafkaCluster

MESSAGES = 10  # of each graph
LOAD = 200  # messages a second, half of them for one busy graph and half for the small ones
BUSY = "busy"
CALM_SECONDS = 8


def run(kafka: Deployment, count: int, others: Executor) -> Iterator[Result]:
    keys = [f"team-{number}" for number in range(count)]
    options = ("--graph-key", "graph", "--grace", "0", "--checkpoint-every", "1h")
    env = os.environ | {"STREAMLP_TOKEN": secrets.token_hex()}
    service, reader = kafka.serve(*options, env=env).ready(), kafka.reader()

    def feed(graphs: list[str], rounds: int) -> None:
        expected = len(reader.records) + len(graphs) * rounds
        others.submit(send, kafka.cluster, kafka.topic, graphs * rounds, np.inf).result()
        reader.at_least(expected, 600)

    feed([BUSY], MESSAGES)
    checkpoint(service)
    empty = resident(service)
    feed(keys, MESSAGES)
    checkpoint(service)
    work = f"a graph of {MESSAGES} messages, among {count:,}"
    yield Result(f"{work}: memory", (resident(service) - empty) / count / 1000, "KB")
    files = (file.stat().st_blocks * 512 for file in kafka.state.rglob("*"))
    yield Result(f"{work}: disk", sum(files) / count / 1000, "KB")

    old = set(kafka.state.rglob("*.snapshot"))
    feed(keys, 1)  # so that all must be saved again
    yield from delays(kafka, service, keys, others)
    assert not old & set(kafka.state.rglob("*.snapshot")), "not all graphs were saved"
    service.end()
    idle = resident(kafka.serve(*options).ready()) - empty
    yield Result(f"{work}: memory while it lies idle", idle / count / 1000, "KB")


def delays(
    kafka: Deployment, service: Command, keys: list[str], others: Executor
) -> Iterator[Result]:
    """Of the messages that are sent during a checkpoint, beside those that are sent after it."""
    reader = kafka.reader()
    small = np.random.default_rng(0).choice(keys, 150 * LOAD).tolist()
    graphs, stop = [key for one in small for key in (BUSY, one)], kafka.folder / "stop"
    sending = others.submit(send, kafka.cluster, kafka.topic, graphs, LOAD, stop)
    seen: list[tuple[bool, float, float]] = []

    def watch(until: Callable[[], bool]) -> None:
        while not until():
            seen.extend((p["graph"] == BUSY, p["time"], time.time()) for p in reader.poll())

    def has_come(moment: float) -> bool:
        return {is_busy for is_busy, sent, _ in seen[-LOAD:] if sent > moment} == {True, False}

    try:
        watch(lambda: has_come(0) or sending.done())
        with ThreadPoolExecutor() as thread:
            began, saving = time.time(), thread.submit(checkpoint, service)
            watch(saving.done)
            ended = saving.result()
        watch(lambda: has_come(ended + 1) or sending.done())
        calmed = time.time()
        watch(lambda: has_come(calmed + CALM_SECONDS) or sending.done())
    finally:
        stop.touch()
    sending.result()

    is_busy, sent, received = map(np.array, zip(*seen, strict=True))
    delay, calm = 1000 * (received - sent), (calmed <= sent) & (sent <= calmed + CALM_SECONDS)
    during = (began <= sent) & (sent <= ended)
    yield Result(f"a checkpoint of {len(keys):,} such graphs", ended - began, "s")
    for whose, picked in {"a busy graph": is_busy == 1, "the small graphs": is_busy == 0}.items():
        for name, share in {"median": 0.5, "p99": 0.99}.items():
            ours, after = (np.quantile(delay[picked & when], share) for when in (during, calm))
            work = f"input to prediction during it, for {whose}: {name}"
            yield Result(work, ours, "ms", "without a checkpoint", after)


def checkpoint(service: Command) -> float:
    """A forget is answered after one. Gives the moment at which it was over."""
    ask = partial(service.http.post, "/forget", params={"graph": BUSY}, json={"id": "nobody"})
    while (answer := ask(timeout=None)).status_code == 503:  # it has taken over a minute
        pass
    answer.raise_for_status()
    return time.time()


def resident(service: Command) -> int:
    return psutil.Process(service.process.pid).memory_info().rss


def send(
    cluster: KafkaCluster, topic: str, graphs: list[str], rate: float, stop: Path | None = None
) -> None:
    """A message between two of six people for each item, until the file `stop` exists."""
    pairs = np.random.default_rng(len(graphs)).random((len(graphs), 6)).argsort()[:, :2].tolist()
    with closing(cluster.producer(linger_ms=5)) as producer:
        start = time.time()
        for number, (graph, (src, dst)) in enumerate(zip(graphs, pairs, strict=True)):
            if stop and stop.exists():
                break
            time.sleep(max(0.0, start + number / rate - time.time()))
            record = {"src": f"p{src}", "dst": f"p{dst}", "time": time.time(), "graph": graph}
            producer.send(topic, msgspec.json.encode(record), graph.encode())
