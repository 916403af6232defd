"""Scores given the recipients that a message already has."""

import math
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from streamlp import LinkPredictor
from tests.groups.naive import office
from tests.streams import columns, every_kind, learned, new_model

EVERYONE = [f"n{i}" for i in range(13)]


def answers(model, time=None):
    asked = [("n0", ["n1"]), ("n4", ["n3", "n5"]), ("n0", ["x", "n7"]), ("x", ["n1"])]
    return [model.score_many(src, [*EVERYONE, "y"], time, typed).tolist() for src, typed in asked]


@pytest.fixture(scope="module")
def model():
    return learned(office(600))


def test_it_suggests_the_rest_of_the_team(model):
    for typed, team in ((["n1", "n2"], {"n3"}), (["n7"], {"n6", "n8", "n9"})):
        best = dict(model.recommend("n0", len(team), alongside=typed))
        assert best.keys() == team
        assert sum(best.values()) > 0.8


def test_it_finds_the_wrong_recipient(model):
    table = model.check_recipients("n0", ["n7", "n2", "n8", "n0", "n9", " n9"])
    assert table["dst"][0] == "n2"
    assert sorted(table["dst"]) == ["n2", "n7", "n8", "n9"]
    for dst, score in table.rows():
        assert score == model.score_one("n0", dst, alongside={*table["dst"]} - {dst})
    assert model.check_recipients("n0", []).n_rows == 0
    assert model.check_recipients("n0", "n1")["score"] == pytest.approx(model.score_one("n0", "n1"))


@every_kind
@pytest.mark.parametrize("src", ["n0", "n5", "stranger"])
def test_scores_are_probabilities_whatever_else_is_asked(kind, src):
    model, typed = learned(office(40), kind), ["n3", "n4", "unknown"]
    known = [name for name in EVERYONE if model.knows(name, "dst")]
    scores = model.score_many(src, [*known, "newcomer"], alongside=typed)
    assert scores[:-1].sum() + scores[-1] * (20 + math.sqrt(len(known))) == pytest.approx(1)
    assert scores.tolist()[:-1] == [model.score_one(src, dst, alongside=typed) for dst in known]
    assert model.score_many(src, iter(typed), alongside=iter(typed)).tolist() == [0, 0, 0]
    listed = dict(model.recommend(src, 99, alongside=typed))
    assert listed == {dst: score for dst, score in zip(known, scores, strict=False) if score}


def test_scores_sum_to_about_one_in_a_large_graph():
    model = learned(office(1500, teams=100))
    totals = [
        model.score_many(src, model.ids.names, alongside=typed).sum()
        for src, typed in (("n0", "n7"), ("n31", "n32"), ("n31", "n200"))
    ]
    assert totals == pytest.approx([1, 1, 1], abs=0.1)


def test_with_no_group_seen_it_is_the_next_message_without_the_typed():
    released = Path(__file__).parents[1] / "snapshot/format-1/directed"
    model = LinkPredictor.load(released)
    plain = model.score_many("dee", ["cy", "007", "ana"])
    further = model.score_many("dee", ["007", "ana"], alongside="cy")
    assert further == pytest.approx(plain[1:] / (1 - plain[0]), rel=1e-4)


def test_one_group_is_enough_to_go_by():
    rows = [("a", "b", 1), ("a", "c", 1), ("a", "d", 2), ("a", "e", 2), ("a", "f", 3)]
    model = learned(rows)
    assert [model.recommend("a", 1, alongside=typed)[0][0] for typed in "bcde"] == list("cbed")


def test_nothing_typed_is_the_next_message(model):
    assert model.recommend("n0", alongside=[]) == model.recommend("n0")
    assert model.score_one("n0", "n1", alongside=[]) == model.score_one("n0", "n1")


def test_lists_keep_their_other_options(model):
    def listed(src="n0", **options):
        return [dst for dst, _ in model.recommend(src, 3, alongside="n7", **options)]

    assert listed(among=["n7", "n8", "n1"]) == ["n8", "n1"]
    assert len({*listed(exclude="n8")} - {"n7", "n8"}) == 3
    contacts = model.to_networkx().to_undirected()["n8"]
    assert len({*listed("n8", new_only=True)} - {*contacts, "n7", "n8"}) == 3
    table = model.recommend_many(["n0", "n8"], 3, alongside="n7")
    assert table["dst"].tolist() == listed() + listed("n8")
    capped = model.recommend_many(k=1, alongside="n7", exposure=2)["dst"].tolist()
    assert "n7" not in capped
    assert max(map(capped.count, capped)) == 2


def test_an_explanation_says_what_the_typed_add(model):
    why = model.explain("n0", "n3", alongside=["n1", "n2"])
    [reason] = [reason for reason in why.reasons if reason.feature == "alongside"]
    assert why.score == model.score_one("n0", "n3", alongside=["n1", "n2"])
    assert why.score == pytest.approx(model.score_one("n0", "n3") * math.exp(reason.effect))
    assert reason.text.startswith("n0, n3, n1 and n2 made up a whole group message")
    assert "more than to n11" in str(model.explain("n0", "n11", alongside="n1"))
    assert "n1 is already typed" in str(model.explain("n0", "n1", alongside="n1"))


@every_kind
def test_a_score_ignores_its_own_timestamp(kind):
    past = office(30)
    now = past[-1][2] + 1
    tied = [(src, dst, now, 1.0) for src in ("n0", "x") for dst in ("n1", "n7", "x", "y")]
    crowded, alone = learned(past + tied, kind), learned([*past, ("p", "q", now, 1.0)], kind)
    assert answers(crowded, now) == answers(alone, now)


@every_kind
def test_neither_batches_nor_questions_nor_snapshots_change_a_result(kind, tmp_path):
    rows = office(40 if kind == "plug_in" else 700, teams=2)
    model, cuts = new_model(kind), np.random.default_rng(0).integers(len(rows), size=4).tolist()
    for start, stop in pairwise([0, *sorted(cuts), len(rows)]):
        for row in rows[start : (middle := (start + stop) // 2)]:
            model.process_one(*row)
        answers(model, model.clock)
        model.learn_many(*columns(rows[middle:stop]))
        model.save(tmp_path / "model")
        model = LinkPredictor.load(tmp_path / "model", allow_pickle=True)
    whole = learned(rows, kind)
    for one in (model, whole):
        one.forget("n2", "dst")
    assert answers(model) == answers(whole)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [([""], "empty"), ([None], "missing"), (range(1001), "up to 1,000"), ({"dst": [1]}, "table")],
)
def test_bad_recipients_are_refused_before_anything_closes(typed, cause):
    model = learned([("a", "b", 1)])
    for ask in (
        lambda: model.score_one("a", "b", alongside=typed),
        lambda: model.recommend("a", alongside=typed),
        lambda: model.explain("a", "b", alongside=typed),
        lambda: model.check_recipients("a", typed),
    ):
        with pytest.raises(ValueError, match=cause):
            ask()
    assert len(model.inspect().waiting) == 1
