"""An engine's state as named arrays, and back.

Fields and features are matched by name, so what a later release adds starts from zero, and what
it drops is ignored. Whatever follows from the pair records is rebuilt, not stored.
"""

import numpy as np

from streamlp.classifiers import NeuralClassifier
from streamlp.classifiers.network import BATCH_ROWS
from streamlp.compiled import Array
from streamlp.engine import Engine
from streamlp.features.stage import MOST_WAITING
from streamlp.graph.records import MESSAGE, NODE_ARRAYS, NONE, PAIR_ARRAYS, Graph
from streamlp.graph.storage import reconnected

_REBUILT = ("signatures", "signature_places", "rarities")
_PER_NODE = tuple(name for name in (*NODE_ARRAYS, "members") if name not in _REBUILT)
_FIXED = ("totals", "pools", "recent")
_BY_FEATURE = ("weights", "average")
_BY_TWO_FEATURES = ("moments", "inverse")


def networks_of(engine: Engine) -> dict[str, NeuralClassifier]:
    both = {"destinations": engine.classifier, "senders": engine.sender_classifier}
    return {name: one for name, one in both.items() if isinstance(one, NeuralClassifier)}


def arrays_of(engine: Engine, nodes: int) -> dict[str, Array]:
    graph = engine.graph
    lengths = _lengths(nodes, int(graph.totals["pairs"][0]), graph)
    arrays = {name: getattr(graph, name)[:length] for name, length in lengths.items()}
    arrays |= {"waiting": engine.waiting, "progress": engine.stage.progress}
    for role, classifier in networks_of(engine).items():
        network = classifier.network
        for name in (*_BY_FEATURE, *_BY_TWO_FEATURES, "energy", "schedule"):
            arrays[f"{role}/{name}"] = getattr(network.descent, name)
        for name in ("lessons", "batch"):
            arrays[f"{role}/{name}"] = getattr(network, name)[: network.filled[0]]
    return arrays


def restore(
    engine: Engine, arrays: dict[str, Array], features: dict[str, list[str]], nodes: int
) -> None:
    """Put stored arrays into a fresh engine."""
    graph, restored = engine.graph, {}
    for name, length in _lengths(nodes, len(arrays["pairs"]), graph).items():
        like = getattr(graph, name)
        restored[name] = np.zeros((length, *like.shape[1:]), like.dtype)
        if name in arrays:
            _copy_by_name(arrays.pop(name), restored[name])
    graph = graph._replace(**restored)
    waiting = np.zeros(len(arrays["waiting"]), MESSAGE)
    _copy_by_name(arrays["waiting"], waiting)
    _check_numbers(graph, waiting)
    progress = arrays["progress"]
    if not 0 <= progress["rehearsed"][0] <= len(waiting) >= progress["owed"][0]:
        raise ValueError("its waiting messages do not add up")
    for name in ("rehearsed", "frozen", "owed"):
        engine.stage.progress[name] = progress[name]
    engine.restore(reconnected(graph), waiting)

    for role, classifier in networks_of(engine).items():
        stored = {name.removeprefix(f"{role}/"): array for name, array in arrays.items()}
        _restore_network(classifier, stored, features[role])


def _lengths(nodes: int, pairs: int, graph: Graph) -> dict[str, int]:
    fixed = {name: len(getattr(graph, name)) for name in _FIXED}
    return fixed | dict.fromkeys(_PER_NODE, nodes) | dict.fromkeys(PAIR_ARRAYS, pairs)


def _copy_by_name(stored: Array, into: Array) -> None:
    if into.dtype.names is None:
        into[...] = stored
    else:
        for name in set(into.dtype.names) & set(stored.dtype.names or ()):
            _copy_by_name(stored[name], into[name])


def _restore_network(
    classifier: NeuralClassifier, stored: dict[str, Array], names: list[str]
) -> None:
    classifier.hidden = stored["weights"].shape[1]  # a later release may have another default
    network = classifier.start(classifier.features).network
    ours = [place for place, name in enumerate(classifier.names) if name in names]
    theirs = [names.index(classifier.names[place]) for place in ours]
    for name in _BY_FEATURE:
        matrix = getattr(network.descent, name)
        matrix[...] = 0
        matrix[[*ours, -2, -1]] = stored[name][[*theirs, -2, -1]]
    for name in _BY_TWO_FEATURES:
        block = stored[name][np.ix_([*theirs, -1], [*theirs, -1])]
        getattr(network.descent, name)[np.ix_([*ours, -1], [*ours, -1])] = block
    network.descent.energy[...] = stored["energy"]
    network.descent.schedule["steps"] = stored["schedule"]["steps"]
    rows = network.filled[0] = len(stored["batch"])
    network.batch[:rows, :-1] = 0
    network.batch[:rows, ours] = stored["batch"][:, theirs]
    _copy_by_name(stored["lessons"], network.lessons[:rows])
    row = 0
    while row < rows and 0 < network.lessons["size"][row] <= BATCH_ROWS:
        row += network.lessons["size"][row]
    if row != rows:
        raise ValueError("its training rows do not add up")


def _check_numbers(graph: Graph, waiting: Array) -> None:
    """Kernels trust every number that they look something up by."""
    nodes, pairs = len(graph.nodes), graph.pairs
    ranges = [
        *(
            (ends, 0, nodes)
            for ends in (pairs["low"], pairs["high"], waiting["src"], waiting["dst"])
        ),
        *((graph.nodes[side]["partner"], NONE, nodes) for side in ("sent", "received")),
        *((some, NONE, nodes) for some in (graph.contacts, graph.recent)),
        (graph.contact_pairs, NONE, max(len(pairs), 1)),
        (graph.members, 0, nodes),
        (graph.nodes["pool"], 0, 2),
        (graph.pools["size"], 0, nodes + 1),
        (np.array([len(waiting)]), 0, MOST_WAITING + 1),
    ]
    if any(
        numbers.size and not low <= numbers.min() <= numbers.max() < high
        for numbers, low, high in ranges
    ):
        raise ValueError("it refers to nodes or pairs that it does not hold")
