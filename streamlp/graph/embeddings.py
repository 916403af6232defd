"""Node embeddings: a small online factorisation of who links to whom.

Every node has one embedding as a source and one as a destination. A link pulls its source's towards
its destination's, and pushes it from that of a negative. Their product sees what shared neighbours
cannot, such as two groups that write only to each other.
"""

import numpy as np

from streamlp.compiled import Record, inline
from streamlp.compiled.arithmetic import decay, inner, scramble, uniform
from streamlp.graph.schema import DIMENSIONS, RECENT, Graph

SOURCE, DESTINATION = 0, 1
START_RANGE = 0.5  # of the random start
_RATE = np.float32(0.2)
_KEPT = np.float32(0.996)
_REVIEWS = 0.6  # the share of repeat messages that are spent on some older link instead


@inline
def start_embeddings(graph: Graph, node: int) -> None:
    for role in range(2):
        for i in range(DIMENSIONS):
            draw = uniform(graph.nodes[node].key, role * DIMENSIONS + i)
            graph.embeddings[node, role, i] = START_RANGE * (draw - 0.5)


@inline
def learn_embeddings(graph: Graph, pair: Record, is_new: bool) -> None:
    """Take one step on this link or, so that busy links do not drown the rest, on a random one."""
    totals = graph.totals[0]
    seed = scramble(~totals.seed, ~totals.messages)
    if not is_new and uniform(seed, 0) < _REVIEWS:
        pair = graph.pairs[int(uniform(seed, 1) * totals.pairs)]
    # The end of a random recent link is as popular as a real destination is, so embeddings learn
    # what popularity does not already tell.
    other = graph.pairs[totals.pairs - 1 - int(uniform(seed, 2) * min(totals.pairs, RECENT))]
    takes_low = graph.nodes[other.low].pool == 1 if totals.bipartite else uniform(seed, 3) < 0.5
    negative = other.low if takes_low else other.high
    for sender, destination in ((pair.low, pair.high), (pair.high, pair.low)):
        if sender != destination and not (totals.bipartite and graph.nodes[sender].pool):
            _adjust(graph, sender, destination, np.float32(1))
            _adjust(graph, sender, negative, np.float32(-1))


@inline
def _adjust(graph: Graph, sender: int, destination: int, sign: np.float32) -> None:
    """One step of logistic regression on both vectors."""
    ours, theirs = graph.embeddings[sender, SOURCE], graph.embeddings[destination, DESTINATION]
    margin = sign * inner(ours, theirs)
    odds = decay(abs(margin), np.log(2.0))
    pull = _RATE * sign * (odds if margin > 0 else np.float32(1)) / (np.float32(1) + odds)
    for i in range(len(ours)):
        a, b = ours[i], theirs[i]
        ours[i], theirs[i] = _KEPT * a + pull * b, _KEPT * b + pull * a
