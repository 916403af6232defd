"""Whole processes: start-up, the first compile, and the commands."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from replay.benchmarks import Result, best_seconds
from replay.records import STREAMS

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
            cache = {"NUMBA_CACHE_DIR": f"{folder}/cache"}
            yield _beside_release(
                "the first score ever, which compiles", "-c", _FIRST_SCORE, **cache
            )
            yield from _reports(folder)
        log, snapshot = f"{folder}/log.csv", f"{folder}/model"
        for name, *arguments in (
            ("simulate", log, "--messages", "60000"),
            ("replay", log, "--save", snapshot),
            ("recommend", snapshot, "1"),
        ):
            seconds = _seconds("-m", "streamlp", name, *arguments, repeats=2)
            yield Result(f"streamlp {name}: 60,000 simulated messages", seconds, "s")


def _reports(folder: str) -> Iterator[Result]:
    replay = ("-m", "streamlp", "replay", "--report", f"{folder}/report.html")
    mail = Path(folder, "groups.csv")  # so that no run below has to compile
    mail.write_text("src,dst,time\n" + "".join(f"a,{i % 7},{i // 2}\n" for i in range(200)))
    _beside_release("compiling", *replay, str(mail))
    for name in ("CollegeMsg", "MathOverflow"):
        if (path := Path(os.environ.get("STREAMLP_DATA", ""), STREAMS[name].file)).exists():
            yield _beside_release(f"streamlp replay --report: {name}", *replay, str(path.resolve()))


def _beside_release(work: str, *arguments: str, **settings: str) -> Result:
    """STREAMLP_RELEASE names a checkout of the release, which Python finds by running in it."""
    ours = _seconds(*arguments, repeats=1, **settings)
    if release := os.environ.get("STREAMLP_RELEASE"):
        theirs = _seconds(*arguments, repeats=1, folder=release, **settings)
        return Result(work, ours, "s", "release 0.1.0", theirs)
    return Result(work, ours, "s")


def _seconds(
    *arguments: str, repeats: int = 3, folder: str | None = None, **settings: str
) -> float:
    def once() -> None:
        command, environment = [sys.executable, *arguments], os.environ | settings
        subprocess.run(command, check=True, capture_output=True, env=environment, cwd=folder)

    return best_seconds(once, repeats)
