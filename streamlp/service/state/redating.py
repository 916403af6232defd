"""Moving back messages that are dated ahead of their partition, before they are sorted by time.

The model's clock would see through such dates too, but only after the sorting had taken those
messages out of their place. So each partition is followed, as it arrives, by a clock of its own.
"""

import logging
import math
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from streamlp.service.state.messages import Message
from streamlp.stream.clock import Clock, Rewind

log = logging.getLogger(__name__)

_WARNING_SECONDS = 60.0


class Move(NamedTuple):
    """A record's messages that wait at `time` are to be learned at `to`."""

    time: float
    partition: int
    offset: int
    to: float


class _Seen(NamedTuple):
    clock: float
    time: float
    offset: int


class Redating:
    def __init__(self, grace: float) -> None:
        self._clocks: dict[tuple[str, int], Clock] = defaultdict(lambda: Clock(slack=grace))
        self._seen: dict[tuple[str, int], deque[_Seen]] = defaultdict(deque)
        self._warned = -math.inf

    def moves(self, graph: str, arrived: list[Message], held: int) -> list[Move]:
        """For a graph's new messages, and for the `held` ones before them."""
        moves: list[Move] = []
        for partition in {message.partition for message in arrived}:
            clock, seen = self._clocks[graph, partition], self._seen[graph, partition]
            for _ in range(len(seen) - held):
                seen.popleft()
            for message in arrived:
                if message.partition == partition and not message.recipient:
                    if rewind := clock.advance(message.time):
                        moves += _moved_back(seen, partition, rewind)
                        self._warn(partition, rewind.start - message.time)
                    seen.append(_Seen(clock.now, message.time, message.offset))
        return moves

    def _warn(self, partition: int, lead: float) -> None:
        if time.monotonic() - self._warned >= _WARNING_SECONDS:
            self._warned = time.monotonic()
            log.warning(
                "Some records of partition %d are dated %.0f s ahead of the others, and are moved"
                " back. Check its producers for clock skew.",
                *(partition, lead),
            )


def _moved_back(seen: deque[_Seen], partition: int, rewind: Rewind) -> Iterator[Move]:
    """Spread in their order over the gap that they left, so that each sees the ones before."""
    ahead = []
    while seen and seen[-1].clock > rewind.returned:
        if (last := seen.pop()).time > rewind.returned:
            ahead.append(last)
    times = sorted({one.time for one in ahead})
    spacing = (rewind.first_return - rewind.before) / (len(times) + 1)
    new = {time: rewind.before + spacing * place for place, time in enumerate(times, 1)}
    for one in sorted(ahead):
        seen.append(_Seen(new[one.time], new[one.time], one.offset))
        yield Move(one.time, partition, one.offset, new[one.time])
