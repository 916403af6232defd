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

    def take(self, records: Iterable[Any]) -> tuple[dict[str, list[Message]], list[Output]]:
        """Each graph's messages, and the dead letters, of as many records as fill an entry."""
        parse = self._context.settings.format.parse
        arrived: dict[str, list[Message]] = {}
        keys = {ONLY_GRAPH: ONLY_GRAPH}  # by spelling
        letters, room = [], ENTRY_MESSAGES
        for record in records:
            try:
                spelling, messages = parse(record, time.time())
                if spelling not in keys:
                    keys[spelling] = self._admit(spelling, arrived)
            except ValueError as cause:
                outlet = self._context.dead_letters
                letters.append(outlet.dead_letter(record, str(cause)))
                if self._warnings.allows():
                    place = f"offset {record.offset} of partition {record.partition}"
                    log.warning("Dead letter in %s: %s: %s", outlet.topic, place, cause)
                room -= 1
            else:
                arrived.setdefault(keys[spelling], []).extend(messages)
                room -= len(messages)
            if room <= 0:
                break
        return arrived, letters

    def _admit(self, spelling: str, arrived: Collection[str]) -> str:
        """The key of the graph that is meant, if it may be in this shard."""
        key = spelling if spelling in self._graphs else self._context.keys.find(spelling)
        if key in self._graphs or key in arrived:
            return key
        if len({*self._graphs, *arrived}) >= MOST_GRAPHS:
            raise ValueError(f"a partition holds at most {MOST_GRAPHS:,} graphs")
        key = self._context.keys.register(key)
        home = self._context.state.settle(key, self._shard)
        if home != self._shard:
            raise ValueError(
                f"this graph's records come on partition {home}: give each record its graph as its"
                " Kafka key, in one spelling, and all producers the same partitioner (librdkafka"
                " needs partitioner=murmur2_random to agree with Java and kafka-python)."
                " Adding partitions also moves keys"
            )
        return key
