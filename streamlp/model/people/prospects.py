"""Whom someone is likely to write to next or, for a bipartite graph's destination, to hear from."""

from dataclasses import dataclass, field

import numpy as np

from streamlp.graph.schema import NONE
from streamlp.model.explanation import Reason
from streamlp.model.ids import Side
from streamlp.model.people import ties
from streamlp.model.people.finding import as_text, busiest, id_of
from streamlp.model.predictor import LinkPredictor
from streamlp.model.wording import DESTINATION_ALONE
from streamlp.stream.times import coarse_gap

_SENDERS_PER_SOURCE = 32


@dataclass
class Prospect:
    id: str
    score: float | None = None  # of a destination: the probability of the next message
    rate: float | None = None  # of a sender: the expected messages a day
    sent: int | None = None  # by a sender, to anyone
    reasons: list[Reason] = field(default_factory=list)


def next_message_time(model: LinkPredictor) -> float:
    """Just after the newest message or, where times are as coarse as hours, at the next of them."""
    gap = coarse_gap(model._clock.timestamps)
    return model.moment(model.clock + gap if gap else None)


def reasons_for(model: LinkPredictor, id: str, side: Side, prospect: str) -> list[Reason]:
    """In a destination's list, what is true of it alone says nothing of one sender or another."""
    time = next_message_time(model)
    if side == "src":
        return model.explain(id, prospect, time).reasons
    reasons = model.explain(prospect, id, time).reasons
    return [reason for reason in reasons if reason.feature not in DESTINATION_ALONE]


def likely_destinations(model: LinkPredictor, src: str, k: int, new_only: bool) -> list[Prospect]:
    best = model.recommend(src, k, next_message_time(model), new_only)
    return [Prospect(as_text(dst), score=score) for dst, score in best]


def likely_senders(model: LinkPredictor, dst: str, k: int, new_only: bool) -> list[Prospect]:
    """The best of its recent senders, of those who go where they go, and of the busiest.

    Scores of different senders do not compare, so these are ranked by their rate.
    """
    view = model.inspect()
    graph, node = view.graph, view.number(dst, "dst")
    own = ties.recent_contacts(graph, np.array([node]))
    alike = ties.recent_contacts(graph, np.unique(ties.recent_contacts(graph, own)))
    alike = ties.commonest(alike[~np.isin(alike, own)], _SENDERS_PER_SOURCE)
    senders = np.unique(np.concatenate([own, alike, busiest(view, _SENDERS_PER_SOURCE, "src")]))
    if new_only:
        senders = senders[ties.pairs_of(graph, node, senders) == NONE]
    ids = [id_of(view, sender) for sender in senders.tolist()]
    rates = model.rate_many(ids, dst, next_message_time(model))
    sent = graph.nodes["sent"]["count"][senders]
    return [
        Prospect(ids[i], rate=float(rates[i]), sent=int(sent[i])) for i in ties.highest(rates, k)
    ]
