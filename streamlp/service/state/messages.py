"""A message as a shard holds it: with its place in the topic."""

from typing import NamedTuple

import numpy as np

from streamlp.stream.messages import Messages

ONLY_GRAPH = ""  # the key of the graph of a service without a graph key
Id = str | int


class Message(NamedTuple):
    """Messages sort by time, and then by their place in the topic."""

    time: float
    partition: int
    offset: int
    recipient: int | None  # its index, where the record's `dst` is a list
    src: Id
    dst: Id
    weight: float
    stated: float | None = None  # the record's own time, if `time` has been moved back from it


def columns(messages: list[Message]) -> Messages:
    time, _, _, _, src, dst, weight, _ = zip(*messages, strict=True)
    return Messages(np.array(src, object), np.array(dst, object), np.array(time), np.array(weight))
