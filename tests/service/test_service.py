"""The service against a real broker, when nothing goes wrong with it."""

import json
import time
from contextlib import closing

from kafka import OffsetAndMetadata, TopicPartition

from replay.broker.harness import wait_for
from streamlp import LinkPredictor
from tests.service.expected import halves, message, undisturbed, verdicts


def test_a_backlog_on_four_partitions_gives_the_sorted_replay_whatever_is_asked(deploy, stream):
    kafka = deploy(partitions=4)
    kafka.play(stream)
    service = kafka.serve().ready()
    while len(kafka.reader().records) < stream.size:
        assert service.http.get("/recommend?src=3&time=4e9&reasons=true").status_code == 200
        kafka.reader().poll()
    assert service.end() == 0

    predictions = kafka.reader().everything()
    assert verdicts(predictions) == undisturbed(stream)
    assert len({(p["partition"], p["offset"]) for p in predictions}) == stream.size
    assert list(predictions[0]) == [
        *(
            "src",
            "dst",
            "time",
            "score",
            "surprise",
            "alert",
            "anomaly",
            "cause",
            "partition",
            "offset",
        )
    ]
    committed = kafka.admin.list_group_offsets(f"streamlp.{kafka.output}")
    assert sum(o.offset for group in committed.values() for o in group.values()) == stream.size


def test_a_live_topic(deploy):
    kafka = deploy(partitions=2)
    service, now = kafka.serve().ready(), time.time()

    # Partition 1 stays silent, and holds nothing up.
    kafka.send(message("a", "b", now - 9), b"\xff", None, b'{"src":"a","dst":"b","time":NaN}')
    kafka.send(message("a", "b", "2099-01-01"), message("a", "b" * 300_000, now))
    kafka.send(message("a", ["b", "a"], now - 5))
    assert [(p["offset"], p.get("index")) for p in kafka.reader().at_least(3)] == [
        *((0, None), (6, 0), (6, 1))
    ]
    assert kafka.reader().records[2]["surprise"] is None

    letters = kafka.reader(".rejected").at_least(5)
    assert [(letter["partition"], letter["offset"]) for letter in letters] == [
        (0, offset) for offset in range(1, 6)
    ]
    causes = ["malformed", "no value", "malformed", "ahead of the clock", "larger than"]
    assert all(cause in letter["cause"] for cause, letter in zip(causes, letters, strict=True))

    # Equal payloads at two offsets count twice, and late ones are learned.
    kafka.send(message("c", "a", now - 60), message("c", "a", now - 60), partition=1)
    kafka.reader().at_least(5)
    metrics = service.http.get("/metrics").text
    assert 'streamlp_messages_total{graph=""} 5.0' in metrics
    assert 'streamlp_late_total{graph=""} 2.0' in metrics
    assert 'streamlp_rejected_total{shard="0"} 5.0' in metrics

    kafka.admin.create_partitions({kafka.topic: 3})
    with closing(kafka.cluster.producer()) as producer:
        wait_for(lambda: "partition 0, 1, 2" in service.log)
        producer.send(kafka.topic, json.dumps(message("d", "a", now)).encode(), partition=2)
    assert kafka.reader().at_least(6)[5]["partition"] == 2


def test_skewed_compressed_and_aborted_input_gives_the_sorted_stream(deploy):
    kafka = deploy(partitions=2)
    kafka.send(message("a", "b", 1), message("a", "b", 3), partition=0)
    for codec, sent in {"lz4": message("b", "a", 2), "zstd": message("b", "c", 4)}.items():
        with closing(kafka.cluster.producer(compression_type=codec)) as producer:
            producer.send(kafka.topic, json.dumps(sent).encode() + b" " * 999, partition=1)
    with closing(kafka.cluster.producer(transactional_id=kafka.topic)) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(kafka.topic, json.dumps(message("x", "y", 2)).encode(), partition=0).get()
        producer.abort_transaction()
    kafka.serve()

    expected = LinkPredictor().process_many(list("abab"), list("babc"), [1, 2, 3, 4])
    predictions = kafka.reader().at_least(4)
    assert [(p["time"], p["score"]) for p in predictions] == list(enumerate(expected, 1))


def test_starting_from_a_snapshot_with_other_fields_and_the_top_k(deploy, stream, tmp_path):
    model = LinkPredictor()
    model.learn_many(*stream)
    model.save(tmp_path / "model")
    later = model.clock + 60
    kafka = deploy()
    kafka.send({"from": 1, "to": 2})
    fields = ["--src-field", "from", "--dst-field", "to", "--record-time", "--skip-backlog"]
    kafka.serve("--from-snapshot", tmp_path / "model", "--top-k", 3, *fields).ready()
    kafka.send({"from": 5, "to": 7}, timestamp_ms=int(later * 1000))

    (prediction,) = kafka.reader().at_least(1)
    assert (prediction["offset"], prediction["time"]) == (1, later)
    assert prediction["score"] == model.score_one(5, 7, later)
    assert [(top["dst"], top["score"]) for top in prediction["top"]] == model.recommend(5, 3, later)


def test_sigterm_drains_and_saves_and_rewound_group_offsets_repeat_nothing(deploy, stream):
    kafka = deploy(partitions=2)
    first, second = halves(stream)
    kafka.play(first)
    service = kafka.serve("--idle", "1h", forked=False).ready()  # as a shell starts it
    wait_for(lambda: (s := service.status())["held"] + s["graph"]["messages"] == first.size)
    assert service.status()["held"] > 0
    assert service.end() == 0
    assert len(kafka.reader().everything()) == first.size
    (snapshot,) = kafka.state.rglob("*.snapshot")
    assert LinkPredictor.load(snapshot).n_messages == first.size

    start = {TopicPartition(kafka.topic, p): OffsetAndMetadata(0) for p in range(2)}
    kafka.admin.alter_group_offsets(f"streamlp.{kafka.output}", start)
    kafka.play(second)
    kafka.serve()
    assert verdicts(kafka.reader().at_least(stream.size)) == undisturbed(stream)


def test_an_open_transaction_is_waited_for_and_a_partition_far_behind_is_named(deploy):
    kafka = deploy(partitions=2)
    service = kafka.serve().ready()
    with closing(kafka.cluster.producer(transactional_id=kafka.topic)) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(kafka.topic, json.dumps(message("x", "y", 5)).encode(), partition=1).get()
        kafka.send(message("a", "b", 10), message("a", "b", 610))
        assert wait_for(lambda: service.status()["skew"]) == {"seconds": 600, "partition": 1}
        assert "streamlp_skew_seconds 600.0" in service.http.get("/metrics").text
        assert "Partition 1 is 600 s behind the newest message, and 2 messages" in service.log
        producer.commit_transaction()
    assert [p["time"] for p in kafka.reader().at_least(3)] == [5, 10, 610]
    assert service.status()["graph"]["late"] == 0
    wait_for(lambda: service.status()["skew"] is None)
