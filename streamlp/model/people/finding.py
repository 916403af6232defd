"""Finding people: by a part of their id, or by how busy they are."""

import unicodedata
from dataclasses import dataclass
from itertools import islice

import numpy as np

from streamlp.graph import half_lives
from streamlp.graph.schema import NONE
from streamlp.model.ids import Id, Side, text_of
from streamlp.model.inspector import Inspector
from streamlp.model.people.ties import Nodes, highest, messages_of_node

SIDES: tuple[Side, Side] = ("src", "dst")  # by pool
_MOST_MESSAGES = 2**56  # so a better match outranks any number of them


@dataclass
class Entry:
    id: str
    side: Side  # "dst" only for a destination of a bipartite graph
    messages: int
    contacts: int


class Directory:
    """The ids as they are now. Making one takes no time, and the model may learn during a search.

    That is safe because learning only appends to the list of ids, and forgetting makes a new one.
    """

    def __init__(self, view: Inspector) -> None:
        self._names = view.names
        self._nodes = view.graph.nodes[: len(view.names)]

    def search(self, text: str, count: int) -> tuple[list[tuple[Id, Side]], int]:
        """The best of the ids that hold the text, in any case, and how many do.

        A whole id comes first, then those that begin with it, and among equals the busiest.
        """
        wanted = _folded(text_of(text))
        ids = map(_folded, map(str, islice(self._names, len(self._nodes))))
        fits = np.fromiter(
            (1 + id.startswith(wanted) + (id == wanted) if wanted in id else 0 for id in ids), int
        )
        found = np.flatnonzero(fits)
        messages = sum(self._nodes[way]["count"][found] for way in ("sent", "received"))
        best = found[highest(fits[found] * _MOST_MESSAGES + messages, count)].tolist()
        return [(self._names[node], SIDES[self._nodes["pool"][node]]) for node in best], len(found)


def busiest(view: Inspector, count: int, side: Side | None = None) -> Nodes:
    """Those with the most of the stream's last several thousand messages."""
    graph = view.graph
    nodes = (graph.recent if side is None else graph.recent[SIDES.index(side)]).ravel()
    nodes, lately = np.sort(nodes[nodes != NONE]), 0.0
    for traffic in (graph.nodes["sent"], graph.nodes["received"]):
        idle = graph.totals["messages"][0] - traffic["tick"][nodes]
        lately += traffic["slow"][nodes] * 0.5 ** (idle / half_lives.SLOW)
    return nodes[highest(np.asarray(lately), count)]


def entry(view: Inspector, node: int) -> Entry:
    record, messages = view.graph.nodes[node], messages_of_node(view.graph, node)
    return Entry(id_of(view, node), SIDES[record["pool"]], messages, int(record["degree"]))


def id_of(view: Inspector, node: int) -> str:
    return as_text(view.name(node))


def as_text(id: Id) -> str:
    """Text that names the id, and that JSON carries whole, which a number past 2⁵³ is not."""
    return (id if type(id) is str else text_of(id)).encode(errors="backslashreplace").decode()


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())
