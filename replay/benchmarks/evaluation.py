"""What measuring costs, beside the learning that is measured; and the simulator's own speed."""

from collections.abc import Iterator
from functools import partial

from replay.benchmarks import Result, best_seconds
from streamlp import LinkPredictor, evaluate, read_log
from streamlp.evaluation import RollingQuality
from streamlp.io.reading import MessageLog
from streamlp.simulation import simulate, simulate_batches

LIVE_BATCH = 500
_PLAIN = "process_many alone"


def run(quick: bool) -> Iterator[Result]:
    evaluate(simulate(500))  # compiles, or loads the cache
    for size in (6000,) if quick else (60_000, 1_000_000):
        log = read_log(simulate(size))
        timed = partial(best_seconds, repeats=3 if size < 100_000 else 1)
        plain = timed(partial(_process, log, watched=False))
        watched = timed(partial(_process, log, watched=True))
        yield Result(f"RollingQuality: {size:,} messages", watched, "s", _PLAIN, plain)
        replayed = timed(partial(evaluate, log))
        yield Result(f"evaluate: {size:,} messages", replayed, "s", _PLAIN, plain)

    size = 100_000 if quick else 50_000_000
    seconds = best_seconds(lambda: sum(b.size for b in simulate_batches(size, size // 10)), 1)
    yield Result(f"simulate: {size:,} messages on {size // 10:,} nodes", seconds, "s")


def _process(log: MessageLog, watched: bool) -> None:
    model, quality = LinkPredictor(), RollingQuality()
    for batch in log.batches(LIVE_BATCH):
        if watched:
            quality.process(model, batch)
        else:
            model.process_many(*batch)
