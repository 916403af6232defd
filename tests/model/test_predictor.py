"""The predictor's methods, and small inputs on which similar tools go wrong."""

import numpy as np
import pytest

from streamlp import LinkPredictor, NeuralClassifier
from streamlp.stream.times import DAY
from tests.streams import Recorder, behaviour, chatter, columns, every_kind, learned, new_model


def test_tied_messages_are_both_scored_with_no_history():
    without_history = LinkPredictor().score_one("a", "b", 5)
    assert LinkPredictor().process_many(["a", "a"], "b", 5).tolist() == [without_history] * 2


def test_a_sender_is_never_offered_in_a_bipartite_graph():
    model = learned([("u1", "i1", 1), ("u2", "i2", 2)], "bipartite")
    assert [who for who, _ in model.recommend("u1")] == ["i1", "i2"]


def test_a_stranger_is_offered_what_is_popular_now():
    old = [(f"s{i}", "old favourite", i) for i in range(300)]
    new = [(f"t{i}", "new favourite", 30 * DAY + i) for i in range(200)]
    model = learned(old + new)
    assert model.recommend("stranger", k=1)[0][0] == "new favourite"
    assert model.n_nodes == 502


def test_a_huge_star_is_handled_through_a_short_list(monkeypatch):
    model, leaves = LinkPredictor(), np.arange(1, 100_001)
    model.learn_many(0, leaves, leaves)
    model.close_timestamp()
    rows, consume = [], model._caught_up().classifier.consume
    counting = lambda block: rows.append(len(block.values)) or consume(block)  # noqa: E731
    monkeypatch.setattr(model._caught_up().classifier, "consume", counting)
    assert len(model.recommend(0)) == 10
    assert 0 < sum(rows) < 5000


@every_kind
def test_it_learns_a_habit(kind):
    rows = [(f"s{i % 10}", f"d{i % 10}", i) for i in range(300)]
    model = learned(rows, kind)
    assert [model.recommend(f"s{i}", k=1)[0][0] for i in range(10)] == [f"d{i}" for i in range(10)]


@every_kind
def test_an_empty_model_answers(kind):
    model = new_model(kind)
    model.learn_many([], [], [])
    assert model.recommend("a") == []
    assert 0 < model.score_one("a", "b", 0) < 0.1
    assert model.rate_one("a", "b", 0) == 0
    assert model.score_many([], [], []).shape == (0,)
    assert (model.n_messages, model.n_nodes, model.n_links) == (0, 0, 0)


@every_kind
def test_recommendations_are_the_best_scores(kind):
    model = learned(chatter(), kind)
    time, best = model.clock + 1, model.recommend("n9", k=5, time=model.clock + 1)
    known = [model.ids.name(node) for node in model.standings("n9", time).nodes]
    scores = dict(zip(known, model.score_many("n9", known, time).tolist(), strict=True))
    assert [score for _, score in best] == sorted(scores.values(), reverse=True)[:5]
    assert all(scores[who] == score for who, score in best)


def test_new_only_leaves_out_contacts_in_either_direction():
    model = learned([("a", "b", 1), ("c", "a", 2), ("b", "d", 3), ("e", "f", 4)])
    assert {who for who, _ in model.recommend("a", new_only=True)} == {"d", "e", "f"}


def test_k_may_be_anything_from_none_to_all():
    model = learned([(i, i + 1, i) for i in range(2000)])
    assert model.recommend(5, k=0) == []
    assert len(model.recommend(5, k=10**30)) == 2000
    with pytest.raises(ValueError, match="k must be"):
        model.recommend(5, k=-1)


def test_rates_add_up_to_the_pace_of_the_stream():
    rows = [(src, dst, i * DAY / 100) for i, (src, dst, *_) in enumerate(chatter(3000))]
    model = learned(rows, self_links=True)
    names = model.ids.names
    pairs = [(src, dst, model.clock + DAY / 100) for src in names for dst in names]
    assert model.rate_many(*columns(pairs)).sum() == pytest.approx(100, rel=0.25)


@pytest.mark.parametrize("directed", [True, False])
def test_the_rate_is_how_often_the_pair_has_a_message(directed):
    turns = [("a", "b"), ("c", "d"), ("a", "a"), ("c", "e")]
    picks = np.random.default_rng(0).integers(4, size=8000)
    model = learned(
        [(*turns[pick], i * DAY / 100) for i, pick in enumerate(picks)], directed=directed
    )
    next_day = model.clock + np.linspace(DAY / 100, DAY, 24)
    assert model.rate_many("a", "b", next_day).mean() == pytest.approx(25, rel=0.2)
    assert model.rate_many("b", "a", next_day).mean() == pytest.approx(0 if directed else 25, abs=5)


def test_a_frozen_classifier_learns_what_came_before_and_nothing_after():
    model = learned([*chatter(30), ("n1", "n2", 99, 1)], classifier=Recorder())
    closed = learned([*chatter(30), ("n1", "n2", 99, 1)], classifier=Recorder())
    closed.close_timestamp()
    model.freeze()
    model.learn_many(["x", "x", "n1"], "y", [99, 100, 101])
    assert model.recommend("x", k=20)
    assert model.frozen
    assert model.classifier.examples == closed.classifier.examples
    assert model.to_networkx().edges["x", "y"]["count"] == 2


def test_counts_include_the_messages_that_wait():
    model = learned([("a", "b", 1), ("b", "a", 2), ("a", "c", 2), ("c", "a", 2), ("d", "d", 2)])
    assert (model.n_messages, model.n_nodes, model.n_links) == (5, 4, 2)
    model.close_timestamp()
    assert (model.n_messages, model.n_nodes, model.n_links) == (5, 4, 2)


@every_kind
def test_a_clone_has_the_settings_and_no_history(kind):
    assert behaviour(learned(chatter(30), kind, seed=3).clone()) == behaviour(
        new_model(kind, seed=3)
    )


def test_repr_shows_what_differs_from_the_defaults():
    model = LinkPredictor(seed=2, classifier=NeuralClassifier(hidden=5), retention="7d")
    shown = "LinkPredictor(seed=2, classifier=NeuralClassifier(hidden=5), retention='7d')"
    assert repr(model) == shown
    model.learn_one("ana", "bo", 1)
    assert repr(model) == f"<{shown}: 1 message, 2 nodes>"
    assert model._repr_html_().startswith("<code>&lt;LinkPredictor(")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("seed", 0.5), ("window", 0), ("window", 10**9), ("classifier", 5)],
        *[("step", "1 fortnight"), ("step", None), ("step", 1e-12)],
        *[("retention", -1), ("retention", 1e-320)],
    ],
)
def test_a_bad_setting_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        LinkPredictor(**{name: value})


@pytest.mark.parametrize(("gap", "ahead"), [(365 * DAY, 365 * DAY), (DAY, 1e-6)])
def test_with_no_time_a_model_of_years_is_asked_about_the_next(gap, ahead):
    model = learned([(src, dst, i // 30 * gap) for i, (src, dst, *_) in enumerate(chatter(300))])
    src, dst, time = *model.ids.names[:2], model.clock + ahead
    assert model.score_one(src, dst) == pytest.approx(model.score_one(src, dst, time), rel=1e-4)
    assert dict(model.recommend(src)) == pytest.approx(dict(model.recommend(src, time=time)), 1e-4)
    assert model.measures(src, dst) == pytest.approx(model.measures(src, dst, model.clock + 1e-6))
