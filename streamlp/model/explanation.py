"""Why a pair has its score: Shapley values of its features, against typical other destinations."""

import math
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array
from streamlp.features.block import rows_to_score
from streamlp.features.catalogue import FEATURES
from streamlp.features.shortlist import all_destinations
from streamlp.graph.schema import NONE, Graph
from streamlp.model.engine import Engine, numbered
from streamlp.model.ids import Id, Side, text_of
from streamlp.model.loop import DESCRIBE
from streamlp.model.wording import LEAST_EFFECT, LINK, has_words, topic_of, worded
from streamlp.model.wording.facts import Facts
from streamlp.model.wording.voice import Voice
from streamlp.utils.table import Shown, Table

_TRIALS = 32
_IMPORTANCE_LINKS, _IMPORTANCE_TRIALS = 64, 4


@dataclass(frozen=True)
class Reason:
    feature: str
    text: str
    effect: float  # on the logit: positive makes the message likelier than to a typical node


@dataclass(frozen=True, repr=False)
class Explanation(Shown):
    score: float
    reasons: list[Reason]  # strongest first
    common_contacts: list[Id]

    _cell_width = 120

    def table(self) -> Table:
        """A row for each reason."""
        names = ("effect", "feature", "text")
        return Table({name: [getattr(reason, name) for reason in self.reasons] for name in names})

    def _view(self) -> tuple[str, Table]:
        return "; ".join(self._around([])), self.table()

    def __str__(self) -> str:
        return "\n".join(self._around([f"  {r.effect:+.1f}  {r.text}" for r in self.reasons]))

    def _around(self, reasons: list[str]) -> list[str]:
        lines = [f"probability {self.score:.3g}", *reasons]
        if self.common_contacts:
            more = ", ..." if len(self.common_contacts) > 10 else ""
            lines.append(f"in common: {', '.join(map(str, self.common_contacts[:10]))}{more}")
        return lines


class _Rows(NamedTuple):
    """A pair's feature row, and those that it is compared with."""

    own: Array
    others: Array  # of random known destinations
    contacts: Array  # of the sender's recent ones
    pair: int
    density: float
    unknown_share: float


def explain(
    engine: Engine, voice: Voice, src: Id, dst: Id, time: float, score: float
) -> Explanation:
    graph, ids = engine.graph, voice.ids
    sender, node = _known(graph, voice, src, "src"), _known(graph, voice, dst, "dst")
    who, whom = voice.name(src, "src"), voice.name(dst, "dst")
    bipartite, self_links = graph.totals[["bipartite", "self_links"]].item()
    is_self = not bipartite and text_of(src) == text_of(dst)
    if is_self and not self_links:
        text = f"a message from {who} to itself is not predicted"
        return Explanation(score, [Reason("is_self", text, 0.0)], [])

    rows, names = _rows(engine, sender, node, time, _TRIALS), list(engine.features.features)
    unseen = "is not on record" if voice.on_record else "has never been seen"
    hence = "nor is any contact with" if voice.on_record else "so has had no contact with"
    if node == NONE:
        text = f"{whom} {unseen}" + ("" if is_self else f", {hence} {who}")
        if sender == NONE and not is_self:
            seen = "is on record" if voice.on_record else "has been seen before"
            text = f"neither {who} nor {whom} {seen}"
        effect = _lead(engine, rows, rows.contacts if len(rows.contacts) else rows.others)
        effect = min(effect + math.log(rows.unknown_share), 0.0)
        return Explanation(score, [Reason("is_newcomer", text, effect)], [])

    facts, effects = Facts(graph, voice, sender, node, rows.pair, time), _effects(engine, rows)
    found = worded(facts, {topic: effect for topic, effect in effects.items() if has_words(topic)})
    reasons = [Reason(*reason) for reason in found]
    for name, value in zip(names, rows.own.tolist(), strict=True):
        if name not in FEATURES and abs(effects.get(name, 0)) >= LEAST_EFFECT:
            text = f"{name} is {value:.3g} for {who} and {whom}"
            reasons.append(Reason(name, text, effects[name]))
    if sender == NONE:
        text = f"{who} {unseen}, {hence} {whom}"
        reasons.append(Reason("sender_age", text, 0.0))
    elif rows.pair == NONE:
        text = f"{who} and {whom} have had no contact"
        text = f"{who} has sent no messages to itself" if is_self else text
        # Most destinations are strangers too, so only against a contact does this show.
        is_link = np.array([topic_of(name) in LINK and name != "is_self" for name in names])
        effect = min(_lead(engine, rows, np.where(is_link, rows.contacts, rows.own)), 0.0)
        reasons.append(Reason("out_count", text + voice.on_record, effect))
    elif not any(reason.feature in LINK for reason in reasons):
        reasons.append(Reason(*facts.link(), 0.0))
    reasons.sort(key=lambda reason: -abs(reason.effect))
    return Explanation(score, reasons, [ids.name(number) for number in facts.common.tolist()])


