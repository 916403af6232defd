"""The records that the service writes."""

from collections import defaultdict
from itertools import repeat
from typing import Any, NamedTuple

import msgspec
import numpy as np

from streamlp.service.state.live_graph import Verdicts
from streamlp.service.state.messages import ONLY_GRAPH, Id, Message

_QUOTED = 1000  # bytes of a bad record; the input topic has all of it
_encode = msgspec.json.Encoder().encode


class Output(NamedTuple):
    """Records with one key, for one partition."""

    topic: str
    values: list[bytes]
    key: bytes | None
    partition: int


class Prediction(msgspec.Struct, omit_defaults=True, gc=False):
    src: Id
    dst: Id
    time: float
    score: float
    surprise: float | None
    alert: bool
    anomaly: float
    cause: str | None
    partition: int
    offset: int
    index: int | None = None
    reason: str | None = None
    incident: int = 0
    graph: str = ONLY_GRAPH
    top: list[dict[str, Any]] | None = None


class Outlet(NamedTuple):
    """A topic to write to. What comes of one input partition stays together, and so in order."""

    topic: str
    partitions: int

    def predictions(self, graph: str, messages: list[Message], verdicts: Verdicts) -> list[Output]:
        times, partitions, offsets, indices, src, dst, _, stated = zip(*messages, strict=True)
        given = [time if own is None else own for time, own in zip(times, stated, strict=True)]
        rows = dict(verdicts.rows)
        rows["surprise"] = np.where(rows["score"] > 0, rows["surprise"], np.array(None))
        judged = (
            rows[name].tolist() for name in ("score", "surprise", "alert", "anomaly", "cause")
        )
        of_alerts = (rows[name].tolist() for name in ("reason", "incident"))
        fields = (src, dst, given, *judged, partitions, offsets, indices, *of_alerts)
        values = map(_encode, map(Prediction, *fields, repeat(graph), verdicts.tops))
        groups, count = defaultdict(list), self.partitions
        for partition, value in zip(partitions, values, strict=True):
            groups[partition % count].append(value)
        key = graph.encode() or None
        return [Output(self.topic, group, key, partition) for partition, group in groups.items()]

    def incidents(self, graph: str, verdicts: Verdicts, shard: int) -> list[Output]:
        """A record for each incident that has grown. Its key is the same each time."""
        named, prefix = ({"graph": graph}, f"{graph}/") if graph else ({}, "")
        partition = shard % self.partitions
        return [
            Output(self.topic, [_encode(row | named)], f"{prefix}{number}".encode(), partition)
            for number, row in sorted(verdicts.incidents.items())
        ]

    def dead_letter(self, record: Any, cause: str) -> Output:
        start = record.value and record.value[:_QUOTED].decode(errors="backslashreplace")
        letter = {
            "topic": record.topic,
            "partition": record.partition,
            "offset": record.offset,
            "cause": cause,
            "value": start or None,
        }
        return Output(self.topic, [_encode(letter)], None, record.partition % self.partitions)
