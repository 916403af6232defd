"""Speed as the graph grows, each beside itself at a smaller size."""

import time
from collections.abc import Iterator

from replay.benchmarks import Result, best_seconds
from replay.benchmarks.streams import star, two_hubs
from streamlp import LinkPredictor
from streamlp.simulation import simulate_batches

_TENTH = "the same at a tenth of the size"


def run(quick: bool) -> Iterator[Result]:
    leaves = 10_000 if quick else 100_000
    for work, rate in ((f"a {leaves:,}-leaf star", _star), ("between two such hubs", _hubs)):
        ours, theirs = (max(rate(size) for _ in range(3)) for size in (leaves, leaves // 10))
        yield Result(f"learn_many: {work}", ours, "messages/s", _TENTH, theirs)

    nodes = 50_000 if quick else 1_000_000
    large, small = (_community(size)[1] for size in (nodes, nodes // 100))
    peer = f"the same on {nodes // 100:,} nodes"
    yield Result(f"recommend on {nodes:,} nodes", large, "ms", peer, small)

    nodes *= 5
    large, small = (_community(size)[0] for size in (nodes, nodes // 10))
    work = f"learn_many: {10 * nodes:,} messages on {nodes:,} nodes"
    yield Result(work, large, "messages/s", _TENTH, small)


def _star(leaves: int) -> float:
    messages = star(leaves)
    return messages.size / best_seconds(lambda: LinkPredictor().learn_many(*messages), 1)


def _hubs(leaves: int) -> float:
    model, (before, between) = LinkPredictor(), two_hubs(leaves)
    model.learn_many(*before)
    return between.size / best_seconds(lambda: model.learn_many(*between), 1)


def _community(nodes: int) -> tuple[float, float]:
    """Messages a second over a whole simulated stream, then milliseconds a recommendation."""
    model, seconds = LinkPredictor(), 0.0
    for batch in simulate_batches(10 * nodes, nodes, seed=1):
        start = time.perf_counter()
        model.learn_many(*batch)
        seconds += time.perf_counter() - start
    senders = batch.src[:: max(1, batch.size // 500)].tolist()
    model.recommend(senders[0])
    asking = best_seconds(lambda: [model.recommend(src) for src in senders], 1)
    return model.n_messages / seconds, 1000 * asking / len(senders)
