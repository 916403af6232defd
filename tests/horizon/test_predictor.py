import copy
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from streamlp import HorizonPredictor, LinkPredictor
from streamlp.horizon import forecaster
from streamlp.horizon.drawing import DRAW, TRIES, draw_pairs
from streamlp.simulation import simulate


@pytest.fixture(scope="module")
def messages():
    messages = simulate(600)
    return messages._replace(time=np.arange(600) // 3 * 1.0)


def everyone(messages):
    ids = np.unique(messages.src)
    return ids.repeat(len(ids)), np.tile(ids, len(ids))


@pytest.mark.parametrize("bipartite", [False, True])
def test_weights_make_every_non_neighbour_count_once(messages, bipartite):
    model, rounds = LinkPredictor(bipartite=bipartite), 20_000
    model.learn_many(*messages.take(slice(200)))
    model.close_timestamp()
    sender, graph = model.ids.number(messages.src[199]), model.inspect().graph
    drawn, totals = np.empty(2 * TRIES, DRAW), Counter()
    for graph.totals["messages"] in range(rounds):
        count = draw_pairs(graph, np.array([sender], np.int32), 0.8, drawn)
        for _, dst, weight, is_sender in drawn[:count].tolist():
            totals[dst] += weight * is_sender / rounds
    node = graph.nodes[sender]
    contacts = graph.adjacency[node["start"] :][: node["degree"]].tolist()
    strangers = set(model.standings(messages.src[199]).nodes.tolist()) - {sender, *contacts}
    assert +totals == pytest.approx(dict.fromkeys(strangers, 1), abs=0.2)
    assert totals.total() == pytest.approx(len(strangers), rel=0.02)


def test_nothing_is_learned_before_the_horizon_has_passed(messages):
    model = HorizonPredictor(horizon=50)
    model.learn_many(*messages.take(messages.time < 50))
    model.score_one("a", "b", 1000)
    assert model.n_labels == 0 < model.n_pending
    model.learn_many(*messages.take(messages.time >= 50))
    assert model.n_labels > 0


@pytest.mark.parametrize("settings", [{}, {"directed": False, "features": "aa,degrees"}])
def test_batches_queries_and_copies_change_nothing(messages, settings):
    whole = HorizonPredictor(horizon=20, **settings)
    single = whole.clone()
    whole.learn_many(*messages)
    for position, message in enumerate(zip(*messages, strict=True)):
        single.learn_one(*message)
        if position % 150 == 2:  # the end of a timestamp
            single.score_one(*message[:2], message[2] + 500)
            single = pickle.loads(pickle.dumps(copy.deepcopy(single)))
    pairs = everyone(messages)
    assert whole.score_many(*pairs).tolist() == single.score_many(*pairs).tolist()


def test_linked_unknown_and_identical_pairs(messages):
    model = HorizonPredictor(horizon=20, directed=False)
    model.learn_many(*messages)
    scores = model.score_many(*everyone(messages)).reshape(len(np.unique(messages.src)), -1)
    assert (scores == scores.T).all() and not scores.diagonal().any()
    assert model.score_one(messages.dst[0], messages.src[0]) == 1
    assert 0 < model.score_one("who", "else") == model.score_one(messages.src[0], "who") < 0.5
    assert model.score_one("who", "who") == 0


def test_a_forgotten_id_leaves_no_trace(messages):
    model, src = HorizonPredictor(horizon=50), messages.src.astype(object)
    src[-40::4] = "someone-private"
    model.learn_many(*messages._replace(src=src))
    pending = model.n_pending
    model.forget("someone-private")
    assert b"someone-private" not in pickle.dumps(model)
    assert 0 < model.n_pending < pending


def test_pending_pairs_are_bounded(messages, monkeypatch):
    monkeypatch.setattr(forecaster, "MOST_PENDING", 300)
    model = HorizonPredictor(horizon="1y")
    model.learn_many(*messages)
    assert 200 < model.n_pending < 330


def test_bad_input_changes_nothing(messages):
    model = HorizonPredictor(horizon=5)
    with pytest.raises(ValueError, match="id is empty"):
        model.learn_many([*messages.src[:-1], ""], messages.dst, messages.time)
    assert model.n_pending == model.n_labels == 0
    with pytest.raises(ValueError, match="horizon must be a positive"):
        HorizonPredictor(horizon="soon")
    with pytest.raises(ValueError, match="retention must be at least the horizon"):
        HorizonPredictor(horizon="7d", retention="1d")


def test_iterators_score_as_lists_do():
    model = HorizonPredictor()
    model.learn_many(["ana", "bo"], ["bo", "cy"], [1, 2])
    src, dst = ["ana", "ana", "ana"], ["cy", "ana", "bo"]
    scores = model.score_many(iter(src), iter(dst)).tolist()
    assert scores == model.score_many(src, dst).tolist()
    assert [score > 0 for score in scores] == [True, False, True]


def test_a_wild_timestamp_settles_no_label():
    stream, models = simulate(2000), [HorizonPredictor("2d"), HorizonPredictor("2d")]
    for model, odd_time in zip(models, (stream.time[999], 4070908800), strict=True):
        model.learn_many(*stream.take(slice(1000)))
        model.learn_one(1, 2, odd_time)
        model.forget(5)
        model.learn_many(*stream.take(slice(1000, 1005)))
    clean, disturbed = models
    assert disturbed.n_labels == clean.n_labels
    assert disturbed.score_one("x", "y") == clean.score_one("x", "y")
    assert disturbed.n_pending == pytest.approx(clean.n_pending, rel=0.05)
    disturbed.learn_one(1, 2, stream.time[-1] + 3e8)
    assert disturbed.n_pending == 0


def test_an_unsorted_batch_is_refused():
    model = HorizonPredictor()
    with pytest.raises(ValueError, match="newest first"):
        model.learn_many(*simulate(100).take(slice(None, None, -1)))
    assert model.n_messages == 0


def test_threads_get_the_answers_that_one_would():
    model = HorizonPredictor("2d")
    model.learn_many(*simulate(1500))

    def ask(id):
        return model.score_many(id, range(50)).tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(50))) == list(map(ask, range(50)))
