import numpy as np
import pytest

from streamlp import LinkPredictor
from streamlp.alerts import surprise
from streamlp.evaluation.loss_monitor import LossMonitor
from streamlp.simulation import simulate
from streamlp.utils.table import Table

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
    return messages, LinkPredictor().watch_many(*messages)


def watched(messages, rows, size=SIZE):
    monitor = LossMonitor(messages.size)
    for start in range(0, messages.size, size):
        part = slice(start, start + size)
        monitor.update(messages.take(part), rows.take(part))
    return monitor


def test_a_steady_stream_has_no_drift_and_one_percent_of_alerts(steady):
    monitor = watched(steady, LinkPredictor().watch_many(*steady))
    assert [drift for drift in monitor.drifts if drift.position > 10_000] == []
    assert monitor.n_flagged / SIZE == pytest.approx(0.01, rel=0.15)


def test_a_change_in_behaviour_is_noticed_soon(changing):
    drift = next(drift for drift in watched(*changing).drifts if drift.position > 10_000)
    assert CHANGE < drift.position < CHANGE + 1500
    assert drift.after > drift.before + 1
    assert drift.time == changing[0].time[drift.position]


def test_batch_sizes_make_no_difference(changing):
    whole, pieces = watched(*changing), watched(*changing, size=37)
    assert (whole.drifts, whole.incidents) == (pieces.drifts, pieces.incidents)
    np.testing.assert_array_equal(whole.curve(), pieces.curve())


def test_a_message_that_is_no_target_is_left_out():
    messages, scores = simulate(1000, 20), np.where(np.arange(1000) == 900, 0, 0.5)
    rows = Table(score=scores, surprise=surprise(scores), alert=scores > 1, incident=0 * scores)
    assert watched(messages, rows).curve()[1].min() == 1
