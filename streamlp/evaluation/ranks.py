"""Ranking messages' real destinations among all known ones, by the model and the simple rivals.

The result is one record per message, so the results of consecutive stretches simply concatenate.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamlp.evaluation import metrics
from streamlp.evaluation.feed import NOBODY, Watcher, timestamps
from streamlp.evaluation.metrics import Floats, Metrics
from streamlp.evaluation.results import MODEL
from streamlp.evaluation.turns import RANKERS, UNSEEN, rank_turn
from streamlp.model.ids import text_of
from streamlp.model.predictor import LinkPredictor
from streamlp.stream.messages import Messages

Ranks = NDArray[Any]  # of RANKED

OVERHEAD_PER_RANKING = 2000
LINKS_PER_CANDIDATE = 50  # Adamic-Adar may walk them all, but each step is cheap
SLOWDOWN = 100  # with a river classifier, or with exact measures as features


def ranking_cost(model: LinkPredictor, n_candidates: int) -> int:
    """The work of ranking one message, in candidates scored by the built-in classifier."""
    scoring = n_candidates * (1 if model.inspect().is_compiled else SLOWDOWN)
    return scoring + model.n_links // LINKS_PER_CANDIDATE + OVERHEAD_PER_RANKING


def rank_batch(
    model: LinkPredictor,
    batch: Messages,
    wanted: NDArray[np.bool_],
    draws: Floats,
    watcher: Watcher = NOBODY,
    picks: Iterable[int] | None = None,
) -> Ranks:
    """Learns the batch, ranking each wanted message first unless it is late or to its sender.

    `draws` holds a number in [0, 1) for each message, which picks its random other destination.
    `picks` leaves some timestamps to others: see `timestamps`.
    """
    wanted = wanted & (batch.time >= np.maximum.accumulate(np.maximum(batch.time, model.clock)))
    positions = np.flatnonzero(wanted)
    ranks = UNSEEN.repeat(len(positions))
    ranks["position"], ranks["time"] = positions, batch.time[positions]
    is_ranked = np.zeros(len(ranks), np.bool_)
    is_mutual = not (model.directed or model.bipartite)  # a link is then right for both its ends

    for time, rows in timestamps(model, batch, wanted, watcher, picks):
        partners, chosen_rows = defaultdict(list), defaultdict(list)
        for row in range(rows.start, rows.stop):
            src, dst = text_of(batch.src[row]), text_of(batch.dst[row])
            if model.bipartite or src != dst:
                partners[src].append(dst)
                if is_mutual:
                    partners[dst].append(src)
                if wanted[row]:
                    chosen_rows[src].append(row)
        for sender, chosen in chosen_rows.items():
            entries = positions.searchsorted(chosen)
            ids = partners[sender], batch.dst[chosen].tolist()
            rank_turn(model, sender, time, *ids, draws[chosen], entries, ranks)
            is_ranked[entries] = True
    return ranks[is_ranked]


def contest(ranks: Ranks, ranker: str) -> tuple[Floats, Floats]:
    """A ranker's scores for the real destinations, and for one random other each."""
    real, other = (ranks[field][:, RANKERS.index(ranker)] for field in ("real", "other"))
    return real[~np.isnan(other)], other[~np.isnan(other)]


def top_calibration(ranks: Ranks) -> metrics.Calibration:
    stated = ~np.isnan(ranks["top_probability"])
    return metrics.calibration(ranks["top_probability"][stated], ranks["top_was_right"][stated])


def rank_metrics(ranks: Ranks, ranker: str) -> Metrics:
    column, is_new = RANKERS.index(ranker), ranks["is_new_link"]
    return metrics.ranking_metrics(ranks["rank"][:, column]) | {
        "new_link_mrr": metrics.mean(1 / ranks["new_link_rank"][is_new, column]),
        "repeat_mrr": metrics.mean(1 / ranks["rank"][~is_new, column]),
    }


def all_metrics(ranks: Ranks, ranker: str) -> Metrics:
    real, other = contest(ranks, ranker)
    return (
        rank_metrics(ranks, ranker)
        | {"auc": metrics.auc(real, other), "ap": metrics.average_precision(real, other)}
        | metrics.confusion_metrics(real > 0, other > 0)
        | ({"ece": top_calibration(ranks).error} if ranker == MODEL else {})
    )


def support(ranks: Ranks, ranker: str) -> dict[str, NDArray[np.bool_]]:
    """The messages that a metric rests on, for each one that leaves some out."""
    real, other = (ranks[field][:, RANKERS.index(ranker)] for field in ("real", "other"))
    is_contested = ~np.isnan(other)
    contested = ("auc", "ap", "accuracy", "kappa", "sensitivity", "specificity", "ece")
    return dict.fromkeys(contested, is_contested) | {
        "new_link_mrr": ranks["is_new_link"],
        "repeat_mrr": ~ranks["is_new_link"],
        "precision": is_contested & ((real > 0) | (other > 0)),
    }
