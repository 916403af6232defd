"""Asking from Python: `recommend` beside networkx and beside scoring every node, and the rest."""

import heapq
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import partial

import networkx as nx
import numpy as np

from replay.benchmarks import Result, best_seconds
from replay.benchmarks.streams import real_streams, simulated
from streamlp import LinkPredictor
from streamlp.stream.messages import Messages

_PEER = "networkx, Adamic-Adar within two steps"
_PEER_QUERIES = 50
_LOOP = "a Python loop over recommend"


def run(quick: bool) -> Iterator[Result]:
    names = ("CollegeMsg",) if quick else ("CollegeMsg", "MathOverflow")
    for name, messages, model in (*real_streams(*names), simulated(5000 if quick else 300_000)):
        yield from _recommend(name, messages, model, 100 if quick else 1000)
        if name == names[-1]:
            yield _all_lists(name, model)
        if name == "CollegeMsg":
            yield from _single_calls(name, messages, model)


def _recommend(name: str, messages: Messages, model: LinkPredictor, count: int) -> Iterator[Result]:
    """Asks just before real messages, spread over the stream's last tenth."""
    rows = np.linspace(0.9 * messages.size, messages.size - 1, count).astype(int)
    hits: Counter[str] = Counter()
    learned = 0
    for row in rows:
        src, dst, now = messages.src[row], messages.dst[row], messages.time[row]
        model.learn_many(*messages.take(slice(learned, row)))
        learned, now = row, model.moment(now)
        best = model.recommend(src, 10, now)
        nodes, logits = model.standings(src, now)
        logits[nodes == model.ids.number(src)] = -np.inf
        hits["ours"] += dst in dict(best)
        hits["all"] += model.ids.number(dst, "dst") in nodes[np.argsort(-logits)[:10]]

    graph = nx.Graph(model.to_networkx().edges)
    senders = [src for src in messages.src[rows].tolist() if src in graph][
        :: count // _PEER_QUERIES
    ]
    ours = len(senders) / best_seconds(lambda: [model.recommend(src) for src in senders], 1)
    theirs = len(senders) / best_seconds(lambda: [_two_steps(graph, src) for src in senders], 1)
    yield Result(f"recommend: {name}", ours, "calls/s", _PEER, theirs)
    yield Result(
        f"recommend's hits@10: {name}",
        *(hits["ours"] / count, "", "scoring every node", hits["all"] / count),
    )


def _all_lists(name: str, model: LinkPredictor) -> Result:
    senders = list(dict.fromkeys(model.recommend_many()["src"].tolist()))
    ours = len(senders) / best_seconds(model.recommend_many, 1)
    loop = len(senders) / best_seconds(lambda: [model.recommend(src) for src in senders], 1)
    return Result(f"recommend_many, all senders: {name}", ours, "lists/s", _LOOP, loop)


def _two_steps(graph: nx.Graph, src: Hashable) -> list[tuple[Hashable, Hashable, float]]:
    near = nx.single_source_shortest_path_length(graph, src, cutoff=2)
    scored = nx.adamic_adar_index(graph, [(src, node) for node in near if node != src])
    return heapq.nlargest(10, scored, key=lambda item: item[2])


def _single_calls(name: str, messages: Messages, model: LinkPredictor) -> Iterator[Result]:
    pairs = list(zip(messages.src[-200:], messages.dst[-200:], strict=True))

    def ask(method: str) -> None:
        for src, dst in pairs:
            getattr(model, method)(src, dst, model.clock + 1)

    for method in ("score_one", "rate_one", "measures", "explain"):
        yield Result(
            f"{method}: {name}", len(pairs) / best_seconds(partial(ask, method)), "calls/s"
        )
