"""streamlp beside the published records and the simple rivals, printed as Markdown tables.

    STREAMLP_DATA=folder python -m replay.records [dyglib] [tgb] [next] [--seeds 5] [--streams ...]

Every run uses the default settings; only `bipartite`, `directed` and `self_links` describe the
data. docs/evaluation.md names the files and the sources of the published figures.
"""

import argparse
import os
import statistics
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Console
from rich.progress import track

from replay.tables import markdown_table
from streamlp import LinkPredictor, evaluate
from streamlp.evaluation import Evaluation
from streamlp.evaluation.next_message import DEFAULT_BUDGET
from streamlp.evaluation.results import MODEL, title
from streamlp.io.reading import MessageLog, read_log


class Stream(NamedTuple):
    file: str
    reading: dict[str, Any]
    settings: dict[str, bool]


_PLAIN = {"columns": "src,dst,time", "time_unit": "s"}
STREAMS = {
    "CollegeMsg": Stream("CollegeMsg.txt.gz", _PLAIN, {}),
    "Enron": Stream("ml_enron.csv.gz", _PLAIN | {"columns": "_,src,dst,time,_,_"}, {}),
    "Wikipedia": Stream("wikipedia.csv.gz", _PLAIN, {"bipartite": True}),
    "email-Eu-core": Stream("email-Eu-core-temporal.txt.gz", _PLAIN, {}),
    "MathOverflow": Stream("sx-mathoverflow.txt.gz", _PLAIN, {}),
    "AskUbuntu": Stream("sx-askubuntu-a2q.txt.gz", _PLAIN, {}),
    "DBLP": Stream("dblp-coauthors.tsv.gz", _PLAIN | {"time_unit": "y"}, {"directed": False}),
}
BENCHMARKED = ("CollegeMsg", "Enron", "Wikipedia")
WITH_SELF_MESSAGES = ("Enron",)

# Test figures in percent, for the BENCHMARKED streams in turn.
DYGLIB_METRICS = {"ap": "random", "historical_ap": "historical", "inductive_ap": "inductive"}
PUBLISHED_DYGLIB = {
    "EdgeBank": [(76.20, 65.50, 57.43), (83.53, 76.53, 73.89), (90.37, 73.35, 80.63)],
    "TGN": [(92.34, 80.43, 70.94), (86.53, 73.91, 70.89), (98.45, 86.86, 85.62)],
    "DyGFormer": [(95.79, 82.17, 72.25), (92.47, 75.63, 77.41), (99.03, 82.23, 78.29)],
    "TPNet": [(97.35, 86.34, 77.26), (92.90, 80.79, 75.36), (99.32, 81.55, 79.35)],
    "DyG-Mamba": [(96.79, None, None), (93.22, None, None), (99.06, None, None)],
    "SNAM": [(95.84, 96.00, 88.21), (93.15, 90.42, 89.00), (98.95, 93.28, 91.16)],
    "MuST-Walk": [(97.33, 96.75, 93.29), (93.35, 90.95, 87.28), (None, None, None)],
}
PUBLISHED_TGB = {
    "Best published counts or recency": (52.75, 53.50, 82.84),
    "Best published neural model": (40.69, 59.1, 82.7),
}
ALONE = {
    "score": ("ap", "historical_ap_by_score", "inductive_ap_by_score"),
    "rate": ("ap_by_rate", "historical_ap", "inductive_ap"),
}


class Setup(NamedTuple):
    protocol: str
    stream: str
    frozen: bool
    separate_ids: bool = False


Results = dict[Setup, list[Evaluation]]


def setups(protocol: str, streams: list[str]) -> Iterator[Setup]:
    for stream in streams:
        if protocol == "next":
            yield Setup(protocol, stream, frozen=False)
        elif stream in BENCHMARKED:
            # TGB's loader gives senders and destinations separate ids, so that is run as well.
            both_ways = protocol == "tgb" and not STREAMS[stream].settings.get("bipartite")
            for separate_ids in (False, True) if both_ways else (False,):
                yield from (Setup(protocol, stream, f, separate_ids) for f in (True, False))


@cache
def _log(path: Path, stream: str) -> MessageLog:
    return read_log(path, **STREAMS[stream].reading)


def run(setup: Setup, seed: int, folder: Path, **options: Any) -> Evaluation:
    stream = STREAMS[setup.stream]
    settings = stream.settings | ({"bipartite": True} if setup.separate_ids else {})
    self_links = setup.protocol != "next" and setup.stream in WITH_SELF_MESSAGES
    model = LinkPredictor(seed=seed, self_links=self_links, **settings)
    log = _log(folder / stream.file, setup.stream)
    return evaluate(log, model, protocol=setup.protocol, frozen=setup.frozen, **options)


def spread(runs: list[Evaluation], metric: str, ranker: str = MODEL) -> str:
    """The mean in percent, and the standard deviation over the seeds."""
    values = [100 * result.estimates[ranker][metric].value for result in runs]
    deviation = f" ± {statistics.stdev(values):.2f}" if len(values) > 1 else ""
    return f"{statistics.fmean(values):.2f}{deviation}"


