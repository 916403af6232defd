"""The charts of a replay's page."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from markupsafe import Markup

from streamlp.evaluation import metrics
from streamlp.evaluation.loss_monitor import Drift
from streamlp.evaluation.next_message import stretches
from streamlp.evaluation.published.standing import Record
from streamlp.evaluation.ranks import RANKERS, Ranks, contest, top_calibration
from streamlp.evaluation.results import MODEL, title
from streamlp.evaluation.run import Run
from streamlp.evaluation.verdict.contests import Contest
from streamlp.report.charts import Axis, Bar, Line, Mark, Span, bar_chart, line_chart
from streamlp.report.network import Network
from streamlp.utils import formatting

ACTIVITY_BOUNDS = (0, 1, 10, 100, 1000, math.inf)
CONTACT_BOUNDS = (1, 2, 5, 10, 30, 100, math.inf)
MOST_MARKS = 5
_MARKS_APART = 0.06  # as a share of the axis, so that their numbers stay apart on a phone
_MODEL, _RULE, _RECORD, _CHANCE = 0, 2, 6, 1  # colours
FEWEST_FOR_A_POINT = 10
FEWEST_FOR_A_STRETCH = 50


def ranking_charts(run: Run) -> dict[str, Markup]:
    """What only the `next` protocol's ranks can show."""
    ranks, estimates = run.evaluation.scored_ranks, run.evaluation.estimates
    assert ranks is not None

    def by_ranker(metric: str) -> Markup:
        bars = [Bar(title(name), *estimates[name][metric], i) for i, name in enumerate(RANKERS)]
        return bar_chart(bars, end=1)

    return {
        "learning_curve": _learning_curve(run),
        "repeat_links": by_ranker("repeat_mrr"),
        "new_links": by_ranker("new_link_mrr"),
        "activity": _by_activity(ranks, run.evaluation.best_rival("mrr")),
        "calibration": _calibration(ranks),
        **_roc_and_precision(ranks),
    }


def contest_bars(one: Contest, record: Record | None) -> Markup:
    bars = [Bar(MODEL, one.own.value, colour=_MODEL)]
    if record:
        bars.append(Bar("Best published", record.value, colour=_RECORD))
    colour = RANKERS.index(one.rule) if one.rule in RANKERS[_RULE:] else _RULE  # as in the curves
    bars.append(Bar(title(one.rule), one.theirs.value, colour=colour))
    if not math.isnan(one.chance):
        bars.append(Bar("Chance", one.chance, colour=_CHANCE))
    return bar_chart(bars, end=1)


def clearest_drifts(run: Run) -> list[Drift]:
    """The largest few that do not crowd each other, in time order."""
    assert run.monitor
    kept: list[Drift] = []
    for drift in sorted(run.monitor.drifts, key=lambda d: -abs(d.after - d.before)):
        gaps = (abs(drift.position - other.position) / run.n_learned for other in kept)
        if len(kept) < MOST_MARKS and min(gaps, default=1) >= _MARKS_APART:
            kept.append(drift)
    return sorted(kept)


def loss_curve(run: Run, drifts: list[Drift]) -> Markup:
    assert run.monitor
    line = Line("Mean surprise", *run.monitor.curve())
    marks = [Mark(drift.position, str(number)) for number, drift in enumerate(drifts, 1)]
    return _over_the_stream(run, [line], Axis("Bits per message", 0), marks)


def growth_curve(network: Network) -> Markup:
    lines = [Line(name, *points) for name, points in network.growth.items()]
    x = Axis("Messages so far", 0, network.stages[-1].n_messages)
    return line_chart(lines, x, Axis("Links and nodes", 0), height=150)


def contact_bars(network: Network) -> Markup:
    shares = np.histogram(network.degrees, CONTACT_BOUNDS)[0] / len(network.degrees)
    bars = [
        Bar(f"{_between(low, high)} contact{'s' * (high > 2)}", share)
        for (low, high), share in zip(pairwise(CONTACT_BOUNDS), shares, strict=True)
        if share
    ]
    return bar_chart(bars, text=formatting.share)


def _between(low: float, high: float) -> str:
    """Whole numbers from `low`, and under `high`."""
    return f"{low:,}" + ("+" if high == math.inf else f"–{high - 1}" if high > low + 1 else "")


def _learning_curve(run: Run) -> Markup:
    assert run.evaluation.ranks is not None
    pieces: list[Ranks] = []
    for _, piece in stretches(run.evaluation.ranks, run.n_learned):
        is_thin = pieces and len(pieces[-1]) < FEWEST_FOR_A_STRETCH  # its point would be noise
        pieces.append(np.concatenate([pieces.pop(), piece]) if is_thin else piece)
    middles = [piece["position"].mean() for piece in pieces]
    lines = [
        Line(title(name), middles, [metrics.mean(1 / piece["rank"][:, i]) for piece in pieces])
        for i, name in enumerate(RANKERS)
    ]
    _, low, high = np.transpose([_mrr(piece, MODEL) for piece in pieces])
    lines[0] = lines[0]._replace(low=low, high=high)
    return _over_the_stream(run, lines, Axis("MRR", 0))


def _over_the_stream(run: Run, lines: list[Line], y: Axis, marks: Sequence[Mark] = ()) -> Markup:
    part = Span(run.evaluation.facts["scored_from"], run.n_learned)
    x = Axis("Messages so far; the scored part is shaded", 0, run.n_learned)
    return line_chart(lines, x, y, marks=marks, spans=[part], height=230 - 20 * len(marks))


def _mrr(ranks: Ranks, ranker: str) -> metrics.Estimate:
    return metrics.mean_with_interval(1 / ranks["rank"][:, RANKERS.index(ranker)])


def _by_activity(ranks: Ranks, rival: str) -> Markup:
    bars, colours = [], {name: RANKERS.index(name) for name in (MODEL, rival)}
    for low, high in pairwise(ACTIVITY_BOUNDS):
        group = ranks[(low <= ranks["sent_before"]) & (ranks["sent_before"] < high)]
        if len(group):
            labels = (f"{_between(low, high)} ({formatting.share(len(group) / len(ranks))})", "")
            bars += [
                Bar(label, *_mrr(group, ranker), colour)
                for label, (ranker, colour) in zip(labels, colours.items(), strict=True)
            ]
    return bar_chart(bars, legend={title(name): colour for name, colour in colours.items()}, end=1)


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
