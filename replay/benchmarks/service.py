"""The Kafka service beside a bare copying loop, and its latency under a steady load."""

import os
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from multiprocessing import get_context
from pathlib import Path
from threading import Event

import httpx
import numpy as np
from kafka import TopicPartition

from replay.benchmarks import Result, many_graphs
from replay.broker import local_broker
from replay.broker.harness import Deployment, wait_for
from streamlp.service.kafka.clients import KafkaCluster, ensure_topic
from streamlp.service.kafka.producing import produce
from streamlp.service.pacing import paced
from streamlp.service.process import tune_interpreter
from streamlp.simulation import simulate
from streamlp.stream.messages import Messages

PARTITIONS = 4
LOAD = 2000  # messages a second


def run(quick: bool) -> Iterator[Result]:
    messages = simulate(60_000 if quick else 400_000)
    messages = messages._replace(time=messages.time - messages.time[0])
    with ExitStack() as stack:
        brokers = os.environ.get("STREAMLP_TEST_BROKERS")
        brokers = brokers or stack.enter_context(local_broker()).address
        others = stack.enter_context(ProcessPoolExecutor(2, get_context("spawn")))

        def deploy(partitions: int = PARTITIONS) -> Deployment:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            return Deployment(brokers, folder, partitions)

        with closing(deploy()) as kafka:
            yield throughput(kafka, messages, others)
        for grace in ("1s", "0s"):
            with closing(deploy()) as kafka:
                load = messages.take(slice(LOAD * (5 if quick else 20)))
                yield from latencies(kafka, load, grace, others)
        with closing(deploy(partitions=1)) as kafka:
            yield from many_graphs.run(kafka, 500 if quick else 2000, others)


def throughput(kafka: Deployment, messages: Messages, others: ProcessPoolExecutor) -> Result:
    kafka.play(messages)
    copies = f"{kafka.topic}-copies"
    ensure_topic(kafka.admin, copies, 1)
    others.submit(copy, kafka.cluster, kafka.topic, copies, messages.size).result()
    service = kafka.serve().ready()
    wait_for(lambda: service.status()["graph"]["messages"] == messages.size, 600, pause=1)
    service.end()
    ours, theirs = (steady_rate(kafka.cluster, t, messages.size) for t in (kafka.output, copies))
    peer = "kafka-python copying the records"
    return Result("serve, on a backlog", ours, "messages/s", peer, theirs)


def copy(cluster: KafkaCluster, source: str, target: str, count: int) -> None:
    """With the service's own tuning of the clients, and no transactions."""
    tune_interpreter()
    with closing(cluster.consumer()) as consumer, closing(cluster.producer()) as producer:
        consumer.assign([TopicPartition(source, partition) for partition in range(PARTITIONS)])
        for place in consumer.assignment():
            consumer.seek(place, 0)
        while count:
            for records in consumer.poll(timeout_ms=100).values():
                for record in records:
                    producer.send(target, record.value, partition=0)
                count -= len(records)


def steady_rate(cluster: KafkaCluster, topic: str, count: int) -> float:
    """Records a second, by their own timestamps, without the first and last tenth."""
    written: list[int] = []
    with closing(cluster.consumer()) as consumer:
        consumer.assign([place := TopicPartition(topic, 0)])
        consumer.seek(place, 0)
        while len(written) < count:
            written += [record.timestamp for record in consumer.poll(1000).get(place, ())]
    start, end = np.quantile(written, [0.1, 0.9]) / 1000
    return float(0.8 * count / (end - start))


def latencies(
    kafka: Deployment, load: Messages, grace: str, others: ProcessPoolExecutor
) -> Iterator[Result]:
    service, reader = kafka.serve("--grace", grace).ready(), kafka.reader()
    sending = others.submit(send_live, kafka.cluster, kafka.topic, load)
    reader.at_least(1)
    asking = others.submit(ask, service.url, load.src[:1000].tolist(), load.size / LOAD - 2)
    delays: list[float] = []
    while len(reader.records) < load.size:
        delays += [time.time() - prediction["time"] for prediction in reader.poll()]
    sending.result()
    for work, seconds in {"input to prediction": delays, "/recommend": asking.result()}.items():
        for name, share in {"median": 0.5, "p99": 0.99}.items():
            setting = f"at {LOAD:,} messages/s, --grace {grace}"
            yield Result(f"{work} {setting}: {name}", 1000 * np.quantile(seconds, share), "ms")


def send_live(cluster: KafkaCluster, topic: str, load: Messages) -> None:
    """Each message is dated at the moment when it is due to be sent."""
    offsets = load._replace(time=np.arange(load.size) / LOAD)

    def dated() -> Iterator[Messages]:
        start = time.time()
        for piece in paced([offsets], 1, Event()):
            yield piece._replace(time=start + piece.time)

    list(produce(dated(), cluster, topic))


def ask(url: str, senders: list[int], seconds: float) -> list[float]:
    """Up to 50 requests a second, one after another."""
    lengths: list[float] = []
    end = time.monotonic() + seconds
    with httpx.Client(base_url=url, trust_env=False) as http:
        while (began := time.monotonic()) < end:
            sender = senders[len(lengths) % len(senders)]
            http.get("/recommend", params={"src": sender}).raise_for_status()
            lengths.append(time.monotonic() - began)
            time.sleep(0.02)
    return lengths
