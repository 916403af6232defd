"""How much each account sends and receives just now, beside the most that it usually does.

These counts take a message as it arrives, unlike the rest of the graph, so that a flood within one
timestamp shows. No score depends on them.
"""

import numpy as np

from streamlp.compiled import Array, Record, inline, record
from streamlp.compiled.arithmetic import decay
from streamlp.stream.times import DAY

FAST, SLOW = 600.0, DAY  # half-lives, in seconds

# An account is at its *limit* when its count is its usual peak plus some slack. One slack for each
# kind of count is fitted to the stream, so that accounts pass their limit on few of their days.
SENT, NEW_CONTACTS, RECEIVED, SENDERS, AFTER_SILENCE = range(5)
_LEAST_SLACKS = np.array([8, 3, 8, 4, 3], np.float32)
_SLOW_SLACK = 8  # times the fast one's
_FEW_DAYS = np.array([0.002, 0.002, 0.002, 0.002, 0.004])
# Attacks alone can be on that many days. To stretch a slack further, high counts must be common.
_WIDE_STRETCH, _MANY_DAYS = 2.0, 0.1
_SLACK_STEP = 0.07
_FIRST_DAYS = 4000  # of accounts, in which the steps are larger

# A day can raise a limit only so far, so that an attack barely teaches what is usual.
_GROWTH, _KEPT = 1.5, 0.95
_LEAST_SILENCE = 14 * DAY  # or in a young stream a quarter of its life, but at least:
_LEAST_EARLY_SILENCE = 5 * DAY
_LONGEST_RUN = 3600.0  # of ordinary messages

WINDOW = record(count="f4", peak="f4", usual="f4")  # decayed; its highest today; and on other days
TALLY = record(
    began="f8",  # of the run: the latest messages that came with no long pause
    run="u4",
    today="u4",
    yesterday="u4",
    earlier="f4",  # before today, with a day of attack cut down to an ordinary one
    fast=WINDOW,
    slow=WINDOW,
    has_passed="?",  # its limit, today
)
# A day lasts 24 hours from its first message.
SIDE = record(
    last="f8",
    day="f8",
    day_before="f8",  # or `day`, if yesterday had no message
    partner="i4",  # 1 + the other end of the last message
    width="i4",  # partners at the time `last`
    all=TALLY,
    fresh=TALLY,  # of a sender: new contacts. Of a destination: senders, each once a day
)
ACCOUNT = record(
    sent=SIDE,
    received=SIDE,
    active_at="f8",  # when it last sent, on the clock `NORMS.active`
    silence="f4",  # before today, on that clock
    silent_seconds="f4",
    longest_silence="f4",
    effort="f4",  # today's messages, with those to many at once counting less
    strangeness="f4",  # how far the surprise of its latest new contacts is above the stream's
)
NORMS = record(
    time="f8",
    active="f8",  # seconds, with a pause of the whole stream counting as a day at most
    stretches=("f4", (len(_LEAST_SLACKS),)),  # how far each slack is above its least
    days=("f4", (len(_LEAST_SLACKS),)),  # that it has been fitted to
)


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
def waking_ratio(norms: Record, account: Record, effort: float) -> float:
    """Grows with today's messages, and with how far the silence before them broke a habit."""
    least = min(max(norms.active / 4, _LEAST_EARLY_SILENCE), _LEAST_SILENCE)
    if account.silence < least:
        return 0.0
    sent = account.sent.all
    ordinary = 0.35 * account.longest_silence + least * (1 + 8 / max(sent.earlier, 1))
    dormancy = max(account.silence / ordinary, 0.75)
    # What was usual still is, if the account has come back from such silences before.
    habit = 0.1 / dormancy**2 + 0.6 * min(account.longest_silence / account.silence, 1.0) ** 2
    limit = slack(norms, AFTER_SILENCE) + habit * sent.slow.usual
    return effort * min(np.sqrt(dormancy), 2.5) / limit


@inline
def count_message(
    norms: Record, accounts: Array, message: Record, is_new_link: bool, is_new_today: bool
) -> bool:
    """Says whether it is the first between its two ends at its time."""
    norms.active += min(max(message.time - norms.time, 0.0), DAY)
    norms.time = message.time
    sender, received = accounts[message.src], accounts[message.dst].received
    sent = sender.sent
    if _is_another_day(sent, message.time):
        _wake(norms, sender, message.time)
        _begin_day(norms, sent, message.time, SENT, NEW_CONTACTS)
    if _is_another_day(received, message.time):
        _begin_day(norms, received, message.time, RECEIVED, SENDERS)

    is_first = received.last != message.time or received.partner != message.src + 1
    _advance(sent, message.time, message.dst, is_first)
    _advance(received, message.time, message.src, is_first)
    # One mail to many is less of a burst than as many mails.
    effort = np.float32(1) / np.sqrt(np.float32(max(sent.width, 1)))
    sender.effort += effort
    sender.active_at = norms.active
    _add(norms, SENT, sent.all, message.time, effort)
    _add(norms, RECEIVED, received.all, message.time, np.float32(1))
    if is_new_link and is_first:
        _add(norms, NEW_CONTACTS, sent.fresh, message.time, new_contact_weight(sent))
    if is_new_today and is_first:
        _add(norms, SENDERS, received.fresh, message.time, np.float32(1))
    return is_first