def dyglib_table(results: Results, streams: list[str]) -> str:
    rows = []
    for stream in (name for name in streams if name in BENCHMARKED):
        frozen, learning = (results[Setup("dyglib", stream, f)] for f in (True, False))
        for kind, (metric, negatives) in enumerate(DYGLIB_METRICS.items()):
            published = [row[BENCHMARKED.index(stream)][kind] for row in PUBLISHED_DYGLIB.values()]
            best = max(filter(None, published))
            figures = [
                "–" if not ap else f"**{ap:.2f}**" if ap == best else f"{ap:.2f}"
                for ap in published
            ]
            ours = [spread(frozen, metric), spread(learning, metric)]
            rows.append([stream, negatives, *ours, *figures])
    headings = ["Stream", "Negatives", "streamlp, frozen", "streamlp, learning", *PUBLISHED_DYGLIB]
    return "\n\n".join(
        [
            "AP in percent. The best published figure is in bold. We use `score` against random "
            "negatives, and `rate` against the others.",
            markdown_table(headings, rows),
            "Frozen, with one of the two against every kind of negative:",
            _alone_table(results, streams),
        ]
    )


def _alone_table(results: Results, streams: list[str]) -> str:
    rows = [
        [stream, f"`{answer}`", *(spread(results[Setup("dyglib", stream, True)], m) for m in names)]
        for stream in streams
        if stream in BENCHMARKED
        for answer, names in ALONE.items()
    ]
    return markdown_table(["Stream", "Alone", *map(str.capitalize, DYGLIB_METRICS.values())], rows)


def tgb_table(results: Results, streams: list[str]) -> str:
    streams = [name for name in streams if name in BENCHMARKED]

    def row(name: str, frozen: bool, separate_ids: bool, ranker: str = MODEL) -> list[str]:
        usual = [Setup("tgb", stream, frozen) for stream in streams]
        runs = [results.get(s._replace(separate_ids=separate_ids), results[s]) for s in usual]
        return [name, *(spread(seeds, "mrr", ranker) for seeds in runs)]

    rows = [
        row("streamlp, frozen, separate ids", True, True),
        row("streamlp, learning, separate ids", False, True),
        row("streamlp, frozen", True, False),
        row("streamlp, learning", False, False),
        row("EdgeBank, our run", True, False, "edgebank"),
    ]
    for name, figures in PUBLISHED_TGB.items():
        rows.append([name, *(f"{figures[BENCHMARKED.index(stream)]:g}" for stream in streams)])
    return "MRR in percent.\n\n" + markdown_table(["Model", *streams], rows)


def next_table(results: Results, streams: list[str]) -> str:
    rows = []
    for stream in streams:
        [result] = results[Setup("next", stream, frozen=False)]
        ranked, of = result.facts["scored"], result.facts["scored_of"]
        cells = [stream, f"all {of:,}" if ranked == of else f"{ranked:,} of {of:,}"]
        for metric in ("mrr", "new_link_mrr"):
            (value, _, high), rival = result.estimates[MODEL][metric], result.best_rival(metric)
            theirs = result.rivals[rival][metric]
            cells += [f"{value:.3f} ± {high - value:.3f}", f"{theirs:.3f} {title(rival)}"]
        rows.append(cells + [f"{result.metrics[name]:.3f}" for name in ("hits_at_10", "ece")])
    headings = ["Stream", "Ranked", "MRR", "Best rival", "New-link MRR", "Best rival"]
    table = markdown_table([*headings, "Hits@10", "Calibration error"], rows)
    return "Seed 0, with 95% intervals.\n\n" + table


TABLES = {"dyglib": dyglib_table, "tgb": tgb_table, "next": next_table}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("protocols", nargs="*", help=f"any of {', '.join(TABLES)}; default: all")
    parser.add_argument("--streams", nargs="+", choices=STREAMS, default=list(STREAMS))
    parser.add_argument("--seeds", type=int, default=5, help="for dyglib and tgb; default: 5")
    parser.add_argument("--part", choices=["test", "validation"], default="test")
    parser.add_argument(
        "--budget", type=float, default=DEFAULT_BUDGET, help="of next, as in replay"
    )
    parser.add_argument("--jobs", type=int, help="processes; default: one per core")
    options = parser.parse_args()
    if options.seeds < 1 or set(options.protocols) - set(TABLES):
        parser.error(f"give at least one seed, and protocols from {', '.join(TABLES)}")
    folder, streams = Path(os.environ.get("STREAMLP_DATA", ".")), options.streams
    work = {name: list(setups(name, streams)) for name in options.protocols or TABLES}
    files = {STREAMS[setup.stream].file for chosen in work.values() for setup in chosen}
    if missing := sorted(file for file in files if not (folder / file).exists()):
        parser.error(f"the folder that STREAMLP_DATA names lacks {', '.join(missing)}")

    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        for protocol, chosen in work.items():
            seeds = range(1 if protocol == "next" else options.seeds)
            jobs = [
                (s, pool.submit(run, s, seed, folder, part=options.part, budget=options.budget))
                for s in chosen
                for seed in seeds
            ]
            results: Results = {setup: [] for setup in chosen}
            for setup, job in track(jobs, protocol, console=Console(stderr=True), transient=True):
                results[setup].append(job.result())
            over = f", mean ± standard deviation over {len(seeds)} seeds" if len(seeds) > 1 else ""
            print(f"### `{protocol}`, {options.part} part{over}\n")
            if protocol != "next" and options.part != "test":
                print("The published figures are for the test part, and do not compare.\n")
            print(TABLES[protocol](results, streams), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
