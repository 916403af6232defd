"""Why a pair has its score: Shapley values of its features, against typical other destinations."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from streamlp.compiled import Array
from streamlp.features.block import rows_to_score
from streamlp.features.shortlist import all_destinations
from streamlp.graph.schema import NONE, Graph
from streamlp.model.engine import Engine, numbered
from streamlp.model.ids import Id, Ids
from streamlp.model.loop import DESCRIBE
from streamlp.model.wording import sentence, topic_of
from streamlp.utils.table import Shown, Table

_TRIALS = 32
_LEAST_EFFECT = 0.05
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

    _cell_width = 70

    def table(self) -> Table:
        """A row for each reason."""
        names = ("effect", "feature", "text")
        return Table({name: [getattr(reason, name) for reason in self.reasons] for name in names})

    def _view(self) -> tuple[str, Table]:
        lines = str(self).split("\n")
        return "; ".join([lines[0], *lines[1 + len(self.reasons) :]]), self.table()

    def __str__(self) -> str:
        lines = [f"probability {self.score:.3g}"]
        lines += [f"  {reason.effect:+.1f}  {reason.text}" for reason in self.reasons]
        if self.common_contacts:
            more = ", ..." if len(self.common_contacts) > 10 else ""
            lines.append(f"in common: {', '.join(map(str, self.common_contacts[:10]))}{more}")
        return "\n".join(lines)


def explain(engine: Engine, ids: Ids, src: Id, dst: Id, time: float, score: float) -> Explanation:
    sender, node = ids.number(src), ids.number(dst, "dst")
    common = _common_neighbours(engine.graph, sender, node)
    names = list(engine.features.features)
    topics = list(dict.fromkeys(map(topic_of, names)))
    players = np.array([topics.index(topic_of(name)) for name in names])
    row, effects = _shapley(engine, sender, node, time, players, _TRIALS)

    values: Mapping[str, float] = dict(zip(names, row.tolist(), strict=True), common=len(common))
    if score == 0:
        reasons = [Reason("is_self", "a message to oneself is not predicted", 0.0)]
    elif node == NONE or not engine.graph.nodes["key"][node]:
        reasons = [Reason("is_newcomer", "has never been seen", float(effects.sum()))]
    else:
        reasons = [
            Reason(topic, sentence(topic, values), effect)
            for topic, effect in zip(topics, effects.tolist(), strict=True)
        ]
        reasons.sort(key=lambda reason: -abs(reason.effect))
        reasons[1:] = [reason for reason in reasons[1:] if abs(reason.effect) >= _LEAST_EFFECT]
    return Explanation(score, reasons, [ids.name(number) for number in common.tolist()])


def feature_importance(engine: Engine, time: float) -> dict[str, float]:
    """Mean absolute Shapley values, over where recently active senders last wrote."""
    graph, names = engine.graph, list(engine.features.features)
    senders = graph.recent[0][graph.recent[0] != NONE]
    senders = senders[graph.nodes["sent"]["partner"][senders] != NONE]
    senders = senders[np.argsort(-graph.nodes["queued"][senders])][:_IMPORTANCE_LINKS]
    totals, players = np.zeros(len(names)), np.arange(len(names))
    for sender in senders.tolist():
        node = int(graph.nodes["sent"]["partner"][sender])
        totals += abs(_shapley(engine, sender, node, time, players, _IMPORTANCE_TRIALS)[1])
    shares = (totals / (totals.sum() or 1)).tolist()
    return dict(sorted(zip(names, shares, strict=True), key=lambda item: -item[1]))


def _shapley(
    engine: Engine, sender: int, node: int, time: float, players: Array, trials: int
) -> tuple[Array, Array]:
    """The pair's row, and each player's effect. `players` says whose each column is.

    A trial takes another destination's row and turns it into this one, one player at a time in a
    random order. A player's effect is the mean change in the logit as it is swapped in.
    """
    random, count = np.random.default_rng(0), players.max() + 1
    others = all_destinations(engine.graph)
    others = others[(others != node) & (others != sender)]
    others = random.choice(others, trials) if len(others) else np.full(trials, NONE)
    queries = numbered(sender, [node, *others], time)
    [(values, density)] = [
        (rows.values.copy(), rows.candidates["density"][0])
        for rows, _ in engine.rows(queries, DESCRIBE)
        if len(rows.values)
    ]
    order = random.permuted(np.tile(np.arange(count), (trials, 1)), axis=1)
    is_swapped = order[:, None, players] < np.arange(count + 1)[:, None]
    mixed = np.where(is_swapped, values[0], values[1:, None]).reshape(-1, len(players))

    logits = engine.classifier.consume(rows_to_score(mixed, density))
    changes = np.diff(logits.reshape(trials, -1).astype(np.float64))
    return values[0], np.take_along_axis(changes, order, axis=1).mean(axis=0)


def _common_neighbours(graph: Graph, a: int, b: int) -> Array:
    if NONE in (a, b) or a == b:
        return np.empty(0, np.int32)
    ours, theirs = (graph.adjacency[n["start"] :][: n["degree"]] for n in graph.nodes[[a, b]])
    return np.intersect1d(ours, theirs, assume_unique=True)
