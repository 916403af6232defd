"""The clock follows the stream: wrong dates, skewed producers, real gaps and unsorted batches."""

import copy
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamlp import LinkPredictor
from streamlp.alerts import surprise
from streamlp.simulation import simulate
from streamlp.stream.clock import REMEMBERED
from streamlp.stream.times import DAY, YEAR
from tests.streams import behaviour, chatter, columns, learned, new_model

STREAM = simulate(6000)
BEFORE, AFTER = STREAM.take(slice(3000)), STREAM.take(slice(3000, None))
IN_2099 = 4070908800
WILD = {
    "one in 2099": [IN_2099],
    "one in milliseconds": [BEFORE.time[-1] * 1000],
    "a mail to five": [IN_2099] * 5,
    "twenty in milliseconds": (BEFORE.time[-1] + np.arange(20)) * 1000,
    "1,500 in milliseconds": (BEFORE.time[-1] + np.arange(1500)) * 1000,
    "two in twenty years": BEFORE.time[-1] + 20 * YEAR + np.arange(2),
    "two unlike": [IN_2099, 1.7e12],
}


def bits(model, messages):
    return surprise(model.process_many(*messages)).mean()


def trained(**settings):
    model = LinkPredictor(**settings)
    model.learn_many(*BEFORE)
    return model


@pytest.mark.parametrize("meanwhile", ["nothing", "a query", "a snapshot"])
@pytest.mark.parametrize("wild", WILD.values(), ids=WILD)
def test_wild_timestamps_spoil_nothing(wild, meanwhile, tmp_path):
    clean, model = trained(retention="20d"), trained(retention="20d")
    clean.learn_many(1, 2, [BEFORE.time[-1]] * len(wild))
    for time in wild:
        model.learn_one(1, 2, time)
    if meanwhile == "a query":
        model.recommend(1)
    elif meanwhile == "a snapshot":
        model.save(tmp_path / "model")
        model = LinkPredictor.load(tmp_path / "model")
    assert bits(model, AFTER) <= 1.02 * bits(clean, AFTER)
    assert (model.clock, model.n_early) == (clean.clock, min(len(set(wild)), REMEMBERED))
    assert model.n_late < len(set(wild))
    assert set(model.to_networkx().edges) == set(clean.to_networkx().edges)
    rates = [one.rate_many(AFTER.src[-500:], AFTER.dst[-500:], one.clock) for one in (model, clean)]
    assert rates[0].sum() == pytest.approx(rates[1].sum(), rel=0.15 if len(wild) < 100 else 0.5)


@pytest.mark.parametrize("position", [0, 1, 2, 10, 40])
def test_a_wild_timestamp_at_the_start(position):
    time = BEFORE.time.copy()
    time[position] = IN_2099
    model, clean = LinkPredictor(retention="5d"), trained(retention="5d")
    model.learn_many(BEFORE.src, BEFORE.dst, time)
    assert (model.clock, model.n_early, model.n_links) == (clean.clock, 1, clean.n_links)
    assert model.n_late < 10


