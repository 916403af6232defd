"""Inputs for the benchmarks: real streams where STREAMLP_DATA has them, and made ones."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from replay.records import STREAMS
from streamlp import LinkPredictor, read_log
from streamlp.simulation import simulate
from streamlp.stream.messages import Messages


def real_streams(*names: str) -> Iterator[tuple[str, Messages, LinkPredictor]]:
    """Each stream that is at hand, with an untrained model whose settings describe it."""
    for name in names:
        stream = STREAMS[name]
        path = Path(os.environ.get("STREAMLP_DATA", ""), stream.file)
        if path.exists():
            messages = read_log(path, **stream.reading).messages()
            yield name, messages, LinkPredictor(**stream.settings)


def simulated(size: int, nodes: int | None = None) -> tuple[str, Messages, LinkPredictor]:
    return f"{size:,} simulated", simulate(size, nodes, seed=1), LinkPredictor()


def star(leaves: int) -> Messages:
    """One hub writes to each leaf, which answers."""
    hub, leaf = np.zeros(leaves, np.int64), np.arange(2, leaves + 2)
    return _exchanges(hub, leaf, start=0)


def two_hubs(leaves: int) -> tuple[Messages, Messages]:
    """Two hubs get the same leaves; then as many messages again pass between the hubs."""
    hubs, leaf = np.tile([0, 1], leaves), np.arange(2, leaves + 2).repeat(2)
    between = _exchanges(np.zeros(leaves, np.int64), np.ones(leaves, np.int64), start=4 * leaves)
    return _exchanges(hubs, leaf, start=0), between


def _exchanges(a: np.ndarray, b: np.ndarray, start: int) -> Messages:
    src, dst = np.column_stack([a, b]).ravel(), np.column_stack([b, a]).ravel()
    return Messages(src, dst, start + np.arange(len(src), dtype=float), np.ones(len(src)))
