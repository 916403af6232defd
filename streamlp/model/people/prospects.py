"""Whom someone is likely to write to next or, for a bipartite graph's destination, to hear from."""

from dataclasses import dataclass, field

import numpy as np

from streamlp.graph.schema import NONE
from streamlp.model.explanation import Reason
from streamlp.model.people import ties
from streamlp.model.people.finding import as_text, busiest, id_of
from streamlp.model.predictor import LinkPredictor

_SENDERS_PER_SOURCE = 32


@dataclass
class Prospect:
    id: str
    score: float | None = None  # of a destination: the probability of the next message
    rate: float | None = None  # of a sender: the expected messages a day
    reasons: list[Reason] = field(default_factory=list)


def likely_destinations(model: LinkPredictor, src: str, k: int, new_only: bool) -> list[Prospect]:
    best = model.recommend(src, k, new_only=new_only)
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
    rates = model.rate_many([id_of(view, sender) for sender in senders.tolist()], dst)
    best = ties.highest(rates, k).tolist()
    return [Prospect(id_of(view, senders[i]), rate=float(rates[i])) for i in best]
