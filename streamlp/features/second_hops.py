"""The nodes two recent steps from a sender: few, and where most new links go."""

import numpy as np

from streamlp.compiled import Array, inline
from streamlp.features.rivals import assess
from streamlp.features.viewpoint import Viewpoint, recent_contacts
from streamlp.graph.records import COMPANIONS, CONTACTS, NONE, Graph

MOST_SECOND_HOPS = CONTACTS * (CONTACTS + COMPANIONS)
_SEEN = 255  # in `Viewpoint.places`, for a moment


@inline
def add_second_hops(
    graph: Graph, view: Viewpoint, contacts: int, drawn: Array, size: int
) -> tuple[int, int]:
    """Put the second hops through the newest `contacts` after the `size` candidates in `drawn`.

    One that was drawn already is moved there. Returns the new size, and the number of second hops.
    """
    sender, stop = view.moment[0].sender, size
    for rank in range(min(contacts, recent_contacts(graph, sender))):
        contact = graph.contacts[sender, rank].node
        for second in range(0 if graph.totals[0].bipartite else CONTACTS):
            stop = _add_once(view, graph.contacts[contact, second].node, drawn, stop)
        for second in range(COMPANIONS):
            stop = _add_once(view, graph.companions[contact, second], drawn, stop)

    kept = 0
    for position in range(size):
        if view.places[drawn[position].node] != _SEEN:
            drawn[kept] = drawn[position]
            kept += 1
    for position in range(size, stop):
        node = np.int64(drawn[position].node)
        view.places[node] = 0
        assess(graph, view, node, drawn[kept])
        kept += 1
    return kept, stop - size


@inline
def _add_once(view: Viewpoint, node: int, drawn: Array, size: int) -> int:
    if node == NONE or view.places[node] or node == view.moment[0].sender:
        return size
    view.places[node], drawn[size].node = _SEEN, node
    return size + 1
