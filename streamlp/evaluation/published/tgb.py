"""The `tgb` protocol: the real destination's rank among up to 1,000 others.

From Huang et al. 2023, "Temporal Graph Benchmark for Machine Learning on Temporal Graphs".
"""

import numpy as np

from streamlp.evaluation.feed import NOBODY, Watcher
from streamlp.evaluation.metrics import (
    Estimate,
    Floats,
    ranking_metrics,
    tied_ranks,
    with_intervals,
)
from streamlp.evaluation.published.benchmark import Benchmark, Codes
from streamlp.evaluation.results import MODEL, Evaluation, training_note
from streamlp.model.predictor import LinkPredictor

MOST_NEGATIVES = 1000


def tgb(
    model: LinkPredictor, benchmark: Benchmark, frozen: bool = True, watcher: Watcher = NOBODY
) -> Evaluation:
    """Teaches the model the stream to the end of the scored part, ranking that as it goes."""
    training = training_note(frozen, as_published=not model.frozen)
    negatives = NegativeDestinations(benchmark)
    src, dst = benchmark.src[benchmark.rows], benchmark.dst[benchmark.rows]
    ranks, edgebank_ranks = np.empty(len(src)), np.empty(len(src))
    scores = np.empty(len(benchmark.destinations))

    for time, rows in benchmark.replay(model, frozen, watcher):
        for sender in np.unique(src[rows]):
            sent = rows.start + np.flatnonzero(src[rows] == sender)
            drawn = [negatives.draw(sender, dst[sent]) for _ in sent]
            asked = np.unique(np.concatenate([dst[sent], *drawn]))
            scores[asked] = model.score_many(
                benchmark.senders[sender], benchmark.destinations[asked], time
            )
            for row, others in zip(sent, drawn, strict=True):
                ranks[row] = tied_ranks(scores[dst[row]], scores[others])
                known = benchmark.edgebank(benchmark.pair(sender, np.append(dst[row], others)), row)
                edgebank_ranks[row] = tied_ranks(known[0], known[1:])

    against = "every other destination" if negatives.are_all else f"{MOST_NEGATIVES:,} others"
    note = f"Ranked all {len(src):,} {benchmark.part} messages against {against}. {training}"
    estimates = {MODEL: _estimates(ranks), "edgebank": _estimates(edgebank_ranks)}
    return Evaluation("tgb", benchmark.part, estimates, benchmark.facts(frozen), [note])


class NegativeDestinations:
    """All destinations of the file if they are few. Otherwise a sample, of which up to half are
    ones that the sender wrote to in the training part."""

    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark = benchmark
        self._n_destinations = len(benchmark.destinations)
        self._training_pairs = np.unique(benchmark.pairs[: benchmark.n_training])
        self.are_all = self._n_destinations <= MOST_NEGATIVES

    def draw(self, sender: int, real: Codes) -> Codes:
        """Negatives for one message of a sender who writes to `real` at that time."""
        if self.are_all:
            return np.delete(np.arange(self._n_destinations), real)
        random, first_pair = self._benchmark.random, self._benchmark.pair(sender, 0)
        start, stop = self._training_pairs.searchsorted(
            [first_pair, first_pair + self._n_destinations]
        )
        contacts = self._training_pairs[start:stop] - first_pair
        historical = random.permutation(contacts[~np.isin(contacts, real)])[: MOST_NEGATIVES // 2]

        barred = np.append(contacts, real)
        n_drawn = min(MOST_NEGATIVES + len(barred), self._n_destinations)
        strangers = random.choice(self._n_destinations, n_drawn, replace=False)
        return np.append(historical, strangers[~np.isin(strangers, barred)])[:MOST_NEGATIVES]


def _estimates(ranks: Floats) -> dict[str, Estimate]:
    return with_intervals(lambda rows: ranking_metrics(ranks[rows]), len(ranks))
