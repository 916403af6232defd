"""A shard's reading, learning, committing and recovering, on a Kafka in memory."""

import itertools
import shutil

import pytest
from kafka import TopicPartition, errors

from replay.broker.harness import wait_for
from streamlp import LinkPredictor
from streamlp.service import admission
from streamlp.service.http.backend import NotReady
from streamlp.service.kafka import journal
from streamlp.service.kafka.parsing import RecordFormat
from streamlp.service.state.shard import Forget
from tests.service.crashes import POINTS, crashes
from tests.service.expected import files_with, halves, message, undisturbed, verdicts
from tests.service.in_process import TOPICS, InProcess, catch_up, remove

pytestmark = pytest.mark.usefixtures("quick_disk")


def test_a_backlog_on_four_partitions_gives_the_sorted_replay(tmp_path, stream, monkeypatch):
    monkeypatch.setattr(admission, "ENTRY_MESSAGES", 700)
    here = InProcess(tmp_path, partitions=4)
    here.play(stream)
    here.finish()
    assert verdicts(here.predictions()) == undisturbed(stream)
    assert (here.dead_letters(), here.journal()) == ([], [])


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("point", POINTS)
def test_a_crash_anywhere_loses_and_doubles_nothing(tmp_path, stream, monkeypatch, point, when):
    monkeypatch.setattr(admission, "ENTRY_MESSAGES", 20)
    monkeypatch.setattr(journal, "_PIECE", 300)  # so that an entry takes several records
    messages = stream.take(slice(55))
    expected = undisturbed(messages)

    def run():
        with here.session() as session:
            session.advance([])
            session.advance([])
            session.save()
            catch_up(session)
            session.drain()
            session.save()

    for call in itertools.count(1):
        here = InProcess(tmp_path / str(call), partitions=2, fetch=10)
        here.send(b"not json")
        here.play(messages)
        if not crashes(run, when, point, call):
            break
        shard = here.finish()
        assert verdicts(here.predictions()) == expected
        assert (shard.graphs[""].counts.messages, shard.rejected) == (messages.size, 1)
        assert len(here.dead_letters()) == len(list(here.state.rglob("*.snapshot"))) == 1
    assert call > 1


@pytest.mark.parametrize("point", POINTS)
def test_a_crash_in_a_recovery_does_no_harm_either(tmp_path, stream, point):
    here, (first, second) = InProcess(tmp_path), halves(both := stream.take(slice(60)))
    here.play(first)

    def killed_with_entries_in_the_journal():
        with here.session() as session:
            catch_up(session)
            session.save()

    assert crashes(killed_with_entries_in_the_journal, "after", "commit", 2)
    here.play(second)
    assert crashes(here.finish, "after", point, 1)
    here.finish()
    assert verdicts(here.predictions()) == undisturbed(both)


def test_bad_records_become_dead_letters_and_aborted_ones_are_skipped(tmp_path, caplog):
    here = InProcess(tmp_path)
    here.send(message("a", "b", 1), b"\xff", None, message("a", "b", "2999-01-01"))
    aborting = here.kafka.producer("someone")
    aborting.init_transactions()
    aborting.begin_transaction()
    aborting.send(TOPICS.input, b"aborted", partition=0)
    aborting.abort_transaction()
    here.send(message("a", ["b", "c"], 2))
    assert here.finish().rejected == 3

    assert [p["offset"] for p in here.predictions()] == [0, 6, 6]
    letters = {letter["offset"]: letter["cause"] for letter in here.dead_letters()}
    causes = {1: "malformed", 2: "no value", 3: "ahead of the clock"}
    assert letters.keys() == causes.keys()
    assert all(cause in letters[offset] for offset, cause in causes.items())
    assert caplog.text.count("Dead letter in out.rejected") == 1


