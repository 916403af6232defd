"""Learning while a checkpoint is written, and graphs that leave memory."""

import weakref
from concurrent.futures import Future
from threading import Event

import pytest
from fastapi.testclient import TestClient

from replay.broker.harness import wait_for
from streamlp import LinkPredictor
from streamlp.service import checkpointing
from streamlp.service.http.access import Access
from streamlp.service.http.api import make_app
from streamlp.service.session import Request
from streamlp.service.state.folder import ShardFolder
from streamlp.service.state.shard import Forget
from tests.service.crashes import Crash
from tests.service.expected import files_with, halves, message, replay_of, undisturbed, verdicts
from tests.service.in_process import catch_up, remove, teams

pytestmark = pytest.mark.usefixtures("quick_disk")

KEYS = ["a", "b", "c"]


def play(here, messages, keys=KEYS):
    for src, dst, time, _ in zip(*(column.tolist() for column in messages), strict=True):
        here.send(*(message(src, dst, time, team=key) for key in keys))


def learn_all(session):
    catch_up(session)
    session.drain()


def assert_undisturbed(here, messages):
    for key in KEYS:
        assert verdicts(p for p in here.predictions() if p["graph"] == key) == undisturbed(messages)


def loaded(session):
    return [key for key, graph in session.shard.graphs.items() if graph.holder.loaded is not None]


@pytest.mark.parametrize("is_finished", [False, True])
def test_learning_goes_on_during_a_checkpoint(tmp_path, stream, monkeypatch, is_finished):
    here, (first, second) = teams(tmp_path), halves(both := stream.take(slice(60)))
    write, may_write = ShardFolder.write, Event()

    def late_write(*arguments, **keywords):
        assert may_write.wait(60)
        if not is_finished:
            raise Crash
        return write(*arguments, **keywords)

    play(here, first)
    with here.session() as session, monkeypatch.context() as patch:
        learn_all(session)
        patch.setattr(ShardFolder, "write", late_write)
        session.advance([request := Request(Forget("a", "nobody"), Future())])
        play(here, second)
        learn_all(session)
        wait_for(lambda: len(here.predictions()) == len(KEYS) * both.size, pause=0.005)
        assert not request.done.done()
        may_write.set()
        if is_finished:
            wait_for(lambda: session.advance() or request.done.done(), pause=0)
    assert request.done.cancelled() != is_finished

    saved = [LinkPredictor.load(file).n_messages for file in here.state.rglob("*.snapshot")]
    assert saved == [first.size] * len(KEYS) * is_finished
    expected = LinkPredictor()
    expected.learn_many(*both)
    for graph in here.finish().graphs.values():
        assert graph.model.recommend(1) == expected.recommend(1)
    assert_undisturbed(here, both)


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(checkpointing, "_TIDY_SECONDS", 0)
    return {"unload_after": 0.0}


def test_an_idle_graph_leaves_memory_once_it_is_saved_and_comes_back(tmp_path, stream, eager):
    here, (first, second) = teams(tmp_path, **eager), halves(both := stream.take(slice(300)))
    play(here, first)
    with here.session() as session:
        learn_all(session)
        session.advance()
        assert loaded(session) == KEYS
        session.save()
        graph = session.shard.graphs["a"]
        client = TestClient(make_app(replay_of(graph), Access(0)), base_url="http://localhost")
        paths = ["/status", "/graphs", "/metrics", "/recommend?src=1"]
        before, model = [client.get(path).text for path in paths], weakref.ref(graph.model)
        session.advance()
        assert (loaded(session), model()) == ([], None)

        for path, answer in zip(paths, before, strict=True):
            assert (loaded(session), client.get(path).text) == ([], answer)
        assert loaded(session) == ["a"]
        play(here, second)
        learn_all(session)
        session.save()
    assert_undisturbed(here, both)


def test_a_restart_loads_no_graph_and_a_forget_reaches_one_that_is_idle(tmp_path):
    here = teams(tmp_path)
    here.send(*(message("ana", f"secret-{key}", 1, team=key) for key in KEYS))
    counts = {key: graph.counts for key, graph in here.finish().graphs.items()}
    with here.session() as session:
        assert {key: graph.counts for key, graph in session.shard.graphs.items()} == counts
        assert loaded(session) == []
        assert remove(session, Forget("b", "secret-b")) == [True]
        assert loaded(session) == ["b"]
    assert [len(files_with(f"secret-{key}", here.state)) for key in KEYS] == [1, 0, 1]


def test_every_change_of_retention_reaches_a_graph_that_was_idle_through_it(tmp_path):
    here, model = teams(tmp_path), LinkPredictor()
    for periods, times in [(["100s"], [0, 90, 99]), (["9d", "100s"], [101]), (["none"], [999])]:
        for period in periods:
            with here.session(retention=period) as session:
                assert loaded(session) == []
            model.retention = None if period == "none" else period
        here.send(*(message(time, "hub", time, team="a") for time in times))
        graph = here.finish().graphs["a"]
        scores = model.process_many(times, "hub", times).tolist()
        model.close_timestamp()
        assert [p["score"] for p in here.predictions()[-len(times) :]] == scores
        assert (graph.model.retention, graph.counts.nodes) == (model.retention, model.n_nodes)


def test_a_query_whose_snapshot_has_moved_is_told_to_try_again(tmp_path):
    here = teams(tmp_path)
    here.send(message("ana", "bo", 1, team="a"))
    here.finish()
    with here.session() as session:
        here.context().state.take(0, None)
        app = make_app(replay_of(session.shard.graphs["a"]), Access(0))
        assert (
            TestClient(app, base_url="http://localhost").get("/recommend?src=1").status_code == 503
        )
