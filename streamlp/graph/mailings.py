"""Mailings: turns in which one sender wrote to several nodes, such as an e-mail with copies."""

import numpy as np

from streamlp.compiled import Array, Record, inline, kernel
from streamlp.compiled.arithmetic import scramble
from streamlp.graph.links import find_pair, flow
from streamlp.graph.schema import MAILINGS, MOST_COUNTED, Graph


@inline
def note_mailing(graph: Graph, message: Record) -> None:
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
