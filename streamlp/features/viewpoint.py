"""The graph as one sender sees it at one moment, worked out once for all its candidates."""

from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, inline, record
from streamlp.graph.links import find_pair, is_known
from streamlp.graph.records import CONTACTS, NONE, Graph
from streamlp.graph.update import on_the_dial

MOMENT = record(sender="i8", time="f8", pool="i8", day_x="f4", day_y="f4")
# What a neighbour counts for when it is shared. Place 0, for a stranger, stays zero.
WORTH = record(one="f4", rare="f4", fresh="f4")


class Viewpoint(NamedTuple):
    """Scratch space, all zeros again after `leave`."""

    moment: Array  # one MOMENT
    places: Array  # [node]: 1 + its rank among the sender's recent contacts, or 0
    worth: Array  # [place]


def empty_viewpoint(nodes: int) -> Viewpoint:
    moment = np.zeros(1, MOMENT)
    moment["time"] = np.nan
    # One more place than nodes, so that looking up NONE finds a stranger.
    return Viewpoint(moment, np.zeros(nodes + 1, np.uint8), np.zeros(CONTACTS + 1, WORTH))


@inline
def enter(graph: Graph, view: Viewpoint, sender: int, time: float, pool: int) -> None:
    """Look at the nodes of a pool as `sender` does; an unknown sender has no contacts."""
    moment = view.moment[0]
    if time != moment.time:
        moment.day_x, moment.day_y = on_the_dial(time)
    moment.sender = sender if is_known(graph, sender) else NONE
    moment.time, moment.pool = time, pool
    for rank in range(recent_contacts(graph, moment.sender)):
        contact = graph.contacts[sender, rank].node
        view.places[contact] = rank + 1
        worth = view.worth[rank + 1]
        worth.one = 1
        worth.rare = np.float32(4) / np.float32(graph.nodes[contact].degree)
        worth.fresh = np.float32(1) / np.float32(rank + 1)


@inline
def leave(graph: Graph, view: Viewpoint) -> None:
    sender = view.moment[0].sender
    for rank in range(recent_contacts(graph, sender)):
        view.places[graph.contacts[sender, rank].node] = 0


@inline
def recent_contacts(graph: Graph, node: int) -> int:
    return 0 if node == NONE else min(graph.nodes[node].degree, CONTACTS)


@inline
def pair_with(graph: Graph, view: Viewpoint, node: int) -> int:
    """The sender's pair with a known node, or NONE."""
    sender, place = view.moment[0].sender, view.places[node]
    if place:
        return graph.contacts[sender, place - 1].pair
    return NONE if sender == NONE else find_pair(graph, sender, node)
