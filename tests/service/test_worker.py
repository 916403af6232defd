"""The threads that keep a shard running, on a Kafka in memory."""

import itertools

import pytest
from kafka import errors

from replay.broker.harness import wait_for
from streamlp.service import worker
from streamlp.service.http.backend import NotReady
from streamlp.service.kafka.journal import Superseded
from streamlp.service.state.folder import StateFolder
from tests.service.expected import files_with, message, undisturbed, verdicts
from tests.service.in_process import TOPICS, InProcess
from tests.service.memory_kafka import Producer


def test_a_failed_commit_is_ridden_out_and_a_stop_drains(tmp_path, stream, monkeypatch, caplog):
    commit, calls = Producer.commit_transaction, itertools.count(1)

    def answer_lost_once(producer):
        commit(producer)
        if next(calls) == 2:
            raise errors.KafkaTimeoutError

    monkeypatch.setattr(Producer, "commit_transaction", answer_lost_once)
    monkeypatch.setattr(worker, "_RETRY_SECONDS", 0)
    here = InProcess(tmp_path, partitions=2)
    here.play(messages := stream.take(slice(200)))
    with here.service() as (service, run):
        wait_for(lambda: "Trying again" in caplog.text and service.progress().held)
    run.result()
    assert verdicts(here.predictions()) == undisturbed(messages)


@pytest.mark.parametrize("taken", ["transactional id", "folder"])
def test_an_owner_that_is_fenced_stops(tmp_path, taken):
    here = InProcess(tmp_path)
    with here.service() as (_, run):
        if taken == "folder":
            StateFolder(here.state).take(0, None)
        else:
            here.kafka.producer(f"{TOPICS.group}.0").init_transactions()
            here.send(message("a", "b", 1), message("a", "b", 9))
        assert isinstance(run.exception(60), Superseded)
    assert here.predictions() == []


def test_a_forget_is_confirmed_only_once_the_journal_is_trimmed(tmp_path, monkeypatch):
    def refuse(*_):
        raise errors.TopicAuthorizationFailedError

    here = InProcess(tmp_path)
    here.send(message("ana", "secret", 1), message("ana", "bo", 9))
    with here.service() as (service, _):
        wait_for(here.predictions)
        with monkeypatch.context() as patch:
            patch.setattr(here.kafka, "delete_records", refuse)
            with pytest.raises(NotReady, match="may still be read in the journal"):
                service.forget("", "secret", None)
        assert service.forget("", "secret", None) is False
        assert (files_with("secret", here.state), here.journal()) == ([], [])
