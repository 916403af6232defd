"""Turning a shard's input records into the messages of its graphs, or into dead letters."""

import logging
import time
from collections.abc import Collection, Iterable
from typing import Any

from streamlp.service.context import Context
from streamlp.service.kafka.outputs import Output
from streamlp.service.state.messages import ONLY_GRAPH, Message
from streamlp.service.state.shard import ENTRY_MESSAGES
from streamlp.service.state.throttle import Throttle

log = logging.getLogger(__name__)

MOST_GRAPHS = 10_000  # of one partition


class Admission:
    def __init__(self, context: Context, shard: int, graphs: Collection[str]) -> None:
        self._context = context
        self._shard = shard
        self._graphs = graphs
        self._warnings = Throttle(10.0)
        self._dropped_before: dict[str, int] = {}  # by spelling, for the records of one entry

    def take(self, records: Iterable[Any]) -> tuple[dict[str, list[Message]], list[Output]]:
        """Each graph's messages, and the dead letters, of as many records as fill an entry."""
        parse = self._context.settings.format.parse
        arrived: dict[str, list[Message]] = {}
        keys = {ONLY_GRAPH: ONLY_GRAPH}  # by spelling
        new: set[str] = set()  # graphs
        self._dropped_before.clear()
        letters, room = [], ENTRY_MESSAGES
        for record in records:
            try:
                spelling, messages = parse(record, time.time())
                key = keys.get(spelling)
                if key is None:
                    key = self._admit(spelling, record.offset, new)
            except ValueError as cause:
                outlet = self._context.dead_letters
                letters.append(outlet.dead_letter(record, str(cause)))
                if self._warnings.allows():
                    place = f"offset {record.offset} of partition {record.partition}"
                    log.warning("Dead letter in %s: %s: %s", outlet.topic, place, cause)
                room -= 1
            else:
                if key is not None:
                    keys[spelling] = key
                    arrived.setdefault(key, []).extend(messages)
                room -= len(messages)
            if room <= 0:
                break
        return arrived, letters

    def _admit(self, spelling: str, offset: int, new: set[str]) -> str | None:
        """The key of the graph that is meant, or None if the record came before its deletion."""
        if spelling in self._graphs:
            return spelling
        if offset < self._dropped_before.get(spelling, 0):
            return None
        key = self._context.keys.find(spelling)
        if key in self._graphs or key in new:
            return key
        if self._is_dropped(spelling, offset):
            return None
        if len(self._graphs) + len(new) >= MOST_GRAPHS:
            raise ValueError(f"a partition holds at most {MOST_GRAPHS:,} graphs")
        key = self._context.keys.register(key)
        home = self._context.state.settle(key, self._shard)
        # A deletion leaves its marker and then looks for a home, so one of the two sees the other.
        if self._is_dropped(spelling, offset):
            return None
        if home != self._shard:
            raise ValueError(
                f"this graph's records come on partition {home}: give each record its graph as its"
                " Kafka key, in one spelling, and all producers the same partitioner (librdkafka"
                " needs partitioner=murmur2_random to agree with Java and kafka-python)."
                " Adding partitions also moves keys"
            )
        new.add(key)
        return key

    def _is_dropped(self, spelling: str, offset: int) -> bool:
        self._dropped_before[spelling] = self._context.deletions.dropped_before(
            spelling, self._shard
        )
        return offset < self._dropped_before[spelling]