def feature_importance(engine: Engine, time: float) -> dict[str, float]:
    """Mean absolute Shapley values, over where recently active senders last wrote."""
    graph, names = engine.graph, list(engine.features.features)
    senders = graph.recent[0][graph.recent[0] != NONE]
    senders = senders[graph.nodes["sent"]["partner"][senders] != NONE]
    senders = senders[np.argsort(-graph.nodes["queued"][senders])][:_IMPORTANCE_LINKS]
    totals, players = np.zeros(len(names)), np.arange(len(names))
    for sender in senders.tolist():
        node = int(graph.nodes["sent"]["partner"][sender])
        rows = _rows(engine, sender, node, time, _IMPORTANCE_TRIALS)
        totals += abs(_shapley(engine, rows, players))
    shares = (totals / (totals.sum() or 1)).tolist()
    return dict(sorted(zip(names, shares, strict=True), key=lambda item: -item[1]))


def _known(graph: Graph, voice: Voice, id: Id, side: Side) -> int:
    """The id's number, or NONE if none of its messages has been applied."""
    number = voice.ids.number(id, side)
    return number if number != NONE and graph.nodes["key"][number] else NONE


def _rows(engine: Engine, sender: int, node: int, time: float, trials: int) -> _Rows:
    others = all_destinations(engine.graph)
    others = others[(others != node) & (others != sender)]
    others = np.random.default_rng(0).choice(others if len(others) else [NONE], trials)
    contacts = [] if sender == NONE else engine.graph.contacts[sender].tolist()
    nodes = [node, *others, *(contact for contact in contacts if contact != NONE)]
    [(values, own, group)] = [
        (rows.values.copy(), rows.candidates[0].copy(), rows.groups[0].copy())
        for rows, _ in engine.rows(numbered(sender, nodes, time), DESCRIBE)
        if len(rows.values)
    ]
    compared = values[1 : 1 + trials], values[1 + trials :]
    return _Rows(values[0], *compared, int(own["pair"]), own["density"], group["unknown_share"])


def _effects(engine: Engine, rows: _Rows) -> dict[str, float]:
    """Of each topic in which the pair differs from any of the others."""
    topics = list(map(topic_of, engine.features.features))
    differing = list(dict.fromkeys(compress(topics, (rows.others != rows.own).any(axis=0))))
    if not differing:
        return {}
    players = np.array([differing.index(topic) if topic in differing else 0 for topic in topics])
    return dict(zip(differing, _shapley(engine, rows, players).tolist(), strict=True))


def _shapley(engine: Engine, rows: _Rows, players: Array) -> Array:
    """Each player's effect. `players` says whose each column is.

    A trial takes another destination's row and turns it into this one, one player at a time in a
    random order. A player's effect is the mean change in the logit as it is swapped in.
    """
    trials, count = len(rows.others), players.max() + 1
    order = np.random.default_rng(1).permuted(np.tile(np.arange(count), (trials, 1)), axis=1)
    is_swapped = order[:, None, players] < np.arange(count + 1)[:, None]
    mixed = np.where(is_swapped, rows.own, rows.others[:, None]).reshape(-1, len(players))
    logits = engine.classifier.consume(rows_to_score(mixed, rows.density))
    changes = np.diff(logits.reshape(trials, -1).astype(np.float64))
    effects: Array = np.take_along_axis(changes, order, axis=1).mean(axis=0)
    return effects


def _lead(engine: Engine, rows: _Rows, rivals: Array) -> float:
    """How far the pair's logit is above the mean of these rows', or 0 without any."""
    if not len(rivals):
        return 0.0
    logits = engine.classifier.consume(rows_to_score(np.vstack([rows.own, rivals]), rows.density))
    return float(logits[0] - logits[1:].mean())
