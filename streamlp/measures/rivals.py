"""Simple rules that rank destinations, to show what the model adds.

They read the model's own graph, so they know exactly what it knows. For each of them a score
above 0 means "yes, this pair".

- edgebank: the sender has written to it before.
- recent_contact: the sender's contacts, latest message either way first; then everyone else,
  whoever last received a message first.
- popularity: the logarithm of the messages it received lately, as a multiple of the average.
- adamic_adar: shared contacts, the rare ones counting most; then as recent_contact's tail.
"""

import math

import numpy as np

from streamlp.compiled import Array, inline, kernel, record
from streamlp.compiled.arithmetic import decay
from streamlp.graph import half_lives
from streamlp.graph.links import find_pair, flow, is_known, last_contact, neighbours
from streamlp.graph.schema import Graph
from streamlp.graph.update import age

RIVALS = ("edgebank", "recent_contact", "popularity", "adamic_adar")
_EDGEBANK, _RECENT_CONTACT, _POPULARITY, _ADAMIC_ADAR = range(len(RIVALS))

# How one node stands to the sender.
_TIE = record(closeness="f8", adamic_adar="f8", was_written_to="?")


def rival_scores(graph: Graph, sender: int, time: float, candidates: Array) -> tuple[Array, Array]:
    """Scores as [rival, candidate], and which candidates are linked to the sender."""
    ties = np.zeros(len(graph.nodes), _TIE)
    scores = np.empty((len(RIVALS), len(candidates)))
    _score(graph, sender, time, candidates, ties, scores)
    return scores, scores[_RECENT_CONTACT] > 0


@kernel
def _score(
    graph: Graph, sender: int, time: float, candidates: Array, ties: Array, scores: Array
) -> None:
    if is_known(graph, sender):
        _find_ties(graph, sender, time, ties)
    all_popularity = 0.0
    for i, node in enumerate(candidates):
        tie, received = ties[node], graph.nodes[node].received
        last_resort, idle = -age(time, received.last), graph.totals[0].messages - received.tick
        popularity = received.medium * decay(idle, half_lives.MEDIUM)
        all_popularity += popularity
        scores[_EDGEBANK, i] = tie.was_written_to
        scores[_RECENT_CONTACT, i] = tie.closeness or last_resort
        scores[_POPULARITY, i] = popularity
        scores[_ADAMIC_ADAR, i] = tie.adamic_adar or last_resort
    for i in range(len(candidates)):
        # As a logarithm, so that the faintest popularities stay apart.
        scores[_POPULARITY, i] = math.log(scores[_POPULARITY, i] * len(candidates) / all_popularity)


@inline
def _find_ties(graph: Graph, sender: int, time: float, ties: Array) -> None:
    for contact in neighbours(graph, sender):
        pair = graph.pairs[find_pair(graph, sender, contact)]
        ties[contact].closeness = 1 / (1 + age(time, last_contact(pair)))
        ties[contact].was_written_to = flow(pair, sender).count > 0
        if graph.nodes[contact].degree > 1:
            rarity = 1 / math.log(graph.nodes[contact].degree)
            for node in neighbours(graph, contact):
                ties[node].adamic_adar += rarity
