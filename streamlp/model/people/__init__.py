"""What a model knows of one person, for someone who looks into them. Nothing here changes it.

Ids are given as text. Close the model's newest timestamp first.
"""

from dataclasses import dataclass

import numpy as np

from streamlp.graph.schema import NONE
from streamlp.model.ids import Side
from streamlp.model.inspector import Inspector
from streamlp.model.people import ties
from streamlp.model.people.finding import id_of
from streamlp.model.people.habits import Habits, habits_of
from streamlp.model.people.prospects import Prospect, likely_destinations, likely_senders
from streamlp.model.people.surroundings import Surroundings, surroundings_of
from streamlp.model.predictor import LinkPredictor

PROSPECTS = 5


@dataclass
class Contact:
    id: str
    sent: int  # by the person, to this contact
    received: int
    last: float


@dataclass
class Profile:
    habits: Habits
    contacts: list[Contact]  # most messages first
    likely_next: list[Prospect]
    likely_new: list[Prospect]
    surroundings: Surroundings


def profile(model: LinkPredictor, id: str, side: Side, n_contacts: int) -> Profile | None:
    """None for an id that has no message in the graph. It costs one pass over their contacts."""
    view, time = model.inspect(), model.moment(model.just_after())
    node = view.number(id, side)
    if node == NONE or not view.graph.nodes["key"][node]:
        return None
    likely = likely_senders if model.bipartite and side == "dst" else likely_destinations
    next_ones, new_ones = (likely(model, id, PROSPECTS, new_only) for new_only in (False, True))
    closest = ties.closest(view.graph, node, n_contacts)
    other: Side = "dst" if side == "src" else "src"
    predicted = view.numbers([prospect.id for prospect in next_ones + new_ones], other)
    return Profile(
        habits_of(view, node, time),
        _contacts(view, node, closest),
        next_ones,
        new_ones,
        surroundings_of(view, node, closest, predicted),
    )


def _contacts(view: Inspector, node: int, others: ties.Nodes) -> list[Contact]:
    pairs = view.graph.pairs[ties.pairs_of(view.graph, node, others)]
    is_low = pairs["low"] == node
    up, down = pairs["up"], pairs["down"]
    sent, received = np.where(is_low, up, down), np.where(is_low, down, up)
    return [
        Contact(
            id_of(view, other),
            int(out["count"]),
            int(back["count"]),
            max(out["last"], back["last"]),
        )
        for other, out, back in zip(others.tolist(), sent, received, strict=True)
    ]
