"""Reading a large unsorted file, beside the time that learning from it takes.

A replay also ranks messages, so it takes longer than the learning that is timed here.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from replay.benchmarks import Result
from streamlp import LinkPredictor, read_log
from streamlp.reading.workspace import literal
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
    learning = None
    with TemporaryDirectory() as folder, duckdb.connect() as db:
        db.execute("set enable_progress_bar = false")
        db.register("simulated", {"src": src, "dst": dst, "time": seconds.astype(int)})
        db.execute("create table shuffled as from simulated order by hash(src, dst, time)")
        for kind, (columns, how) in _FILES.items():
            path = Path(folder, "log")
            db.execute(f"copy (select {columns} from shuffled) to {literal(path)} ({how})")
            reading = _reading_seconds(path)
            learning = learning or _learning_seconds(path)
            work = f"read and sort {size:,} rows: {kind}"
            yield Result(work, reading, "s", "learn_many on them", learning, "≤ 0.33")


def _reading_seconds(path: Path) -> float:
    start = time.perf_counter()
    for _ in read_log(path).batches():
        pass
    return time.perf_counter() - start


def _learning_seconds(path: Path) -> float:
    log, model, total = read_log(path), LinkPredictor(), 0.0
    LinkPredictor().learn_many(*next(log.batches(100)))  # compiles
    for batch in log.batches():
        start = time.perf_counter()
        model.learn_many(*batch)
        total += time.perf_counter() - start
    return total
