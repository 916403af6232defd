"""Paper A's tables, plots and claims, from the scores that each classifier gave."""

from typing import Any

import numpy as np

from streamlp.compiled import Array
from streamlp.evaluation.metrics import Metrics, auc, confusion_metrics
from streamlp.evaluation.results import title
from streamlp.studies import a_published as published
from streamlp.studies.a_classifiers import CLASSIFIERS, FOLDS
from streamlp.studies.a_samples import ALPHAS, WEIGHTED, Population
from streamlp.studies.findings import Cell, Claim, Findings, Plot, Table, figure_row, lead, roc_line
from streamlp.studies.papers import TERMS
from streamlp.utils.formatting import percent

Key = tuple[str, Any]  # a feature set and a classifier, or a measure and an alpha
Scores = dict[Key, Array]  # probabilities [link or not, sample]
Results = dict[Key, Metrics]

EXTRAS = {"prequential": "Prequential", "alone": "No degrees", "same_sender": "Same sender"}
_LINKS = {
    True: ("one-way links", "Two nodes that wrote both ways count as two links."),
    False: ("links", "Two nodes that wrote either way count as one link."),
}
_METRICS = ["auc", "accuracy", "kappa", "precision", "sensitivity", "specificity"]


def findings(scores: Scores, sets: list[str], population: Population, directed: bool) -> Findings:
    results = {key: _metrics(one) for key, one in scores.items()}
    size = scores["all", "RF"].shape[1]
    best = {name: max(results[name, one]["auc"] for one in CLASSIFIERS) for name in sets}
    links, counting = _LINKS[directed]
    return Findings(
        paper="A",
        summary=f"{size:,} of the {population.links:,} {links} among {population.nodes:,} nodes, "
        f"against as many never-linked pairs, under {FOLDS}-fold cross-validation. {counting}",
        headlines=[
            ("The paper's best AUC", f"{published.BEST['auc']:.3f}", "On CollegeMsg"),
            ("Its measures, here", f"{best['all']:.3f}", "With degrees; best classifier"),
            ("With streamlp's features", f"{best['everything']:.3f}", "Best classifier"),
            (
                "Learning online",
                f"{results['everything', 'prequential']['auc']:.3f}",
                "The same features, in one pass",
            ),
        ],
        tables=[
            _auc_table(results, sets),
            _extras_table(results, sets),
            _metrics_table(results),
            _alpha_table(results),
        ],
        plots=_plots(scores, results),
        claims=_claims(scores, results),
        notes=_notes(size, population),
        figures=population._asdict()
        | {
            "samples": size,
            "results": {
                name: {one: results[name, one] for one in [*CLASSIFIERS, *EXTRAS]} for name in sets
            },
            "weak_ties": {
                name: [{"alpha": alpha} | results[name, alpha] for alpha in ALPHAS]
                for name in WEIGHTED
            },
            "published": {
                "auc": {
                    name: dict(zip(CLASSIFIERS, row, strict=True))
                    for name, row in published.AUC.items()
                },
                "best": published.BEST,
                "best_alpha": published.BEST_ALPHA,
            },
        },
    )


def _metrics(scores: Array) -> Metrics:
    return {"auc": auc(*scores)} | confusion_metrics(*(scores > 0.5))


def _theirs(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}".removeprefix("0")


def _auc_table(results: Results, sets: list[str]) -> Table:
    rows = {
        name: figure_row(
            [results[name, one]["auc"] for one in CLASSIFIERS],
            [_theirs(value) for value in published.AUC.get(name, ())],
        )
        for name in sets
    }
    named = "; ".join(f"{name} is {what}" for name, what in CLASSIFIERS.items())
    note = (
        "Beside each figure is the paper's, for CollegeMsg. Every set also holds both degrees. "
        "default is streamlp's activity features; everything adds all local measures and neumann. "
        f"The classifiers are scikit-learn's: {named}."
    )
    return Table("AUC by feature set", note, ["Features", *CLASSIFIERS], rows).with_best_marked()


def _extras_table(results: Results, sets: list[str]) -> Table:
    rows = {name: figure_row([results[name, one]["auc"] for one in EXTRAS]) for name in sets}
    note = (
        "Prequential: the built-in online classifier goes through the samples in time order, "
        "scoring before it learns. No degrees: GBM on the set alone. Same sender: GBM, where each "
        "never-linked pair has its link's sender, so that who is active tells nothing."
    )
    headings = ["Features", *EXTRAS.values()]
    return Table("AUC under other conditions", note, headings, rows).with_best_marked()


