"""Reading a shard's input partitions, and knowing how far behind the reading is."""

import logging
import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from kafka import TopicPartition, errors

from streamlp.service.kafka.interface import Consumer

log = logging.getLogger(__name__)

_PROBE_TIMEOUT_MS = 2000
_NO_EPOCH = -1
_POLL_RECORDS = 500  # few, since a small compressed record may be a large one


class Intake:
    """`prober` reads uncommitted, so that for it a partition ends after its open transactions."""

    def __init__(
        self,
        consumer: Consumer,
        prober: Consumer,
        topic: str,
        positions: dict[int, int],
        epochs: dict[int, tuple[int, int]],
        skip_lost: bool,
    ) -> None:
        self.positions = dict(positions)  # of the next record of each partition
        # The offset of each partition's last record, and the leader epoch that wrote it. Reading
        # resumes with that record: the client notices a truncation only within its own lifetime.
        self.epochs = dict(epochs)
        self.answered = time.monotonic()  # when the brokers last answered a probe
        self._consumer = consumer
        self._prober = prober
        self._topic = topic
        self._skip_lost = skip_lost
        self._ends = dict(positions)
        self._goals: dict[int, tuple[float, int]] = {}  # a moment, and the end offset at it
        self._read_until = dict.fromkeys(positions, -math.inf)
        self._fetched: dict[int, deque[Any]] = {partition: deque() for partition in positions}
        consumer.assign(self._named(positions))
        self._seek()

    @property
    def unread(self) -> dict[int, int]:
        """The end offset of each partition that is not read to its end."""
        return {p: end for p, end in self._ends.items() if self.positions[p] < end}

    @property
    def lag(self) -> int:
        return sum(max(0, end - self.positions[p]) for p, end in self._ends.items())

    @property
    def read_until(self) -> dict[int, float]:
        """For each partition, a moment before which everything written to it has been read."""
        # A partition's past silence says nothing of how its unread records sort among the others'.
        awaited = self.unread if len(self.positions) > 1 else {}
        return self._read_until | dict.fromkeys(awaited, -math.inf)

    def records(self, wait: float, paused: set[int]) -> Iterator[Any]:
        """The records that have come, each once. Any not taken stay for the next call."""
        wanted = self.positions.keys() - paused
        while any(self._fetched[p] for p in wanted) or self._poll(wait, wanted):
            wait = 0
            for partition in wanted:
                fetched = self._fetched[partition]
                while fetched:
                    record = fetched.popleft()
                    self.positions[partition] = record.offset + 1
                    self.epochs[partition] = (record.offset, record.leader_epoch)
                    yield record

    def probe(self) -> None:
        """Asks the brokers where the partitions end now."""
        asked = time.monotonic()
        with suppress(errors.KafkaTimeoutError):
            ends = self._prober.end_offsets(self._named(self.positions), _PROBE_TIMEOUT_MS)
            self.answered = time.monotonic()
            self._note_goals_reached()
            for place, end in ends.items():
                self._ends[place.partition] = end
                self._goals.setdefault(place.partition, (asked, end))
            self._note_goals_reached()

    def _poll(self, wait: float, wanted: set[int]) -> bool:
        self._consumer.pause(*self._named(self.positions.keys() - wanted))
        self._consumer.resume(*self._named(wanted))
        try:
            batches = self._consumer.poll(timeout_ms=wait * 1000, max_records=_POLL_RECORDS)
            for place in self._named(wanted):
                unread, fetched = self.positions[place.partition], self._fetched[place.partition]
                batch = batches.get(place, ())
                if batch and self._has_replaced_the_last(batch[0], place.partition):
                    raise errors.LogTruncationError({place: None})
                fetched += [record for record in batch if record.offset >= unread]
                if not fetched:
                    # Past the last record there may be transaction markers and aborted records.
                    reached = self._consumer.position(place, timeout_ms=0)
                    self.positions[place.partition] = max(unread, reached)
        except errors.OffsetOutOfRangeError:
            self._on_lost_offsets({})
        except errors.LogTruncationError as error:
            self._on_lost_offsets(error.divergent_offsets)
        self._note_goals_reached()
        return any(self._fetched[partition] for partition in wanted)

    def _has_replaced_the_last(self, record: Any, partition: int) -> bool:
        offset, epoch = self.epochs.get(partition, (None, _NO_EPOCH))
        return bool(record.offset == offset and epoch not in (record.leader_epoch, _NO_EPOCH))

    def _note_goals_reached(self) -> None:
        for partition, (moment, end) in list(self._goals.items()):
            if self.positions[partition] >= end:
                self._read_until[partition] = moment
                del self._goals[partition]

    def _on_lost_offsets(self, truncated: dict[TopicPartition, Any]) -> None:
        """`truncated` has the offset, if known, from which a new leader's records differ."""
        places = self._named(self.positions)
        firsts, ends = self._prober.beginning_offsets(places), self._prober.end_offsets(places)
        for place in places:
            wanted, first, end = self.positions[place.partition], firsts[place], ends[place]
            where = f"partition {place.partition} of {self._topic}"
            if wanted < first:
                position = first
                loss = f"offsets {wanted} to {first - 1} of {where} were deleted unread"
                loss += ", probably by the topic's retention"
            elif place in truncated:
                position = min(wanted, truncated[place].offset if truncated[place] else end)
                loss = f"the brokers have lost records of {where} in a change of leader;"
                loss += f" it was read up to offset {wanted}"
            elif wanted > end:
                position, loss = end, f"{where} ends at offset {end}, but was read up to {wanted}"
            else:
                if self.epochs.get(place.partition, (first,))[0] < first:  # it was read in time
                    self.epochs[place.partition] = (wanted, _NO_EPOCH)
                continue
            if not self._skip_lost:
                raise ValueError(f"{loss}. To go on without them, start with --skip-lost")
            log.warning("Going on although %s.", loss)
            self.positions[place.partition] = position
            self.epochs[place.partition] = (position, _NO_EPOCH)
            self._goals.pop(place.partition, None)
        self._seek()

    def _seek(self) -> None:
        for place in self._named(self.positions):
            self._fetched[place.partition].clear()
            offset, _ = self.epochs.get(place.partition, (self.positions[place.partition], None))
            self._consumer.seek(place, offset)

    def _named(self, partitions: Iterable[int]) -> list[TopicPartition]:
        return [TopicPartition(self._topic, partition) for partition in partitions]
