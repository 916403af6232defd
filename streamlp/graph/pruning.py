"""Removing nodes and pairs, by copying the rest into a fresh graph with no gaps."""

import numpy as np

from streamlp.compiled import Array, kernel
from streamlp.graph.links import link_weight
from streamlp.graph.mailings import without_mailings_of
from streamlp.graph.schema import NODE_ARRAYS, NONE, PAIR_ARRAYS, Graph
from streamlp.graph.steps import unmark
from streamlp.graph.storage import grown, reconnected
from streamlp.graph.update import move_to_front
from streamlp.graph.volumes.mending import renumber

_CHANGED_IN_PLACE = ("totals", "pools", "norms", "nodes", "step_degrees")


def active_since(graph: Graph, node_count: int, time: float) -> tuple[Array, Array]:
    """Masks of the nodes and of the pairs that have had a message at `time` or later."""
    nodes = graph.nodes[:node_count]
    last_active = np.maximum(nodes["sent"]["last"], nodes["received"]["last"])
    is_active = np.zeros(node_count, bool)
    is_active[: len(nodes)] = (last_active >= time) & (nodes["key"] != 0)
    return is_active, _last_contacts(graph.pairs[: graph.totals["pairs"][0]]) >= time


def renumbering(kept: Array) -> Array:
    """Old number to new, or to NONE. One more place at the end takes NONE to itself."""
    return np.append(np.where(kept, np.cumsum(kept) - 1, NONE), NONE).astype(np.int32)


def pruned(graph: Graph, kept_nodes: Array, kept_pairs: Array | None = None) -> Graph:
    """Only the nodes that a mask picks, and the picked pairs among them. `graph` is unchanged."""
    graph = graph._replace(**{name: _copied(getattr(graph, name)) for name in _CHANGED_IN_PLACE})
    pairs = graph.pairs[: graph.totals["pairs"][0]]
    survives = kept_nodes[pairs["low"]] & kept_nodes[pairs["high"]]
    kept_pairs = survives if kept_pairs is None else survives & kept_pairs
    graph.totals["calibrations"] = 0
    _detach(graph, np.flatnonzero(~kept_pairs))

    new = renumbering(kept_nodes)
    arrays = {name: getattr(graph, name).compress(kept_nodes, axis=0) for name in NODE_ARRAYS}
    arrays |= {name: getattr(graph, name).compress(kept_pairs, axis=0) for name in PAIR_ARRAYS}
    nodes, pairs = arrays["nodes"], arrays["pairs"]
    copied = np.flatnonzero(arrays["mailings"][:, 0])
    gone = graph.nodes.compress(~kept_nodes)
    arrays["mailings"][copied] = without_mailings_of(gone, arrays["mailings"][copied])
    partners = (nodes["sent"]["partner"], nodes["received"]["partner"])
    for numbers in (pairs["low"], pairs["high"], *partners):
        numbers[...] = new[numbers]
    renumber(graph.norms, arrays["volumes"], new)
    members = np.zeros((len(nodes), 2), np.int32)
    for pool in range(2):
        staying = new[graph.members[: graph.pools["size"][pool], pool]]
        staying = staying[staying != NONE]
        members[: len(staying), pool], graph.pools["size"][pool] = staying, len(staying)

    graph = reconnected(graph._replace(recent=new[graph.recent], members=members, **arrays))
    retrace(graph)
    return graph


def retrace(graph: Graph) -> None:
    """Work out strengths and recent contacts again, from pairs with no spare capacity."""
    graph.nodes["strength"], graph.contacts[...], graph.contact_pairs[...] = 0, NONE, NONE
    _retrace(graph, np.argsort(_last_contacts(graph.pairs), kind="stable"))


def _copied(array: Array) -> Array:
    return grown(array, len(array))


def _last_contacts(pairs: Array) -> Array:
    return np.maximum(pairs["up"]["last"], pairs["down"]["last"])


@kernel
def _detach(graph: Graph, numbers: Array) -> None:
    for number in numbers:
        pair = graph.pairs[number]
        if pair.low != pair.high:
            unmark(graph, number)


@kernel
def _retrace(graph: Graph, oldest_first: Array) -> None:
    for number in oldest_first:
        pair = graph.pairs[number]
        if pair.low != pair.high:
            for node, neighbour in ((pair.low, pair.high), (pair.high, pair.low)):
                graph.nodes[node].strength += link_weight(graph, pair)
                move_to_front(graph, np.int64(node), np.int64(neighbour), np.int64(number))
