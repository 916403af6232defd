"""Merging one graph's partitions by event time."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from sortedcontainers import SortedList

from streamlp.service.state.messages import Message
from streamlp.service.state.redating import Move
from streamlp.service.state.skew import LEAST_SKEW, Skew

_partition, _time = attrgetter("partition"), attrgetter("time")


@dataclass(frozen=True)
class WatermarkSettings:
    """How a graph's watermark is found: the event time before which its messages are released."""

    grace: float = 1.0  # event time by which a partition may be out of order
    idle: float = 0.5  # wall-clock silence after which a partition is no longer waited for
    capacity: int = 50_000  # messages held for one partition, over all its graphs


class ReorderBuffer:
    """Holds messages until the watermark passes them. `now` is `time.monotonic()` throughout."""

    def __init__(
        self, watermarks: WatermarkSettings, now: float, trusted: Mapping[int, float] = {}
    ) -> None:
        self._trusted = trusted  # see `Redating.trusted`, which keeps it up to date
        self.watermarks = watermarks
        self._messages = SortedList()
        self._held: Counter[int] = Counter()
        self._newest: dict[int, float] = defaultdict(lambda: -math.inf)
        self._heard: dict[int, float] = defaultdict(lambda: now)

    def __len__(self) -> int:
        return len(self._messages)

    def __iter__(self) -> Iterator[Message]:
        return iter(self._messages)

    def add(self, messages: list[Message], now: float) -> None:
        self._messages.update(messages)
        self._held.update(map(_partition, messages))
        for partition, run in groupby(messages, _partition):
            self._newest[partition] = max(max(map(_time, run)), self._newest[partition])
            self._heard[partition] = now

    def move(self, moves: list[Move]) -> None:
        """Gives earlier times to those of these records that are still held."""
        for move in moves:
            first, after = move[:3], (move.time, move.partition, move.offset + 1)
            for message in list(self._messages.irange(first, after)):
                stated = message.time if message.stated is None else message.stated
                self._messages.remove(message)
                self._messages.add(message._replace(time=move.to, stated=stated))
        for partition in {move.partition for move in moves}:  # their dates had moved the watermark
            times = (m.time for m in reversed(self._messages) if m.partition == partition)
            self._newest[partition] = next(times, -math.inf)

    def take(self, count: int) -> list[Message]:
        """Removes the oldest messages."""
        taken: list[Message] = self._messages[:count]
        del self._messages[:count]
        self._held -= Counter(map(_partition, taken))
        return taken

    def drop(self, unwanted: Callable[[Message], bool]) -> None:
        self._messages = SortedList(message for message in self if not unwanted(message))
        self._held = Counter(map(_partition, self))

    def due(self, read_until: Mapping[int, float], about: int) -> int:
        """How many messages to release: whole timestamps, stopping soon after `about` messages.

        `read_until` gives, for each partition, a moment before which everything written to it has
        been read. So a partition with a backlog, or with its broker down, is never taken for idle.
        """
        slowest = self._slowest(read_until)
        if slowest is None:
            count = len(self)
        else:
            watermark = self._reached(slowest) - self.watermarks.grace
            overflow = self._held[slowest] - self.watermarks.capacity
            count = max(self._messages.bisect_left((watermark,)), overflow)
        if not count:
            return 0
        last = self._messages[min(count, about) - 1]
        return int(self._messages.bisect_right((last.time, math.inf)))

    def full(self) -> set[int]:
        """The partitions not to read for now. `due` makes room for the one that is waited for."""
        return {p for p, held in self._held.items() if held > self.watermarks.capacity}

    def skew(self, read_until: Mapping[int, float]) -> Skew | None:
        """The partition that is waited for, if it is far behind another."""
        slowest, oldest, newest = self._slowest(read_until), self._messages[0], self._messages[-1]
        if slowest is None or slowest == newest.partition:
            return None
        seconds = newest.time - max(oldest.time, self._reached(slowest))
        return Skew(seconds, slowest) if seconds > self.watermarks.grace + LEAST_SKEW else None

    def _slowest(self, read_until: Mapping[int, float]) -> int | None:
        idle = self.watermarks.idle
        awaited = [p for p, until in read_until.items() if until - self._heard[p] < idle]
        return min(awaited, key=self._reached, default=None)

    def _reached(self, partition: int) -> float:
        return min(self._newest[partition], self._trusted.get(partition, math.inf))
