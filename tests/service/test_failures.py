"""One test for each way in which the service can be cut short, against a real broker."""

import shutil
import signal

import httpx
import pytest
from kafka import TopicPartition

from replay.broker.harness import wait_for
from streamlp import LinkPredictor
from tests.service.expected import (
    AUTHORISED,
    WITH_TOKEN,
    files_with,
    halves,
    message,
    undisturbed,
    verdicts,
)

COMMIT = "kafka:KafkaProducer.commit_transaction"
SAVE = "streamlp:LinkPredictor.save"


def crashing(when, method, call):
    return ["tests.service.crashing", when, method, str(call)]


# A new service commits once and saves twice before it reads a record.
@pytest.mark.parametrize(
    "point",
    [
        pytest.param(("after", SAVE, 1), id="before the first checkpoint"),
        pytest.param(("before", COMMIT, 3), id="outputs sent but not committed"),
        pytest.param(("after", COMMIT, 3), id="committed but not saved"),
        pytest.param(("after", SAVE, 3), id="half way through a checkpoint"),
        pytest.param(
            ("before", "kafka:KafkaAdminClient.delete_records", 2), id="journal untrimmed"
        ),
    ],
)
def test_a_kill_loses_and_doubles_nothing(deploy, stream, point):
    kafka = deploy(partitions=3)
    kafka.play(stream)
    eager = ["--checkpoint-every", "1ms"] if point[1] != COMMIT else []
    assert kafka.serve(*eager, program=crashing(*point)).end(None) == -signal.SIGKILL

    service = kafka.serve().ready()
    kafka.reader().at_least(stream.size)
    assert service.status()["graph"]["messages"] == stream.size
    assert service.end() == 0
    assert verdicts(kafka.reader().everything()) == undisturbed(stream)
    assert len(list(kafka.state.rglob("*.snapshot"))) == 1


def test_recovery_repeats_the_clock_s_decisions_even_if_it_is_itself_killed(deploy):
    kafka = deploy()
    service = kafka.serve().ready()
    # A flush splits a timestamp, a message is late, and one is a dead letter.
    for count, time in enumerate([100, 100, 50], 1):
        kafka.send(message("a", "b", 9e9), message("a", "bc"[count % 2], time))
        kafka.reader().at_least(count)
    before = service.http.get("/recommend?src=a").json()
    service.end(signal.SIGKILL)
    in_recovery = crashing("after", "streamlp.service.state.shard:Shard.release", 2)
    assert kafka.serve(program=in_recovery).end(None) == -signal.SIGKILL

    service = kafka.serve("--future-margin", "1000y").ready()
    assert service.http.get("/recommend?src=a").json() == before
    status = service.status()
    assert (status["graph"]["messages"], status["graph"]["late"], status["rejected"]) == (3, 1, 3)
    assert service.end() == 0
    assert len(kafka.reader().everything()) == len(kafka.reader(".rejected").everything()) == 3


def test_a_forgotten_id_is_gone_at_once_and_after_a_kill(deploy):
    kafka = deploy()
    kafka.send(message("ana", "secret", 1), message("ana", "bo", 2))
    kafka.send(message("secret", "bo", 10), message("bo", "ana", 10))
    options = ["--idle", "1h", "--checkpoint-every", "1ms"]
    service = kafka.serve(*options, env=WITH_TOKEN).ready()
    wait_for(lambda: len(files_with("secret", kafka.state)) == 2)  # the model, and the buffer

    assert service.http.post("/forget", json={"id": "secret"}, headers=AUTHORISED).is_success
    service.end(signal.SIGKILL)
    assert not files_with("secret", kafka.state)
    journal, consumer = TopicPartition(f"{kafka.output}.journal", 0), kafka.reader().consumer
    first, end = consumer.beginning_offsets([journal]), consumer.end_offsets([journal])
    assert end[journal] - first[journal] <= 1  # the marker of the last commit

    service = kafka.serve().ready()
    assert not service.http.get("/recommend?src=secret").json()["known"]
    assert [p["offset"] for p in kafka.reader().at_least(3)] == [0, 1, 3]


