"""How well the alerts catch attacks, printed as Markdown tables.

    STREAMLP_DATA=folder python -m replay.attacks [planted] [darpa] [scale] [--write] [--seeds ...]

Every run uses the default settings, and the model sees no label.
"""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from replay.benchmarks.streams import real_streams
from replay.planting import KINDS, ORDINARY, Stream, plant
from replay.records import STREAMS
from replay.tables import DOCS, markdown_table, rewrite
from streamlp import LinkPredictor
from streamlp.alerts import AlertBudget
from streamlp.compiled import Array
from streamlp.evaluation.metrics import auc
from streamlp.stream.messages import Messages


class Trial(NamedTuple):
    stream: str
    variant: str = ""
    size: float = 1.0
    pace: float = 1.0


TRIALS = [
    Trial("email-Eu-core"),
    Trial("email-Eu-core", "a third of the size", size=1 / 3),
    Trial("email-Eu-core", "five times the size", size=5),
    Trial("email-Eu-core", "twelve times as slow", pace=12),
    Trial("email-Eu-core", "all at one time", pace=0),
    *map(Trial, ("CollegeMsg", "Enron", "MathOverflow", "Wikipedia")),
]
LONG_KINDS = [kind for kind in KINDS if kind != "unlikely destination"]


class Outcome(NamedTuple):
    """For each attack."""

    kinds: Array
    is_caught: Array
    is_surprising: Array  # flagged by surprise alone, on the same budget
    ranks: Array  # of its first row among the incidents, from 1; infinite if it has none


def attacked(stream: Stream, model: LinkPredictor, seed: int, **shape: Any) -> Outcome:
    planted, labels, attacks = plant(stream, seed, **shape)
    watched = model.watch_many(*planted)
    rank_of = np.full(watched["incident"].max() + 1, np.inf)
    numbers = model.incidents()["incident"]
    rank_of[numbers] = 1 + np.arange(len(numbers))
    ranks, is_planted = np.full(len(attacks), np.inf), labels != ORDINARY
    np.minimum.at(ranks, labels[is_planted], rank_of[watched["incident"][is_planted]])
    by_surprise = labels[AlertBudget().flag(watched["surprise"])]
    kinds = np.array([attack.kind for attack in attacks])
    return Outcome(kinds, ranks < np.inf, np.isin(np.arange(len(attacks)), by_surprise), ranks)


def planted_table(seeds: list[int]) -> str:
    rows = []
    for trial in TRIALS:
        [(_, messages, model)] = real_streams(trial.stream)
        stream, shape = _numbered(messages, model.bipartite), trial._asdict()
        del shape["stream"], shape["variant"]
        outcomes = [attacked(stream, model.clone(), seed, **shape) for seed in seeds]
        kinds, is_caught, is_surprising, ranks = map(np.concatenate, zip(*outcomes, strict=True))
        is_long = np.isin(kinds, LONG_KINDS)
        leading = np.mean(ranks[is_long] <= is_long.sum() / len(seeds))
        name = ", ".join(filter(None, trial[:2]))
        rows.append([name, *_in_ten(kinds, is_caught), f"{leading:.0%}"])
        if trial == TRIALS[0]:
            rows.append([f"{name}, by surprise alone", *_in_ten(kinds, is_surprising), ""])
    return markdown_table(["Stream", *map(str.capitalize, KINDS), "In the first 40 rows"], rows)


def darpa_table(_: list[int]) -> str:
    path = Path(os.environ.get("STREAMLP_DATA", ""), "darpa.csv.gz")
    src, dst, time, label = np.loadtxt(path, np.int64, delimiter=",", skiprows=1, unpack=True)
    watched = LinkPredictor().watch_many(src, dst, time)
    areas = [auc(watched[name][label == 1], watched[name][label == 0]) for name in _SCORES]
    headings = [*(f"`{name}`" for name in _SCORES), *_PUBLISHED_DARPA]
    return markdown_table(headings, [[*(f"{a:.3f}" for a in areas), *_PUBLISHED_DARPA.values()]])


_SCORES = ("anomaly", "surprise")
_PUBLISHED_DARPA = {"MIDAS-F": "0.985", "MIDAS-R": "0.95", "MIDAS": "0.91", "SedanSpot": "0.64"}


def scale_table(_: list[int]) -> str:
    rows, steps = [], (2, 3, 4, 5)
    for name, messages, model in real_streams(*STREAMS):
        watched = model.watch_many(*messages)
        shares = [watched["alert"].mean(), *((watched["anomaly"] > step).mean() for step in steps)]
        rows.append([name, f"{model.incidents().n_rows:,}", *(f"{share:.2%}" for share in shares)])
    return markdown_table(["Stream", "Incidents", "Flagged", *(f"Over {s}" for s in steps)], rows)


def _in_ten(kinds: Array, is_caught: Array) -> list[str]:
    return [f"{10 * is_caught[kinds == kind].mean():.1f}" for kind in KINDS]


def _numbered(messages: Messages, bipartite: bool) -> Stream:
    if not bipartite:
        ends = np.unique(np.r_[messages.src, messages.dst], return_inverse=True)[1]
        return Stream(*np.split(ends, 2), messages.time)
    src, dst = (np.unique(ids, return_inverse=True)[1] for ids in messages[:2])
    return Stream(src, dst + src.max() + 1, messages.time)


TABLES: dict[str, Callable[[list[int]], str]] = {
    "planted": planted_table,
    "darpa": darpa_table,
    "scale": scale_table,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; default: all")
    parser.add_argument("--seeds", type=int, nargs="+", default=[10, 11, 12], help="of planting")
    parser.add_argument("--write", action="store_true", help="rewrite docs/alerts.md too")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"no such table: {', '.join(unknown)}")
    if not next(real_streams("email-Eu-core"), None):
        parser.error("STREAMLP_DATA must name the folder of the public streams")
    for name in options.tables or TABLES:
        print(table := TABLES[name](options.seeds), end="\n\n", flush=True)
        if options.write:
            rewrite(DOCS / "alerts.md", name, table)


if __name__ == "__main__":
    main()
