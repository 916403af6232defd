import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamlp.alerts import AlertBudget, surprise


def steady(size, seed=0):
    return np.random.default_rng(seed).gamma(2.0, 2.0, size)


def test_surprise_is_in_bits():
    assert surprise([0.25, 1.0]).tolist() == [2.0, 0.0]
    assert math.copysign(1, surprise([1.0])[0]) == 1


def test_a_message_that_is_no_target_is_never_an_alert():
    assert not AlertBudget(0.1).flag(surprise(np.zeros(1000))).any()


@pytest.mark.parametrize("share", [0.001, 0.01, 0.2])
def test_a_steady_stream_spends_the_budget_on_its_most_surprising_messages(share):
    values = steady(200_000)
    flags = AlertBudget(share).flag(values)
    assert flags.mean() == pytest.approx(share, rel=0.1)
    assert np.mean(values[flags] > np.quantile(values, 1 - share)) > 0.85


def test_the_budget_holds_when_surprise_rises_or_ties():
    rising = steady(100_000) + np.linspace(0, 8, 100_000)
    assert AlertBudget().flag(rising).mean() == pytest.approx(0.01, rel=0.15)
    assert AlertBudget().flag(np.round(steady(100_000))).mean() == pytest.approx(0.01, rel=0.15)


def test_an_early_outlier_does_not_silence_the_alerts():
    assert AlertBudget().flag(np.r_[60.0, steady(10_000)]).sum() == pytest.approx(100, abs=15)


def test_the_first_messages_only_set_the_threshold():
    assert not AlertBudget(0.01).flag(np.arange(100.0)).any()


@given(st.lists(st.integers(0, 600)))
def test_batch_sizes_and_a_trip_through_json_make_no_difference(cuts):
    values = steady(600)
    whole = AlertBudget(0.05)
    expected = whole.flag(values)

    budget, flags = AlertBudget(0.05), []
    for piece in np.split(values, sorted(cuts)):
        flags += budget.flag(piece).tolist()
        budget = AlertBudget(**json.loads(json.dumps(budget.state())))
    assert flags == expected.tolist()
    assert budget == whole
    assert budget.n_flagged == expected.sum()


@pytest.mark.parametrize("share", [0, 1, 5, -0.1, math.nan])
def test_a_budget_that_is_no_share_is_refused(share):
    with pytest.raises(ValueError, match="between 0 and 1"):
        AlertBudget(share)
