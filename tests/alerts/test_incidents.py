"""Alerts and incidents keep the predictor's promises."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamlp import LinkPredictor, read_log
from streamlp.alerts import detector
from streamlp.alerts.anomaly import QUIET
from streamlp.utils.table import joined
from tests.streams import KINDS, chatter, columns, every_graph, new_model

DAY = 86_400
ROWS = [(src, dst, 4000 * time, weight) for src, dst, time, weight in chatter(300)]


def eager(kind="directed"):
    scaled = {"retention": 4000 * 40, "step": 4000 * 10} if kind == "retention" else {}
    return new_model(kind, alert_budget=0.3, **scaled)


def flood(model, src, dst, size=100):
    return model.watch_many(src, dst, model.clock + DAY + np.arange(size))


@every_graph
@settings(max_examples=4)
@given(cuts=st.lists(st.integers(0, len(ROWS)), max_size=4))
def test_batch_sizes_and_snapshots_change_nothing(kind, cuts, tmp_path_factory):
    whole, model, parts = eager(kind), eager(kind), []
    expected = whole.watch_many(*columns(ROWS))
    for start, stop in pairwise([0, *sorted(cuts), len(ROWS)]):
        parts.append(model.watch_many(*columns(ROWS[start:stop])))
        model.save(path := tmp_path_factory.getbasetemp() / "watching")
        model = LinkPredictor.load(path)
    assert joined(parts) == expected and model.incidents() == whole.incidents()
    assert model.n_alerts == expected["alert"].sum() > 20


def test_nor_do_they_with_wrong_dates():
    rows = [(*row[:2], 4e9 if i % 50 == 49 else row[2]) for i, row in enumerate(ROWS)]
    whole, model = eager(), eager()
    expected = whole.watch_many(*zip(*rows, strict=True))
    assert [model.watch_one(*row) for row in rows] == list(expected.records()) and model.n_early


@every_graph
def test_scores_are_those_of_process_many_and_later_messages_change_no_row(kind):
    watched, model = eager(kind).watch_many(*columns(ROWS)), eager(kind)
    assert watched["score"].tolist() == eager(kind).process_many(*columns(ROWS)).tolist()
    assert [model.watch_one(*row) for row in ROWS[:40]] == list(watched.take(slice(40)).records())
    is_ignored = watched["score"] == 0
    assert is_ignored.any() == (not {"self_links", "bipartite"} & set(KINDS[kind]))
    assert not watched["anomaly"][is_ignored].any() and (watched["anomaly"][~is_ignored] > 0).all()


def test_incidents_are_the_alerts_grouped(model, community):
    watched = pd.DataFrame(LinkPredictor().watch_many(*community) | community._asdict())
    incidents = pd.DataFrame(model.incidents()).set_index("incident")
    assert incidents["anomaly"].is_monotonic_decreasing
    assert set(incidents.index) == set(watched["incident"]) - {0}
    for number, alerts in watched[watched["alert"]].groupby("incident"):
        incident, oddest = incidents.loc[number], alerts.loc[alerts["anomaly"].idxmax()]
        assert (incident.start, incident.end) == (alerts["time"].min(), alerts["time"].max())
        assert incident.alerts == len(alerts) and not (alerts["time"].diff() > QUIET).any()
        assert (incident.cause, incident.anomaly) == (oddest.cause, oddest.anomaly)
        told = alerts[alerts["reason"] == incident.reason].iloc[-1]
        assert told[incident.side] == incident.account and told.time >= oddest.time
        assert {told.src, told.dst} == {incident.account, incident.partner}


def test_a_table_keeps_its_order_and_both_libraries_take_the_results(model):
    frame = pd.DataFrame(ROWS, columns=["src", "dst", "time", "weight"]).drop_duplicates("time")
    expected = eager().watch_many(read_log(frame, time_unit="s"))
    assert eager().watch_many(frame[::-1]) == expected.take(slice(None, None, -1))
    for table in (expected, model.incidents(), LinkPredictor().incidents()):
        assert pl.DataFrame(table).shape == pd.DataFrame(table).shape == (table.n_rows, len(table))
    assert pl.DataFrame(expected)["reason"].dtype == pl.String


def test_picking_incidents():
    model = LinkPredictor(bipartite=True, alert_budget=0.1)
    model.learn_many(np.arange(20), np.arange(20), np.arange(20))
    flood(model, 1, np.arange(100) % 20)
    flood(model, np.arange(100, 200), 1)
    sides = [model.incidents(1, side)["side"].tolist() for side in ("src", "dst", None)]
    assert sides[:2] == [["src"], ["dst"]] and sorted(sides[2]) == ["dst", "src"]
    assert model.incidents(side="dst")["account"].tolist() == [1]
    assert (model.incidents(k=1).n_rows, model.incidents("nobody").n_rows) == (1, 0)
    numbers = model.incidents()["incident"].tolist()
    assert model.incidents(numbers={*numbers, 999}) == model.incidents()
    wrong_numbers = ({"numbers": numbers} for numbers in ("a", [None], 1.5))
    for wrong in ({"side": "both"}, {"k": -1}, {"k": 1.5}, {"account": ""}, *wrong_numbers):
        with pytest.raises(ValueError, match=r"side|k must|empty|numbers must"):
            model.incidents(**wrong)


def test_a_flood_on_an_account_and_its_own_fan_out_are_two_incidents(model):
    before = model.incidents().n_rows
    flood(model, np.arange(100, 200), "victim")
    model.watch_many("victim", np.arange(200, 260), model.clock + np.arange(60))
    causes = [model.incidents("victim", side)["cause"].tolist() for side in ("src", "dst")]
    assert causes == [["fan-out"], ["flood"]]
    assert model.incidents().n_rows <= before + 4  # the first senders are merely unlikely ones


def test_incidents_go_with_a_forgotten_id(model, tmp_path):
    flood(model, "mallory", "victim")
    unlikely = next(row for row in model.incidents().records() if row["cause"].startswith("un"))
    model.forget_many(["victim", unlikely["partner"]])
    assert model.incidents("mallory")["partner"].tolist() == [None]
    assert unlikely["incident"] not in model.incidents()["incident"]
    others = model.incidents().take(slice(1, None))
    model.forget("mallory")
    model.save(tmp_path / "model")
    left = LinkPredictor.load(tmp_path / "model").incidents()
    assert left["reason"].tolist() == others["reason"].tolist()
    assert list(map(str, left["account"])) == list(map(str, others["account"]))


def test_an_incident_of_several_unlikely_messages_outlives_one_partner(model):
    dst = model.score_many(7, np.arange(8, 300)).argsort()[:2] + 8
    assert model.watch_many(7, dst, model.clock + DAY + np.array([0, 3600]))["alert"].all()
    [incident] = model.incidents(7, since=model.clock).records()
    model.forget(incident["partner"])
    assert list(model.incidents(7, since=model.clock).records()) == [incident | {"partner": None}]


def test_an_incident_goes_on_after_another_id_is_forgotten(model):
    number = flood(model, "mallory", "victim")["incident"][-1]
    model.forget(0)
    assert model.watch_one("mallory", "victim", model.clock + 1)["incident"] == number


def test_retention_drops_old_incidents(model):
    model.retention = "20d"
    model.learn_one(1, 2, model.clock + 1)
    assert model.incidents()["end"].min() >= model.clock - 20 * DAY


def test_a_wrong_date_leaves_no_trace_in_the_future(model):
    now = model.clock
    model.watch_many("mallory", "victim", np.full(50, 4e9))
    model.learn_one(1, 2, now + 1)
    assert model.incidents()["end"].max() <= now + 1
    assert flood(model, "mallory", "victim")["reason"][-1].count("100 messages in 1.6 minutes")


def test_past_the_limit_the_newest_and_the_oddest_stay(monkeypatch):
    everything = eager()
    everything.watch_many(*columns(ROWS))
    monkeypatch.setattr(detector, "MOST_INCIDENTS", 30)
    model = eager()
    model.watch_many(*columns(ROWS))
    kept, all_of_them = model.incidents()["incident"], everything.incidents()["incident"]
    assert len(kept) <= 30 < len(all_of_them)
    assert {*all_of_them[:3], *np.sort(all_of_them)[-5:]} <= set(kept)


def test_the_budget_can_change(model, community):
    model.alert_budget = 0.2
    later = community.take(slice(-3000, None))
    watched = model.watch_many(*later._replace(time=later.time - later.time[0] + model.clock))
    assert watched["alert"].mean() == pytest.approx(0.2, rel=0.25)
    for wrong in (0, 1, "0.1", None, float("nan")):
        with pytest.raises(ValueError, match="between 0 and 1"):
            model.alert_budget = wrong
    assert model.alert_budget == model.clone().alert_budget == 0.2


def test_a_snapshot_of_the_first_release_knows_what_is_usual():
    model = LinkPredictor.load(Path(__file__).parents[1] / "snapshot" / "format-1" / "directed")
    src, dst, _ = max(model.to_networkx().edges(data="count"), key=lambda edge: edge[2])
    watched = flood(model, src, dst, 3000)
    assert not watched["alert"][0] and "; usually " in watched["reason"][-1]
