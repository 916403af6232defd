"""The whole stream's pace: its habits over a week, and its level on four scales.

Levels are measured in *busy time*, which runs fast in the stream's busy hours and slowly at night,
so an ordinary night or weekend is no lull. `activity/forecast.py` reads them.
"""

import math

import numpy as np

from streamlp.compiled import Record, inline
from streamlp.compiled.arithmetic import decay
from streamlp.graph.schema import LEVELS, WEEK_HOURS
from streamlp.stream.times import DAY, HOUR

WEEK = 7 * DAY
SLOWEST = LEVELS - 1

# The levels remember about 2, 16 and 256 timestamps, and the slowest a week but at least 16.
_KEPT = 1 - 1 / np.array([2, 16, 256, 16])
_SLOWEST_HALF_LIFE = 5 * DAY
_FIRST_WEIGHTS, _FIRST_EVIDENCE = np.array([0.1, 0.1, 0.1, 0.7]), 32.0  # in messages
_EVIDENCE_KEPT = 1 - 1 / 1000  # at each timestamp

_WEEK_KEPT = 0.85
_MOST_SURGE = 4.0  # an hour counts for at most so many usual ones, so that one flood is no habit
_NEIGHBOURS = 6  # hours on either side that share a weekday's factor
_LEAST_SECONDS = 1e-9


@inline
def count_message(pace: Record, time: float) -> None:
    if not pace.timestamps:
        pace.last, pace.least_gap, pace.timestamps = time, np.inf, 1
    elif time != pace.last:
        _begin_timestamp(pace, time)
    pace.this_hour += 1
    for level in pace.levels:
        level.messages += 1
        level.explained += level.share


@inline
def weight(pace: Record, number: int) -> float:
    """A level's part in the pace: the messages that it explained, over those that it expected."""
    level = pace.levels[number]
    prior = _FIRST_EVIDENCE * _FIRST_WEIGHTS[number]
    return (level.explained + prior) / (level.expected + _FIRST_EVIDENCE)


@inline
def hour_of(time: float) -> int:
    return math.floor(time * (1 / HOUR))


@inline
def busyness(pace: Record, time: float) -> float:
    """How this hour of the week compares with the mean of all."""
    place = hour_of(time) % WEEK_HOURS
    return 1 + np.float64(pace.ahead[place + 1]) - pace.ahead[place]


@inline
def hourly_factor(pace: Record, hour: int) -> float:
    """The part of that which every day shares."""
    return max(1 + np.float64(pace.daily[hour % 24]), 1e-6)


@inline
def busy_seconds(pace: Record, time: float) -> float:
    """From the newest message until `time`."""
    gap = time - pace.last
    if hour_of(time) == hour_of(pace.last):
        return gap * busyness(pace, time)
    return max(gap + _lead(pace, time) - _lead(pace, pace.last), 0.0)


@inline
def rewind_pace(pace: Record, time: float, since: float, messages: int) -> None:
    """Any level that the wrong dates have lowered starts again, from the messages since a time."""
    seconds = time - since + _lead(pace, time) - _lead(pace, since)
    for level in pace.levels:
        if seconds > 0 and pace.last - time > level.seconds / 8 > 0:
            level.seconds = level.messages * seconds / messages
            level.explained = level.expected = 0
    pace.last = min(pace.last, time)


@inline
def _lead(pace: Record, time: float) -> float:
    """How far busy time is ahead of the clock."""
    hour = hour_of(time)
    into_hour = min(max(time - hour * HOUR, 0.0), HOUR)
    return HOUR * pace.ahead[hour % WEEK_HOURS] + into_hour * (busyness(pace, time) - 1)


