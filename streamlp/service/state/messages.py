"""A message as a shard holds it: with its place in the topic."""

from typing import Any, NamedTuple

import numpy as np

from streamlp.stream.messages import FIELDS, Messages

ONLY_GRAPH = ""  # the key of the graph of a service without a graph key
Id = str | int


class Message(NamedTuple):
    """Messages sort by time, and then by their place in the topic."""

    time: float
    partition: int
    offset: int
    recipient: int | None  # its index, where the record's `dst` is a list
    src: Id
    dst: Any  # an Id, or a list of them until it has been through `per_recipient`
    weight: float
    stated: float | None = None  # the record's own time, if `time` has been moved back from it


def per_recipient(message: Message) -> list[Message]:
    """One message for each of a list of destinations, numbered on from `recipient`."""
    if not isinstance(message.dst, list):
        return [message]
    time, partition, offset, first, src, recipients, weight, stated = message
    return [
        Message(time, partition, offset, index, src, dst, weight, stated)
        for index, dst in enumerate(recipients, first or 0)
    ]


def count_moved(messages: list[Message]) -> int:
    return sum(message.stated is not None for message in messages)


def columns(messages: list[Message]) -> Messages:
    found = dict(zip(Message._fields, zip(*messages, strict=True), strict=True))
    return Messages(*(np.array(found[f], object if f in ("src", "dst") else float) for f in FIELDS))
