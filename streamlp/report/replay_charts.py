"""The charts of a replay's page."""

import math
from heapq import nlargest
from itertools import pairwise

import numpy as np
from markupsafe import Markup

from streamlp.evaluation import metrics
from streamlp.evaluation.next_message import stretches
from streamlp.evaluation.ranks import RANKERS, Ranks, contest, top_calibration
from streamlp.evaluation.results import MODEL, title
from streamlp.evaluation.run import Run
from streamlp.report.charts import Axis, Bar, Line, Mark, Span, bar_chart, line_chart

ACTIVITY_BOUNDS = (0, 1, 10, 100, 1000, math.inf)
MOST_MARKS = 20
FEWEST_FOR_A_POINT = 10


def ranking_charts(run: Run) -> dict[str, Markup]:
    """What only the `next` protocol's ranks can show."""
    ranks, estimates = run.evaluation.scored_ranks, run.evaluation.estimates
    assert ranks is not None

    def by_ranker(metric: str) -> Markup:
        bars = [Bar(title(name), *estimates[name][metric], i) for i, name in enumerate(RANKERS)]
        return bar_chart(bars)

    return {
        "learning_curve": _learning_curve(run),
        "repeat_links": by_ranker("repeat_mrr"),
        "new_links": by_ranker("new_link_mrr"),
        "activity": _by_activity(ranks, run.evaluation.best_rival("mrr")),
        "calibration": _calibration(ranks),
        **_roc_and_precision(ranks),
    }


def loss_curve(run: Run) -> Markup:
    assert run.monitor
    line = Line("Mean surprise", *run.monitor.curve())
    return _over_the_stream(run, [line], Axis("Bits per message", 0))


def _learning_curve(run: Run) -> Markup:
    assert run.evaluation.ranks is not None
    pieces = [piece for _, piece in stretches(run.evaluation.ranks, run.n_learned)]
    middles = [piece["position"].mean() for piece in pieces]
    lines = [
        Line(title(name), middles, [metrics.mean(1 / piece["rank"][:, i]) for piece in pieces])
        for i, name in enumerate(RANKERS)
    ]
    _, low, high = np.transpose([_mrr(piece, MODEL) for piece in pieces])
    lines[0] = lines[0]._replace(low=low, high=high)
    return _over_the_stream(run, lines, Axis("MRR", 0))


def _over_the_stream(run: Run, lines: list[Line], y: Axis) -> Markup:
    assert run.monitor
    marks = [
        Mark(
            drift.position,
            "▲" if drift.after > drift.before else "▼",
            f"{run.moment(drift.time)}: from {drift.before:.1f} to {drift.after:.1f} bits",
        )
        for drift in nlargest(MOST_MARKS, run.monitor.drifts, lambda d: abs(d.after - d.before))
    ]
    part = Span(run.evaluation.facts["scored_from"], run.n_learned, f"{run.evaluation.part} part")
    x = Axis("Messages so far", 0, run.n_learned)
    return line_chart(lines, x, y, marks=marks, spans=[part])


def _mrr(ranks: Ranks, ranker: str) -> metrics.Estimate:
    return metrics.mean_with_interval(1 / ranks["rank"][:, RANKERS.index(ranker)])


def _by_activity(ranks: Ranks, rival: str) -> Markup:
    bars, colours = [], {name: RANKERS.index(name) for name in (MODEL, rival)}
    for low, high in pairwise(ACTIVITY_BOUNDS):
        group = ranks[(low <= ranks["sent_before"]) & (ranks["sent_before"] < high)]
        name = f"{low:,}+" if high == math.inf else f"{low}–{high - 1}" if low else "None"
        if len(group):
            labels = (f"{name} ({len(group) / len(ranks):.0%})", "")
            bars += [
                Bar(label, *_mrr(group, ranker), colour)
                for label, (ranker, colour) in zip(labels, colours.items(), strict=True)
            ]
    return bar_chart(bars, legend={title(name): colour for name, colour in colours.items()})


def _roc_and_precision(ranks: Ranks) -> dict[str, Markup]:
    roc, precision = [], []
    for ranker in RANKERS:
        curves = metrics.curves(*contest(ranks, ranker))
        roc.append(
            Line(title(ranker), np.r_[0, curves.false_positive_rate], np.r_[0, curves.recall])
        )
        # As steps, whose area is the average precision; a slope would flatter tied scores.
        rises = np.diff(curves.recall, prepend=0) > 0
        edges = np.repeat(np.r_[0, curves.recall[rises]], 2)[1:-1]
        precision.append(Line(title(ranker), edges, np.repeat(curves.precision[rises], 2)))
    false_rate, true_rate = Axis("False positive rate", 0, 1), Axis("True positive rate", 0, 1)
    return {
        "roc": line_chart(roc, false_rate, true_rate, diagonal=True),
        "precision": line_chart(precision, Axis("Recall", 0, 1), Axis("Precision", None, 1)),
    }


def _calibration(ranks: Ranks) -> Markup:
    stated, observed, size = top_calibration(ranks)
    shown = size >= FEWEST_FOR_A_POINT
    line = Line(MODEL, stated[shown], observed[shown], dots=True)
    x, y = Axis("Stated probability", 0, 1), Axis("Share that came true", 0, 1)
    return line_chart([line], x, y, diagonal=True)
