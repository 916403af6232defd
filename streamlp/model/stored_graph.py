"""An engine's graph as named arrays, and back.

Fields are matched by name, so what a later release adds starts from zero, and what it drops is
ignored. Each array carries its own widths, and is fitted to today's. Whatever follows from the
node and pair records is rebuilt, not stored.
"""

import numpy as np

from streamlp.classifiers.softmax import REGRESSION
from streamlp.compiled import Array
from streamlp.graph.embeddings import START_RANGE
from streamlp.graph.pruning import retrace
from streamlp.graph.schema import CONTACTS, MESSAGE, NODE_ARRAYS, NONE, PAIR_ARRAYS, RECENT, Graph
from streamlp.graph.storage import reconnected, with_queue_room
from streamlp.graph.volumes.mending import estimate
from streamlp.model.engine import Engine
from streamlp.model.loop import MOST_WAITING


def arrays_of(engine: Engine, nodes: int) -> dict[str, Array]:
    graph = engine.graph
    lengths = _lengths(nodes, int(graph.totals["pairs"][0]), graph)
    arrays = {name: getattr(graph, name)[:length] for name, length in lengths.items()}
    if engine.regression["samples"].any():
        arrays["regression"] = engine.regression
    return arrays | {"waiting": engine.waiting, "progress": engine.state.progress}


def restore(engine: Engine, arrays: dict[str, Array], nodes: int) -> None:
    """Put stored arrays into a fresh engine. They leave `arrays`, to free their memory."""
    graph, restored = engine.graph, {}
    has_other_contacts = arrays["contacts"].shape[1] != CONTACTS
    has_volumes = "volumes" in arrays
    dimensions = arrays["embeddings"].shape[2]
    for name, length in _lengths(nodes, len(arrays["pairs"]), graph).items():
        like = getattr(graph, name)
        restored[name] = np.zeros((length, *like.shape[1:]), like.dtype)
        if name in arrays:
            _copy_by_name(arrays.pop(name), restored[name])
    graph = graph._replace(**restored)
    waiting = np.zeros(len(arrays["waiting"]), MESSAGE)
    _copy_by_name(arrays["waiting"], waiting)
    _check_numbers(graph, waiting)
    if not has_volumes:
        estimate(graph.norms, graph.volumes, graph.nodes, graph.totals["last"][0])
    progress = arrays["progress"]
    if not 0 <= progress["built"][0] <= len(waiting) >= progress["owed"][0]:
        raise ValueError("its waiting messages do not add up")
    for name in ("built", "frozen", "owed"):
        engine.state.progress[name] = progress[name]

    if "regression" in arrays and arrays["regression"].dtype == REGRESSION:
        engine.regression = arrays["regression"].reshape(1)
    else:  # one with other inputs is no loss: samples are larger until it has learned again
        graph.totals["calibrations"] = 0

    graph = with_queue_room(reconnected(graph), 0)
    _requeue(graph)
    if has_other_contacts:
        retrace(graph)
    added = graph.embeddings[:, :, dimensions:]  # from zero, these would never move
    added[...] = START_RANGE * (np.random.default_rng(0).random(added.shape) - 0.5)
    engine.restore(graph, waiting)


def _lengths(nodes: int, pairs: int, graph: Graph) -> dict[str, int]:
    fixed = {name: len(getattr(graph, name)) for name in ("totals", "pace", "pools", "norms")}
    per_node = dict.fromkeys((*NODE_ARRAYS, "members"), nodes)
    return fixed | per_node | dict.fromkeys(PAIR_ARRAYS, pairs)


def _copy_by_name(stored: Array, into: Array) -> None:
    if into.dtype.names is None:
        shared = (slice(None), *map(slice, np.minimum(stored.shape[1:], into.shape[1:]).tolist()))
        into[shared] = stored[shared]
    else:
        for name in set(into.dtype.names) & set(stored.dtype.names or ()):
            _copy_by_name(stored[name], into[name])


def _requeue(graph: Graph) -> None:
    """Fill the empty queues of recently active nodes."""
    pools, queued = graph.nodes["pool"], graph.nodes["queued"]
    is_recent = (graph.nodes["key"] != 0) & (graph.pools["queued"][pools] - queued <= RECENT)
    graph.recent[pools[is_recent], queued[is_recent] % RECENT] = np.flatnonzero(is_recent)


def _check_numbers(graph: Graph, waiting: Array) -> None:
    """Kernels trust every number that they look something up by."""
    nodes, pairs = len(graph.nodes), graph.pairs
    ends = (pairs["low"], pairs["high"], waiting["src"], waiting["dst"])
    ranges = [
        *((end, 0, nodes) for end in ends),
        *((graph.nodes[side]["partner"], NONE, nodes) for side in ("sent", "received")),
        (graph.volumes["main_sender"], NONE, nodes),
        (graph.norms["pause"]["ends"], 0, nodes + 1),
        (graph.contacts, NONE, nodes),
        (graph.contact_pairs, NONE, max(len(pairs), 1)),
        (graph.members, 0, nodes),
        (graph.nodes["pool"], 0, 2),
        (graph.pools["size"], 0, nodes + 1),
        (graph.pools["queued"], 0, 2**62),
        (np.array([len(waiting)]), 0, MOST_WAITING + 1),
    ]
    for numbers, low, high in ranges:
        if numbers.size and not low <= numbers.min() <= numbers.max() < high:
            raise ValueError("it refers to nodes or pairs that it does not hold")
