"""Looking up the links between given nodes."""

import numpy as np

from streamlp.compiled import Array, kernel
from streamlp.graph.links import find_pair, is_known
from streamlp.graph.schema import NONE, Graph

Nodes = Array


def pairs_of(graph: Graph, a: Nodes | int, b: Nodes) -> Array:
    """The number of each pair, or NONE where the two have no link. One node `a` is repeated."""
    pairs = np.empty(len(b), np.int64)
    _find_pairs(graph, np.full(len(b), a, np.int64), b.astype(np.int64), pairs)
    return pairs


def messages_of(graph: Graph, pairs: Array) -> Array:
    """Both ways together. An undirected message is in both flows, and counts once."""
    up, down = (graph.pairs[way]["count"][pairs].astype(np.int64) for way in ("up", "down"))
    return up + down if graph.totals["directed"][0] else up


def messages_of_node(graph: Graph, node: int) -> int:
    """Those that it sent or received. One to itself is both, and counts once."""
    sent, received = (int(graph.nodes[way]["count"][node]) for way in ("sent", "received"))
    if not graph.totals["directed"][0]:
        return sent
    [own] = pairs_of(graph, node, np.array([node]))
    return sent + received - (0 if own == NONE else int(graph.pairs["up"]["count"][own]))


def closest(graph: Graph, node: int, count: int) -> Nodes:
    """The contacts with the most messages; of equals, the newest link first."""
    record = graph.nodes[node]
    contacts = graph.adjacency[record["start"] :][: record["degree"]][::-1]
    return contacts[highest(messages_of(graph, pairs_of(graph, node, contacts)), count)]


def recent_contacts(graph: Graph, nodes: Nodes) -> Nodes:
    """Those of all these nodes, in one list."""
    contacts = graph.contacts[nodes].ravel()
    return contacts[contacts != NONE]


def commonest(nodes: Nodes, count: int) -> Nodes:
    distinct, times = np.unique(nodes, return_counts=True)
    return distinct[highest(times, count)]


def highest(values: Array, count: int) -> Array:
    """Their positions, highest first and equals in their order, without sorting them all."""
    least = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    above, level = np.flatnonzero(values > least), np.flatnonzero(values == least)
    return np.append(above[np.argsort(-values[above], kind="stable")], level[:count])[:count]


@kernel
def _find_pairs(graph: Graph, a: Array, b: Array, pairs: Array) -> None:
    for i in range(len(pairs)):
        may_be_linked = is_known(graph, a[i]) and is_known(graph, b[i])
        pairs[i] = find_pair(graph, a[i], b[i]) if may_be_linked else NONE
