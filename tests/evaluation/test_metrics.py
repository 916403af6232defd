import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, ttest_1samp
from sklearn import metrics as sklearn_metrics

from streamlp.evaluation import metrics

tying_scores = st.lists(st.integers(0, 6), min_size=1, max_size=30).map(np.array)


def labelled(positives, negatives):
    return [1] * len(positives) + [0] * len(negatives), np.concatenate([positives, negatives])


def test_a_tie_with_three_rivals_is_rank_two_and_a_half():
    assert metrics.tied_ranks(1.0, np.array([1.0, 1.0, 1.0, 0.0])) == 2.5


def test_auc_is_exact_on_scores_close_together():
    assert metrics.auc(np.array([0.03, 0.04]), np.array([0.01, 0.02])) == 1.0


def test_an_infinite_rank_is_a_miss():
    assert metrics.ranking_metrics(np.array([1, 2.5, 10, np.inf])) == {
        "mrr": pytest.approx(1.5 / 4),
        "hits_at_1": 0.25,
        "hits_at_3": 0.5,
        "hits_at_10": 0.75,
    }


@given(tying_scores, tying_scores)
def test_auc_ap_and_their_curves_match_scikit_learn(positives, negatives):
    truth = labelled(positives, negatives)
    assert metrics.auc(positives, negatives) == pytest.approx(sklearn_metrics.roc_auc_score(*truth))
    assert metrics.average_precision(positives, negatives) == pytest.approx(
        sklearn_metrics.average_precision_score(*truth)
    )
    curves = metrics.curves(positives, negatives)
    false_rate, true_rate, _ = sklearn_metrics.roc_curve(*truth, drop_intermediate=False)
    precision, _, _ = sklearn_metrics.precision_recall_curve(*truth)
    np.testing.assert_allclose(curves.false_positive_rate, false_rate[1:])
    np.testing.assert_allclose(curves.recall, true_rate[1:])
    np.testing.assert_allclose(curves.precision, precision[-2::-1])


@given(tying_scores, tying_scores)
def test_confusion_metrics_match_scikit_learn(positives, negatives):
    labels, scores = labelled(positives, negatives)
    said = (scores > 3).astype(int)
    assert metrics.confusion_metrics(positives > 3, negatives > 3) == pytest.approx(
        {
            "accuracy": sklearn_metrics.accuracy_score(labels, said),
            "kappa": sklearn_metrics.cohen_kappa_score(labels, said),
            "precision": sklearn_metrics.precision_score(labels, said, zero_division=np.nan),
            "sensitivity": sklearn_metrics.recall_score(labels, said),
            "specificity": sklearn_metrics.recall_score(labels, said, pos_label=0),
        },
        nan_ok=True,
    )


def test_calibration_error_weighs_each_bin_by_its_size():
    stated = np.array([0.15, 0.15, 0.15, 0.15, 1.0])
    result = metrics.calibration(stated, np.array([True, False, False, False, False]))
    assert result.observed.tolist() == [0.25, 0.0]
    assert result.error == pytest.approx((4 * 0.1 + 1.0) / 5)


def test_metrics_of_nothing_are_nan():
    nothing = np.empty(0)
    values = [
        metrics.auc(nothing, nothing),
        metrics.average_precision(nothing, nothing),
        metrics.calibration(nothing, nothing).error,
        *metrics.ranking_metrics(nothing).values(),
        *metrics.confusion_metrics(nothing, nothing).values(),
        *metrics.mean_with_interval(nothing),
    ]
    assert all(map(math.isnan, values))


@pytest.mark.parametrize("run_length", [1, 25])
def test_intervals_cover_the_truth_even_when_rows_come_in_runs(run_length):
    random = np.random.default_rng(0)
    samples = np.repeat(random.random((400, 2000 // run_length)), run_length, axis=1)
    covered = [low < 0.5 < high for _, low, high in map(metrics.mean_with_interval, samples)]
    assert 0.92 < np.mean(covered) < 0.98


@pytest.mark.parametrize("size", [1, 2, 10, 500])
def test_equal_values_get_the_exact_binomial_interval(size):
    exact = binomtest(size, size).proportion_ci()
    assert metrics.mean_with_interval(np.ones(size)) == pytest.approx((1, exact.low, 1))
    assert metrics.mean_with_interval(np.zeros(size)) == pytest.approx((0, 0, 1 - exact.low))


@pytest.mark.parametrize("size", [1, 2, 3, 5, 10, 30, 100])
@pytest.mark.parametrize("hit_rate", [0.03, 0.3, 0.7, 0.95])
def test_intervals_cover_the_mrr_of_a_small_sample(size, hit_rate):
    random = np.random.default_rng(size)
    samples = np.where(random.random((300, size)) < hit_rate, 1, 1 / 20)
    truth = hit_rate + (1 - hit_rate) / 20
    covered = [low <= truth <= high for _, low, high in map(metrics.mean_with_interval, samples)]
    assert np.mean(covered) > 0.92


def test_a_large_sample_keeps_the_jackknife_s_interval():
    values = np.random.default_rng(0).random(10_000)
    means = values.reshape(20, -1).mean(axis=1)
    expected = ttest_1samp(means, 0).confidence_interval()
    assert metrics.mean_with_interval(values)[1:] == pytest.approx(expected, abs=1e-5)