def test_a_forget_that_a_kill_cuts_short_is_finished_by_the_recovery(deploy):
    kafka = deploy()
    kafka.send(message("ana", "secret", 1))
    service = kafka.serve().ready()
    kafka.reader().at_least(1)
    service.end()
    service = kafka.serve(env=WITH_TOKEN, program=crashing("before", SAVE, 1)).ready()
    with pytest.raises(httpx.TransportError):
        service.http.post("/forget", json={"id": "secret"}, headers=AUTHORISED)
    service.end(None)
    assert files_with("secret", kafka.state)

    kafka.serve().ready()
    assert not files_with("secret", kafka.state)


def test_a_second_replica_corrupts_nothing(deploy, stream, tmp_path):
    kafka = deploy(partitions=2)
    first, second = halves(stream)
    kafka.play(first)
    original = kafka.serve().ready()
    kafka.reader().at_least(first.size)

    same_folder, new_folder = kafka.serve(), kafka.serve("--state", tmp_path / "new")
    assert same_folder.end(None) == new_folder.end(None) == 1
    assert "another replica is using" in same_folder.log
    assert "another state folder" in new_folder.log

    # A copy of the folder, as on another machine, is entitled to take over.
    original.process.send_signal(signal.SIGSTOP)
    shutil.copytree(kafka.state, tmp_path / "copied")
    kafka.play(second)
    successor = kafka.serve("--state", tmp_path / "copied").ready()
    original.process.send_signal(signal.SIGCONT)
    assert original.end(None) == 1
    assert "another replica has taken over" in original.log

    kafka.reader().at_least(stream.size)
    assert successor.end() == 0
    assert verdicts(kafka.reader().everything()) == undisturbed(stream)
    outdated = kafka.serve()
    assert outdated.end(None) == 1
    assert "a later state of this one" in outdated.log


def test_offsets_lost_to_retention_stop_it(deploy):
    kafka = deploy()
    assert kafka.serve().ready().end() == 0
    kafka.send(*(message("a", "b", time) for time in range(5)))
    kafka.admin.delete_records({TopicPartition(kafka.topic, 0): 3})

    service = kafka.serve()
    assert service.end(None) == 1
    assert f"offsets 0 to 2 of partition 0 of {kafka.topic} were deleted unread" in service.log
    kafka.serve("--skip-lost")
    assert [p["offset"] for p in kafka.reader().at_least(2)] == [3, 4]


def test_a_wrong_topic_is_named_and_not_created(deploy):
    kafka = deploy()
    service = kafka.serve("--topic", "mistyped")
    assert service.end(None) == 1
    assert "streamlp: there is no topic 'mistyped'" in service.log
    assert "mistyped" not in kafka.admin.list_topics()


def test_retention_is_set_on_a_snapshot_recovered_from_the_journal_and_switched_off(
    deploy, tmp_path
):
    kafka, model = deploy(), LinkPredictor()
    model.learn_many(["a", "c"], ["b", "d"], [0, 50])
    model.save(tmp_path / "model")
    options = ["--from-snapshot", tmp_path / "model", "--retention", "60s"]
    killed = kafka.serve(*options, program=crashing("before", SAVE, 2))
    assert killed.end(None) == -signal.SIGKILL
    (kafka.state / "retention").unlink()  # so that only the journal has it

    for run, (options, retention) in enumerate([([], "60s"), (["--retention", "none"], None)], 1):
        kafka.send(message("c", "d", 100**run), message("e", "f", 100**run + 1))
        service = kafka.serve(*options)
        predictions = kafka.reader().at_least(2 * run)[-2:]
        assert service.end() == 0
        model.retention = retention
        expected = model.process_many(["c", "e"], ["d", "f"], [100**run, 100**run + 1])
        assert [prediction["score"] for prediction in predictions] == expected.tolist()
        saved = LinkPredictor.load(*kafka.state.rglob("*.snapshot"))
        assert (saved.retention, saved.ids.names) == (retention, ["c", "d", "e", "f"])
