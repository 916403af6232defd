"""Ranking messages' real destinations among all known ones, by the model and the simple rivals.

The result is one record per message, so the results of consecutive stretches simply concatenate.
"""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamlp.evaluation import metrics
from streamlp.evaluation.feed import NOBODY, Watcher, timestamps
from streamlp.evaluation.metrics import Floats, Metrics
from streamlp.evaluation.results import MODEL
from streamlp.graph.schema import NONE
from streamlp.measures.rivals import RIVALS
from streamlp.model.ids import Id, text_of
from streamlp.model.predictor import LinkPredictor
from streamlp.stream.messages import Messages

OVERHEAD_PER_RANKING = 2000
LINKS_PER_CANDIDATE = 50  # Adamic-Adar may walk them all, but each step is cheap
SLOWDOWN = 100  # with a river classifier, or with exact measures as features

RANKERS = (MODEL, *RIVALS)
_PER_RANKER = (np.float64, (len(RANKERS),))

Ranks = NDArray[Any]
RANKED = np.dtype(
    [
        ("position", np.int64),  # of the message in the stream
        ("time", np.float64),
        ("sent_before", np.int64),  # by the sender
        ("is_new_link", np.bool_),
        ("rank", *_PER_RANKER),  # infinite for a destination never seen before
        ("new_link_rank", *_PER_RANKER),  # among the sender's non-neighbours
        # Scores, above 0 for "yes", of the real destination and of a random other one (or NaN).
        ("real", *_PER_RANKER),
        ("other", *_PER_RANKER),
        ("top_probability", np.float64),  # of the model's first-ranked destination (or NaN)
        ("top_was_right", np.bool_),
    ]
)
_UNSEEN = np.array((0, 0, 0, True, np.inf, np.inf, -np.inf, np.nan, np.nan, False), RANKED)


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
) -> Ranks:
    """Learns the batch, ranking each wanted message first unless it is late or to its sender.

    `draws` holds a number in [0, 1) for each message, which picks its random other destination.
    """
    wanted = wanted & (batch.time >= np.maximum.accumulate(np.maximum(batch.time, model.clock)))
    positions = np.flatnonzero(wanted)
    ranks = _UNSEEN.repeat(len(positions))
    ranks["position"], ranks["time"] = positions, batch.time[positions]
    is_ranked = np.zeros(len(ranks), np.bool_)

    for time, rows in timestamps(model, batch, wanted, watcher):
        rows_by_sender = defaultdict(list)
        for row in range(rows.start, rows.stop):
            sender = text_of(batch.src[row])
            if model.bipartite or sender != text_of(batch.dst[row]):
                rows_by_sender[sender].append(row)
        for sender, sent in rows_by_sender.items():
            if chosen := [row for row in sent if wanted[row]]:
                turn = _Turn(model, sender, time, batch.dst[sent].tolist())
                entries = positions.searchsorted(chosen)
                turn.rank([ranks[i] for i in entries], batch.dst[chosen].tolist(), draws[chosen])
                is_ranked[entries] = True
    return ranks[is_ranked]


class _Turn:
    """Every ranker's scores of every candidate, for all that one sender sends at one time."""

    def __init__(self, model: LinkPredictor, src: str, time: float, dst: list[Id]) -> None:
        self.model, self.src, self.time = model, src, time
        self.nodes, logits = model.standings(src, time)
        self.inside = inside = model.inspect()
        sender = inside.number(src, "src")
        self.sent_before = inside.messages_sent(sender)
        simple, self.is_linked = inside.rival_scores(sender, time, self.nodes)
        self.scores = np.concatenate([logits[np.newaxis], simple])

        self.is_other = self.nodes != sender
        self.top = np.where(self.is_other, logits, -np.inf).argmax() if len(logits) else NONE
        self.places = {id_: self._place(id_) for id_ in dst}
        self.is_other[[place for place in self.places.values() if place != NONE]] = False

    def _place(self, dst: Id) -> int:
        [places] = (self.nodes == self.inside.number(dst, "dst")).nonzero()
        return places[0] if len(places) else NONE

    def rank(self, records: list[Any], dst: list[Id], draws: Floats) -> None:
        """Fills in the RANKED records of messages to these destinations."""
        for record, id_ in zip(records, dst, strict=True):
            record["sent_before"] = self.sent_before
            if (place := self.places[id_]) != NONE:
                real = record["real"] = self.scores[:, place]
                record["rank"] = metrics.tied_ranks(real, self.scores, self.is_other)
                record["top_was_right"] = place == self.top
                record["is_new_link"] = is_new = not self.is_linked[place]
                if is_new:
                    strangers = self.is_other & ~self.is_linked
                    record["new_link_rank"] = metrics.tied_ranks(real, self.scores, strangers)
        self._add_random_others(records, dst, draws)

    def _add_random_others(self, records: list[Any], dst: list[Id], draws: Floats) -> None:
        [others] = self.is_other.nonzero()
        if not len(others):
            return
        picks = [others[int(draw * len(others))] for draw in draws.tolist()]
        asked = dst + [self.inside.name(self.nodes[place]) for place in (*picks, self.top)]
        probabilities = _probabilities(self.model, self.src, asked, self.time)
        # Logits compare only within one turn. A probability says "yes" if it beats a blind guess.
        lifts = np.log(np.maximum(probabilities * (len(others) + 1), 1e-300))
        for i, (record, pick) in enumerate(zip(records, picks, strict=True)):
            record["other"], record["top_probability"] = self.scores[:, pick], probabilities[-1]
            record["other"][0] = lifts[len(dst) + i]
            if self.places[dst[i]] != NONE:
                record["real"][0] = lifts[i]


def _probabilities(model: LinkPredictor, src: str, dst: list[Id], time: float) -> Floats:
    """The model's scores, given that the message is not to the sender: those are left out."""
    if model.bipartite or not model.self_links:
        return model.score_many(src, dst, time)
    scores = model.score_many(src, [*dst, src], time)
    return scores[:-1] / np.maximum(1 - scores[-1], scores[:-1])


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
