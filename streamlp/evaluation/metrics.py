"""Exact metrics, and their confidence intervals. A metric of nothing is NaN."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from streamlp.utils.formatting import NOTHING

Floats = NDArray[np.float64]
Metrics = dict[str, float]

HITS_AT = (1, 3, 10)
JACKKNIFE_BLOCKS = 20
CALIBRATION_BINS = 10
_TAIL = 0.025  # on each side of an interval


class Estimate(NamedTuple):
    """A figure with its 95% confidence interval."""

    value: float
    low: float
    high: float

    @property
    def interval(self) -> str:
        """As tables show it: empty if there is none."""
        return f"{self.low:.3f}–{self.high:.3f}" if self.low <= self.high else ""

    @property
    def range(self) -> str:
        """The interval in place of the figure, where that is too rough to show."""
        return f"{self.low:.2f}–{self.high:.2f}" if self.low <= self.high else NOTHING


class Estimates(dict[str, Estimate]):
    """One ranker's figures by metric. They keep their jackknife, for a paired comparison."""

    def __init__(self) -> None:
        self.replicates: dict[str, Floats] = {}  # a metric without each stretch in turn
        self.rests_on: dict[str, tuple[NDArray[np.intp], float]] = {}  # stretches; sample size

    def lead_over(self, other: "Estimates", metric: str) -> Estimate:
        """Both met the same hard stretches, so this is tighter than their own intervals imply."""
        held, size = self.rests_on[metric]
        leads = (self.replicates[metric] - other.replicates[metric])[held]
        return _estimate(self[metric].value - other[metric].value, leads, size, least=-1.0)


def mean(values: NDArray[Any]) -> float:
    return float(values.mean()) if len(values) else math.nan


def tied_ranks(real: ArrayLike, scores: NDArray[Any]) -> Floats:
    """1 + the scores above `real` + half of those level with it, along the last axis.

    >>> tied_ranks(0.5, np.array([0.5, 0.5, 0.5, 0.1])).item()
    2.5
    """
    level = np.asarray(real)[..., np.newaxis]
    halves = (scores > level).view(np.uint8) + (scores >= level).view(np.uint8)
    return 1 + halves.sum(axis=-1, dtype=np.uint32) / 2


def ranking_metrics(ranks: Floats) -> Metrics:
    """Mean reciprocal rank and hits@k. An infinite rank is a miss."""
    return {"mrr": mean(1 / ranks)} | {f"hits_at_{k}": mean(ranks <= k) for k in HITS_AT}


def auc(positives: Floats, negatives: Floats) -> float:
    """The chance that a positive outscores a negative, a tie counting half."""
    if not len(negatives):
        return math.nan
    positives, negatives = np.sort(positives), np.sort(negatives)
    below = negatives.searchsorted(positives, "left")
    below_or_level = negatives.searchsorted(positives, "right")
    return mean(below + below_or_level) / 2 / len(negatives)


def average_precision(positives: Floats, negatives: Floats) -> float:
    """The mean, over the positives, of the precision among everything that scores as high."""
    positives = np.sort(positives)
    true, false = _at_least(positives, positives), _at_least(np.sort(negatives), positives)
    return mean(true / (true + false))


def _at_least(ascending: Floats, thresholds: Floats) -> NDArray[np.intp]:
    return len(ascending) - ascending.searchsorted(thresholds, "left")


class Curves(NamedTuple):
    """One point per distinct score, from the highest down."""

    false_positive_rate: Floats
    recall: Floats
    precision: Floats


def curves(positives: Floats, negatives: Floats) -> Curves:
    """The points of the ROC and precision-recall curves."""
    thresholds = np.unique(np.concatenate([positives, negatives]))[::-1]
    true = _at_least(np.sort(positives), thresholds)
    false = _at_least(np.sort(negatives), thresholds)
    return Curves(false / len(negatives), true / len(positives), true / (true + false))


