"""Scores given the recipients that a message already has.

The group model shares the probability among its candidates and "everyone else". The next-message
model tilts the candidates' shares a little, and divides the rest.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from streamlp.compiled import Array
from streamlp.features.shortlist import shortlists
from streamlp.graph.schema import NONE
from streamlp.groups import NO_COMPANY, Company
from streamlp.model.engine import Engine, numbered
from streamlp.model.explanation import Explanation, Reason
from streamlp.model.ids import Id, Ids, distinct, text_of
from streamlp.model.loop import DESCRIBE, NORMALISE
from streamlp.model.wording.company import company_sentence
from streamlp.model.wording.voice import Voice
from streamlp.stream import checks
from streamlp.utils.table import Table

MOST_TYPED = 1000
_TILT = 0.2  # the weight of the next-message logit


def typed_ids(given: Any, name: str = "alongside") -> list[Id]:
    """One id or several, each once."""
    if given is None:
        return []
    if checks.headings(given) is not None:
        raise ValueError(f"{name} must be one id or a list of ids, not a table")
    ids = distinct(checks.id_list(*checks.columns(**{name: given})))
    if len(ids) > MOST_TYPED:
        raise ValueError(f"{name} may hold up to {MOST_TYPED:,} ids, not {len(ids):,}")
    return ids


def further_scores(engine: Engine, sender: int, typed: Array, time: float, nodes: Array) -> Array:
    """Each node's probability of being a further recipient. Close any earlier timestamp first."""
    company, scores = _company(engine, sender, typed, time), np.zeros(len(nodes))
    rest, candidates = _softmax(company.logits)[0], company.nodes[1:]
    taken = np.concatenate([candidates, typed[typed != NONE]])
    places = _places(nodes, taken)
    if (is_candidate := places < len(candidates)).any():
        logits = engine.answer(numbered(sender, candidates, time), DESCRIBE)
        shares = (1 - rest) * _softmax(company.logits[1:] + _TILT * logits)
        scores[is_candidate] = shares[places[is_candidate]]
    if (is_other := places == len(taken)).any():
        scores[is_other] = rest * _scores_without(engine, sender, time, nodes[is_other], taken)
    return scores


class Alongside:
    """Questions about one list of typed recipients."""

    def __init__(self, engine: Engine, ids: Ids, typed: list[Id]) -> None:
        self._engine, self._typed, self._texts = engine, typed, set(map(text_of, typed))
        self.nodes = ids.numbers(typed, "dst")

    def may_follow(self, dst: list[Id]) -> Array:
        """False for each id that is typed already, known or not."""
        return np.array([text_of(id) not in self._texts for id in dst], np.bool_)

    def scores(self, queries: Array) -> Array:
        """Of queries in order of time and sender. An unknown id is never taken for a typed one."""
        src, time, scores = queries["src"], queries["time"], np.empty(len(queries))
        turns = 1 + np.flatnonzero((src[1:] != src[:-1]) | (time[1:] != time[:-1]))
        for start, stop in pairwise([0, *turns.tolist(), len(queries)] if len(queries) else []):
            scores[start:stop] = further_scores(
                self._engine, src[start], self.nodes, time[start], queries["dst"][start:stop]
            )
        return scores

    def widened(
        self, shortlist: Callable[[int, int], Array], time: float, new_only: bool
    ) -> Callable[[int, int], Array]:
        """A next-message shortlist, joined by the group model's candidates."""

        def both(sender: int, count: int) -> Array:
            nodes = _company(self._engine, sender, self.nodes, time).nodes[1:]
            if new_only and sender != NONE:
                node, adjacency = self._engine.graph.nodes[sender], self._engine.graph.adjacency
                nodes = np.setdiff1d(nodes, adjacency[node["start"] :][: node["degree"]])
            return np.union1d(shortlist(sender, count), nodes)

        return both

    def explained(
        self, plain: Explanation, voice: Voice, src: Id, dst: Id, time: float, score: float
    ) -> Explanation:
        """The next message's explanation, with one more reason: how far the typed move it."""
        who, whom = voice.name(src, "src"), voice.name(dst, "dst")
        if not self.may_follow([dst])[0]:
            reason = Reason("alongside", f"{whom} is already typed", 0.0)
            return replace(plain, score=0.0, reasons=[reason])
        if not (score and plain.score):
            return replace(plain, score=score)
        sender, effect = voice.ids.number(src), math.log(score) - math.log(plain.score)
        company = _company(self._engine, sender, self.nodes, time)
        typed = [voice.name(id, "dst") for id in self._typed]
        typed = [name for name in typed if name != who] or typed  # a copy to oneself is no company
        node = voice.ids.number(dst, "dst")
        text = company_sentence(voice, company, node, who, whom, typed, in_favour=effect > 0)
        reasons = [Reason("alongside", text, effect), *plain.reasons]
        return replace(plain, score=score, reasons=sorted(reasons, key=lambda r: -abs(r.effect)))


def each_against_the_others(
    engine: Engine, ids: Ids, sender: int, recipients: list[Id], time: float
) -> Table:
    nodes = ids.numbers(recipients, "dst")
    scores = [
        further_scores(engine, sender, np.delete(nodes, i), time, nodes[i : i + 1]).item()
        for i in range(len(nodes))
    ]
    return Table(dst=recipients, score=np.array(scores)).take(np.argsort(scores, kind="stable"))


def _company(engine: Engine, sender: int, typed: Array, time: float) -> Company:
    if engine.groups is None:
        return NO_COMPANY
    typed = np.where(_is_known(engine, typed), typed, NONE)
    typed = typed[(typed != sender) | (typed == NONE)]
    return engine.groups.company(sender, typed, time) if len(typed) else NO_COMPANY


def _scores_without(engine: Engine, sender: int, time: float, nodes: Array, taken: Array) -> Array:
    """Next-message scores, given that it goes to none of `taken`.

    The usual sample says little of the sum that is left, so a shortlist is summed exactly.
    """
    _, listed = shortlists(engine.graph, engine.state.context, np.array([sender], "i4"), 0, False)
    listed = listed[_places(listed, taken) == len(taken)]
    logits = engine.answer(numbered(sender, np.concatenate([nodes, listed]), time), DESCRIBE)
    terms, counted = [logits[len(nodes) :]], np.concatenate([taken, listed])
    for rows, _ in engine.rows(numbered(sender, NONE, time), DESCRIBE | NORMALISE):
        sample, query = rows.groups
        drawn = rows.candidates[: sample["stop"]]
        weighted = engine.classifier.consume(rows)[: len(drawn)] - np.log(drawn["chance"])
        terms.append(weighted[_places(drawn["node"], counted) == len(counted)])
        shares = np.where(_is_known(engine, nodes), 1, query["unknown_share"])
    total = np.logaddexp.reduce(np.concatenate(terms))
    return shares * np.exp(np.minimum(logits[: len(nodes)] - total, 0))


def _is_known(engine: Engine, nodes: Array) -> Array:
    """One that only waits is not, or an answer would see the waiting timestamp."""
    is_known = nodes != NONE
    is_known[is_known] = engine.graph.nodes["key"][nodes[is_known]] != 0
    return is_known


def _places(nodes: Array, among: Array) -> Array:
    """Where each node is in `among`, or its length for one that is not."""
    order = np.append(among.argsort(), len(among))
    places = order[among[order[:-1]].searchsorted(nodes)]
    return np.where(np.append(among, NONE)[places] == nodes, places, len(among))


def _softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()