def test_each_graph_of_a_partition_is_as_if_alone(tmp_path):
    here = InProcess(tmp_path, format=RecordFormat(graph="team"))
    here.send(*(message("a", "bc"[i % 2], i, team=["x", "y", " x"][i % 3]) for i in range(9)))
    here.finish()
    for key, times in {"x": [0, 2, 3, 5, 6, 8], "y": [1, 4, 7]}.items():
        alone = LinkPredictor().process_many("a", ["bc"[i % 2] for i in times], times)
        assert [p["score"] for p in here.predictions() if p["graph"] == key] == alone.tolist()


def test_a_forget_reaches_learned_waiting_and_unread_messages(tmp_path):
    here = InProcess(tmp_path)
    here.send(message("ana", "secret", 1), message("ana", "bo", 5), message("secret", "bo", 5))
    with here.session() as session:
        catch_up(session)
        unfinished = here.kafka.producer("someone")
        unfinished.init_transactions()
        unfinished.begin_transaction()
        unfinished.send(TOPICS.input, b'{"src": "secret ", "dst": "bo", "time": 6}', partition=0)
        assert remove(session, Forget("", "secret"), Forget("", "nobody")) == [True, False]
    assert (files_with("secret", here.state), here.journal()) == ([], [])

    unfinished.commit_transaction()
    here.send(message("bo", "ana", 7))
    assert not here.finish().graphs[""].model.knows("secret")
    assert [p["time"] for p in here.predictions()] == [1, 5, 7]


@pytest.mark.parametrize("point", ["commit", "snapshot", "checkpoint"])
def test_a_recovery_finishes_a_forget_that_was_committed(tmp_path, point):
    here = InProcess(tmp_path)
    here.send(message("ana", "secret", 1))
    here.finish()
    with here.session() as session:
        assert crashes(lambda: remove(session, Forget("", "secret")), "after", point, 1)
    assert files_with("secret", here.state)
    with here.session():
        assert (files_with("secret", here.state), here.journal()) == ([], [])


def test_a_trim_that_fails_is_tried_again(tmp_path, monkeypatch):
    def refuse(*_):
        raise errors.TopicAuthorizationFailedError

    here = InProcess(tmp_path)
    here.send(message("ana", "secret", 1))
    with here.session() as session:
        with monkeypatch.context() as patch:
            patch.setattr(here.kafka, "delete_records", refuse)
            with pytest.raises(NotReady, match="may still be read in the journal"):
                remove(session, Forget("", "secret"))
        assert "secret" in str(here.journal())
        wait_for(lambda: session.advance() or not here.journal(), pause=0)
        assert session.checkpointer.untrimmed is None


def test_a_fenced_owner_commits_nothing_and_its_folder_is_then_refused(tmp_path, stream):
    here, (first, second) = InProcess(tmp_path), halves(both := stream.take(slice(60)))
    here.play(first)
    with here.session() as fenced:
        catch_up(fenced)
        fenced.save()
        shutil.copytree(here.state, tmp_path / "elsewhere")
        here.play(second)
        here.finish(state=tmp_path / "elsewhere")
        with pytest.raises(journal.Superseded):
            catch_up(fenced)
            fenced.save()
    assert verdicts(here.predictions()) == undisturbed(both)
    for outdated in (here.state, tmp_path / "empty"):
        with pytest.raises(ValueError, match="written from another state folder"):
            here.finish(state=outdated)


def test_skipping_the_backlog_and_records_deleted_unread(tmp_path):
    here = InProcess(tmp_path)
    here.send(message("a", "b", 0))
    here.finish(skip_backlog=True)
    here.send(*(message("a", "b", time) for time in (1, 2, 3)))
    here.kafka.delete_records({TopicPartition(TOPICS.input, 0): 3})
    with pytest.raises(ValueError, match="offsets 1 to 2 of partition 0 of in were deleted unread"):
        here.finish()
    here.finish(skip_lost=True)
    assert [p["offset"] for p in here.predictions()] == [3]
