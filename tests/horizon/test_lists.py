from collections import Counter

import numpy as np
import pandas as pd
import pytest

from streamlp import HorizonPredictor
from streamlp.simulation import simulate

DAY = 86400


@pytest.fixture(scope="module", params=[False, True], ids=["one kind", "bipartite"])
def trained(request):
    """A model with too many nodes to score them all, and its destinations."""
    messages, model = simulate(6000, 600), HorizonPredictor("1d", bipartite=request.param)
    model.learn_many(*messages)
    return model, np.unique(messages.dst if request.param else [messages.src, messages.dst])


def best_of_all(model, src, ids, k):
    scores = model.score_many(src, ids)
    return [ids[i] for i in np.argsort(-scores) if 0 < scores[i] < 1][:k]


def test_shortlists_hold_nearly_all_of_the_best(trained):
    (model, ids), found = trained, 0
    assert len(ids) > 300
    table = model.recommend_many(ids[:30])
    for src in table["src"][::10]:
        listed = model.recommend(src)
        assert listed == [row[2:] for row in table.take(table["src"] == src).rows()]
        assert [score for _, score in listed] == model.score_many(src, dict(listed)).tolist()
        found += len(dict(listed).keys() & best_of_all(model, src, ids, 10))
    assert found > 0.9 * 300


@pytest.mark.parametrize("k", [1, 50, 10_000])
def test_there_are_k_answers_if_that_many_are_legal(trained, k):
    model, ids = trained
    for src in (ids[0], "who"):
        legal = set(best_of_all(model, src, ids, len(ids))) - set(ids[::3])
        listed = dict(model.recommend(src, k, exclude=ids[::3]))
        assert listed.keys() <= legal and len(listed) == min(k, len(legal))
    among = dict(model.recommend(ids[0], k, among=ids[:40]))
    assert list(among) == best_of_all(model, ids[0], ids[:40], k)


def test_a_cap_spreads_full_lists(trained):
    model, ids = trained
    frame = pd.DataFrame(model.recommend_many(ids[:60], k=5, exposure=2))
    assert set(Counter(frame.src).values()) == {5} and max(Counter(frame.dst).values()) == 2
    assert frame.score.tolist() == model.score_many(frame.src, frame.dst).tolist()


def test_a_newcomer_gets_the_sociable():
    model = HorizonPredictor()
    model.learn_many(["ana", "cy", *["host"] * 9], ["bo", "di", *range(9)], range(11))
    assert model.recommend("who", k=1)[0][0] == "host"


def test_an_empty_model_has_empty_lists():
    model = HorizonPredictor()
    assert model.recommend("ana") == []
    assert model.recommend_many().n_rows == model.fading().n_rows == model.fading("a").n_rows == 0
    model.learn_one("ana", "ana", 5)
    assert model.recommend("ana") == model.recommend("who", time=5, among=["bo"]) == []


@pytest.mark.parametrize("settings", [{}, {"directed": False}, {"bipartite": True}])
def test_a_strong_tie_that_went_silent_fades(settings):
    days = {
        "lapsed": range(60),
        "lapsed, and weaker": range(52, 60),
        "steady": range(80),
        "monthly": range(0, 80, 30),
        "one burst": [50] * 40,
    }
    rows = sorted((day * DAY, who) for who, own in days.items() for day in own)
    model = HorizonPredictor("7d", **settings)
    model.learn_many("ana", [who for _, who in rows], [time for time, _ in rows])
    table = model.fading("ana")
    assert table == model.fading() != model.fading(k=1) == table.take([0])
    assert [row[:4] for row in table.rows()] == [
        ("ana", "lapsed", 60, 59 * DAY),
        ("ana", "lapsed, and weaker", 8, 59 * DAY),
    ]
    assert table["chance"].tolist() == model.contact_many("ana", table["dst"]).tolist()


def test_a_short_list_of_fading_ties_is_the_top_of_a_long_one(trained):
    model, _ = trained
    assert model.fading(k=3) == model.fading(k=10_000).take(slice(3))
    assert model.fading(k=0).n_rows == 0 < model.fading(k=3).n_rows
    with pytest.raises(ValueError, match="k must be a whole number"):
        model.fading(k=-1)
