"""The protocol that hides one recipient of a group message."""

import json

import numpy as np
import pytest

from streamlp import LinkPredictor, evaluate
from streamlp.evaluation.parts import find_part
from tests.groups.naive import groups_of, office
from tests.streams import columns, learned

ROWS = office(400)


@pytest.mark.parametrize("bipartite", [False, True])
def test_the_model_beats_the_next_message_on_every_group_of_the_part(bipartite):
    result = evaluate(ROWS, model := LinkPredictor(bipartite=bipartite), protocol="who-else")
    part = find_part("test", lambda share: np.quantile(columns(ROWS)[2], share))
    groups = [time for time, _, dst in groups_of(ROWS, bipartite) if len(dst) <= 10]
    assert result.facts["scored"] == sum(time > part.after for time in groups) > 30
    assert result.metrics["mrr"] > result.rivals["next_message"]["mrr"] + 0.05
    assert result.metrics["wrong_found"] > 0.6
    assert model.recommend("n0", alongside="n1") == learned(ROWS, bipartite=bipartite).recommend(
        "n0", alongside="n1"
    )


def test_figures_of_a_tiny_stream_worked_out_by_hand():
    past = [("a", "b", 1), ("a", "c", 1), ("a", "d", 2), ("a", "e", 2)]
    past += [("x", "y", time) for time in range(3, 30)]
    # b and c have been together, b and d have not, and z is new.
    for last, expected in (("bc", 1.0), ("bd", 1 / 3.5), ("zq", 0.0)):
        result = evaluate(past + [("a", dst, 30) for dst in last], protocol="who-else")
        assert result.rivals["co_recipients"]["mrr"] == pytest.approx(expected)
    assert result.facts["unseen_destination_share"] == 1


def test_groups_of_one_timestamp_do_not_see_each_other():
    past = [("x", dst, time) for time, dst in enumerate("abcdefgh" * 5)]
    tied = [(src, dst, 50) for src, both in [("a", "bc"), ("b", "ac")] for dst in both]
    result = evaluate(past + tied, protocol="who-else")
    assert result.rivals["co_recipients"]["mrr"] == pytest.approx(1 / 4)  # level with six others


def test_frozen_stops_the_learning_where_the_part_begins():
    result = evaluate(ROWS, model := LinkPredictor(), protocol="who-else", frozen=True)
    after = np.quantile(columns(ROWS)[2], 0.85)
    expected = learned([row for row in ROWS if row[2] <= after])
    expected.freeze()
    expected.learn_many(*columns([row for row in ROWS if row[2] > after]))
    assert result.facts["frozen"]
    assert model.recommend("n0", alongside="n1") == expected.recommend("n0", alongside="n1")


def test_a_small_budget_takes_a_sample(monkeypatch):
    monkeypatch.setattr("streamlp.evaluation.who_else.FEWEST_RANKED", 10)
    facts = evaluate(ROWS, protocol="who-else", part="validation", budget=1e-6).facts
    assert 0 < facts["scored"] < facts["scored_of"] / 2


def test_a_stream_without_groups_says_so():
    result = evaluate([("a", "b", time) for time in range(20)], protocol="who-else")
    assert "no message with 2 to 10 recipients" in result.notes[0]


def test_on_the_command_line(streamlp, tmp_path):
    lines = [f"{src},{dst},{time}\n" for src, dst, time, _ in ROWS]
    (tmp_path / "mail.csv").write_text("".join(["src,dst,time\n", *lines]))
    replay = ("replay", "mail.csv", "--protocol", "who-else", "--budget", 5, "--json")
    code, out, _ = streamlp(*replay, "--save", "model", "--report", "report.html")
    assert code == 0
    assert json.loads(out)["metrics"] == evaluate(ROWS, protocol="who-else").metrics
    assert "Co-recipients" in (tmp_path / "report.html").read_text()

    typed = ("--alongside", "n1", "--alongside", "n2")
    _, out, _ = streamlp("recommend", "model", "n0", *typed, "-k", 1, "--json")
    [best] = json.loads(out)["recommendations"]
    assert best["id"] == "n3"
    assert any("made up a whole group message" in reason for reason in best["reasons"])


def test_nodes_that_a_forget_has_left_out_of_order():
    model = LinkPredictor()
    model.learn_one("gone", ROWS[-1][1], ROWS[0][2] - 1)
    model.forget("gone")
    result = evaluate(ROWS, model, protocol="who-else")
    assert (np.diff(model.standings("n0").nodes) < 0).any()
    assert result.rivals["co_recipients"] == evaluate(ROWS, protocol="who-else").rivals[
        "co_recipients"
    ] | {"wrong_found": result.rivals["co_recipients"]["wrong_found"]}
