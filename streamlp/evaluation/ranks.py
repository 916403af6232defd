"""Ranking messages' real destinations among all known ones, by the model and the simple rivals.

The result is one record per message, so the results of consecutive stretches simply concatenate.
"""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from streamlp.classifiers import NeuralClassifier
from streamlp.evaluation import metrics
from streamlp.evaluation.feed import NOBODY, Watcher, timestamps
from streamlp.evaluation.metrics import Floats, Metrics
from streamlp.evaluation.results import MODEL
from streamlp.evaluation.rivals import RIVALS, rival_scores
from streamlp.graph.records import NONE
from streamlp.ids import text_of
from streamlp.messages import Messages

if TYPE_CHECKING:
    from streamlp.predictor import LinkPredictor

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


def ranking_cost(model: "LinkPredictor", n_candidates: int) -> int:
    """The work of ranking one message, in candidates scored by the built-in classifier."""
    engine = model.engine
    is_quick = isinstance(engine.classifier, NeuralClassifier) and not engine.features.reads_graph
    scoring = n_candidates * (1 if is_quick else SLOWDOWN)
    return scoring + model.n_links // LINKS_PER_CANDIDATE + OVERHEAD_PER_RANKING


def rank_batch(
    model: "LinkPredictor",
    batch: Messages,
    wanted: NDArray[np.bool_],
    draws: Floats,
    watcher: Watcher = NOBODY,
) -> Ranks:
    """Learns the batch, ranking each wanted message first unless it is late or to its sender.

    `draws` holds a number in [0, 1) for each message, which picks its random other destination.
    """
    wanted = wanted & (batch.time >= np.maximum.accumulate(np.maximum(batch.time, model.clock)))
    found = [np.empty(0, RANKED)]
    for time, rows in timestamps(model, batch, wanted, watcher):
        rows_by_sender = defaultdict(list)
        for row in range(rows.start, rows.stop):
            if model.bipartite or text_of(batch.src[row]) != text_of(batch.dst[row]):
                rows_by_sender[text_of(batch.src[row])].append(row)
        for sender, sent in rows_by_sender.items():
            chosen = wanted[sent]
            if chosen.any():
                ranks = _rank_turn(model, sender, time, batch.dst[sent], chosen, draws[sent])
                ranks["position"] = np.array(sent)[chosen]
                found.append(ranks)
    ranks = np.concatenate(found, dtype=RANKED)
    return ranks[np.argsort(ranks["position"])]


def _rank_turn(
    model: "LinkPredictor",
    src: str,
    time: float,
    dst: NDArray[Any],
    chosen: NDArray[np.bool_],
    draws: Floats,
) -> Ranks:
    """Ranks the chosen ones among all the messages that one sender sends at one time."""
    nodes, logits = model.standings(src, time)
    sender, graph = model.ids.number(src, side="src"), model.graph
    simple, is_linked = rival_scores(graph, sender, time, nodes)
    scores = np.vstack([logits, simple])

    numbers = model.ids.numbers(dst.tolist(), side="dst")
    is_other = (nodes != sender) & ~np.isin(nodes, numbers)
    others = np.flatnonzero(is_other)
    dst, numbers, draws = dst[chosen], numbers[chosen], draws[chosen]

    ranks = np.full(len(dst), _UNSEEN)
    ranks["time"] = time
    ranks["sent_before"] = graph.nodes["sent"]["count"][sender] if sender != NONE else 0
    for ranked, number in zip(ranks, numbers, strict=True):
        for place in np.flatnonzero(nodes == number):
            real = ranked["real"] = scores[:, place]
            ranked["rank"] = metrics.tied_ranks(real, scores, is_other)
            ranked["is_new_link"] = not is_linked[place]
            if not is_linked[place]:
                ranked["new_link_rank"] = metrics.tied_ranks(real, scores, is_other & ~is_linked)
    if not len(others):
        return ranks

    picks = others[(draws * len(others)).astype(int)]
    top = np.argmax(np.where(nodes == sender, -np.inf, logits))
    ranks["other"], ranks["top_was_right"] = scores[:, picks].T, numbers == nodes[top]

    # Logits compare only within one turn. A probability says "yes" if it beats a blind guess.
    asked = [*dst, *map(model.ids.name, nodes[[*picks, top]].tolist())]
    probabilities = _probabilities(model, src, asked, time)
    with np.errstate(divide="ignore"):
        real, other = np.log(probabilities[:-1] * (len(others) + 1)).reshape(2, -1)
    ranks["real"][:, 0] = np.where(np.isinf(ranks["rank"][:, 0]), -np.inf, real)
    ranks["other"][:, 0], ranks["top_probability"] = other, probabilities[-1]
    return ranks


def _probabilities(model: "LinkPredictor", src: str, dst: list[Any], time: float) -> Floats:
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