@pytest.mark.parametrize("per_day", [60, 600])
def test_a_wrong_month_among_whole_days(per_day):
    stream = STREAM._replace(time=np.arange(STREAM.size) // per_day * DAY)
    clean, model = LinkPredictor(retention="30d"), LinkPredictor(retention="30d")
    clean.learn_many(*stream)
    stream.time[5000] += 61 * DAY
    model.learn_many(*stream)
    assert (model.clock, model.n_early, model.n_links) == (clean.clock, 1, clean.n_links)
    assert model.n_late < 8


def test_a_query_at_the_real_time_is_answered_while_a_wild_timestamp_waits():
    clean, model = trained(), trained()
    model.learn_one(1, 2, IN_2099)
    assert model.recommend(1, time=clean.clock + 5) == clean.recommend(1, time=clean.clock + 5)
    assert model.recommend(1) == clean.recommend(1)
    assert model.score_one(1, 2, clean.clock) == clean.score_one(1, 2, clean.clock)
    with pytest.raises(ValueError, match="before the model's clock"):
        model.recommend(1, time=clean.clock - 1)


@pytest.mark.parametrize("position", [0, 3100])
@pytest.mark.parametrize("size", [10, 1000, 6000])
def test_wrong_years_among_whole_years_in_batches_of_any_size(position, size):
    stream = STREAM._replace(time=(2006 + np.arange(STREAM.size) // 1000) * YEAR)
    stream.time[position : position + 2] = 2099 * YEAR, 2100 * YEAR
    model = LinkPredictor()
    for start in range(0, stream.size, size):
        model.learn_many(*stream.take(slice(start, start + size)))
    assert (model.clock, model.n_early) == (2011 * YEAR, 2)
    assert model.n_late < 16


def test_rows_without_a_date_before_the_stream_do_not_hold_it_back():
    model = LinkPredictor()
    model.learn_many(1, 2, np.zeros(100))
    model.learn_many(*BEFORE._replace(time=BEFORE.time * (np.arange(BEFORE.size) % 20 != 10)))
    assert (model.clock, model.n_early, model.n_late) == (BEFORE.time[-1], 0, 150)


def test_a_real_gap_of_ten_years():
    model, later = trained(retention="90d"), AFTER._replace(time=AFTER.time + 10 * YEAR)
    model.learn_one("first", "back", later.time[0] - 1)
    assert model.clock == later.time[0] - 1
    model.learn_many(*later)
    assert (model.clock, model.n_late, model.n_early) == (later.time[-1], 0, 0)
    links = [("first", "back"), *zip(later.src.tolist(), later.dst.tolist(), strict=True)]
    assert set(map(frozenset, model.to_networkx().edges)) == set(map(frozenset, links))


@pytest.mark.parametrize("gap", [0.001, 1, 15])
@pytest.mark.parametrize("burst", [1, 5, 20])
def test_one_producer_in_ten_is_four_minutes_ahead(gap, burst):
    random = np.random.default_rng(0)
    time = np.cumsum(random.exponential(gap, STREAM.size))
    is_ahead = (random.random(STREAM.size // burst) < 0.1).repeat(burst)
    skewed = bits(LinkPredictor(), STREAM._replace(time=time + 240 * is_ahead))
    assert skewed < 1.05 * bits(LinkPredictor(), STREAM._replace(time=time))


@pytest.mark.parametrize("lag", [3600, 30 * DAY])
def test_stragglers_are_late_and_move_nothing(lag):
    time = STREAM.time - lag * (np.random.default_rng(0).random(STREAM.size) < 0.05)
    model = LinkPredictor()
    model.learn_many(STREAM.src, STREAM.dst, time)
    assert (model.n_late, model.n_early) == (sum(time < np.maximum.accumulate(time)), 0)


def test_an_older_log_after_a_newer_one_is_late():
    model = LinkPredictor()
    model.learn_many(*AFTER.take(slice(50)))
    model.learn_many(*BEFORE)
    assert (model.clock, model.n_late) == (AFTER.time[49], BEFORE.size)


ORDERS = {
    "newest first": lambda size: np.arange(size)[::-1],
    "shuffled": lambda size: np.random.default_rng(0).permutation(size),
    "by sender": lambda size: np.argsort(AFTER.src[:size], kind="stable"),
    "two exports joined": lambda size: np.r_[0:size:2, 1:size:2],
    "newest first on each page": lambda size: np.arange(size).reshape(-1, 15)[:, ::-1].ravel(),
    "the last fifth first": lambda size: np.roll(np.arange(size), size // 5),
    "the later half first": lambda size: np.roll(np.arange(size), size // 2),
}


@pytest.mark.parametrize("size", [30, 3000])
@pytest.mark.parametrize("order", ORDERS.values(), ids=ORDERS)
def test_an_unsorted_batch_is_refused(order, size):
    model = trained()
    before = behaviour(model)
    for learn in (model.learn_many, model.process_many):
        with pytest.raises(ValueError, match=r"(newest first|not in time order).*sort them"):
            learn(*AFTER.take(order(size)))
    assert behaviour(model) == before


@pytest.mark.parametrize("kind", ["directed", "bipartite", "retention"])
@settings(max_examples=15)
@given(
    errors=st.dictionaries(st.integers(0, 149), st.sampled_from([-50, 30, 500, 1e9]), max_size=9),
    run=st.tuples(st.integers(0, 149), st.integers(0, 12)),
    cuts=st.lists(st.integers(0, 150), max_size=5),
)
def test_batch_sizes_and_snapshots_change_nothing(kind, errors, run, cuts, tmp_path_factory):
    errors = dict.fromkeys(range(run[0], sum(run)), 1e7) | errors
    rows = [(a, b, t + errors.get(i, 0), w) for i, (a, b, t, w) in enumerate(chatter(150))]
    one_by_one, scoring, path = new_model(kind), new_model(kind), tmp_path_factory.mktemp("m") / "m"
    for row in rows:
        one_by_one.learn_one(*row)
    scores = [scoring.process_many(*row).item() for row in rows]
    assert all(0 <= score <= 1 for score in scores)
    in_parts = new_model(kind)
    for start, stop in pairwise([0, *sorted(cuts), len(rows)]):
        try:
            assert in_parts.process_many(*columns(rows[start:stop])).tolist() == scores[start:stop]
        except ValueError as error:  # too disorderly for a batch
            assert "time order" in str(error)
            for row in rows[start:stop]:
                in_parts.learn_one(*row)
        in_parts.save(path)
        in_parts = LinkPredictor.load(path)
    assert behaviour(in_parts) == behaviour(one_by_one) == behaviour(scoring)


def test_a_bad_id_after_a_rewind_leaves_the_model_as_it_was():
    model = learned([*chatter(60), ("n1", "n2", IN_2099, 1.0)])
    before = copy.deepcopy(model)
    with pytest.raises(ValueError, match="empty"):
        model.learn_many(["n1", "n2"], ["n2", ""], [200, 201])
    assert behaviour(model) == behaviour(before)
