"""Writing messages to a topic, in the form that the service reads."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

import msgspec
import numpy as np

from streamlp.service.kafka.clients import KafkaCluster, ensure_topic
from streamlp.service.kafka.failures import plain_errors
from streamlp.stream.messages import REQUIRED_FIELDS, Messages

_UNCONFIRMED = 20_000  # records; the client itself would buffer without limit
_Record = msgspec.defstruct(
    "Record", [*REQUIRED_FIELDS, ("weight", float, 1.0), ("graph", Any, None)], omit_defaults=True
)


def produce(
    pieces: Iterable[Messages],
    cluster: KafkaCluster,
    topic: str,
    partitions: int = 1,
    graph: str | None = None,
) -> Iterator[int]:
    """Writes each piece, and yields its size. At the end, the brokers have confirmed them all.

    Timestamps are dealt round the partitions, and each stays in one, so that the service learns
    its messages in the log's order. A graph's records go wherever its key sends them.
    """
    encode, key = msgspec.json.Encoder().encode, graph.encode() if graph else None
    with plain_errors():
        with closing(cluster.admin()) as admin:
            partitions = ensure_topic(admin, topic, partitions).partitions
        with closing(cluster.producer()) as producer:
            sent: deque[Any] = deque()
            timestamp, newest = -1, np.nan
            for piece in pieces:
                for src, dst, time, weight in zip(*(c.tolist() for c in piece), strict=True):
                    timestamp, newest = timestamp + (time != newest), time
                    value = encode(_Record(src, dst, time, 1.0 if weight == 1 else weight, graph))
                    partition = None if key else timestamp % partitions
                    sent.append(producer.send(topic, value, key, partition=partition))
                # The oldest are waited for; any others that are done are only checked.
                while len(sent) > _UNCONFIRMED or (sent and sent[0].is_done):
                    sent.popleft().get()
                yield piece.size
            for record in sent:
                record.get()
