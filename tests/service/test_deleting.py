"""Deleting a graph from a many-graph service."""

import signal
from concurrent.futures import CancelledError

import pytest
from kafka import errors

from replay.broker.harness import wait_for
from streamlp import LinkPredictor, backfill
from streamlp.service.http.backend import NotReady
from streamlp.service.service import Service
from streamlp.service.state.shard import Deletion, Forget
from tests.service.crashes import crashes
from tests.service.expected import WITH_TOKEN, files_with, message
from tests.service.in_process import catch_up, remove, teams
from tests.service.test_many_graphs import graphs_of

pytestmark = pytest.mark.usefixtures("quick_disk")


def learned(here, team):
    return [p["time"] for p in here.predictions() if p["graph"] == team]


def files(here, *folders):
    return [len(list((here.state / folder).iterdir())) for folder in folders]


def assert_no_trace(here):
    """Of the graph "doomed" and its id "secret", beside one other graph."""
    assert files_with("doomed", here.state) == files_with("secret", here.state) == []
    assert "doomed" not in str(here.journal())
    assert files(here, "homes", "spellings", "amended") == [1, 1, 0]
    assert len(list(here.state.rglob("*.snapshot"))) == 1


def with_two_graphs(here, session):
    """Each has learned, waiting and unread messages."""
    for time in (1, 5, 6):
        here.send(message("ana", "secret", time, team="doomed"), message(1, 2, time, team="kept"))
        if time == 5:
            catch_up(session)
            session.save()
            unfinished = here.kafka.producer("someone")
            unfinished.init_transactions()
            unfinished.begin_transaction()
            unfinished.send("in", b'{"src":1,"dst":2,"time":6,"team":" doomed"}', partition=0)
    return unfinished


def test_all_of_a_graph_goes_and_a_later_record_starts_it_anew(tmp_path):
    here = teams(tmp_path)
    with here.session() as session:
        unfinished = with_two_graphs(here, session)
        changes = Forget("doomed", "ana"), Deletion("doomed"), Deletion("nowhere")
        assert remove(session, *changes) == [True, True, False]
        with pytest.raises(CancelledError):  # never confirmed, since it may have records to come
            remove(session, Forget("doomed", "ana"))
        assert (list(session.shard.graphs), session.shard.held) == (["kept"], 1)
    assert_no_trace(here)

    unfinished.commit_transaction()
    here.send(message("x", "y", 0, team="doomed "))
    shard = here.finish()
    assert [learned(here, team) for team in ("doomed", "doomed ", "kept")] == [[1], [0], [1, 5, 6]]
    assert (shard.graphs["doomed "].counts.messages, here.dead_letters()) == (1, [])
    assert files(here, "deleted") == [0]


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("point", ["mark", "commit", "checkpoint", "trim", "evict"])
def test_a_crash_leaves_a_graph_whole_or_gone(tmp_path, point, when):
    here = teams(tmp_path)
    with here.session() as session:
        unfinished = with_two_graphs(here, session)
        assert crashes(lambda: remove(session, Deletion("doomed")), when, point, 1)
    unfinished.commit_transaction()
    shard = here.finish()
    if point == "mark" or (when, point) == ("before", "commit"):
        assert (learned(here, "doomed"), files(here, "homes")) == ([1, 5, 6, 6], [2])
    else:
        assert (learned(here, "doomed"), list(shard.graphs)) == ([1], ["kept"])
        assert_no_trace(here)
    assert (learned(here, "kept"), files(here, "deleted")) == ([1, 5, 6], [0])


def test_a_graph_keeps_its_home_while_the_journal_still_has_it(tmp_path, monkeypatch):
    def refuse(*_):
        raise errors.TopicAuthorizationFailedError

    here = teams(tmp_path)
    with here.session() as session:
        with_two_graphs(here, session)
        with monkeypatch.context() as patch, pytest.raises(NotReady):
            patch.setattr(here.kafka, "delete_records", refuse)
            remove(session, Deletion("doomed"))
        assert here.context().state.home("doomed") == 0
        assert remove(session, Deletion("doomed")) == [False]
    assert_no_trace(here)


@pytest.mark.parametrize("has_had_records", [False, True])
def test_a_backfilled_graph_does_not_come_back(tmp_path, has_had_records):
    history = {
        "src": ["ana", "bo"],
        "dst": ["secret", "cy"],
        "time": [1, 2],
        "team": ["doomed"] * 2,
    }
    backfill(history, tmp_path / "filled", graph_column="team")
    here = teams(tmp_path, snapshot=tmp_path / "filled")
    service = Service(here.settings())
    service._context = here.context()  # a replica that owns no shard
    assert service.forget("doomed", "bo", None)
    here.send(message("ana", "secret", 3, team="doomed"), message(1, 2, 3, team="kept"))
    if has_had_records:
        with here.session() as session:
            catch_up(session)
            session.save()
            assert crashes(lambda: remove(session, Deletion("doomed")), "after", "commit", 1)
    else:
        assert (service.delete(" doomed"), service.delete("doomed")) == (True, False)
    assert list(here.finish().graphs) == ["kept"]
    assert_no_trace(here)

    here.send(message("ana", "secret", 9, team="doomed"))
    here.finish()
    scores = [p["score"] for p in here.predictions() if p["graph"] == "doomed"]
    assert scores == LinkPredictor().process_many("ana", "secret", 9).tolist()


def test_over_http_at_any_replica(deploy):
    kafka = deploy(partitions=2)
    for partition, graph in enumerate(["doomed", "kept"]):
        kafka.send(message("ana", f"{graph}-id", 1, graph=graph), partition=partition)
    replicas = [kafka.serve("--graph-key", "graph", env=WITH_TOKEN) for _ in range(2)]
    wait_for(lambda: [len(graphs_of(replica)) for replica in replicas] == [1, 1])
    kafka.reader().at_least(2)
    other, owner = sorted(replicas, key=lambda replica: "doomed" in graphs_of(replica))

    assert (
        owner.http.delete("/graph?graph=doomed", headers={"Authorization": ""}).status_code == 401
    )
    assert [owner.http.delete(f"/graph{q}").status_code for q in ("", "?graph=%20")] == [422, 422]
    pointer = other.http.delete("/graph?graph=doomed%20")
    assert (pointer.status_code, pointer.json()["owner"]) == (307, owner.url)
    answer = other.http.delete(pointer.headers["Location"])
    assert answer.json() == {"deleted": "doomed ", "known": True}
    assert "doomed" not in owner.http.get("/metrics").text + owner.http.get("/status").text
    owner.end(signal.SIGKILL)

    assert not files_with("doomed", kafka.state)
    assert other.http.get("/recommend?src=ana&graph=doomed").status_code == 404
    assert other.http.delete("/graph?graph=doomed").json() == {"deleted": None, "known": False}
    assert other.http.get("/recommend?src=ana&graph=kept").json()["known"]
