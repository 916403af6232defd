"""What `watch_many` catches, and what it says of it."""

import re

import numpy as np
import pytest

from replay.attacks import LONG_KINDS, attacked
from replay.planting import Stream
from streamlp import LinkPredictor, read_log
from streamlp.evaluation.metrics import auc
from streamlp.utils.formatting import duration

HOUR, DAY = 3600, 86_400


def busiest(ids):
    return int(np.bincount(ids).argmax())


def regular(community):
    """Someone who writes about once a day, and has done so lately."""
    counts = np.bincount(community.src)
    return next(int(src) for src in community.src[::-1] if 60 < counts[src] < 150)


def strangers(model, src):
    graph = model.to_networkx().to_undirected()
    return sorted(set(graph) - set(graph[src]) - {src})


def every(model, seconds, count, after=DAY / 2):
    return model.clock + after + seconds * np.arange(count)


def the_incident(model, watched):
    """The one that these messages' alerts make. It leads the list."""
    top = next(model.incidents().records())
    assert set(watched["incident"][-5:]) == {top["incident"]}
    return top


def test_a_burst_to_the_usual_contacts(model, community):
    src = regular(community)
    usual = np.resize(community.dst[community.src == src], 300)
    times = every(model, 2, 300)
    top = the_incident(model, watched := model.watch_many(src, usual, times))
    assert (top["account"], top["side"], top["cause"]) == (src, "src", "burst")
    assert top["reason"].startswith("300 messages in 10 minutes; usually ")
    assert (top["end"], top["alerts"]) == (
        times[-1],
        (watched["incident"] == top["incident"]).sum(),
    )
    assert watched["alert"][30:].all()


def test_the_twentieth_stranger_is_odder_than_the_first(model, community):
    src = regular(community)
    watched = model.watch_many(src, strangers(model, src)[:30], every(model, 4, 30))
    assert watched["alert"][10:].all() and watched["anomaly"][19] > watched["anomaly"][0] + 1
    assert watched["reason"][-1].startswith("30 new contacts in 1.9 minutes; usually ")
    assert the_incident(model, watched)["cause"] == "fan-out"


def test_a_flood_is_filed_under_its_victim(model, community):
    victim = regular(community)
    senders = strangers(model, victim)[:120]
    top = the_incident(model, model.watch_many(senders, victim, every(model, 0, 120)))
    assert (top["account"], top["side"], top["cause"]) == (victim, "dst", "flood")
    assert top["reason"].startswith("heard from 120 senders at once; usually ")


def test_a_flood_from_one_sender_is_one_incident(model, community):
    src, before = busiest(community.src), model.incidents().n_rows
    top = the_incident(model, model.watch_many(src, "new", every(model, 1, 400)))
    assert (top["account"], top["partner"]) == (src, "new")
    assert model.incidents().n_rows == before + 1


def test_a_dormant_account_wakes_but_nobody_does_after_a_gap_in_the_stream(community):
    src, stop = regular(community), community.size // 2
    usual = np.resize(community.dst[:stop][community.src[:stop] == src], 12)
    is_kept = (community.src != src) | (np.arange(community.size) < stop)
    model, paused = LinkPredictor(), LinkPredictor()
    model.learn_many(*community.take(is_kept))
    paused.learn_many(*community.take(slice(stop)))
    times = every(model, 120, 12)
    silence = duration(times[0] - community.time[is_kept & (community.src == src)][-1])
    reason = model.watch_many(src, usual, times)["reason"][-1]
    assert reason.startswith(f"12 messages in 22 minutes after {silence} of silence; usually ")
    assert "waking" not in paused.watch_many(src, usual, times)["cause"].tolist()


def test_an_unlikely_destination_keeps_the_reason_that_it_had(model, community):
    src, time = regular(community), model.clock + HOUR
    others = strangers(model, src)
    scores = model.score_many(src, others, time)
    row = model.watch_one(src, others[scores.argmin()], time)
    odds = re.match(r"wrote to a stranger, against odds of ([\d,]+) to 1; usually", row["reason"])
    assert float(odds[1].replace(",", "")) == pytest.approx(1 / scores.min(), rel=0.05)
    model.learn_many(src, others[scores.argmin()], every(model, DAY, 5))
    assert model.incidents(numbers=row["incident"])["reason"].tolist() == [row["reason"]]


def test_what_is_usual_is_the_account_s_mean_a_day():
    model = LinkPredictor()
    model.learn_many("ana", "bo", np.arange(0, 50 * DAY, DAY / 3))
    reason = model.watch_many("ana", ["bo", "cy"] * 40, 50 * DAY + np.arange(80))["reason"][-1]
    assert reason == "80 messages in 1.3 minutes; usually 3 a day"


def test_a_slow_attack_is_told_over_its_whole_length(model, community):
    src = regular(community)
    usual = np.resize(community.dst[community.src == src], 240)
    watched = model.watch_many(src, usual, every(model, 180, 240, after=3 * DAY))
    assert watched["reason"][-1].startswith("240 messages in 12 hours")


def test_a_steady_attack_s_incident_counts_all_of_it(model, community):
    src = regular(community)
    by_score = sorted(strangers(model, src), key=lambda dst: model.score_one(src, dst))
    model.watch_many(src, by_score[:60], every(model, 200, 60, after=3 * DAY))
    assert model.incidents(src)["reason"][0].startswith("60 new contacts in 3.3 hours")


def test_an_attack_does_not_teach_that_it_is_normal(model, community):
    src = regular(community)
    dst = community.dst[community.src == src][-1]
    peaks = [
        model.watch_many(src, dst, every(model, 1, 500, 3 * DAY))["anomaly"].max() for _ in "123"
    ]
    assert peaks[0] - 1.5 < peaks[2] > 5


def test_a_habit_does(model):
    alerts = [model.watch_many("robot", "log", every(model, 5, 60, DAY))["alert"] for _ in range(9)]
    assert alerts[0].sum() > 30 and not alerts[-1].any()


def test_an_attack_does_not_eat_the_budget(community):
    half, rest = community.take(slice(9000)), community.take(slice(9000, 12_000))
    flagged = []
    for size in (1, 2000):
        model = LinkPredictor()
        model.watch_many(*half)
        model.watch_many("robot", "log", np.full(size, half.time[-1]))
        flagged.append(model.watch_many(*rest)["alert"].sum())
    assert flagged[1] > 0.7 * flagged[0] > 10


@pytest.mark.parametrize("share", [0.01, 0.1])
def test_a_steady_stream_spends_its_budget(community, share):
    watched = LinkPredictor(alert_budget=share).watch_many(*community)
    assert watched["alert"].mean() == pytest.approx(share, rel=0.25)
    assert not watched["alert"][: round(1 / share)].any()


def test_planted_attacks_are_caught_in_real_mail(data_file):
    mail = read_log(data_file("email-Eu-core-temporal.txt.gz")).messages().take(slice(70_000))
    stream = Stream(mail.src.astype(int), mail.dst.astype(int), mail.time)
    outcome = attacked(stream, LinkPredictor(), seed=0, each=3)
    ranks = outcome.ranks[np.isin(outcome.kinds, LONG_KINDS)]
    assert np.isfinite(ranks).sum() >= 11 and np.median(ranks) < 10


def test_attacks_stand_out_in_network_traffic(data_file):
    rows = np.loadtxt(data_file("darpa.csv.gz"), int, delimiter=",", skiprows=1, max_rows=500_000)
    anomaly, is_attack = LinkPredictor().watch_many(*rows.T[:3])["anomaly"], rows[:, 3] == 1
    assert auc(anomaly[is_attack], anomaly[~is_attack]) > 0.95
