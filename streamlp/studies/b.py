"""Paper B: do node guidance and moving averages improve common neighbours and Katz?"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from streamlp.compiled import Array
from streamlp.evaluation.metrics import Estimate, auc, with_interval
from streamlp.io.reading import read_log
from streamlp.model.predictor import LinkPredictor
from streamlp.parallel.jobs import Mapper, run_all
from streamlp.stream.messages import Messages
from streamlp.stream.times import Duration, Time
from streamlp.studies import b_split
from streamlp.studies.b_split import MOST_PAIRS, Calendar, Split
from streamlp.studies.findings import Cell, Claim, Findings, Plot, Table, lead, roc_line
from streamlp.studies.papers import TERMS
from streamlp.utils.formatting import figure

PAPER_MEASURES = ["cn", "cngf", "cngf_t", "katz", "katz_gf", "katz_gf_t"]
MEASURES = [*PAPER_MEASURES, "aa", "pa"]  # with two classics, for scale
ORDERINGS = [
    ("cngf_t", "cngf"),
    ("cngf_t", "cn"),
    ("katz_gf_t", "katz_gf"),
    ("katz_gf", "katz"),
]
SETTINGS = {"uniform": "Against uniform pairs", "two_steps": "Among pairs two steps apart"}
FEWEST_LINKS = 20
_PAIRS_PER_JOB = 4000


class _Contest(NamedTuple):
    """New links and negatives by their first node, so that intervals leave out whole nodes."""

    is_link: Array
    scores: dict[str, Array]

    def auc(self, scores: Array, rows: Array) -> float:
        return auc(scores[rows & self.is_link], scores[rows & ~self.is_link])

    def estimate(self, name: str) -> Estimate:
        return with_interval(partial(self.auc, self.scores[name]), len(self.is_link))


@dataclass(frozen=True)
class _Measure:
    known: Messages
    window: int
    codes: Array
    work = "Measuring pairs"

    def run(self) -> Array:
        model = LinkPredictor(directed=False, step=1, window=self.window)
        model.freeze()
        model.learn_many(*self.known)
        within_last_step = -0.5
        values = model.measures_many(*b_split.ends_of(self.codes), within_last_step, MEASURES)
        # Equal sums must tie, whatever the order in which they were added up.
        return np.array(list(values.values()), np.float32).astype(np.float64)


def study_b(
    source: Any,
    *,
    split: Time | None = None,
    step: Duration | None = None,
    known: int = 5,
    predicted: int = 2,
    largest_clique: int = 10,
    seed: int = 0,
    mapper: Mapper = map,
) -> Findings:
    """Runs the study on anything that `read_log` takes. Links have no direction.

    Args:
        split: The first time to predict, or for a log in years, that year. By default it is 2005
            as in the paper if the log's years allow it, and otherwise as late as possible.
        step: The length of a step. By default a year for a log in years; any other is cut evenly.
        known: How many steps before the split make the known network.
        predicted: How many steps from the split on hold the links to predict.
        largest_clique: Larger groups who all link within one step are left out; 0 keeps them.
        mapper: Runs the jobs, as `map` does.
    """
    messages, random = read_log(source).messages(), np.random.default_rng(seed % 2**64)
    calendar = b_split.calendar_of(messages.time, split, step, known, predicted)
    data = b_split.split_of(messages, calendar, largest_clique)
    if len(data.new_links) < FEWEST_LINKS:
        raise ValueError(
            f"the study needs {FEWEST_LINKS} new links among known nodes, "
            f"and has {len(data.new_links)} with {calendar}"
        )
    links = random.permutation(data.new_links)[:MOST_PAIRS]
    near = links[b_split.common_counts(data, links) > 0]
    pairs = {
        setting: np.sort(np.append(positives, b_split.draw_negatives(data, is_near, random)))
        for setting, positives, is_near in (("uniform", links, False), ("two_steps", near, True))
    }
    codes = np.unique(np.concatenate(list(pairs.values())))
    parts = np.array_split(codes, -(-len(codes) // _PAIRS_PER_JOB))
    values = np.hstack(run_all([_Measure(data.known, known, part) for part in parts], mapper))
    contests = {
        setting: _Contest(
            np.isin(own, links),
            dict(zip(MEASURES, values[:, codes.searchsorted(own)], strict=True)),
        )
        for setting, own in pairs.items()
    }
    return _findings(contests, data, calendar, largest_clique)


def _findings(
    contests: dict[str, _Contest], data: Split, calendar: Calendar, largest_clique: int
) -> Findings:
    aucs = {key: {name: one.estimate(name) for name in MEASURES} for key, one in contests.items()}
    claims = [
        Claim(
            f"{better} beats {worse}, {key.replace('_', ' ')}",
            "AUC",
            lead(one.auc, one.scores[better], one.scores[worse]),
            f"{TERMS[better]}, against {TERMS[worse]}",
        )
        for key, one in contests.items()
        for better, worse in ORDERINGS
    ]
    nodes, sizes = data.adjacency.shape[0], {key: _sizes(one) for key, one in contests.items()}
    headlines = []
    for key, own in aucs.items():
        best = max(PAPER_MEASURES, key=lambda name: own[name].value)
        detail = f"The best AUC of the paper's measures: {TERMS[best]}"
        headlines.append((SETTINGS[key], figure(own[best].value), detail))
    crowds = (
        f"{data.n_crowded:,} rows were left out as parts of cliques of more than {largest_clique}."
        if largest_clique
        else "Large cliques were kept."
    )
    return Findings(
        paper="B",
        summary=f"{calendar}: {nodes:,} known nodes with {data.adjacency.nnz // 2:,} links, "
        f"and {len(data.new_links):,} new links among them. "
        "Two nodes that wrote either way count as one link.",
        headlines=headlines,
        tables=[_auc_table(aucs)],
        plots=[_plot(key, one) for key, one in contests.items() if all(sizes[key].values())],
        claims=claims,
        notes=[
            crowds,
            *(
                f"{SETTINGS[key]}: {size['links']:,} new links and {size['negatives']:,} drawn "
                "pairs that stay unlinked."
                for key, size in sizes.items()
            ),
            "Intervals come from a jackknife over groups of nodes, since links come in clusters.",
        ],
        figures={
            "calendar": calendar._asdict(),
            "nodes": nodes,
            "links": data.adjacency.nnz // 2,
            "new_links": len(data.new_links),
            "rows_in_large_cliques": data.n_crowded,
            "pairs": sizes,
            "auc": {key: {n: e._asdict() for n, e in own.items()} for key, own in aucs.items()},
        },
    )


def _sizes(contest: _Contest) -> dict[str, int]:
    return {"links": int(contest.is_link.sum()), "negatives": int((~contest.is_link).sum())}


def _auc_table(aucs: dict[str, dict[str, Estimate]]) -> Table:
    rows = {
        name: [Cell(figure(own[name].value), own[name].interval) for own in aucs.values()]
        for name in MEASURES
    }
    note = "With 95% intervals. The paper gives no figures. aa and pa are not in it."
    return Table("AUC", note, ["Measure", *SETTINGS.values()], rows).with_best_marked()


def _plot(setting: str, contest: _Contest) -> Plot:
    lines = {
        name: roc_line(
            contest.scores[name][contest.is_link], contest.scores[name][~contest.is_link]
        )
        for name in reversed(PAPER_MEASURES)
    }
    note = "ROC. A straight stretch is a tie. Curves that coincide hide each other."
    return Plot(SETTINGS[setting], note, "False positive rate", "True positive rate", lines, True)
