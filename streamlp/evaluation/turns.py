"""Ranking the messages of one turn, which is all that one sender sends at one time."""

import math
from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, Record, inline, kernel, record
from streamlp.evaluation.results import MODEL
from streamlp.graph.schema import NONE
from streamlp.measures.rivals import RIVALS
from streamlp.model.ids import Id
from streamlp.model.predictor import LinkPredictor

RANKERS = (MODEL, *RIVALS)
_PER_RANKER = (np.float64, (len(RANKERS),))

RANKED = record(
    position="i8",  # of the message in the stream
    time="f8",
    sent_before="i8",  # by the sender
    is_new_link="?",
    rank=_PER_RANKER,  # infinite for a destination never seen before
    new_link_rank=_PER_RANKER,  # among the sender's non-neighbours
    # Scores, above 0 for "yes", of the real destination and of a random other one (or NaN).
    real=_PER_RANKER,
    other=_PER_RANKER,
    top_probability="f8",  # of the model's first-ranked destination (or NaN)
    top_was_right="?",
)
UNSEEN = np.array((0, 0, 0, True, np.inf, np.inf, -np.inf, np.nan, np.nan, False), RANKED)


class _Turn(NamedTuple):
    sender: int
    sent_before: int
    self_links: bool
    nodes: Array  # every candidate
    scores: Array  # [ranker, candidate]; the model's are logarithms
    is_linked: Array
    is_other: Array  # neither the sender nor a destination of this turn


def rank_turn(
    model: LinkPredictor,
    src: Id,
    time: float,
    sent_to: list[Id],
    chosen: list[Id],
    draws: Array,
    entries: Array,
    ranks: Array,
) -> None:
    """Fills in `ranks[entries]`, which start as UNSEEN, for the messages to the `chosen`."""
    time, inside = model.moment(time), model.inspect()
    sender = inside.number(src, "src")
    nodes, logs = inside.log_scores(sender, time)
    simple, is_linked = inside.rival_scores(sender, time, nodes)
    scores, sent_before = np.concatenate([logs[np.newaxis], simple]), inside.messages_sent(sender)
    turn = _Turn(sender, sent_before, model.self_links, nodes, scores, is_linked, nodes != sender)
    everyone, real = (np.array([inside.number(i, "dst") for i in ids]) for ids in (sent_to, chosen))
    _rank(turn, everyone, real, draws, entries, ranks)


@kernel
def _rank(
    turn: _Turn, sent_to: Array, chosen: Array, draws: Array, entries: Array, ranks: Array
) -> None:
    logs, top, n_others = turn.scores[0], 0, 0
    for place in range(len(logs)):
        if turn.is_other[place] and (logs[place] > logs[top] or not turn.is_other[top]):
            top = place
    for node in sent_to:
        place = _place_of(turn, node)
        if place != NONE:
            turn.is_other[place] = False
    for place in range(len(logs)):
        n_others += turn.is_other[place]

    for i in range(len(chosen)):
        ranked, place = ranks[entries[i]], _place_of(turn, chosen[i])
        ranked.sent_before = turn.sent_before
        if place != NONE:
            ranked.is_new_link, ranked.top_was_right = not turn.is_linked[place], place == top
            _count_better(turn, place, ranked)
        if n_others:
            other = _nth_other(turn, int(draws[i] * n_others))
            for ranker in range(len(turn.scores)):
                ranked.other[ranker] = turn.scores[ranker, other]
            # Logits compare only within one turn. A probability says "yes" if it beats a guess.
            ranked.top_probability = _probability(turn, top)
            ranked.other[0] = _lift(_probability(turn, other), n_others)
            if place != NONE:
                ranked.real[0] = _lift(_probability(turn, place), n_others)


@inline
def _count_better(turn: _Turn, place: int, ranked: Record) -> None:
    """A rank is 1 + the others above + half of those level."""
    for ranker in range(len(turn.scores)):
        scores, halves, strangers_halves = turn.scores[ranker], 0, 0
        real = ranked.real[ranker] = scores[place]
        for i in range(len(scores)):
            half = (np.int64(scores[i] > real) + np.int64(scores[i] >= real)) * turn.is_other[i]
            halves += half
            strangers_halves += half * (not turn.is_linked[i])
        ranked.rank[ranker] = 1 + halves / 2
        if ranked.is_new_link:
            ranked.new_link_rank[ranker] = 1 + strangers_halves / 2


@inline
def _place_of(turn: _Turn, node: int) -> int:
    for place in range(len(turn.nodes)):
        if turn.nodes[place] == node:
            return place
    return NONE


@inline
def _nth_other(turn: _Turn, n: int) -> int:
    for place in range(len(turn.nodes)):
        n -= turn.is_other[place]
        if n < 0:
            return place
    return NONE


@inline
def _probability(turn: _Turn, place: int) -> float:
    """The model's score, given that the message is not to the sender: those are left out."""
    score = min(math.exp(turn.scores[0, place]), 1.0)
    own = _place_of(turn, turn.sender) if turn.self_links else NONE
    return score if own == NONE else score / max(1 - math.exp(turn.scores[0, own]), score)


@inline
def _lift(probability: float, n_others: int) -> float:
    return math.log(max(probability * (n_others + 1), 1e-300))
