"""Mailings: turns in which one sender wrote to several nodes, such as an e-mail with copies."""

from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, Record, inline, kernel, record
from streamlp.compiled.arithmetic import scramble
from streamlp.compiled.references import by_reference
from streamlp.graph.links import find_pair, flow
from streamlp.graph.schema import MAILINGS, MOST_COUNTED, Graph

# One message of a mailing. `closing` is the same for all that were applied together.
COPY = record(src="i4", dst="i4", time="f8", closing="i8", is_learned="?")


@by_reference
class Copies(NamedTuple):
    """Space in which the loop hands over the mailings that it has applied."""

    count: Array  # one number
    records: Array


def empty_copies(capacity: int) -> Copies:
    return Copies(np.zeros(1, np.int64), np.empty(capacity, COPY))


def take_copies(copies: Copies) -> Array:
    """Empty the space. The records stay valid until it is filled again."""
    count, copies.count[0] = copies.count[0], 0
    return copies.records[:count]


@inline
def note_mailing(graph: Graph, message: Record, is_learned: bool, copies: Copies) -> None:
    """Tell a message's recipient whom it shared it with. Its whole timestamp must be applied."""
    sender = graph.nodes[message.src]
    if sender.width > 1:
        pair = graph.pairs[find_pair(graph, message.src, message.dst)]
        flow(pair, message.src).width = min(sender.width, MOST_COUNTED)
        mailing = _tag(sender, sender.sent.turns)
        mailings = graph.mailings[message.dst]
        if mailings[0] != mailing:
            for rank in range(MAILINGS - 1, 0, -1):
                mailings[rank] = mailings[rank - 1]
            mailings[0] = mailing
        if message.src != message.dst:
            copy = copies.records[copies.count[0]]
            copy.src, copy.dst, copy.time = message.src, message.dst, message.time
            copy.closing, copy.is_learned = graph.totals[0].messages, is_learned
            copies.count[0] += 1


def without_mailings_of(senders: Array, mailings: Array) -> Array:
    """The recipients' tags, but for those of these node records, which tell whom they wrote to."""
    tags = np.empty(senders["sent"]["turns"].sum(dtype=np.int64), np.uint32)
    _list_tags(senders, tags)
    goes = np.isin(mailings, tags)
    return np.take_along_axis(np.where(goes, 0, mailings), goes.argsort(kind="stable"), axis=1)


@kernel
def _list_tags(senders: Array, tags: Array) -> None:
    count = 0
    for sender in senders:
        for turn in range(1, sender.sent.turns + 1):
            tags[count] = _tag(sender, turn)
            count += 1


@inline
def _tag(sender: Record, turn: int) -> np.uint32:
    return np.uint32(scramble(sender.key, turn)) | np.uint32(1 << 31)
