"""Making a graph's arrays, and growing them."""

import numpy as np

from streamlp.compiled import Array, aligned_zeros
from streamlp.graph import schema as records
from streamlp.graph.links import connect_pairs, index_pairs
from streamlp.graph.schema import DERIVED_ARRAYS, NODE_ARRAYS, NONE, PAIR_ARRAYS, Graph
from streamlp.graph.volumes import schema as volumes

MOST_RECORDS = 2**31 - 1  # node and pair numbers are 32 bits wide
# A list doubles by moving, so with the places it has left it takes under four slots a neighbour.
_ADJACENCY_PER_PAIR = 8


def empty_graph(
    seed: int, directed: bool, bipartite: bool, self_links: bool, step: float, window: int
) -> Graph:
    totals = np.zeros(1, records.TOTALS)
    totals[["seed", "step_length", "last"]] = (seed % 2**64, step, -np.inf)
    totals[["directed", "bipartite", "self_links"]] = (directed, bipartite, self_links)
    return Graph(
        totals=totals,
        pace=np.zeros(1, records.PACE),
        pools=np.zeros(2, records.POOL),
        norms=np.zeros(1, volumes.NORMS),
        recent=np.full((2, 0), NONE, np.int32),
        members=np.zeros((0, 2), np.int32),
        nodes=np.zeros(0, records.NODE),
        habits=np.zeros(0, records.HABITS),
        contacts=np.zeros((0, records.CONTACTS), np.int32),
        contact_pairs=np.zeros((0, records.CONTACTS), np.int32),
        mailings=np.zeros((0, records.MAILINGS), np.uint32),
        rarities=np.zeros(0, np.float32),
        signatures=np.zeros((0, records.SIGNATURE_WORDS), np.uint64),
        signature_places=np.zeros(0, np.uint16),
        embeddings=np.zeros((0, 2, records.DIMENSIONS), np.float32),
        step_degrees=np.zeros((0, window), np.int32),
        volumes=np.zeros(0, volumes.ACCOUNT),
        pairs=np.zeros(0, records.PAIR),
        active_steps=np.zeros((0, (window + 7) // 8), np.uint8),
        slots=np.full(1, NONE, np.int32),
        adjacency=np.zeros(0, np.int32),
    )


def with_room(graph: Graph, nodes: int, new_pairs: int) -> Graph:
    """The graph with capacity for `nodes` in all, and for `new_pairs` more pairs."""
    pairs = int(graph.totals["pairs"][0])
    if max(nodes, pairs + new_pairs) > MOST_RECORDS:
        raise ValueError(f"a graph holds at most {MOST_RECORDS:,} nodes, and as many pairs")
    if nodes > len(graph.nodes):
        capacity = _power_of_two(nodes)
        names = (*NODE_ARRAYS, *DERIVED_ARRAYS, "members")
        graph = graph._replace(**{name: grown(getattr(graph, name), capacity) for name in names})
    if pairs + new_pairs > len(graph.pairs):
        capacity = _power_of_two(pairs + new_pairs)
        longer = {name: grown(getattr(graph, name)[:pairs], capacity) for name in PAIR_ARRAYS}
        graph = _reindexed(graph._replace(**longer))
    return with_queue_room(graph, new_pairs)


def with_queue_room(graph: Graph, messages: int) -> Graph:
    """The queues of recently active nodes start short, and wrap only at their full length."""
    length = graph.recent.shape[1]
    if length < records.RECENT and length < (needed := graph.pools["queued"].max() + 2 * messages):
        recent = np.full((2, min(_power_of_two(int(needed)), records.RECENT)), NONE, np.int32)
        recent[:, :length] = graph.recent
        graph = graph._replace(recent=recent)
    return graph


def reconnected(graph: Graph) -> Graph:
    """Rebuild all that follows from the pair records, for arrays with no spare capacity."""
    graph.totals[["pairs", "links", "adjacency_used"]] = (len(graph.pairs), 0, 0)
    graph.nodes[["degree", "start", "signature_bits"]] = (0, 0, 0)
    zeros = {name: grown(getattr(graph, name)[:0], len(graph.nodes)) for name in DERIVED_ARRAYS}
    graph = _reindexed(graph._replace(**zeros))
    connect_pairs(graph)
    return graph


def _reindexed(graph: Graph) -> Graph:
    """With a hash table, and room in the adjacency lists, for as many pairs as it can hold."""
    capacity = _power_of_two(len(graph.pairs))
    used = graph.adjacency[: graph.totals["adjacency_used"][0]]
    slots = np.full(2 * capacity, NONE, np.int32)
    graph = graph._replace(adjacency=grown(used, _ADJACENCY_PER_PAIR * capacity), slots=slots)
    index_pairs(graph)
    return graph


def grown(array: Array, length: int) -> Array:
    """A longer copy, with zeros at the end."""
    longer = aligned_zeros((length, *array.shape[1:]), array.dtype)
    # As bytes, since NumPy copies records field by field.
    longer[: len(array)].view(np.uint8)[...] = array.view(np.uint8)
    return longer


def _power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()
