"""streamlp beside the published records and the simple rivals, printed as Markdown tables.

    STREAMLP_DATA=folder python -m replay.records [dyglib] [tgb] [next] [--write] [--streams ...]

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

from replay.tables import DOCS, markdown_table, rewrite
from streamlp import LinkPredictor, evaluate
from streamlp.evaluation import Evaluation
from streamlp.evaluation.next_message import DEFAULT_BUDGET
from streamlp.evaluation.published.records import DYGLIB_METRICS, RECORDS, published
from streamlp.evaluation.results import MODEL, title
from streamlp.io.reading import MessageLog, read_log


class Stream(NamedTuple):
    file: str
    reading: dict[str, Any]
    settings: dict[str, bool]


_PLAIN = {"columns": "src,dst,time", "time_unit": "s"}
_WEIGHTED = _PLAIN | {"columns": "src,dst,time,weight"}
STREAMS = {
    "CollegeMsg": Stream("CollegeMsg.txt.gz", _PLAIN, {}),
    "Enron": Stream("ml_enron.csv.gz", _PLAIN | {"columns": "_,src,dst,time,_,_"}, {}),
    "Wikipedia": Stream("wikipedia.csv.gz", _PLAIN, {"bipartite": True}),
    "email-Eu-core": Stream("email-Eu-core-temporal.txt.gz", _PLAIN, {}),
    "MathOverflow": Stream("sx-mathoverflow.txt.gz", _PLAIN, {}),
    "AskUbuntu": Stream("sx-askubuntu-a2q.txt.gz", _PLAIN, {}),
    "DBLP": Stream("dblp-coauthors.tsv.gz", _PLAIN | {"time_unit": "y"}, {"directed": False}),
    "CanParl": Stream("canparl.csv.gz", _WEIGHTED | {"time_unit": "y"}, {}),
    "USLegis": Stream("uslegis.csv.gz", _WEIGHTED, {}),  # as listed, which is how DyGLib runs it
    "Hospital": Stream("hospital.csv.gz", _PLAIN, {"directed": False}),
}
WITH_SELF_MESSAGES = ("Enron", "CanParl")
FEW_TIMESTAMPS = ("CanParl", "USLegis")  # so few that the seed matters under `next` too
ALSO_UNDIRECTED = ("USLegis",)  # each pair is listed one way round, which means nothing

# The metrics of one number against random, historical and inductive negatives.
ALONE = {
    "`score`": ("ap", "historical_ap_by_score", "inductive_ap_by_score"),
    "`rate` / the stream's": ("ap_by_rate", "historical_ap", "inductive_ap"),
}


class Setup(NamedTuple):
    protocol: str
    stream: str
    frozen: bool
    separate_ids: bool = False
    undirected: bool = False

    @property
    def name(self) -> str:
        return self.stream + ", undirected" * self.undirected

    @property
    def takes_seeds(self) -> bool:
        return self.protocol != "next" or self.stream in FEW_TIMESTAMPS


Results = dict[Setup, list[Evaluation]]


def setups(protocol: str, streams: list[str]) -> Iterator[Setup]:
    for stream in streams:
        if protocol == "next":
            for undirected in (False, True) if stream in ALSO_UNDIRECTED else (False,):
                yield Setup(protocol, stream, frozen=False, undirected=undirected)
        elif stream in RECORDS[protocol]:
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
    settings |= {"directed": False} if setup.undirected else {}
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
    rows, models = [], list(RECORDS["dyglib"]["CollegeMsg"])
    for stream in streams:
        frozen, learning = (results[Setup("dyglib", stream, f)] for f in (True, False))
        for metric, negatives in DYGLIB_METRICS.items():
            aps = [published("dyglib", stream).get(model, {}).get(metric, 0) for model in models]
            figures = [
                "–" if not ap else f"**{100 * ap:.2f}**" if ap == max(aps) else f"{100 * ap:.2f}"
                for ap in aps
            ]
            raw = "–" if metric == "ap" else spread(frozen, f"{metric}_by_raw_rate")
            ours = [spread(frozen, metric), raw, spread(learning, metric)]
            rows.append([stream, negatives, *ours, *figures])
    ours = ["streamlp, frozen", "The same, `rate` undivided", "streamlp, learning"]
    return markdown_table(["Stream", "Negatives", *ours, *models], rows)


def alone_table(results: Results, streams: list[str]) -> str:
    rows = [
        [stream, answer, *(spread(results[Setup("dyglib", stream, True)], m) for m in names)]
        for stream in streams
        for answer, names in ALONE.items()
    ]
    return markdown_table(["Stream", "Alone", *map(str.capitalize, DYGLIB_METRICS.values())], rows)


def new_first_table(results: Results, streams: list[str]) -> str:
    rows = []
    for stream in streams:
        runs, figures = results[Setup("dyglib", stream, True)], published("dyglib", stream).values()
        for metric, negatives in list(DYGLIB_METRICS.items())[1:]:
            record = max(own.get(metric, 0) for own in figures)
            lifted = (spread(runs, f"{metric}_new_first", one) for one in (MODEL, "edgebank"))
            rows.append([stream, negatives, f"{100 * record:.2f}", *lifted])
    headings = ["Best published", "streamlp, new first", "EdgeBank, new first"]
    return markdown_table(["Stream", "Negatives", *headings], rows)


def tgb_table(results: Results, streams: list[str]) -> str:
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
    for model in RECORDS["tgb"]["CollegeMsg"]:
        figures = (f"{RECORDS['tgb'][stream][model][0]:g}" for stream in streams)
        rows.append([f"Best published {model.lower()}", *figures])
    return markdown_table(["Model", *streams], rows)


def next_table(results: Results, streams: list[str]) -> str:
    rows = []
    for setup in setups("next", streams):
        result = results[setup][0]
        ranked, of = result.facts["scored"], result.facts["scored_of"]
        cells = [setup.name, f"all {of:,}" if ranked == of else f"{ranked:,} of {of:,}"]
        for metric in ("mrr", "new_link_mrr"):
            (value, _, high), rival = result.estimates[MODEL][metric], result.best_rival(metric)
            theirs = result.rivals[rival][metric]
            cells += [f"{value:.3f} ± {high - value:.3f}", f"{theirs:.3f} {title(rival)}"]
        rows.append(cells + [f"{result.metrics[name]:.3f}" for name in ("hits_at_10", "ece")])
    headings = ["Stream", "Ranked", "MRR", "Best rival", "New-link MRR", "Best rival"]
    return markdown_table([*headings, "Hits@10", "Calibration error"], rows)


def seeds_table(results: Results, streams: list[str]) -> str:
    rows = []
    for setup in filter(lambda setup: setup.takes_seeds, setups("next", streams)):
        runs, cells = results[setup], [setup.name]
        for metric in ("mrr", "new_link_mrr"):
            ours, rival = [run.metrics[metric] for run in runs], runs[0].best_rival(metric)
            cells += [
                f"{statistics.fmean(ours):.3f} ({min(ours):.3f}–{max(ours):.3f})",
                f"{runs[0].rivals[rival][metric]:.3f} {title(rival)}",
            ]
        rows.append(cells)
    return markdown_table(["Stream", "MRR", "Best rival", "New-link MRR", "Best rival"], rows)


# Each protocol's tables, by the name of their place in docs/accuracy.md.
TABLES = {
    "dyglib": {"dyglib": dyglib_table, "alone": alone_table, "new_first": new_first_table},
    "tgb": {"tgb": tgb_table},
    "next": {"next": next_table, "seeds": seeds_table},
}
CAPTIONS = {
    "dyglib": "AP in percent. The best published figure is in bold. We use `score` against random "
    "negatives, and against the others `rate` divided by the whole stream's rate.",
    "alone": "Frozen, with one of the two against every kind of negative:",
    "new_first": "Frozen, with pairs that have no earlier message put first, which is no forecast:",
    "tgb": "MRR in percent.",
    "next": "Seed 0, with 95% intervals.",
    "seeds": "Streams of few timestamps: the mean over the seeds, and their range.",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("protocols", nargs="*", help=f"any of {', '.join(TABLES)}; default: all")
    parser.add_argument("--streams", nargs="+", choices=STREAMS, default=list(STREAMS))
    parser.add_argument("--seeds", type=int, default=5, help="default: 5; next mostly uses one")
    parser.add_argument("--part", choices=["test", "validation"], default="test")
    parser.add_argument(
        "--budget", type=float, default=DEFAULT_BUDGET, help="of next, as in replay"
    )
    parser.add_argument("--jobs", type=int, help="processes; default: one per core")
    parser.add_argument("--write", action="store_true", help="rewrite docs/accuracy.md too")
    options = parser.parse_args()
    described = ("streams", "seeds", "part", "budget")
    if options.write and any(vars(options)[o] != parser.get_default(o) for o in described):
        parser.error("the page describes runs with the default streams, seeds, part and budget")
    if options.seeds < 1 or set(options.protocols) - set(TABLES):
        parser.error(f"give at least one seed, and protocols from {', '.join(TABLES)}")
    folder, streams = Path(os.environ.get("STREAMLP_DATA", ".")), options.streams
    work = {name: list(setups(name, streams)) for name in options.protocols or TABLES}
    files = {STREAMS[setup.stream].file for chosen in work.values() for setup in chosen}
    if missing := sorted(file for file in files if not (folder / file).exists()):
        parser.error(f"the folder that STREAMLP_DATA names lacks {', '.join(missing)}")

    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        for protocol, chosen in work.items():
            jobs = [
                (s, pool.submit(run, s, seed, folder, part=options.part, budget=options.budget))
                for s in chosen
                for seed in range(options.seeds if s.takes_seeds else 1)
            ]
            results: Results = {setup: [] for setup in chosen}
            for setup, job in track(jobs, protocol, console=Console(stderr=True), transient=True):
                results[setup].append(job.result())
            is_spread = protocol != "next" and options.seeds > 1
            over = f", mean ± standard deviation over {options.seeds} seeds" if is_spread else ""
            print(f"### `{protocol}`, {options.part} part{over}\n")
            if protocol != "next" and options.part != "test":
                print("The published figures are for the test part, and do not compare.\n")
            for section, tabulate in TABLES[protocol].items():
                table = tabulate(results, list(dict.fromkeys(setup.stream for setup in chosen)))
                print(CAPTIONS[section], table, sep="\n\n", end="\n\n", flush=True)
                if options.write:
                    rewrite(DOCS / "accuracy.md", section, table)


if __name__ == "__main__":
    main()
