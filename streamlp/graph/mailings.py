"""Mailings: turns in which one sender wrote to several nodes, such as an e-mail with copies."""

import numpy as np

from streamlp.compiled import Record, inline
from streamlp.graph.links import find_pair, flow
from streamlp.graph.records import MAILINGS, MOST_COUNTED, Graph
from streamlp.quickmath import scramble


@inline
def note_mailing(graph: Graph, message: Record) -> None:
    """Tell a message's recipient whom it shared it with. Its whole timestamp must be applied."""
    sender = graph.nodes[message.src]
    if sender.width > 1:
        pair = graph.pairs[find_pair(graph, message.src, message.dst)]
        flow(pair, message.src).width = min(sender.width, MOST_COUNTED)
        mailing = np.uint32(scramble(sender.key, sender.sent.turns)) | np.uint32(1 << 31)
        mailings = graph.mailings[message.dst]
        if mailings[0] != mailing:
            for rank in range(MAILINGS - 1, 0, -1):
                mailings[rank] = mailings[rank - 1]
            mailings[0] = mailing