def _metrics_table(results: Results) -> Table:
    rows = {
        f"{one}, {name}": figure_row(
            [results[name, one][metric] for metric in _METRICS],
            [_theirs(published.BEST.get(m)) for m in _METRICS if (name, one) == ("all", "RF")],
        )
        for name in ("all", "everything")
        for one in CLASSIFIERS
    }
    note = "At a threshold of 0.5, with the paper's figures for its best row. --json has every set."
    return Table("All six metrics", note, ["", *map(title, _METRICS)], rows).with_best_marked()


def _best_alpha(results: Results, name: str) -> float:
    """Among equals, the one nearest to the plain weights."""
    return max(reversed(ALPHAS), key=lambda alpha: results[name, alpha]["precision"])


def _alpha_table(results: Results) -> Table:
    rows = {}
    for name in WEIGHTED:
        best = _best_alpha(results, name)
        precisions = [results[name, alpha]["precision"] for alpha in (best, 0.0, 1.0)]
        ours = Cell(f"{best:+.1f}", f"{published.BEST_ALPHA[name]:+.1f}")
        rows[name] = [ours, *figure_row(precisions)]
    note = "Precision of GLM on the measure and both degrees. Beside the best alpha is the paper's."
    headings = ["Measure", "Best alpha", "At best", "At 0", "At 1"]
    return Table("Weak ties", note, headings, rows)


def _plots(scores: Scores, results: Results) -> list[Plot]:
    axes = ("False positive rate", "True positive rate")
    sets = ["everything", "all", "all_but_recency", "recencies", "neumann", "aa"]
    by_set = {name: roc_line(*scores[name, "RF"]) for name in sets}
    by_classifier = {one: roc_line(*scores["all", one]) for one in reversed(CLASSIFIERS)}
    by_alpha = {
        name: (np.array(ALPHAS), np.array([results[name, alpha]["precision"] for alpha in ALPHAS]))
        for name in WEIGHTED
    }
    return [
        Plot("ROC by feature set", "With the random forest.", *axes, by_set, is_roc=True),
        Plot("ROC by classifier", "On all the paper's measures.", *axes, by_classifier, True),
        Plot("Weak ties", "Below 0, light links count for more.", "alpha", "Precision", by_alpha),
    ]


def _claims(scores: Scores, results: Results) -> list[Claim]:
    def claim(text: str, in_words: str, better: Key, worse: Key, metric: str = "AUC") -> Claim:
        def measure(own: Array, rows: Array) -> float:
            return _metrics(own[:, rows])[metric.lower()]

        return Claim(text, metric, lead(measure, scores[better], scores[worse]), in_words)

    def by_forest(better: str, worse: str) -> Claim:
        in_words = f"{TERMS[better]}, against {TERMS[worse]}"
        return claim(f"{better} beats {worse}", in_words, (better, "RF"), (worse, "RF"))

    def highest(keys: list[Key]) -> Key:
        return max(keys, key=lambda key: results[key]["auc"])

    singles = [
        name for name in published.AUC if name not in ("recencies", "all_but_recency", "all")
    ]
    single, _ = highest([(name, "RF") for name in singles])
    runner_up = highest([("all", one) for one in CLASSIFIERS if one != "RF"])
    return [
        claim(
            "recencies beat any one measure",
            f"{TERMS['recencies']}, against {TERMS[single]}",
            ("recencies", "RF"),
            (single, "RF"),
        ),
        by_forest("all", "all_but_recency"),
        *(by_forest(kind + name, name) for kind in ("t", "w", "wt") for name in ("cn", "aa", "ra")),
        claim(
            "RF is the best classifier",
            f"a random forest, against {runner_up[1]}",
            ("all", "RF"),
            runner_up,
        ),
        *(
            claim(
                f"{name}: alpha {alpha} beats 1",
                f"{TERMS[name]}: favouring weak ties, against plain weights",
                (name, alpha),
                (name, 1.0),
                "precision",
            )
            for name, alpha in published.BEST_ALPHA.items()
        ),
    ]


def _notes(size: int, population: Population) -> list[str]:
    fewer = f"; this run took {size:,}" if size < population.by_formula else ""
    return [
        f"The paper's formula gives {population.by_formula:,} samples of each class{fewer}.",
        "A link is described just before its first message. Its counterpart is a pair of nodes "
        "known at that moment which never exchange a message. Features are on a log scale.",
        f"{percent(population.newcomer_share)} of the links have an end that is new, which no "
        "counterpart has: those are easy for any classifier.",
        "Claims about feature sets are tested with RF, the paper's best classifier.",
    ]
