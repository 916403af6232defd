"""Reading and sorting a large unsorted file, beside the time that its replay takes."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from replay.benchmarks import Result, best_seconds
from streamlp import read_log
from streamlp.evaluation.protocols import evaluate
from streamlp.io.reading.workspace import literal
from streamlp.simulation import simulate

_ISO = "strftime(make_timestamp(time * 1000000), '%Y-%m-%dT%H:%M:%SZ') as time"
_ADDRESSES = "'user' || src || '@example.org' as src, 'user' || dst || '@example.org' as dst"
_FILES = {  # the columns, and how DuckDB writes them
    "edge list": ("src, dst, time", "format csv, delimiter ' ', header false"),
    "gzipped CSV with addresses and dates": (
        f"{_ADDRESSES}, {_ISO}",
        "format csv, compression gzip",
    ),
    "JSON Lines": ("src, dst, time", "format json"),
    "Parquet": ("src, dst, time", "format parquet"),
}


def run(quick: bool) -> Iterator[Result]:
    size = 200_000 if quick else 10_000_000
    src, dst, seconds, _ = simulate(size)
    replay = None
    with TemporaryDirectory() as folder, duckdb.connect() as db:
        db.execute("set enable_progress_bar = false")
        db.register("simulated", {"src": src, "dst": dst, "time": seconds.astype(int)})
        db.execute("create table shuffled as from simulated order by hash(src, dst, time)")
        for kind, (columns, how) in _FILES.items():
            path = Path(folder, "log")
            db.execute(f"copy (select {columns} from shuffled) to {literal(path)} ({how})")
            reading = _reading_seconds(path)
            replay = replay or _replay_seconds(path)
            work = f"read and sort {size:,} rows: {kind}"
            yield Result(work, reading, "s", "replaying those rows", replay)


def _reading_seconds(path: Path) -> float:
    return best_seconds(lambda: sum(batch.size for batch in read_log(path).batches()), repeats=1)


def _replay_seconds(path: Path) -> float:
    """Without the reading, and without compiling."""
    evaluate(simulate(1000))
    log = read_log(path)
    return best_seconds(lambda: evaluate(log), repeats=1)
