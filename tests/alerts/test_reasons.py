"""A reason is a fact about the log."""

import copy
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamlp import LinkPredictor
from streamlp.utils.formatting import duration

HOUR, DAY = 3600, 86_400
_COUNT = re.compile(r"(\d+) (message|new contact|sender)s?\b(?: that one destination got)?(.*?);")


def facts(rows, verdict):
    """Each (count, span) that the newest row's reason may state: those since some moment."""
    src, dst, now = rows[-1]
    noun = _COUNT.search(verdict["reason"])[2]
    is_received = verdict["cause"] == "flood"
    own = [row for row in rows if row[is_received] == (dst if is_received else src)]
    for start in range(len(own)):
        since, lately = own[start][2], own[start:]
        old = {frozenset(row[:2]) for row in rows if row[2] < since}
        span = f" in {duration(now - since)}" if now > since else " at once"
        if noun == "message":
            yield len(lately), span
        elif noun == "sender":  # those heard from in the day before may be left out
            yield from ((count + 1, span) for count in range(len({row[0] for row in lately})))
        else:
            new = {row[1] for row in lately if frozenset(row[:2]) not in old}
            yield from ((count + 1, span) for count in range(len(new)))


@settings(max_examples=10)
@given(st.integers(0, 2**32))
def test_every_count_is_in_the_log(seed):
    random = np.random.default_rng(seed)
    gaps = random.choice([0, 1, 60, HOUR, DAY, 9 * DAY], 400, p=[0.7, 0.1, 0.1, 0.05, 0.03, 0.02])
    src, dst = random.zipf(1.6, (2, 400)) % 40
    rows = zip(src, dst + 1, gaps.cumsum().tolist(), strict=True)
    rows = [row for row in rows if row[0] != row[1]]
    watched = LinkPredictor(alert_budget=0.5).watch_many(*zip(*rows, strict=True))
    assert set(watched["cause"]) >= {"burst", "flood"}
    for position, verdict in enumerate(watched.records()):
        if verdict["alert"] and verdict["cause"] != "unlikely destination":
            count, _, span = _COUNT.search(verdict["reason"]).groups()
            stated = int(count), span.split(" after ")[0]
            true = {(n, "" if n == 1 else text) for n, text in facts(rows[: position + 1], verdict)}
            assert stated in true, verdict["reason"]


@pytest.mark.parametrize("closes", [False, True])
def test_a_pair_repeated_at_one_time_counts_once(model, closes):
    time, senders = model.clock + DAY, list(range(1000, 1030))
    for _ in range(3):
        reasons = model.watch_many(senders, "victim", time)["reason"]
        if closes:
            model.close_timestamp()
    assert reasons[-1] == "got 90 messages at once; the account is new"
    strangers = [f"stranger {i}" for i in range(20)]
    for _ in range(2):
        model.watch_many([7] * 20 + [8] * 20, strangers * 2, time)
    assert model.incidents(7)["reason"][0].startswith("20 new contacts at once")


def test_an_unlikely_message_and_its_copies_are_one_alert(model):
    time = model.clock + DAY
    dst = model.score_many(7, np.arange(8, 300), time).argmin() + 8
    assert model.watch_many(7, [dst] * 3, time)["alert"].tolist() == [True, False, False]


def test_only_the_sender_of_most_of_a_flood_is_blamed_for_it(model):
    for _ in range(30):  # so much is usual for them
        model.learn_many("busy", np.arange(200) % 3, model.clock + DAY + np.arange(200))
    start = model.clock + DAY
    model.learn_many("busy", np.arange(100) % 3, start + np.arange(100))
    watched = model.watch_many(["a", "b", "c", "busy"] * 20, "victim", start + 100 + np.arange(80))
    assert watched["reason"][-1].startswith("got 80 messages")
    reason = model.watch_many("busy", "other", start + 200 + np.arange(60))["reason"][-1]
    assert reason == (
        "sent most of the 60 messages that one destination got in 59 seconds; that id is new"
    )


def test_later_ordinary_mail_does_not_water_a_reason_down(model):
    start = model.clock + DAY
    model.watch_many(7, np.arange(300) % 20 + 8, start + 2 * np.arange(300))
    reason = model.incidents(7)["reason"][0]
    later = model.watch_many(7, 8, start + 1200 * np.arange(1, 12))
    assert later["alert"].any() and model.incidents(7)["reason"][0] == reason


def dormant(**settings):
    """Ana wrote twice a day for 20 days, and then for 60 only the others did."""
    model = LinkPredictor(alert_budget=0.05, **settings)
    for day in range(80):
        senders = ["cy", "di"] + ["ana"] * 2 * (day < 20)
        model.learn_many(senders, "bo", day * DAY + 60 * np.arange(len(senders)))
    return model


def test_what_is_usual_for_a_waking_account_includes_its_silence():
    reason = dormant().watch_many("ana", "bo", 80 * DAY + np.arange(9))["reason"][-1]
    assert reason == "9 messages in 8 seconds after 61 days of silence; usually 4 a week"


def test_one_message_on_the_day_before_does_not_hide_a_waking():
    model = dormant()
    model.learn_one("ana", "bo", 80 * DAY)
    reason = model.watch_many("ana", "bo", 81.5 * DAY + 200 * np.arange(9))["reason"][-1]
    assert reason.startswith("10 messages in 1.5 days after 61 days of silence")


def test_in_an_undirected_graph_a_silence_is_at_both_ends():
    model = dormant(directed=False)
    model.learn_one("cy", "ana", 80 * DAY)
    model.learn_many("cy", "bo", DAY * np.arange(81, 120))
    reason = model.watch_many("ana", "bo", 120 * DAY + np.arange(9))["reason"][-1]
    assert "after 40 days of silence" in reason


@pytest.mark.parametrize("sender", ["mallory", "someone else"])
def test_wrong_dates_neither_hide_a_burst_nor_make_silences(model, sender):
    start, clean = model.clock + HOUR, copy.deepcopy(model)
    for wave in range(20):
        times = start + 10 * wave + np.arange(10)
        ours, theirs = (one.watch_many("mallory", np.arange(10), times) for one in (model, clean))
        model.learn_one(sender, 1, 4e9)
    assert model.n_early >= 19 and ours["reason"].tolist() == theirs["reason"].tolist()
    model.learn_one(1, 2, start + 300)
    clean.learn_one(1, 2, start + 300)
    senders = np.arange(2, 300).repeat(3)
    ours, theirs = (one.watch_many(senders, senders + 1, start + 400) for one in (model, clean))
    assert (ours["cause"] == "waking").sum() == (theirs["cause"] == "waking").sum()


def test_a_bystander_of_one_sender_s_flood_is_no_alert(model, community):
    src, victim, start = community.src[-1], community.dst[-1], model.clock + 60
    model.watch_many("mallory", victim, start + np.arange(300))
    assert not model.watch_one(src, victim, start + 300)["alert"]
