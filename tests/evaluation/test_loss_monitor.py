import numpy as np
import pytest

from streamlp import LinkPredictor
from streamlp.evaluation.loss_monitor import LossMonitor
from streamlp.simulation import simulate

SIZE, CHANGE = 40_000, 30_000


@pytest.fixture(scope="module")
def steady():
    return simulate(SIZE, 300, turnover=0.02)


@pytest.fixture(scope="module")
def changing(steady):
    """From CHANGE on, a quarter of the messages go to whoever some other message went to."""
    rows = np.arange(CHANGE, SIZE, 4)
    dst = steady.dst.copy()
    dst[rows] = dst[rows - np.random.default_rng(0).integers(1, 1000, len(rows))]
    messages = steady._replace(dst=dst)
    return messages, LinkPredictor().process_many(*messages)


def watched(messages, scores, size=SIZE):
    monitor = LossMonitor(messages.size)
    for start in range(0, messages.size, size):
        monitor.update(messages.take(slice(start, start + size)), scores[start : start + size])
    return monitor


def test_a_steady_stream_has_no_drift_and_one_percent_of_alerts(steady):
    monitor = watched(steady, LinkPredictor().process_many(*steady))
    assert [drift for drift in monitor.drifts if drift.position > 10_000] == []
    assert monitor.n_flagged / SIZE == pytest.approx(0.01, rel=0.15)


def test_a_change_in_behaviour_is_noticed_soon(changing):
    drift = next(drift for drift in watched(*changing).drifts if drift.position > 10_000)
    assert CHANGE < drift.position < CHANGE + 1500
    assert drift.after > drift.before + 1
    assert drift.time == changing[0].time[drift.position]


def test_batch_sizes_make_no_difference(changing):
    whole, pieces = watched(*changing), watched(*changing, size=37)
    assert (whole.drifts, whole.most_surprising) == (pieces.drifts, pieces.most_surprising)
    np.testing.assert_array_equal(whole.curve(), pieces.curve())


def test_the_most_surprising_are_the_least_likely_of_each_sender():
    messages, scores = simulate(1000, 20), np.full(1000, 0.5)
    scores[[300, 500, 700, 900]] = 2.0**-30, 2.0**-50, 2.0**-40, 0.0
    messages.src[[300, 500, 700]] = 1, 2, 2
    monitor = watched(messages, scores)
    assert [(m.position, m.bits) for m in monitor.most_surprising[:2]] == [(500, 50), (300, 30)]
    assert monitor.curve()[1].min() == 1  # the message that is no target is left out
