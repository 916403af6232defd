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
# kind of count is fitted to the stream, from these least values up to three times as much.
SENT, NEW_CONTACTS, RECEIVED, SENDERS, AFTER_SILENCE = range(5)
_LEAST_SLACKS = np.array([8, 3, 8, 4, 3], np.float32)
_SLOW_SLACK = 8  # times the fast one's
_DAYS_OVER = np.array([0.002, 0.002, 0.002, 0.002, 0.004])  # the share of accounts' days aimed at
_SLACK_STEP, _MOST_STRETCH = 0.07, 2.0
_FIRST_DAYS = 4000  # of accounts, in which the steps are larger

# A day can raise a limit only so far, so that an attack barely teaches what is usual.
_GROWTH, _KEPT = 1.5, 0.95
_LEAST_SILENCE = 14 * DAY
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
def waking_ratio(account: Record, effort: float, slack: float) -> float:
    """Grows with today's messages, and with how far the silence before them broke a habit."""
    if account.silence < _LEAST_SILENCE:
        return 0.0
    sent = account.sent.all
    ordinary = 0.35 * account.longest_silence + _LEAST_SILENCE * (1 + 8 / max(sent.earlier, 1))
    dormancy = account.silence / ordinary
    # What was usual still is, if the account has come back from such silences before.
    habit = 0.1 / dormancy**2 + 0.6 * min(account.longest_silence / account.silence, 1.0) ** 2
    return effort * min(np.sqrt(dormancy), 2.5) / (slack + habit * sent.slow.usual)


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
    _add(sent.all, message.time, effort, slack(norms, SENT))
    _add(received.all, message.time, np.float32(1), slack(norms, RECEIVED))
    if is_new_link and is_first:
        _add(sent.fresh, message.time, new_contact_weight(sent), slack(norms, NEW_CONTACTS))
    if is_new_today and is_first:
        _add(received.fresh, message.time, np.float32(1), slack(norms, SENDERS))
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
        was_over = waking_ratio(account, account.effort, slack(norms, AFTER_SILENCE)) > 1
        _fit_slack(norms, AFTER_SILENCE, was_over)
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
            _fit_slack(norms, kind, tally.fast.peak > tally.fast.usual + fast_slack)
            _learn_usual(tally.fast, fast_slack)
            tally.earlier += tally.today * _learn_usual(tally.slow, _SLOW_SLACK * fast_slack)
        tally.yesterday, tally.today = tally.today * follows, 0
    side.day_before, side.day = side.day if follows else time, time


@inline
def _learn_usual(window: Record, slack: float) -> float:
    """Returns the share of the day's peak that is believed."""
    believed = min(window.peak, _GROWTH * (window.usual + slack) - slack)
    share = believed / window.peak
    window.usual, window.peak = max(window.usual * _KEPT, believed), 0
    return share


@inline
def _fit_slack(norms: Record, kind: int, was_over: bool) -> None:
    """By whole days of accounts, so that an attack of any size counts once."""
    step = _SLACK_STEP * max(1.0, _FIRST_DAYS / (norms.days[kind] + _FIRST_DAYS / 4))
    norms.days[kind] += 1
    factor = 1 + step * (was_over - _DAYS_OVER[kind])
    norms.stretches[kind] = min(max((1 + norms.stretches[kind]) * factor - 1, 0), _MOST_STRETCH)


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
def _add(tally: Record, time: float, weight: np.float32, slack: float) -> None:
    is_stale = time - tally.began > _LONGEST_RUN and fast_ratio(tally, slack) < 0.5
    if is_stale or tally.fast.count < 0.3 or time < tally.began:
        tally.began, tally.run = time, 0
    tally.run += 1
    tally.today += 1
    for window in (tally.fast, tally.slow):
        window.count += weight
        window.peak = max(window.peak, window.count)


def estimate(norms: Array, accounts: Array, nodes: Array, now: float) -> None:
    """What is usual, roughly, from the totals of a graph that has no such counts."""
    known = nodes["key"] != 0
    if not known.any():
        return
    norms["time"], days = now, np.maximum((now - nodes["born"]) / DAY, 1)
    for name, least in (("sent", (SENT, NEW_CONTACTS)), ("received", (RECEIVED, SENDERS))):
        side, count = accounts[name], nodes[name]["count"]
        side["last"] = np.where(count > 0, nodes[name]["last"], 0)
        totals = {"all": count, "fresh": np.minimum(count, nodes["degree"])}
        for (tally, total), kind in zip(totals.items(), least, strict=True):
            side[tally]["earlier"], side[tally]["slow"]["usual"] = total, 3 * total / days
            side[tally]["fast"]["usual"] = np.minimum(total / days, total / _LEAST_SLACKS[kind])
    accounts["active_at"] = accounts["sent"]["last"] - now
