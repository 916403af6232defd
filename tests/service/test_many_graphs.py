"""A graph for each key, shared among several replicas."""

import json
import signal
from contextlib import closing

import numpy as np

from replay.broker.harness import wait_for
from streamlp import LinkPredictor
from streamlp.service.kafka.clients import ensure_topic
from tests.service.expected import AUTHORISED, WITH_TOKEN, halves, message, undisturbed, verdicts

KEYS = ["north", "south", "east", "west", "../up", "<down>"]


def graphs_of(replica):
    status = replica.status()
    return set(status["graphs"]) if status.get("ready") else set()


def test_two_replicas_join_one_is_killed_and_each_graph_is_as_if_alone(deploy, stream):
    kafka = deploy(partitions=4)
    streams = {key: stream.take(slice(i, None, len(KEYS))) for i, key in enumerate(KEYS)}

    def play(part):
        """One of three parts of every stream, each cut between two timestamps."""
        cuts = np.quantile(stream.time, [1 / 3, 2 / 3])
        for key, messages in streams.items():
            kafka.play(messages.take(cuts.searchsorted(messages.time) == part), graph=key)

    def serve():
        return kafka.serve("--graph-key", "graph", env=WITH_TOKEN)

    play(0)
    first = serve()
    wait_for(lambda: graphs_of(first) == set(KEYS))
    second = serve()
    wait_for(lambda: graphs_of(second) and graphs_of(first) == set(KEYS) - graphs_of(second))

    moved = min(graphs_of(second))
    query = {"src": 3, "graph": moved}
    pointer = first.http.get("/recommend", params=query)
    assert (pointer.status_code, pointer.json()["owner"]) == (307, second.url)
    answer = first.http.get(pointer.headers["Location"])
    assert answer.json()["known"]
    assert first.http.get("/recommend?src=3&graph=nowhere").status_code == 404

    play(1)
    second.end(signal.SIGKILL)
    play(2)
    kafka.reader().at_least(stream.size)
    forget = first.http.post("/forget", params={"graph": moved}, json={"id": 3}, headers=AUTHORISED)
    assert forget.is_success
    known = {k: first.http.get("/recommend", params=query | {"graph": k}).json() for k in KEYS}
    assert [key for key in KEYS if not known[key]["known"]] == [moved]

    # A record on another partition would make a second graph of the same key.
    home = next(p["partition"] for p in kafka.reader().records if p["graph"] == "north")
    kafka.send(message("a", "b", 1, graph="north"), partition=(home + 1) % 4)
    (letter,) = kafka.reader(".rejected").at_least(1)
    assert f"come on partition {home}" in letter["cause"]
    assert "partitioner=murmur2_random" in letter["cause"]

    assert first.end() == 0
    predictions = kafka.reader().everything()
    for key, messages in streams.items():
        assert verdicts(p for p in predictions if p["graph"] == key) == undisturbed(messages)


def test_a_frozen_replica_that_wakes_doubles_nothing_and_joins_again(deploy, stream):
    kafka = deploy(partitions=2)
    before, after = halves(stream)
    sleeper, other = (kafka.serve("--graph-key", "graph") for _ in range(2))
    keys = ["a", "d"]  # which hash to different partitions
    for key in keys:
        kafka.play(before, graph=key)
    wait_for(lambda: len(graphs_of(sleeper)) == len(graphs_of(other)) == 1)
    kafka.reader().at_least(2 * before.size)

    sleeper.process.send_signal(signal.SIGSTOP)
    for key in keys:
        kafka.play(after, graph=key)
    kafka.reader().at_least(2 * stream.size)
    sleeper.process.send_signal(signal.SIGCONT)
    wait_for(lambda: len(graphs_of(other)) == len(graphs_of(sleeper)) == 1)
    assert sleeper.status()["graph"]["messages"] == stream.size

    assert sleeper.end() == other.end() == 0
    predictions = kafka.reader().everything()
    for key in keys:
        assert verdicts(p for p in predictions if p["graph"] == key) == undisturbed(stream)


def test_a_partition_added_after_skipping_the_backlog_is_read_whole_with_the_retention(deploy):
    kafka = deploy()
    kafka.send(message("a", "b", 1, graph="old"))
    options = ["--graph-key", "graph", "--skip-backlog"]
    assert kafka.serve(*options, "--retention", "9d").ready().end() == 0
    kafka.admin.create_partitions({kafka.topic: 2})
    wait_for(lambda: ensure_topic(kafka.admin, kafka.topic, 2).partitions == 2)
    with closing(kafka.cluster.producer()) as producer:
        for time in range(300):
            record = json.dumps(message("a", "b", time, graph="new")).encode()
            producer.send(kafka.topic, record, partition=1)
    service = kafka.serve(*options)
    kafka.reader().at_least(300)
    assert service.end() == 0
    assert [p["graph"] for p in kafka.reader().everything()] == ["new"] * 300
    assert LinkPredictor.load(*kafka.state.rglob("*.snapshot")).retention == "9d"
