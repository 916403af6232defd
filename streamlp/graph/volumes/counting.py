"""Counting one message."""

import numpy as np

from streamlp.compiled import Array, Record, inline
from streamlp.compiled.arithmetic import decay
from streamlp.graph.volumes import limits
from streamlp.graph.volumes.mending import note_pause
from streamlp.graph.volumes.schema import (
    AFTER_SILENCE,
    FAST,
    NEW_CONTACTS,
    RECEIVED,
    SENDERS,
    SENT,
    SLOW,
)
from streamlp.stream.times import DAY

_LONGEST_RUN = 3600.0  # of ordinary messages
_PROBE = 2  # messages. A day with no more does not end a silence: the next may hold the attack.


@inline
def count_message(
    norms: Record,
    accounts: Array,
    message: Record,
    is_repeat: bool,
    is_new_link: bool,
    is_new_sender: bool,
) -> None:
    """A repeat has the ends and the time of an earlier message. The last two are false for one."""
    time = message.time
    if time - norms.time > FAST:
        note_pause(norms, accounts, message)
    norms.active += min(max(time - norms.time, 0.0), DAY)
    norms.time = time
    sender, receiver = accounts[message.src], accounts[message.dst]
    sent, received = sender.sent, receiver.received
    if _is_another_day(sent, time):
        _wake(norms, sender, time)
        _begin_day(norms, sent, time, SENT, NEW_CONTACTS)
    if _is_another_day(received, time):
        _begin_day(norms, received, time, RECEIVED, SENDERS)

    sender.width = max(sender.width * (time == sent.last) + (not is_repeat), 1)
    _advance(sent, time)
    _advance(received, time)
    # One mail to many is less of a burst than as many mails.
    effort = np.float32(1) / np.sqrt(np.float32(sender.width))
    sender.effort += effort
    note_writing(norms, sender)
    _add(norms, SENT, sent.all, time, effort)
    _add(norms, RECEIVED, received.all, time, np.float32(1))
    _vote(receiver, message.src)
    if is_new_link:
        _add(norms, NEW_CONTACTS, sent.fresh, time, new_contact_weight(sender))
    if is_new_sender:
        _add(norms, SENDERS, received.fresh, time, np.float32(1))


@inline
def note_writing(norms: Record, account: Record) -> None:
    account.wrote_at, account.active_at = norms.time, norms.active


@inline
def new_contact_weight(sender: Record) -> np.float32:
    return np.float32(1 if sender.width == 1 else 0.35)


@inline
def _is_another_day(side: Record, time: float) -> bool:
    return side.all.today == 0 or time - side.day >= DAY


@inline
def _is_next_day(side: Record, time: float) -> bool:
    return side.all.today != 0 and time - side.day < 2 * DAY


@inline
def _wake(norms: Record, account: Record, time: float) -> None:
    sent = account.sent
    was_probe = sent.all.today <= _PROBE and account.silence >= limits.least_silence(norms)
    account.is_second_day = was_probe and _is_next_day(sent, time) and not account.is_second_day
    if account.is_second_day:
        return
    if sent.all.today:
        has_passed = limits.waking_ratio(norms, account, account.effort) > 1
        limits.fit_slack(norms, AFTER_SILENCE, 1, int(has_passed))
    if sent.all.today or sent.all.earlier:
        account.longest_silence = max(account.longest_silence * limits.KEPT, account.silence)
        account.silent_seconds = time - account.wrote_at
        account.silence = min(norms.active - account.active_at, account.silent_seconds)
    account.effort = 0


@inline
def _begin_day(norms: Record, side: Record, time: float, of_all: int, of_fresh: int) -> None:
    follows = _is_next_day(side, time)
    for tally, kind in ((side.all, of_all), (side.fresh, of_fresh)):
        if tally.today:
            limits.learn_day(norms, kind, tally)
        tally.yesterday, tally.today, tally.has_passed = tally.today * follows, 0, False
    side.day_before, side.day = side.day if follows else time, time


@inline
def _advance(side: Record, time: float) -> None:
    if time > side.last:
        fast, slow = decay(time - side.last, FAST), decay(time - side.last, SLOW)
        for tally in (side.all, side.fresh):
            tally.fast.count = _faded(tally.fast.count * fast)
            tally.slow.count = _faded(tally.slow.count * slow)
    side.last = time


@inline
def _faded(count: np.float32) -> np.float32:
    return count if count > 1e-6 else np.float32(0)  # denormal floats are very slow


@inline
def _add(norms: Record, kind: int, tally: Record, time: float, weight: np.float32) -> None:
    room = limits.slack(norms, kind)
    is_stale = time - tally.began > _LONGEST_RUN and limits.fast_ratio(tally, room) < 0.5
    if is_stale or tally.fast.count < 0.3:
        tally.began, tally.run = time, 0
    tally.run += 1
    tally.today += 1
    for window in (tally.fast, tally.slow):
        window.count += weight
        window.peak = max(window.peak, window.count)
    if not tally.has_passed and limits.ratio(tally, room) > 1:
        tally.has_passed = True
        limits.fit_slack(norms, kind, 0, 1)


@inline
def _vote(receiver: Record, sender: int) -> None:
    if receiver.received.all.run == 1 or not receiver.lead:
        receiver.main_sender, receiver.lead = sender, 0
    receiver.lead += 1 if sender == receiver.main_sender else -1