@inline
def _begin_timestamp(pace: Record, time: float) -> None:
    gap, slowest = max(busy_seconds(pace, time), _LEAST_SECONDS), pace.levels[SLOWEST]
    pace.least_gap = min(pace.least_gap, time - pace.last)
    if slowest.seconds:
        gap = min(gap, max(WEEK, 2 * slowest.seconds))  # or an outage would be felt for months
        _weigh_levels(pace, gap)
    for number, level in enumerate(pace.levels):
        kept = _KEPT[number] if level.seconds else 0.0  # the first timestamp followed no gap
        if number == SLOWEST and kept:
            kept = max(kept, _nearly_one(gap / _SLOWEST_HALF_LIFE))
        level.messages, level.seconds = level.messages * kept, level.seconds * kept + gap
    pace.timestamps = pace.timestamps * kept + 1
    if hour_of(time) != hour_of(pace.last):
        _end_hour(pace, hour_of(pace.last), hour_of(time))
    pace.last = time


@inline
def _nearly_one(halvings: float) -> float:
    """`decay`, which cannot tell a tiny step from none."""
    return 1 - math.log(2) * halvings if halvings < 0.01 else np.float64(decay(halvings, 1.0))


@inline
def _weigh_levels(pace: Record, gap: float) -> None:
    """One step of online EM for a Poisson process whose intensity is the levels' weighted sum."""
    total = 0.0
    for number, level in enumerate(pace.levels):
        level.share = weight(pace, number) * level.messages / (level.seconds + gap)
        total += level.share
    for level in pace.levels:
        level.share /= total
        level.explained *= _EVIDENCE_KEPT
        growth = gap / level.seconds
        integral = growth / (1 + growth / 2) if growth < 0.25 else math.log(1 + growth)
        level.expected = level.expected * _EVIDENCE_KEPT + level.messages * integral


@inline
def _end_hour(pace: Record, ended: int, begun: int) -> None:
    """Coarse times, such as dates, stand for all the hours up to the next possible one."""
    slowest, passed = pace.levels[SLOWEST], min(begun - ended, WEEK_HOURS)
    covered = max(int(min(pace.least_gap / HOUR + 0.5, passed)), 1)
    usual = max(busyness(pace, pace.last), 0.25) * HOUR / slowest.seconds
    most = _MOST_SURGE * max(usual, 1 / pace.timestamps) * (slowest.messages + 1)
    count, place = min(pace.this_hour, most) / covered, ended % WEEK_HOURS
    for hour in range(passed):
        # The constant keeps an hour that is always silent away from denormal floats.
        pace.counts[place] = pace.counts[place] * _WEEK_KEPT + (count if hour < covered else 1e-12)
        pace.weeks[place] = pace.weeks[place] * _WEEK_KEPT + 1
        place = place + 1 if place + 1 < WEEK_HOURS else 0
    pace.this_hour = 0
    if begun // 24 != ended // 24:
        _find_habits(pace, slowest.seconds / (HOUR * pace.timestamps))


@inline
def _find_habits(pace: Record, hours_apart: float) -> None:
    """A factor for the hour of the day, times a smooth one for the part of the week.

    The second follows no calendar, so a weekend may begin at any hour. Both are shrunk towards 1,
    the more so the further apart the timestamps are.
    """
    counts, weeks = pace.counts, pace.weeks
    messages = hours = 0.0
    for place in range(WEEK_HOURS):
        messages += counts[place]
        hours += weeks[place]
    if messages < 1e-6:
        return
    per_message, doubt = hours / messages, 0.5 + 2 * hours_apart
    for hour in range(24):
        found = expected = doubt
        for place in range(hour, WEEK_HOURS, 24):
            found += counts[place] * per_message
            expected += weeks[place]
        pace.daily[hour] = found / expected - 1

    total, doubt = 0.0, 2 + 4 * hours_apart
    for place in range(WEEK_HOURS):
        found = expected = doubt
        for offset in range(-_NEIGHBOURS, _NEIGHBOURS + 1):
            other, nearness = (place + offset) % WEEK_HOURS, 1 - abs(offset) / (_NEIGHBOURS + 1)
            found += nearness * counts[other] * per_message
            expected += nearness * weeks[other] * hourly_factor(pace, other)
        total += hourly_factor(pace, place) * found / expected + 1e-3
        pace.ahead[place + 1] = total
    for place in range(1, WEEK_HOURS + 1):
        pace.ahead[place] = pace.ahead[place] * (WEEK_HOURS / total) - place
