"""Resident memory, each figure from a process of its own."""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import networkx as nx
import numpy as np
import psutil

from replay.benchmarks import Result
from streamlp import LinkPredictor
from streamlp.simulation import simulate, simulate_batches
from streamlp.stream.messages import Messages

# CollegeMsg has 20,296 directed pairs on 1,899 nodes; 6,458 of its links go both ways.
_NODES, _LINKS, _MUTUAL = 1899, 13_838, 6458


def run(quick: bool) -> Iterator[Result]:
    copies = 20 if quick else 1000
    ours, theirs = _apart(_our_bytes, copies), _apart(_their_bytes, min(copies, 100))
    work = f"a directed pair, at {copies:,} times CollegeMsg's size"
    yield Result(work, ours, "bytes", "networkx DiGraph", theirs)

    size = 1_000_000 if quick else 10_000_000
    first_half, second_half = _apart(_endless, size)
    work = f"peak in the second half of {size:,} messages, with turnover and retention"
    yield Result(work, second_half / 1e6, "MB", "the peak in the first half", first_half / 1e6)


def _apart(work: Callable[[int], Any], size: int) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, size).result()


def _resident() -> int:
    return psutil.Process().memory_info().rss


def _random_links(copies: int) -> Iterator[Messages]:
    random = np.random.default_rng(0)
    for copy in range(copies):
        a, b = random.integers(_NODES * copies, size=(2, _LINKS))
        src, dst = np.append(a, b[:_MUTUAL]), np.append(b, a[:_MUTUAL])
        yield Messages(
            src, dst, copy * len(src) + np.arange(len(src), dtype=float), np.ones(len(src))
        )


def _our_bytes(copies: int) -> float:
    LinkPredictor().learn_many(*simulate(20_000))  # loads the kernels
    before, model = _resident(), LinkPredictor()
    for batch in _random_links(copies):
        model.learn_many(*batch)
    return (_resident() - before) / model.n_messages


def _their_bytes(copies: int) -> float:
    before, graph = _resident(), nx.DiGraph()
    for batch in _random_links(copies):
        for src, dst, time, weight in zip(*(column.tolist() for column in batch), strict=True):
            graph.add_edge(src, dst, weight=weight, time=time)
    return (_resident() - before) / graph.number_of_edges()


def _endless(size: int) -> tuple[int, int]:
    """The most memory seen in the first half of a stream, and in the second."""
    model, sizes = LinkPredictor(retention="60d"), []
    for batch in simulate_batches(size, size // 500, turnover=0.01):
        model.learn_many(*batch)
        sizes.append(_resident())
    return max(sizes[: len(sizes) // 2]), max(sizes[len(sizes) // 2 :])
