"""`rate` against planted rates: as a forecast, as the stream goes on, and after upsets."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replay import rates as script
from streamlp import LinkPredictor
from streamlp.stream.times import DAY, HOUR, YEAR
from tests.activity.planted import (
    DST,
    LEAVERS,
    NIGHT,
    OFFICE,
    SRC,
    WEEK,
    WEEKEND,
    planted,
    true_rates,
)

NOW = 8 * WEEK
NEXT_WEEK = NOW + HOUR * (np.arange(168) + 0.5)
STREAM = planted(10)


def until(time):
    model = LinkPredictor()
    model.learn_many(*STREAM.take(STREAM.time < time))
    model.close_timestamp()
    return model


def pace(model, times):
    model.close_timestamp()
    return model.inspect().messages_per_day(times)


@pytest.fixture(scope="module")
def model():
    return until(NOW)


@pytest.fixture(scope="module")
def forecast(model):
    """The next week's rates, and the true ones, as [hour, pair]."""
    return np.array([model.rate_many(SRC, DST, time) for time in NEXT_WEEK]), true_rates(NEXT_WEEK)


def test_each_day_of_the_next_week_adds_up(forecast):
    ours, true = (rates.reshape(7, -1).sum(axis=1) for rates in forecast)
    assert true[0] > 6 * true[-1]
    assert ours[:5] == pytest.approx(true[:5], rel=0.12)
    assert ours[5:] == pytest.approx(true[5:], rel=0.35)


def test_the_stream_is_quiet_in_the_evening(model):
    ours, true = pace(model, NEXT_WEEK), true_rates(NEXT_WEEK).sum(axis=1)
    assert ours[true < 25].mean() < ours[true > 500].mean() / 20
    assert abs(ours - true).sum() < 0.15 * true.sum()


@pytest.mark.parametrize("team", [OFFICE, NIGHT, WEEKEND], ids=["office", "night", "weekend"])
def test_a_team_has_its_own_hours(forecast, team):
    ours, true = (rates[:, np.isin(SRC, team)].sum(axis=1) for rates in forecast)
    at_work = true > true.min()
    assert ours[at_work].mean() == pytest.approx(true[at_work].mean(), rel=0.35)
    assert ours[~at_work].mean() < ours[at_work].mean() / 5


def test_pairs_are_calibrated_at_every_rate(forecast):
    ours, true = (rates[:, ~np.isin(SRC, LEAVERS)].mean(axis=0) for rates in forecast)
    for bucket in np.array_split(ours.argsort(), 5):
        assert ours[bucket].sum() == pytest.approx(true[bucket].sum(), rel=0.35)


def test_those_who_fell_silent_are_expected_to_stay_so(forecast):
    before = true_rates(NEXT_WEEK - NOW)[:, np.isin(SRC, LEAVERS)].sum()
    assert forecast[0][:, np.isin(SRC, LEAVERS)].sum() < before / 50


