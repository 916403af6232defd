"""A stream with planted habits, in which every pair's rate is known at every time."""

import numpy as np

from streamlp.stream.messages import Messages
from streamlp.stream.times import DAY, HOUR

WEEK = 7 * DAY
# Each writes to the next two of its team, to the first three times as often.
OFFICE, NIGHT, WEEKEND, LEAVERS = np.split(np.arange(48), [24, 32, 40])
TEAMS = (OFFICE, NIGHT, WEEKEND, LEAVERS)
DILIGENCE = np.tile([0.25, 0.5, 1, 2], 12)
SRC = np.arange(48).repeat(2)
DST = np.concatenate([np.column_stack([np.roll(t, -1), np.roll(t, -2)]).ravel() for t in TEAMS])


def true_rates(times):
    """Messages a day, as [time, pair]. The leavers fall silent after two weeks."""
    times = np.asarray(times, float)
    hour, is_weekend = times // HOUR % 24, times // DAY % 7 >= 5
    by_day = (hour >= 9) & (hour < 17)
    office = by_day & ~is_weekend
    at_work = np.array([office, (hour < 4) & ~is_weekend, by_day & is_weekend, office])
    by_team = 0.5 + np.array([[40], [20], [15], [40]]) * at_work
    by_team[-1] *= times < 2 * WEEK
    by_sender = by_team.repeat(list(map(len, TEAMS)), axis=0).T * DILIGENCE
    return by_sender[:, SRC] * np.tile([0.75, 0.25], 48)


def planted(weeks, seed=0):
    random, hours = np.random.default_rng(seed), HOUR * np.arange(168 * weeks)
    counts = random.poisson(true_rates(hours) / 24)
    hour, pair = (places.repeat(counts[counts > 0]) for places in counts.nonzero())
    time = hours[hour] + HOUR * random.random(len(hour))
    return Messages(SRC[pair], DST[pair], time, np.ones(len(time))).take(time.argsort())
