"""The whole stream's expected messages a day, now or at a later time."""

from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, Record, exact_kernel, inline
from streamlp.graph.pace import SLOWEST, busy_seconds, busyness, weight
from streamlp.graph.schema import Graph
from streamlp.graph.update import age
from streamlp.stream.times import DAY, HOUR

_LONGEST_LULL = 8.0  # usual gaps between timestamps
_LIFETIME = 8.0  # times the span of the slowest level, which grows to about a week
_UNSEEN_SECONDS, _UNSEEN_MESSAGES = 2 * HOUR, 100.0


class Outlook(NamedTuple):
    """The moment from which the nodes are described."""

    time: float
    gap: float  # since the stream's last message
    messages: float  # that other nodes are taken to have sent by then
    ahead: float  # from 0 for a lull to 1 for a forecast


def messages_per_day(graph: Graph, times: Array) -> Array:
    """It counts the messages that are predicted, and an undirected one in both directions."""
    rates = np.zeros(len(times))
    _fill_rates(graph.pace, np.array(times, np.float64), rates)
    return rates * (DAY if graph.totals["directed"][0] else 2 * DAY)


@exact_kernel
def _fill_rates(pace: Array, times: Array, rates: Array) -> None:
    for i in range(len(times) if pace[0].timestamps else 0):
        rates[i] = _per_second(pace[0], times[i])


@inline
def outlook(pace: Record, time: float, newest: float) -> Outlook:
    """With no forecast in it, that is the stream as it stands at `time`.

    A forecast lets only a short while pass. Any longer, and each node's silence, which is merely
    unknown, would be taken as news of it.
    """
    slowest = pace.levels[SLOWEST]
    if not slowest.seconds:
        return Outlook(time, age(time, newest), 0.0, 0.0)
    lull = _chance_of_lull(pace, time)
    silent, unseen = lull * (time - newest), (1 - lull) * (time - newest)
    messages = (1 - lull) * busy_seconds(pace, time) * slowest.messages / slowest.seconds
    most = max(_UNSEEN_SECONDS * slowest.messages / slowest.seconds, _UNSEEN_MESSAGES)
    gap = silent + min(unseen, slowest.seconds / pace.timestamps)
    then = newest + silent + min(unseen, _UNSEEN_SECONDS)
    return Outlook(then, gap, min(messages, most), 1 - lull)


@inline
def _chance_of_lull(pace: Record, time: float) -> float:
    """That nothing is sent until `time`. A query far beyond the usual gap is rather a forecast."""
    seconds = pace.levels[SLOWEST].seconds
    gaps = busy_seconds(pace, time) * pace.timestamps / seconds if seconds else 0.0
    return 1 / (1 + (gaps / _LONGEST_LULL) ** 2)


@inline
def _per_second(pace: Record, time: float) -> float:
    """In a lull each level falls, the quick ones first. In a forecast they only lose weight."""
    gap, slowest = busy_seconds(pace, time), pace.levels[SLOWEST]
    if not slowest.seconds:  # there has been one timestamp
        return slowest.messages / (DAY + gap)
    in_lull = weight_left = 0.0
    for number, level in enumerate(pace.levels):
        faded = weight(pace, number) / (level.seconds + gap)
        in_lull += faded * level.messages
        weight_left += faded * level.seconds
    goes_on = (1 - _chance_of_lull(pace, time)) / (1 + (gap / (_LIFETIME * slowest.seconds)) ** 2)
    return busyness(pace, time) * in_lull * (1 - goes_on + goes_on / weight_left)