def test_the_script_finds_it_calibrated_both_ways(monkeypatch):
    monkeypatch.setattr(script, "PROBES", 300)
    results = {name: way(LinkPredictor(), STREAM, NOW, 7) for name, way in script.WAYS.items()}
    for result in results.values():
        assert result.hours.came.sum() == np.count_nonzero(STREAM.time // WEEK == 8)
        assert result.hours.expected.sum() == pytest.approx(result.hours.came.sum(), rel=0.06)
        for tally in result.buckets.values():
            is_full = tally.came > 200
            assert tally.came.sum() == result.hours.came.sum()
            assert tally.expected[is_full] == pytest.approx(tally.came[is_full], rel=0.25)
    assert "| planted | a day ahead | 7 |" in script.tables({"planted": results})["stream"]


def test_rates_sum_to_the_streams(model):
    src, dst = np.divmod(np.arange(48 * 48), 48)
    for time in (model.clock + 1, NOW + 3.5 * DAY):
        total = model.rate_many(src, dst, time).sum()
        assert total == pytest.approx(pace(model, [time])[0], rel=0.02)


def test_a_rate_does_not_depend_on_the_others_in_the_call(model):
    times = NOW + 7 * HOUR * (np.arange(len(SRC)) % 5)
    alone = [model.rate_one(*query) for query in zip(SRC, DST, times, strict=True)]
    assert model.rate_many(SRC, DST, times).tolist() == alone


def test_a_burst_raises_its_pair_and_then_fades():
    random, model = np.random.default_rng(0), LinkPredictor()
    starts, senders = np.cumsum(random.exponential(2 * HOUR, 600)), random.integers(20, size=600)
    sizes = random.geometric(1 / 8, 600)
    time = np.concatenate(
        [
            start + random.exponential(20, size).cumsum()
            for start, size in zip(starts, sizes, strict=True)
        ]
    )
    src = senders.repeat(sizes)[time.argsort()]
    model.learn_many(src, src + 1, np.sort(time))
    usual, start = 8 * 12 / 20, model.clock + HOUR
    model.learn_many(3, 4, start + 20 * np.arange(5))
    assert model.rate_one(3, 4, model.clock + 10) > 100 * usual
    assert model.rate_one(9, 10, model.clock + 10) < 5 * usual
    tomorrow = model.rate_many(3, 4, model.clock + DAY + HOUR * np.arange(24))
    assert usual / 2 < tomorrow.mean() < 3 * usual


def test_a_forecast_counts_the_rest_of_each_burst():
    random, model = np.random.default_rng(0), LinkPredictor()
    starts, senders = np.cumsum(random.exponential(HOUR, 1500)), random.integers(20, size=1500)
    sizes = np.where(senders < 10, 1, 6)  # all start equally often
    time = starts.repeat(sizes) + random.uniform(0, 300, sizes.sum())
    model.learn_many(senders.repeat(sizes)[time.argsort()], 20, np.sort(time))
    tomorrow = model.clock + DAY + HOUR * np.arange(24)
    rates = np.array([model.rate_many(np.arange(20), 20, time) for time in tomorrow])
    assert rates[:, 10:].sum() / rates[:, :10].sum() == pytest.approx(6, rel=0.4)


@pytest.mark.parametrize("hours_a_day", [8, 24])
def test_a_steady_sender_is_not_taken_for_a_bursty_one(hours_a_day):
    random, model, true = np.random.default_rng(0), LinkPredictor(), np.array([400, 80, 16, 4])
    time = np.sort(DAY * np.arange(30).repeat(500) + random.uniform(0, hours_a_day * HOUR, 15000))
    model.learn_many(random.choice(4, len(time), p=true / 500), 4, time)
    rates = [model.rate_many(np.arange(4), 4, 31 * DAY + HOUR * hour) for hour in range(24)]
    assert np.mean(rates, axis=0) == pytest.approx(true, rel=0.35)


def test_one_flood_is_no_habit():
    model, flood = until(6 * WEEK + 20 * HOUR), 6 * WEEK + 20 * HOUR + np.arange(3000)
    model.learn_many(0, 1, flood)
    model.learn_many(*STREAM.take((STREAM.time > flood[-1]) & (STREAM.time < NOW)))
    noon, evening = pace(model, NOW + HOUR * np.array([12.5, 20.5]))
    assert evening < noon / 10


def test_a_stream_that_stops_is_given_up_and_recovers_when_it_returns(model):
    usual, later = true_rates(NEXT_WEEK).sum(axis=1).mean(), 104 * WEEK
    assert pace(model, NEXT_WEEK + later).mean() < usual / 50
    model, back = copy.deepcopy(model), STREAM.take(STREAM.time > NOW)
    model.learn_many(back.src, back.dst, back.time + later)
    assert pace(model, NEXT_WEEK + later + 2 * WEEK).mean() == pytest.approx(usual, rel=0.25)


@pytest.mark.parametrize("unit", [DAY, YEAR], ids=["dates", "years"])
def test_coarse_times_show_no_time_of_day(unit):
    model, time = LinkPredictor(), unit * np.arange(30).repeat(200)
    model.learn_many(np.arange(6000) % 20, 20, time)
    rates = pace(model, 30 * unit + HOUR * np.array([0, 6, 12]))
    assert rates == pytest.approx(200 * DAY / unit, rel=0.15)


def test_habits_go_with_a_forgotten_id_and_stay_with_the_others(model):
    model, time = copy.deepcopy(model), NOW + 2 * HOUR
    before = model.rate_many(NIGHT[2:-2], NIGHT[3:-1], time)
    model.forget_many(OFFICE[:2])
    assert model.rate_many(NIGHT[2:-2], NIGHT[3:-1], time) == pytest.approx(before, rel=0.1)
    assert model.rate_one(0, 5, time) == model.rate_one("stranger", 5, time)


def test_a_wrong_date_leaves_the_forecast_as_it_was(model):
    wronged = copy.deepcopy(model)
    wronged.learn_one(0, 1, 130 * YEAR)
    wronged.close_timestamp()
    wronged.learn_one(1, 2, NOW)
    assert wronged.n_early == 1
    ours, theirs = (pace(one, NEXT_WEEK).reshape(7, -1).sum(axis=1) for one in (wronged, model))
    assert ours == pytest.approx(theirs, rel=0.25)


def test_one_short_burst_is_not_forecast_to_go_on():
    model = LinkPredictor()
    model.learn_many("a", "b", range(10))
    assert pace(model, [10]) == pytest.approx(DAY, rel=0.4)
    assert 1 < pace(model, [DAY]) < 20


@settings(max_examples=30)
@given(st.lists(st.sampled_from([0, 1e-300, 1e-3, 1, HOUR, DAY, 99 * YEAR, 1e14]), max_size=40))
def test_rates_are_finite_whatever_the_gaps(gaps):
    for origin in (0, -8e15):
        model = LinkPredictor()
        model.learn_many(np.arange(len(gaps)) % 3, 1, origin + np.cumsum(gaps))
        rates = model.rate_many(0, 1, max(model.clock, origin) + np.array([0, 1, DAY, 4e15]))
        assert ((rates >= 0) & (rates < np.inf)).all()
