"""Moving back messages that are dated ahead of their partition, before they are sorted by time.

The model's clock would see through such dates too, but only after the sorting had taken those
messages out of their place. So each partition is followed, as it arrives, by a clock of its own.
The clocks are not saved: the journal has the moves that they decided.
"""

import logging
import math
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from streamlp.service.state.messages import Message
from streamlp.service.state.throttle import Throttle
from streamlp.stream.clock import REMEMBERED, Clock, Rewind

log = logging.getLogger(__name__)

_FEW = 32  # records, which the clock takes faster one by one
_Dated = list[tuple[float, int]]  # the time and the offset of records, sorted


class Move(NamedTuple):
    """A record's messages that wait at `time` are to be learned at `to`."""

    time: float
    partition: int
    offset: int
    to: float


class Redating:
    """Follows the partitions of one graph."""

    def __init__(self, grace: float, warnings: Throttle) -> None:
        self.trusted: dict[int, float] = {}  # how far each partition has surely come
        self.waiting: dict[int, _Dated] = defaultdict(list)  # those that may yet be moved
        self._clocks: dict[int, Clock] = {}
        self._grace = grace
        self._warnings = warnings

    def moves(self, arrived: list[Message], held: Iterable[Message]) -> list[Move]:
        """For the new messages, and for the `held` ones before them, which come oldest first."""
        moves: list[Move] = []
        oldest = next((message.time for message in held), math.inf)
        for partition in {message.partition for message in arrived}:
            messages, waiting = arrived, self.waiting[partition]
            del waiting[: bisect_left(waiting, (oldest,))]
            if partition not in self._clocks:  # after a recovery, some may be held already
                self._clocks[partition] = Clock(slack=self._grace)
                messages = sorted(held, key=attrgetter("offset")) + arrived
            clock = self._clocks[partition]
            records = {m.offset: m.time for m in messages if m.partition == partition}
            times = list(records.values())
            if len(times) > _FEW and times[0] >= clock.now and times == sorted(times):
                clock.advance_many(np.array(times))  # which nothing can rewind
                waiting += zip(times, records, strict=True)
                waiting.sort()
            else:
                for offset, time in records.items():
                    if rewind := clock.advance(time):
                        moves += self._moved_back(partition, rewind)
                    insort(waiting, (time, offset))
            # Where dates were wrong of late, a fresh leap is likelier another than a real gap.
            is_suspect = clock.n_early and clock.n_punctual - clock.punctual_before_run < REMEMBERED
            self.trusted[partition] = clock.trusted(clock.now) if is_suspect else math.inf
        return moves

    def _moved_back(self, partition: int, rewind: Rewind) -> list[Move]:
        """Spread in their order over the gap that they left, so that each sees the ones before."""
        if self._warnings.allows():
            log.warning(
                "Some records of partition %d are dated %.0f s ahead of the others, and are moved"
                " back. Check its producers for clock skew.",
                *(partition, rewind.start - rewind.returned),
            )
        waiting = self.waiting[partition]
        # Any that are ahead by less than the grace are only out of order, and sorting mends that.
        first = bisect_left(waiting, (rewind.returned + self._grace, math.inf))
        ahead, waiting[first:] = waiting[first:], []
        times = sorted({time for time, _ in ahead})
        spacing = (rewind.first_return - rewind.before) / (len(times) + 1)
        new = {time: rewind.before + spacing * place for place, time in enumerate(times, 1)}
        for time, offset in ahead:
            insort(waiting, (new[time], offset))
        return [Move(time, partition, offset, new[time]) for time, offset in ahead]