def confusion_metrics(said_of_positives: NDArray[Any], said_of_negatives: NDArray[Any]) -> Metrics:
    """Accuracy, Cohen's kappa, precision, sensitivity and specificity of yes-or-no answers."""
    positives, negatives = len(said_of_positives), len(said_of_negatives)
    true_yes = int(np.count_nonzero(said_of_positives))
    false_yes = int(np.count_nonzero(said_of_negatives))
    total, yes = positives + negatives, true_yes + false_yes
    accuracy = _ratio(true_yes + negatives - false_yes, total)
    by_chance = _ratio(yes * positives + (total - yes) * negatives, total**2)
    return {
        "accuracy": accuracy,
        "kappa": _ratio(accuracy - by_chance, 1 - by_chance),
        "precision": _ratio(true_yes, yes),
        "sensitivity": _ratio(true_yes, positives),
        "specificity": _ratio(negatives - false_yes, negatives),
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


class Calibration(NamedTuple):
    """One entry per probability bin that holds anything."""

    predicted: Floats
    observed: Floats
    size: NDArray[np.intp]

    @property
    def error(self) -> float:
        """The expected calibration error: how far a stated probability is off, on average."""
        gaps = np.abs(self.predicted - self.observed)
        return _ratio(float(gaps @ self.size), int(self.size.sum()))

    @property
    def chance_error(self) -> float:
        """The bins' mean standard error: what even true probabilities are off by in a sample."""
        deviations = np.sqrt(self.predicted * (1 - self.predicted) * self.size)
        return _ratio(float(deviations.sum()), int(self.size.sum()))


def calibration(probabilities: Floats, came_true: NDArray[Any]) -> Calibration:
    """Stated probability against observed frequency, in ten bins of equal width."""
    bins = np.minimum((probabilities * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    _, bins, count = np.unique(bins, return_inverse=True, return_counts=True)
    return Calibration(
        np.bincount(bins, probabilities) / count, np.bincount(bins, came_true) / count, count
    )


def with_intervals(
    measure: Callable[[NDArray[np.bool_]], Metrics],
    n_rows: int,
    signed: bool = False,
    support: Mapping[str, NDArray[Any]] | None = None,
    row_sizes: int | list[int] = 1,
) -> Estimates:
    """What `measure` gives for all rows, with 95% intervals. It takes a mask of the rows to use.

    Messages come in conversations, so neighbouring rows are not independent. The intervals come
    from a jackknife that leaves out one of 20 consecutive stretches at a time, which allows for it.
    They are cut off at 0 and 1, or for `signed` metrics at -1 and 1.

    `support` has each row's weight in any metric that does not rest on all rows alike.
    `row_sizes` is how many messages each row sums up.
    """
    whole = measure(np.ones(n_rows, np.bool_))
    n_blocks = min(JACKKNIFE_BLOCKS, n_rows)
    block = np.arange(n_rows) * n_blocks // max(n_rows, 1)
    partial = [measure(block != left_out) for left_out in range(n_blocks)]

    estimates = Estimates()
    for name, value in whole.items():
        weights = np.asarray((support or {}).get(name, np.ones(n_rows)), np.float64)
        replicates = estimates.replicates[name] = np.array([each[name] for each in partial])
        held = np.flatnonzero(np.bincount(block, weights))
        effective_size = _ratio(weights.sum() ** 2, np.sum(weights**2 / row_sizes))  # Kish's
        least = -1.0 if signed or name == "kappa" else 0.0
        estimates[name] = _estimate(value, replicates[held], effective_size, least)
        estimates.rests_on[name] = held, effective_size
    return estimates


def _estimate(value: float, replicates: Floats, size: float, least: float) -> Estimate:
    """The jackknife's margin, widened for outcomes that a sample of this size may not hold at all.

    Their share falls as 1 / size, so it is nothing in a large sample. Where all values are 0, or
    all 1, it gives Clopper and Pearson's exact interval.
    """
    if math.isnan(value):
        return Estimate(value, value, value)
    degrees = len(replicates) - 1
    if degrees < 1 or np.isnan(replicates).any():  # it all hangs on one stretch
        margin, size = 0.0, 1
    else:
        margin = stdtrit(degrees, 1 - _TAIL) * float(np.std(replicates)) * math.sqrt(degrees)
    unseen = 1 - _TAIL ** (1 / size)
    low = value - math.hypot(margin, unseen * (value - least))
    high = value + math.hypot(margin, unseen * (1 - value))
    return Estimate(value, max(low, least), min(high, 1.0))


def with_interval(
    measure: Callable[[NDArray[np.bool_]], float], n_rows: int, name: str = "", **options: Any
) -> Estimate:
    """`with_intervals` for a single metric."""
    return with_intervals(lambda rows: {name: measure(rows)}, n_rows, **options)[name]


def mean_with_interval(values: Floats, row_sizes: int | list[int] = 1) -> Estimate:
    """The mean of values between 0 and 1, in time order."""
    return with_interval(lambda rows: mean(values[rows]), len(values), row_sizes=row_sizes)
