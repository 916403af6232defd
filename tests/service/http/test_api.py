import shutil
import socket

import numpy as np
import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from streamlp import LinkPredictor
from streamlp.service.http.access import Access
from streamlp.service.http.api import make_app
from streamlp.service.http.backend import Source
from streamlp.service.live_replay import LiveReplay
from streamlp.service.one_graph import OneGraph
from streamlp.service.state.live_graph import LiveGraph
from streamlp.stream.messages import Messages
from streamlp.stream.times import YEAR
from tests.service.expected import AUTHORISED, TOKEN, graph_of, halves, replay_of


def client_of(graph, **access):
    app = make_app(replay_of(graph), Access(0, **access))
    return TestClient(app, base_url="http://127.0.0.1")


@pytest.fixture
def graph(stream):
    graph = LiveGraph(LinkPredictor(), 0.1)
    graph.learn(halves(stream)[0])
    return graph


def test_answers_are_the_model_s_and_disturb_nothing(graph, stream):
    client, model, later = client_of(graph), graph.model, graph.model.clock + 1e6
    best = client.get("/recommend", params={"src": 3, "k": 4, "reasons": True}).json()
    assert [(one["dst"], one["score"]) for one in best["recommendations"]] == model.recommend(3, 4)
    assert best["recommendations"][0]["reasons"][0]["text"]
    pair = {"src": 3, "dst": 5, "time": later}
    assert client.get("/score", params=pair).json()["score"] == model.score_one(**pair)
    assert client.get("/explain", params=pair).json()["score"] == model.score_one(**pair)
    assert not client.get("/recommend?src=nobody").json()["known"]
    for path in ("/person?id=3", "/person?id=nobody", "/ids", "/ids?q=1", "/incidents"):
        client.get(path).raise_for_status()

    rest = halves(stream)[1]
    expected = LinkPredictor().process_many(*stream)[-rest.size :]
    assert graph.learn(rest, top_k=1).rows["score"].tolist() == expected.tolist()


def test_lists_of_ids_are_repeated_parameters(graph):
    client, model = client_of(graph), graph.model

    def asked(path, key, **params):
        answer = client.get(path, params={"src": 3, **params}).json()[key]
        return [(one["dst"], one["score"]) for one in answer] if type(answer) is list else answer

    for lists in ({"among": [1, 2, 5], "exclude": [2]}, {"alongside": [1, 5]}):
        assert asked("/recommend", "recommendations", **lists) == model.recommend(3, **lists) != []
    for path in ("/score", "/explain"):
        assert asked(path, "score", dst=2, alongside=[1]) == model.score_one(3, 2, alongside=[1])
    checked = model.check_recipients(3, ["1", "2", "nobody"])
    assert asked("/recipients", "recipients", dst=[1, 2, "nobody"]) == list(checked.rows())


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/score?src=1&dst=2&time=0", 422, "before the model's clock"),
        ("/score?src=1&dst=2&time=nan", 422, "finite"),
        ("/score?src=%20&dst=2", 422, "empty"),
        ("/recommend?src=1&among=", 422, "among"),
        ("/score?src=1", 422, "dst"),
        ("/recommend?src=1&k=101", 422, "100"),
        ("/recommend?src=1&graph=other", 404, "one graph"),
        ("/person?id=%20", 422, "empty"),
        ("/person?id=1&side=up", 422, "side"),
        ("/incidents?since=nan", 422, "finite"),
        ("/ids?k=0", 422, "k"),
    ],
)
def test_a_bad_query_is_told_why(graph, path, status, cause):
    response = client_of(graph).get(path)
    assert response.status_code == status
    assert cause in response.text


def test_an_empty_graph_answers():
    client = client_of(LiveGraph(LinkPredictor()))
    assert client.get("/recommend?src=a&reasons=true").json()["recommendations"] == []
    assert client.get("/status").json()["graph"]["clock"] is None
    assert client.get("/explain?src=a&dst=b").is_success
    assert not client.get("/person?id=a").json()["known"]
    assert [client.get(path).json()["ids"] for path in ("/ids", "/ids?q=a")] == [[], []]


def test_forgetting_needs_the_token_and_clears_the_alerts(graph):
    id = graph.recent_alerts()[0].dst
    assert client_of(graph).post("/forget", json={"id": id}).status_code == 403
    client = client_of(graph, token=TOKEN)
    wrong = {"Authorization": "Bearer something-else"}
    assert client.post("/forget", json={"id": id}, headers=wrong).status_code == 401
    client.headers.update(AUTHORISED)
    assert client.get("/recommend", params={"src": id}).json()["known"]

    assert client.post("/forget", json={"id": id}).json() == {"forgotten": str(id), "known": True}
    assert client.post("/forget", json={"id": id}).json() == {"forgotten": None, "known": False}
    assert not client.get("/recommend", params={"src": id}).json()["known"]
    alerts = client.get("/status").json()["graph"]["recent_alerts"]
    assert alerts
    assert all(id not in (alert["src"], alert["dst"]) for alert in alerts)


def test_a_token_protects_reads_on_loopback_too_and_a_wrong_one_is_told_apart(graph):
    client = client_of(graph, token=TOKEN)
    missing = client.get("/recommend?src=1")
    wrong = client.get("/recommend?src=1", headers={"Authorization": "Bearer something-else"})
    assert (missing.status_code, wrong.status_code) == (401, 401)
    assert "send the token" in missing.text
    assert "the token is wrong" in wrong.text
    assert client.get("/ready").is_success


