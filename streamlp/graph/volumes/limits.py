"""An account is at its *limit* when its count is its usual peak plus some slack.

One slack for each kind of count is fitted to the stream, so that accounts pass their limit on few
of their days.
"""

import numpy as np

from streamlp.compiled import Record, inline
from streamlp.graph.volumes.schema import AFTER_SILENCE
from streamlp.stream.times import DAY

_LEAST_SLACKS = np.array([8, 3, 8, 4, 3], np.float32)
_SLOW_SLACK = 8  # times the fast one's
_FEW_DAYS = np.array([0.002, 0.002, 0.002, 0.002, 0.004])
# Attacks alone can be on that many days. To stretch a slack further, high counts must be common.
_WIDE_STRETCH, _MANY_DAYS = 2.0, 0.1
_SLACK_STEP = 0.07
_FIRST_DAYS = 4000  # of accounts, in which the steps are larger

# A day can raise a limit only so far, so that an attack barely teaches what is usual.
_GROWTH, KEPT = 1.5, 0.95
_LEAST_SILENCE, _LEAST_EARLY_SILENCE = 14 * DAY, 5 * DAY
_FEW_MESSAGES = 8  # an account that has sent no more is often silent for longer
# People do come back from a holiday and write a lot. So past this ratio a waking grows more slowly,
# the more so the shorter the silence was.
_EAGER_RETURN, _POWER_PER_DORMANCY, _MOST_POWER = 2.0, 0.2, 0.8


@inline
def slack(norms: Record, kind: int) -> np.float32:
    return _LEAST_SLACKS[kind] * (np.float32(1) + norms.stretches[kind])


@inline
def fast_ratio(tally: Record, slack: float) -> np.float32:
    """1 at the limit."""
    return tally.fast.count / (tally.fast.usual + slack)


@inline
def slow_ratio(tally: Record, slack: float) -> np.float32:
    return tally.slow.count / (tally.slow.usual + np.float32(_SLOW_SLACK) * slack)


@inline
def ratio(tally: Record, slack: float) -> np.float32:
    return max(fast_ratio(tally, slack), slow_ratio(tally, slack))


@inline
def least_silence(norms: Record) -> float:
    """That makes an account dormant. In a young stream it is a quarter of the stream's life."""
    return min(max(norms.active / 4, _LEAST_EARLY_SILENCE), _LEAST_SILENCE)


@inline
def waking_ratio(norms: Record, account: Record, effort: float) -> float:
    """Grows with the messages since a silence, and with how far that silence broke a habit."""
    least, sent = least_silence(norms), account.sent.all
    if account.silence < least:
        return 0.0
    ordinary = 0.35 * account.longest_silence + least * (1 + _FEW_MESSAGES / max(sent.earlier, 1))
    dormancy = max(account.silence / ordinary, 0.75)
    # What was usual still is, if the account has come back from such silences before.
    habit = 0.1 / dormancy**2 + 0.6 * min(account.longest_silence / account.silence, 1.0) ** 2
    limit = slack(norms, AFTER_SILENCE) + habit * sent.slow.usual
    ratio = effort * min(np.sqrt(dormancy), 2.5) / limit
    if ratio <= _EAGER_RETURN:
        return ratio
    return _EAGER_RETURN * (ratio / _EAGER_RETURN) ** min(
        _POWER_PER_DORMANCY * dormancy, _MOST_POWER
    )


@inline
def learn_day(norms: Record, kind: int, tally: Record) -> None:
    """Take a day that has ended into what is usual."""
    fast_slack = slack(norms, kind)
    fit_slack(norms, kind, 1, 0)
    _learn_usual(tally.fast, fast_slack)
    tally.earlier += tally.today * _learn_usual(tally.slow, _SLOW_SLACK * fast_slack)


@inline
def fit_slack(norms: Record, kind: int, days: int, passes: int) -> None:
    """Count a day of an account, or that it passed its limit. An attack of any size counts once."""
    stretch = norms.stretches[kind]
    aim = _FEW_DAYS[kind] if stretch < _WIDE_STRETCH else _MANY_DAYS
    step = _SLACK_STEP * max(1.0, _FIRST_DAYS / (norms.days[kind] + _FIRST_DAYS / 4))
    norms.stretches[kind] = max((1 + stretch) * (1 + step * (passes - aim * days)) - 1, 0)
    norms.days[kind] += days


@inline
def _learn_usual(window: Record, slack: float) -> float:
    """Returns the share of the day's peak that is believed."""
    believed = min(window.peak, _GROWTH * (window.usual + slack) - slack)
    share = believed / window.peak
    window.usual, window.peak = max(window.usual * KEPT, believed), 0
    return share
