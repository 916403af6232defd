"""The `dyglib` protocol: AP and AUC against random, historical and inductive negatives.

From Poursafaei et al. 2022, "Towards Better Evaluation for Dynamic Link Prediction", as run by
Yu et al. 2023, "Towards Better Dynamic Graph Learning".
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamlp.evaluation.feed import NOBODY, Watcher
from streamlp.evaluation.metrics import (
    Estimate,
    Floats,
    auc,
    average_precision,
    mean_with_interval,
    with_interval,
)
from streamlp.evaluation.published.benchmark import BATCH_SIZE, Benchmark, Codes
from streamlp.evaluation.results import MODEL, Evaluation, training_note
from streamlp.model.predictor import LinkPredictor


class Negatives(NamedTuple):
    """One pair per scored message, and the share that is random because the pool was too small."""

    pairs: Codes
    fallback_share: float


def dyglib(
    model: LinkPredictor, benchmark: Benchmark, frozen: bool = True, watcher: Watcher = NOBODY
) -> Evaluation:
    """Teaches the model the stream up to the end of the scored part, scoring that part as it goes.

    `ap` and `auc` are against random negatives; the other metrics name their negatives. Those
    that end in `_by_rate` or `_by_score` use that in place of the one that suits the negatives.
    A rate is taken as a share of the whole stream's, but in those that end in `_by_raw_rate`.
    Those that end in `_new_first` measure a flaw of the negatives, and are no claim for the model.
    """
    training = training_note(frozen, as_published=not model.frozen)
    real = benchmark.pairs[benchmark.rows]
    random = random_negatives(benchmark)
    historical = earlier_pairs(benchmark, first_seen_from=0)
    inductive = earlier_pairs(benchmark, first_seen_from=benchmark.rows.start)

    pairs = np.stack([real, random, historical.pairs, inductive.pairs])
    scores, rates = np.empty(pairs.shape), np.empty(pairs.shape)
    paces = np.empty(len(real))
    for time, rows in benchmark.replay(model, frozen, watcher):
        asked = benchmark.ends(pairs[:, rows].ravel())
        scores[:, rows] = model.score_many(*asked, time).reshape(len(pairs), -1)
        rates[:, rows] = model.rate_many(*asked, time).reshape(len(pairs), -1)
        paces[rows] = model.inspect().messages_per_day(np.array([time]))

    known = benchmark.edgebank(pairs, np.arange(len(real)))
    # A negative has its positive's time, so how busy the whole stream is then says nothing.
    shares = np.divide(rates, paces, out=np.zeros(rates.shape), where=paces > 0)
    is_new = benchmark.is_new(pairs)
    estimates = {
        MODEL: _estimates(scores, shares, rates, is_new),
        "edgebank": _estimates(known, known, known, is_new),
    }
    facts = benchmark.facts(frozen) | {
        "historical_fallback_share": historical.fallback_share,
        "inductive_fallback_share": inductive.fallback_share,
    }
    notes = [
        f"Scored all {len(real):,} {benchmark.part} messages against one negative each, "
        f"in batches of {BATCH_SIZE}. {training}",
        f"Random pairs filled in for {historical.fallback_share:.1%} of the historical negatives "
        f"and {inductive.fallback_share:.1%} of the inductive ones, where the pool was too small.",
        "Random negatives are judged by `score`, and the others by `rate` divided by the whole "
        "stream's rate, unless a figure's name says otherwise: “raw rate” is `rate` itself. "
        "Published models use one number for all three.",
        "“New first” puts every pair with no earlier message on top. That is no forecast: it "
        "shows how much these negatives give away by being pairs that have written before.",
    ]
    return Evaluation("dyglib", benchmark.part, estimates, facts, notes)


def random_negatives(benchmark: Benchmark) -> Codes:
    """The same sender and any destination of the file, even the real one."""
    src = benchmark.src[benchmark.rows]
    return benchmark.pair(
        src, benchmark.random.integers(len(benchmark.destinations), size=len(src))
    )


def earlier_pairs(benchmark: Benchmark, first_seen_from: int) -> Negatives:
    """Pairs first seen between that row and a batch's start, and silent during its time span."""
    times = benchmark.messages.time
    order = np.argsort(benchmark.first_rows)
    pairs, first_rows = benchmark.distinct_pairs[order], benchmark.first_rows[order]
    pool_start = first_rows.searchsorted(first_seen_from)

    drawn, n_filled = [], 0
    for batch in _batches(benchmark.scored.size):
        span = benchmark.scored.time[batch]
        during = slice(times.searchsorted(span[0], "left"), times.searchsorted(span[-1], "right"))
        active = np.unique(benchmark.pairs[during])
        pool = pairs[pool_start : first_rows.searchsorted(during.start)]
        # Drawing spares, then dropping the active pairs, saves a pass over the whole pool.
        picks = benchmark.random.choice(pool, min(len(span) + len(active), len(pool)), False)
        picks = picks[~np.isin(picks, active)][: len(span)]
        missing = len(span) - len(picks)
        drawn += [_any_pairs(benchmark, missing, benchmark.pairs[benchmark.rows][batch]), picks]
        n_filled += missing
    return Negatives(np.concatenate(drawn), n_filled / benchmark.scored.size)


def _any_pairs(benchmark: Benchmark, count: int, real: Codes) -> Codes:
    n_pairs = len(benchmark.senders) * len(benchmark.destinations)
    picks = benchmark.random.choice(n_pairs, min(count + len(real), n_pairs), replace=False)
    picks = picks[~np.isin(picks, real)]
    if count and not len(picks):
        raise ValueError("no negative pair exists: one batch holds every sender-destination pair")
    return np.resize(picks, count)


def _batches(n_rows: int) -> list[slice]:
    return [slice(start, start + BATCH_SIZE) for start in range(0, n_rows, BATCH_SIZE)]


def _estimates(
    scores: Floats, shares: Floats, rates: Floats, is_new: NDArray[np.bool_]
) -> dict[str, Estimate]:
    """The rows of each are the real pairs, then the random, historical and inductive negatives."""
    # Random negatives keep the sender, so `score` decides. The others change it: that needs `rate`.
    usual = {"{}": scores[[0, 1]], "historical_{}": shares[[0, 2]], "inductive_{}": shares[[0, 3]]}
    swapped = {
        "{}_by_rate": shares[[0, 1]],
        "historical_{}_by_score": scores[[0, 2]],
        "inductive_{}_by_score": scores[[0, 3]],
        "historical_{}_by_raw_rate": rates[[0, 2]],
        "inductive_{}_by_raw_rate": rates[[0, 3]],
    }
    new_first = shares + 2 * is_new  # a share is at most 1
    return {
        pattern.format(name): _mean_over_batches(metric, *contest)
        for contests in (usual, swapped)
        for name, metric in (("ap", average_precision), ("auc", auc))
        for pattern, contest in contests.items()
    } | {
        f"{kind}_ap_new_first": _mean_over_batches(average_precision, *new_first[[0, row]])
        for kind, row in (("historical", 2), ("inductive", 3))
    }


def _mean_over_batches(
    metric: Callable[[Floats, Floats], float], real: Floats, negative: Floats
) -> Estimate:
    batches = _batches(len(real))
    if len(batches) == 1:  # which has no spread but that between its messages
        return with_interval(lambda rows: metric(real[rows], negative[rows]), len(real))
    values = np.array([metric(real[batch], negative[batch]) for batch in batches])
    return mean_with_interval(values, [len(real[batch]) for batch in batches])
