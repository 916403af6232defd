import copy
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from streamlp import HorizonPredictor, LinkPredictor
from streamlp.horizon import forecaster
from streamlp.horizon.drawing import strangers_of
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
    totals = Counter()
    for _, dst, weight in strangers_of(graph, np.full(rounds, sender), 0).tolist():
        totals[dst] += weight / rounds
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
    assert whole.contact_many(*pairs).tolist() == single.contact_many(*pairs).tolist()


@pytest.mark.parametrize("horizon", ["12h", "3d"])
def test_batches_change_nothing_in_a_disordered_stream(horizon):
    stream = simulate(900, 40)
    times = stream.time.copy()
    times[[400, 800, 801]], times[700:703] = 4070908800, times[650]
    whole, pieces = HorizonPredictor(horizon), HorizonPredictor(horizon)
    whole.learn_many(*stream._replace(time=times))
    for start in range(0, 900, 3):
        pieces.learn_many(*stream._replace(time=times).take(slice(start, start + 3)))
    assert (whole.n_labels, whole.n_pending) == (pieces.n_labels, pieces.n_pending)
    assert whole.recommend_many() == pieces.recommend_many()


@pytest.mark.parametrize(
    ("settings", "retention"), [({}, 40), ({"directed": False}, None), ({"bipartite": True}, 40)]
)
def test_labels_are_true(messages, settings, retention, monkeypatch):
    """Nodes come and go, so their numbers change while pairs wait."""
    src = [f"{id}/{time // 70}" for id, time in zip(messages.src, messages.time, strict=True)]
    messages = messages._replace(src=np.array(src, object), dst=messages.dst.astype(str))
    model, names, learned = HorizonPredictor(10, retention=retention, **settings), {}, []
    monkeypatch.setattr(model.forecaster, "_learn", learned.append)
    for start in range(0, 600, 3):
        model.learn_many(*messages.take(slice(start, start + 3)))
        view = model.forecaster.model.inspect()
        keys = view.graph.nodes["key"][: model.n_nodes].tolist()
        names |= {key: view.name(node) for node, key in enumerate(keys) if key}
        if start == 300:
            model.forget(src[290], "src")
    outcomes = Counter()
    for survey in learned:
        window = messages.take((messages.time > survey.time) & (messages.time <= survey.due))
        talks = set(zip(window.src, window.dst, strict=True))
        talks |= set() if model.bipartite else {(dst, src) for src, dst in talks}
        for keys, kind, label in survey.pairs[["keys", "kind", "label"]].tolist():
            assert label == (all(keys) and tuple(map(names.get, keys)) in talks)
            outcomes[kind, label] += 1
    assert len(outcomes) == 4


@pytest.mark.parametrize("directed", [False, True])
def test_linked_unknown_and_identical_pairs(messages, directed):
    model = HorizonPredictor(horizon=20, directed=directed)
    model.learn_many(*messages)
    size = len(np.unique(messages.src))
    scores = model.score_many(*everyone(messages)).reshape(size, size)
    chances = model.contact_many(*everyone(messages)).reshape(size, size)
    assert (chances == chances.T).all() and not chances.diagonal().any() and chances.max() < 1
    assert (scores == np.where(scores == 1, 1, chances)).all()
    assert model.score_one(messages.dst[0], messages.src[0]) == 1
    assert model.contact_one(*np.unique(messages.src)[[3, 7]]) == chances[3, 7]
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


def test_retention_can_be_changed(messages):
    model, src = HorizonPredictor(horizon=20), messages.src.astype(object)
    src[200:300:4] = "someone-private"
    model.learn_many(*messages._replace(src=src).take(slice(330)))
    with pytest.raises(ValueError, match="retention must be at least the horizon"):
        model.retention = 19
    assert model.retention is None
    model.retention = 20
    model.learn_many(*messages.take(slice(330, 390)))
    assert model.n_pending and b"someone-private" not in pickle.dumps(model)
    assert model.clone().retention == 20


def test_pending_pairs_are_bounded_and_spread_over_the_horizon(messages, monkeypatch):
    monkeypatch.setattr(forecaster, "MOST_PENDING", 1000)
    model = HorizonPredictor(horizon=100)
    model.learn_many(*messages)
    assert 500 < model.n_pending <= 1000
    assert np.diff([survey.time for survey in model.forecaster.surveys.open]).max() < 10


def test_a_frozen_model_holds_and_learns_no_pairs(messages):
    model = HorizonPredictor(horizon=20)
    assert repr(model) == "HorizonPredictor(horizon=20)"
    model.learn_many(*messages.take(slice(300)))
    labels = model.n_labels
    model.freeze()
    model.learn_many(*messages.take(slice(300, None)))
    assert model.n_pending == 0
    told = f"600 messages, {len({*messages.src, *messages.dst})} nodes, {labels:,} labels, frozen"
    assert repr(model) == str(model) == f"<HorizonPredictor(horizon=20): {told}>"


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


def test_a_wild_timestamp_after_a_real_gap_settles_no_label():
    stream, models = simulate(1200), [HorizonPredictor("2d"), HorizonPredictor("2d")]
    stream.time[1000:] += 9 * 86400
    for model, odd_time in zip(models, (stream.time[1004], 4070908800), strict=True):
        model.learn_many(*stream.take(slice(1005)))
        assert model.forecaster.model.trusted_time() < stream.time[1000]
        model.learn_one(1, 2, odd_time)
        model.learn_many(*stream.take(slice(1005, 1010)))
    clean, disturbed = models
    assert disturbed.n_labels == clean.n_labels and disturbed.n_pending > 0
    assert disturbed.score_one("x", "y") == clean.score_one("x", "y")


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
