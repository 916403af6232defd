"""Whole processes: start-up, the first compile, and the commands."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from replay.benchmarks import Result, best_seconds

_BARE = "Python importing Numba alone"
_FIRST_SCORE = """
from streamlp import LinkPredictor
model = LinkPredictor()
model.learn_one("a", "b", 1)
model.score_one("a", "b", 2)
"""


def run(quick: bool) -> Iterator[Result]:
    numba = _seconds("-c", "import numba", repeats=5)
    first = _seconds("-c", _FIRST_SCORE, repeats=5)
    yield Result("start-up to the first score", first, "s", _BARE, numba)
    yield Result("streamlp --help", _seconds("-m", "streamlp", "--help"), "s", _BARE, numba)
    with tempfile.TemporaryDirectory() as folder:
        if not quick:
            cold = _seconds("-c", _FIRST_SCORE, repeats=1, NUMBA_CACHE_DIR=f"{folder}/cache")
            yield Result("the first score ever, which compiles", cold, "s")
        log, snapshot = f"{folder}/log.csv", f"{folder}/model"
        for name, *arguments in (
            ("simulate", log, "--messages", "60000"),
            ("replay", log, "--save", snapshot),
            ("recommend", snapshot, "1"),
        ):
            seconds = _seconds("-m", "streamlp", name, *arguments, repeats=2)
            yield Result(f"streamlp {name}: 60,000 simulated messages", seconds, "s")


def _seconds(*arguments: str, repeats: int = 3, **settings: str) -> float:
    def once() -> None:
        command, environment = [sys.executable, *arguments], os.environ | settings
        subprocess.run(command, check=True, capture_output=True, env=environment)

    return best_seconds(once, repeats)
