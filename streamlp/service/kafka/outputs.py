"""The records that the service writes."""

from typing import Any, NamedTuple

import msgspec

from streamlp.service.state.live_graph import Verdicts
from streamlp.service.state.messages import ONLY_GRAPH, Id, Message

_QUOTED = 1000  # bytes of a bad record; the input topic has all of it
_encode = msgspec.json.Encoder().encode


class Output(NamedTuple):
    topic: str
    partition: int
    key: bytes | None
    value: bytes


class Prediction(msgspec.Struct, omit_defaults=True, gc=False):
    src: Id
    dst: Id
    time: float
    score: float
    surprise: float | None
    alert: bool
    partition: int
    offset: int
    index: int | None = None
    graph: str = ONLY_GRAPH
    top: list[dict[str, Any]] | None = None


class Outlet(NamedTuple):
    """A topic to write to. What comes of one input partition stays together, and so in order."""

    topic: str
    partitions: int

    def predictions(self, graph: str, messages: list[Message], verdicts: Verdicts) -> list[Output]:
        key = graph.encode() or None
        outputs = []
        for message, score, surprise, alert, top in zip(messages, *verdicts, strict=True):
            time, partition, offset, index, src, dst, _, stated = message
            time = time if stated is None else stated
            prediction = Prediction(
                src, dst, time, score, surprise, alert, partition, offset, index, graph, top
            )
            outputs.append(
                Output(self.topic, partition % self.partitions, key, _encode(prediction))
            )
        return outputs

    def dead_letter(self, record: Any, cause: str) -> Output:
        start = record.value and record.value[:_QUOTED].decode(errors="backslashreplace")
        letter = {
            "topic": record.topic,
            "partition": record.partition,
            "offset": record.offset,
            "cause": cause,
            "value": start or None,
        }
        return Output(self.topic, record.partition % self.partitions, None, _encode(letter))
