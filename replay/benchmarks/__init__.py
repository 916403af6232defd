"""Speed and memory, each beside a peer from the same run: `python -m replay.benchmarks`.

Each topic is a module with `run(quick: bool) -> Iterator[Result]`.
"""

import time
from collections.abc import Callable
from typing import NamedTuple


class Result(NamedTuple):
    work: str
    ours: float
    unit: str
    peer: str = ""  # what it is compared with
    theirs: float | None = None


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of a few runs: noise only ever adds time."""
    lengths = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        lengths.append(time.perf_counter() - start)
    return min(lengths)