@inline
def new_contact_weight(sent: Record) -> np.float32:
    return np.float32(1 if sent.width == 1 else 0.35)


@inline
def _is_another_day(side: Record, time: float) -> bool:
    """An earlier time means that the day began on a wrong date."""
    return side.all.today == 0 or not 0 <= time - side.day < DAY


@inline
def _wake(norms: Record, account: Record, time: float) -> None:
    sent = account.sent
    if sent.all.today:
        _fit_slack(norms, AFTER_SILENCE, 1, int(waking_ratio(norms, account, account.effort) > 1))
    if sent.all.today or sent.all.earlier:
        account.longest_silence = max(account.longest_silence * _KEPT, account.silence)
        account.silence = norms.active - account.active_at
        account.silent_seconds = max(time - sent.last, account.silence)
    account.effort = 0


@inline
def _begin_day(norms: Record, side: Record, time: float, of_all: int, of_fresh: int) -> None:
    follows = side.all.today != 0 and 0 <= time - side.day < 2 * DAY
    for tally, kind in ((side.all, of_all), (side.fresh, of_fresh)):
        if tally.today:
            fast_slack = slack(norms, kind)
            _fit_slack(norms, kind, 1, 0)
            _learn_usual(tally.fast, fast_slack)
            tally.earlier += tally.today * _learn_usual(tally.slow, _SLOW_SLACK * fast_slack)
        tally.yesterday, tally.today, tally.has_passed = tally.today * follows, 0, False
    side.day_before, side.day = side.day if follows else time, time


@inline
def _learn_usual(window: Record, slack: float) -> float:
    """Returns the share of the day's peak that is believed."""
    believed = min(window.peak, _GROWTH * (window.usual + slack) - slack)
    share = believed / window.peak
    window.usual, window.peak = max(window.usual * _KEPT, believed), 0
    return share


@inline
def _fit_slack(norms: Record, kind: int, days: int, passes: int) -> None:
    """Count a day of an account, or that it passed its limit. An attack of any size counts once."""
    stretch = norms.stretches[kind]
    aim = _FEW_DAYS[kind] if stretch < _WIDE_STRETCH else _MANY_DAYS
    step = _SLACK_STEP * max(1.0, _FIRST_DAYS / (norms.days[kind] + _FIRST_DAYS / 4))
    norms.stretches[kind] = max((1 + stretch) * (1 + step * (passes - aim * days)) - 1, 0)
    norms.days[kind] += days


@inline
def _advance(side: Record, time: float, partner: int, is_first: bool) -> None:
    if time != side.last:
        pause = max(time - side.last, 0.0)
        fast, slow = decay(pause, FAST), decay(pause, SLOW)
        for tally in (side.all, side.fresh):
            tally.fast.count = _faded(tally.fast.count * fast)
            tally.slow.count = _faded(tally.slow.count * slow)
        side.last, side.width = time, 0
    side.partner = partner + 1
    side.width += is_first


@inline
def _faded(count: np.float32) -> np.float32:
    return count if count > 1e-6 else np.float32(0)  # denormal floats are very slow


@inline
def _add(norms: Record, kind: int, tally: Record, time: float, weight: np.float32) -> None:
    room = slack(norms, kind)
    is_stale = time - tally.began > _LONGEST_RUN and fast_ratio(tally, room) < 0.5
    if is_stale or tally.fast.count < 0.3 or time < tally.began:
        tally.began, tally.run = time, 0
    tally.run += 1
    tally.today += 1
    for window in (tally.fast, tally.slow):
        window.count += weight
        window.peak = max(window.peak, window.count)
    if not tally.has_passed and max(fast_ratio(tally, room), slow_ratio(tally, room)) > 1:
        tally.has_passed = True
        _fit_slack(norms, kind, 0, 1)


def estimate(norms: Array, accounts: Array, nodes: Array, now: float) -> None:
    """What is usual, roughly, from the totals of a graph that has no such counts."""
    born = nodes["born"][nodes["key"] != 0]
    if not len(born):
        return
    norms["time"], norms["active"] = now, now - born.min()
    days = np.maximum((now - nodes["born"]) / DAY, 1)
    for name in ("sent", "received"):
        side, count = accounts[name], nodes[name]["count"]
        side["last"] = np.where(count > 0, nodes[name]["last"], 0)
        for tally, total in (("all", count), ("fresh", np.minimum(count, nodes["degree"]))):
            side[tally]["earlier"] = total
            side[tally]["fast"]["usual"] = total / days / 2
            side[tally]["slow"]["usual"] = 3 * total / days
    accounts["active_at"] = accounts["sent"]["last"] - born.min()
