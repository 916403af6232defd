"""Finding, adding and counting links: the pair table, adjacency lists and neighbour signatures."""

import numba
import numpy as np

from streamlp.compiled import Array, Record, inline, kernel
from streamlp.graph.schema import NONE, SIGNATURE_WORDS, Graph


@inline
def is_known(graph: Graph, node: int) -> bool:
    """Whether a message of this node has been applied. One that still waits does not count."""
    return node != NONE and graph.nodes[node].key != 0


@inline
def known_or_none(graph: Graph, node: int) -> int:
    return node if is_known(graph, node) else NONE


@numba.njit(inline="always")  # pasted into its caller, since a function may not return an array
def neighbours(graph: Graph, node: int) -> Array:
    """The node's neighbours in either direction, oldest link first."""
    start = graph.nodes[node].start
    return graph.adjacency[start : start + graph.nodes[node].degree]


@inline
def find_pair(graph: Graph, a: int, b: int) -> int:
    """The number of the pair of two known nodes, or NONE."""
    word, bit = _signature_bit(graph, b)
    if a != b and not graph.signatures[a, word] & bit:
        return NONE
    return graph.slots[_slot(graph, min(a, b), max(a, b))]


@inline
def flow(pair: Record, sender: int) -> Record:
    """The pair's messages that come from `sender`."""
    return pair.up if sender == pair.low else pair.down


@inline
def last_contact(pair: Record) -> float:
    return max(pair.up.last, pair.down.last)


@inline
def link_weight(graph: Graph, pair: Record) -> float:
    """The weight in both directions. An undirected message is in both flows, and counts once."""
    return pair.up.weight + pair.down.weight if graph.totals[0].directed else pair.up.weight


@inline
def add_pair(graph: Graph, a: int, b: int) -> int:
    number = graph.totals[0].pairs
    graph.totals[0].pairs += 1
    pair = graph.pairs[number]
    pair.low, pair.high = min(a, b), max(a, b)
    pair.up.last = pair.down.last = -np.inf
    graph.slots[_slot(graph, pair.low, pair.high)] = number
    _connect(graph, pair)
    return number


@kernel
def index_pairs(graph: Graph) -> None:
    """Fill an empty hash table from the pair records."""
    for number in range(graph.totals[0].pairs):
        pair = graph.pairs[number]
        graph.slots[_slot(graph, pair.low, pair.high)] = number


@kernel
def connect_pairs(graph: Graph) -> None:
    """Fill empty adjacency lists and signatures from the pair records."""
    for number in range(graph.totals[0].pairs):
        _connect(graph, graph.pairs[number])


def count_links(graph: Graph, waiting: Array) -> int:
    """Linked pairs, whatever the direction, as they will be once `waiting` is applied."""
    links = int(graph.totals["links"][0])
    if len(waiting):
        low, high = np.sort([waiting["src"], waiting["dst"]], axis=0).astype(np.int64)
        links += _count_new(graph, np.unique((low << 32 | high)[low != high]))
    return links


@kernel
def _count_new(graph: Graph, pairs: Array) -> int:
    count = 0
    for ends in pairs:
        a, b = ends >> 32, ends & 0xFFFFFFFF
        count += not (is_known(graph, a) and is_known(graph, b)) or find_pair(graph, a, b) == NONE
    return count


@inline
def pair_hash(a: int, b: int) -> int:
    mixed = np.uint64(a) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(b)
    return int(np.int64((mixed * np.uint64(0xBF58476D1CE4E5B9)) >> np.uint64(32)))


@inline
def _slot(graph: Graph, low: int, high: int) -> int:
    """Where the pair is in the hash table, or where it would go."""
    mask = len(graph.slots) - 1
    slot = pair_hash(low, high) & mask
    while graph.slots[slot] != NONE:
        pair = graph.pairs[graph.slots[slot]]
        if pair.low == low and pair.high == high:
            break
        slot = (slot + 1) & mask
    return slot


@inline
def _connect(graph: Graph, pair: Record) -> None:
    if pair.low != pair.high:
        graph.totals[0].links += 1
        for node, neighbour in ((pair.low, pair.high), (pair.high, pair.low)):
            key = graph.nodes[neighbour].key
            word = (key >> np.uint64(8)) % np.uint64(SIGNATURE_WORDS)
            graph.signature_places[neighbour] = (word << np.uint64(6)) | (key >> np.uint64(58))
            _append_neighbour(graph, node, neighbour)


@inline
def _append_neighbour(graph: Graph, number: int, neighbour: int) -> None:
    node, totals = graph.nodes[number], graph.totals[0]
    if node.degree & (node.degree - 1) == 0:  # full: capacities are powers of two
        for i in range(node.degree):
            graph.adjacency[totals.adjacency_used + i] = graph.adjacency[node.start + i]
        node.start = totals.adjacency_used
        totals.adjacency_used += max(1, 2 * node.degree)
    graph.adjacency[node.start + node.degree] = neighbour
    node.degree += 1
    graph.rarities[number] = 1 / np.sqrt(np.float32(node.degree))
    word, bit = _signature_bit(graph, neighbour)
    node.signature_bits += not graph.signatures[number, word] & bit
    graph.signatures[number, word] |= bit


@inline
def _signature_bit(graph: Graph, node: int) -> tuple[np.uint64, np.uint64]:
    place = np.uint64(graph.signature_places[node])
    return place >> np.uint64(6), np.uint64(1) << (place & np.uint64(63))