def alerted(model, src, dst):
    """A graph in which all these messages but two are alerts. They are 100 s apart."""
    graph = LiveGraph(model, 0.999)
    times = 100.0 * np.arange(len(src))
    graph.learn(Messages(np.array(src), np.array(dst), times, np.ones(len(src))))
    return graph


def test_a_forget_takes_any_spelling_and_is_in_the_replay_s_file_before_the_answer(tmp_path):
    graph = alerted(LinkPredictor(), ["bo", "bo", "Ana <ana@x.org>"], ["cy", "di", "bo"])
    assert graph.recent_alerts()[0].dst == "bo"
    graph.save(tmp_path / "model")
    app = make_app(replay_of(graph, tmp_path / "model"), Access(0, token=TOKEN))
    client = TestClient(app, base_url="http://127.0.0.1", headers=AUTHORISED)
    assert client.post("/forget", json={"id": "Ana@X.org "}).json()["known"]
    assert LinkPredictor.load(tmp_path / "model").ids.names == ["bo", "cy", "di"]
    assert "ana@" not in client.get("/status").text
    assert client.post("/forget", json={"id": "\u200b"}).status_code == 422

    shutil.rmtree(tmp_path)
    assert client.post("/forget", json={"id": "bo"}).status_code == 503


def test_alerts_go_with_what_retention_drops():
    graph = alerted(LinkPredictor(retention="150s"), list("abcxyc"), list("bcdyzx"))
    assert [(alert.src, alert.dst) for alert in graph.recent_alerts()] == [("c", "x"), ("y", "z")]


def test_steering_a_replay_is_guarded_and_checked(graph):
    assert client_of(graph).post("/replay", json={"paused": True}).status_code == 403
    client = client_of(graph, token=TOKEN)
    assert client.post("/replay", json={"paused": True}).status_code == 401
    client.headers.update(AUTHORISED)
    assert client.post("/replay", json={"paused": True}).json()["paused"]
    for bad in ({"speed": 0}, {"speed": "nan"}, {"paused": None}, {"pause": False}):
        assert client.post("/replay", json=bad).status_code == 422
    assert client.post("/replay", json={"speed": 60}).json()["paused"]
    assert client.get("/status").json()["replay"]["speed"] == 60


@pytest.mark.parametrize(
    ("clock", "kind"), [(1.7e9, "dates"), (9e7, "days"), (5, "seconds"), (2019 * YEAR, "years")]
)
def test_without_a_log_the_clock_says_how_times_are_told(clock, kind):
    graph = graph_of(Messages(*np.array([[1], [2]]), np.array([clock], float), np.ones(1)))
    app = make_app(OneGraph(graph, Source("", "topic")), Access(0))
    status = TestClient(app, base_url="http://127.0.0.1").get("/status").json()
    assert status["calendar"] == {"kind": kind, "zone": "UTC"}


def test_graphs_are_found_by_a_part_of_their_key_busiest_first(graph, monkeypatch):
    empty = LiveGraph(LinkPredictor())
    monkeypatch.setattr(LiveReplay, "graphs", lambda _: {"a1": empty, "b": graph, "A2": graph})
    found = client_of(graph).get("/graphs?q=a&k=1").json()
    assert (found["total"], found["graphs"]) == (2, [{"key": "A2", **graph.counts._asdict()}])


def test_a_large_body_is_refused_unread(graph):
    assert client_of(graph).post("/forget", content=b" " * 20_000).status_code == 413


def test_a_bipartite_forget_needs_a_side():
    client = client_of(LiveGraph(LinkPredictor(bipartite=True)), token=TOKEN)
    assert client.post("/forget", json={"id": "a"}, headers=AUTHORISED).status_code == 422
    assert client.post("/forget", json={"id": "a", "side": "dst"}, headers=AUTHORISED).is_success


def test_another_address_needs_the_token_for_all_that_tells_of_the_graph(graph):
    with pytest.raises(ValueError, match="needs a token"):
        Access(0, host="0.0.0.0")
    client = client_of(graph, host="0.0.0.0", token=TOKEN)  # called directly: nothing is bound
    paths = client.get("/openapi.json").json()["paths"]
    statuses = {
        path: client.request(method, path, json={"id": "a"}).status_code
        for path in paths
        for method in paths[path]
    }
    assert {path for path in paths if statuses[path] != 401} == {"/health", "/ready"}
    assert {"/recommend", "/score", "/explain", "/forget", "/graph", "/metrics"} < set(paths)
    assert client.get("/recommend?src=1", headers=AUTHORISED).is_success


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]:1", 200),
        ("proxy.test", 200),
        ("other.test", 400),
        ("a!b.test:1", 400),
    ],
)
def test_a_foreign_host_header_is_refused(graph, host, status):
    client = client_of(graph, advertised="https://proxy.test")
    assert client.get("/status", headers={"Host": host}).status_code == status


def test_metrics_hold_the_counts_and_the_quality(graph, monkeypatch):
    key = 'a"\n\\{b}'
    monkeypatch.setattr(LiveReplay, "graphs", lambda _: {key: graph})
    graph.quality.time_share = float("inf")
    graph.learn(Messages(*np.array([[1], [2]]), np.array([2e9]), np.ones(1)))
    families = text_string_to_metric_families(client_of(graph).get("/metrics").text)
    values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert values["streamlp_messages_total", key] == graph.model.n_messages
    assert values["streamlp_mrr", key, "streamlp"] == graph.quality.summary()["metrics"]["mrr"]
    assert ("streamlp_mrr", key, "recent_contact") in values


def test_answers_are_sent_without_waiting_for_an_acknowledgement():
    with Access(0).listen() as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
