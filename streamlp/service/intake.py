"""Reading a shard's input partitions, and knowing how far behind the reading is."""

import logging
import math
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from kafka import KafkaConsumer, TopicPartition, errors

log = logging.getLogger(__name__)

_PROBE_TIMEOUT_MS = 2000


class Intake:
    def __init__(
        self, consumer: KafkaConsumer, topic: str, positions: dict[int, int], skip_lost: bool
    ) -> None:
        self.positions = dict(positions)  # of the next record of each partition
        # For each partition, a moment before which everything written to it has been read.
        self.read_until = dict.fromkeys(positions, -math.inf)
        self.answered = time.monotonic()  # when the brokers last answered a probe
        self._consumer = consumer
        self._topic = topic
        self._skip_lost = skip_lost
        self._ends = dict(positions)
        self._goals: dict[int, tuple[float, int]] = {}  # a moment, and the end offset at it
        consumer.assign(self._named(positions))
        for partition, offset in positions.items():
            consumer.seek(TopicPartition(topic, partition), offset)

    @property
    def lag(self) -> int:
        return sum(max(0, end - self.positions[p]) for p, end in self._ends.items())

    def poll(self, wait: float, paused: set[int]) -> list[Any]:
        """The next records, none of them seen before."""
        self._consumer.pause(*self._named(paused))
        self._consumer.resume(*self._named(self.positions.keys() - paused))
        try:
            batches = self._consumer.poll(timeout_ms=wait * 1000)
        except errors.OffsetOutOfRangeError:
            self._on_lost_offsets()
            return []
        fresh = []
        for place in self._named(self.positions):
            unread = self.positions[place.partition]
            fresh += [record for record in batches.get(place, ()) if record.offset >= unread]
            # Past the last record there may be transaction markers and aborted records.
            reached = self._consumer.position(place, timeout_ms=0)
            self.positions[place.partition] = max(unread, reached)
        self._note_goals_reached()
        return fresh

    def probe(self) -> None:
        """Asks the brokers where the partitions end now."""
        asked = time.monotonic()
        with suppress(errors.KafkaTimeoutError):
            ends = self._consumer.end_offsets(self._named(self.positions), _PROBE_TIMEOUT_MS)
            self.answered = time.monotonic()
            for place, end in ends.items():
                self._ends[place.partition] = end
                self._goals.setdefault(place.partition, (asked, end))
            self._note_goals_reached()

    def _note_goals_reached(self) -> None:
        for partition, (moment, end) in list(self._goals.items()):
            if self.positions[partition] >= end:
                self.read_until[partition] = moment
                del self._goals[partition]

    def _on_lost_offsets(self) -> None:
        places = self._named(self.positions)
        firsts = self._consumer.beginning_offsets(places)
        ends = self._consumer.end_offsets(places)
        for place in places:
            wanted, first, end = self.positions[place.partition], firsts[place], ends[place]
            where = f"partition {place.partition} of {self._topic}"
            if wanted < first:
                loss = f"offsets {wanted} to {first - 1} of {where} were deleted unread"
                loss += ", probably by the topic's retention"
            elif wanted > end:
                loss = f"{where} ends at offset {end}, but was read up to {wanted}"
            else:
                continue
            if not self._skip_lost:
                raise ValueError(f"{loss}. To go on without them, start with --skip-lost")
            log.warning("Going on although %s.", loss)
            self.positions[place.partition] = position = first if wanted < first else end
            self._consumer.seek(place, position)

    def _named(self, partitions: Iterable[int]) -> list[TopicPartition]:
        return [TopicPartition(self._topic, partition) for partition in partitions]
