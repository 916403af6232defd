"""The few people around someone, and the links among them."""

from typing import NamedTuple

import numpy as np

from streamlp.graph.schema import NONE
from streamlp.model.inspector import Inspector
from streamlp.model.people import ties
from streamlp.model.people.finding import Entry, entry

_CONTACTS = 10
_PEERS = 4


class Surroundings(NamedTuple):
    people: list[Entry]  # the person first
    links: list[tuple[int, int, int]]  # two positions in `people`, and their messages
    predicted: list[int]  # positions


def surroundings_of(
    view: Inspector, node: int, closest: ties.Nodes, predicted: ties.Nodes
) -> Surroundings:
    graph, predicted = view.graph, predicted[(predicted != node) & (predicted != NONE)]
    nodes = np.concatenate([[node], closest[:_CONTACTS], predicted])
    if graph.totals["bipartite"][0]:  # only the person's own kind can join those of the other
        peers = ties.recent_contacts(graph, np.unique(nodes[1:]))
        nodes = np.append(nodes, ties.commonest(peers[peers != node], _PEERS))
    order = list(dict.fromkeys(nodes.tolist()))
    ends = np.array(np.triu_indices(len(order), 1))
    pairs = ties.pairs_of(graph, *np.array(order)[ends])
    is_linked = pairs != NONE
    messages = ties.messages_of(graph, pairs[is_linked])
    return Surroundings(
        [entry(view, number) for number in order],
        list(zip(*ends[:, is_linked].tolist(), messages.tolist(), strict=True)),
        sorted(set(map(order.index, predicted.tolist()))),
    )
