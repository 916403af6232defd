"""The network's shape and growth, from the messages that were replayed. It shows no ids."""

from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from streamlp.evaluation.run import Run

STAGES = (0.1, 0.4, 1.0)  # shares of the messages
MOST_DOTS = 200  # which bounds the layout's work, however large the graph
TIES_PER_DOT = 2
GROUP_COLOURS = (0, 2, 3, 4, 6, 5, 7)  # the stylesheet's colours, for the largest groups
_GREY = 1
_GROWTH_POINTS = 100
_ROWS_AT_ONCE = 2**20

Integers = NDArray[np.int64]


class Links(NamedTuple):
    """Each pair of different nodes that exchanged a message, either way."""

    ends: Integers  # [link, end]
    first_rows: Integers
    messages: Integers


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    colour: int


class Stage(NamedTuple):
    """The drawn part as it stood on one day, with the size of the whole network then."""

    day: str
    n_messages: int
    n_nodes: int
    n_links: int
    dots: list[Dot]
    lines: list[tuple[float, float, float, float]]


class Network(NamedTuple):
    stages: list[Stage]
    growth: dict[str, tuple[Integers, Integers]]  # messages so far, and nodes or links by then
    degrees: Integers  # of the nodes that have a link
    connected_share: float  # of the nodes, in the largest connected part

    @property
    def typical_contacts(self) -> int:
        return int(np.quantile(self.degrees, 0.5, method="lower"))


def network_of(run: Run) -> Network | None:
    """None if there is no link to draw."""
    src, dst, times = (column[: run.n_learned] for column in run.log.numbered())
    bipartite = run.model.bipartite
    links, arrivals, roles = _links_and_arrivals(src, dst, bipartite)
    if not len(links.ends):
        return None
    degrees = np.bincount(links.ends.ravel(), minlength=len(arrivals))
    drawn = _backbone(links, _best_connected(degrees, roles * bipartite))
    groups = nx.community.greedy_modularity_communities(drawn, resolution=0.5)
    places = _layout(drawn, groups)
    colours = {node: c for group, c in zip(groups, GROUP_COLOURS, strict=False) for node in group}
    if bipartite:
        colours = {node: GROUP_COLOURS[roles[node]] for node in drawn}

    def stage(n_rows: int) -> Stage:
        so_far = np.bincount(links.ends[links.first_rows < n_rows].ravel(), minlength=len(degrees))
        radii = (0.5 + 1.4 * np.sqrt(so_far / degrees.max())).round(2)
        return Stage(
            run.log.calendar.day(times[n_rows - 1]),
            n_rows,
            int(np.sum(arrivals < n_rows)),
            int(np.sum(links.first_rows < n_rows)),
            [
                Dot(*places[node], radii[node], colours.get(node, _GREY))
                for node in drawn
                if so_far[node]
            ],
            [(*places[a], *places[b]) for a, b, row in drawn.edges(data="row") if row < n_rows],
        )

    rows = np.linspace(0, run.n_learned, _GROWTH_POINTS).round().astype(np.int64)
    firsts = {"Links": links.first_rows, "Nodes": arrivals}
    return Network(
        [stage(max(round(share * run.n_learned), 1)) for share in STAGES],
        {name: (rows, np.sort(first).searchsorted(rows)) for name, first in firsts.items()},
        degrees[degrees > 0],
        _largest_part(links.ends, len(degrees)) / len(arrivals),
    )


def _links_and_arrivals(
    src: NDArray[Any], dst: NDArray[Any], bipartite: bool
) -> tuple[Links, Integers, Integers]:
    """The links, and each node's first row and its end of that row. Memory grows with those alone.

    Both are numbered in order of arrival, so that one log always gives one picture.
    """
    n_ids = int(max(src.max(), dst.max())) + 1
    first_seen = np.full(2 * n_ids, 2 * len(src))  # as 2 * row + end
    codes, first_rows, messages = np.empty((3, 0), np.int64)
    for start in range(0, len(src), _ROWS_AT_ONCE):
        rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(src)))
        # In a bipartite graph, a destination is another node than the sender with its id.
        ends = np.column_stack([src[rows], dst[rows].astype(np.int64) + n_ids * bipartite])
        np.minimum.at(first_seen, ends, 2 * rows[:, None] + [0, 1])
        low, high = np.sort(ends).T
        codes, firsts, places = np.unique(np.append(codes, low << 32 | high), True, True)
        first_rows = np.append(first_rows, rows)[firsts]
        messages = np.bincount(places, np.append(messages, np.ones(len(rows)))).astype(np.int64)
    arrivals = np.sort(first_seen[first_seen < 2 * len(src)])
    ends = np.sort(arrivals.searchsorted(first_seen[np.column_stack(np.divmod(codes, 2**32))]))
    order = np.argsort(first_rows)
    order = order[ends[order, 0] != ends[order, 1]]
    return Links(ends[order], first_rows[order], messages[order]), arrivals // 2, arrivals % 2


def _best_connected(degrees: Integers, sides: Integers) -> Integers:
    """In a bipartite graph, as many of one side as of the other."""
    ranked, names = np.argsort(-degrees, kind="stable"), np.unique(sides)
    return np.concatenate([ranked[sides[ranked] == s][: MOST_DOTS // len(names)] for s in names])


def _backbone(links: Links, nodes: Integers) -> nx.Graph:
    """Each node with its strongest ties to the others. All ties would make one ball of wool."""
    among = np.flatnonzero(np.isin(links.ends, nodes).all(axis=1))
    if not len(among):  # the best connected shun each other
        among = np.argsort(-links.messages, kind="stable")[: MOST_DOTS // 2]
    ends, messages = links.ends[among], links.messages[among]
    volumes = np.bincount(ends.ravel(), messages.repeat(2))
    order = np.argsort(-messages / np.sqrt(volumes[ends].prod(axis=1)), kind="stable")
    backbone = nx.Graph()
    for node in np.unique(ends):
        for link in order[(ends[order] == node).any(axis=1)][:TIES_PER_DOT]:
            backbone.add_edge(*ends[link].tolist(), row=links.first_rows[among[link]])
    return backbone


def _layout(graph: nx.Graph, groups: list[frozenset[int]]) -> dict[int, tuple[float, float]]:
    """Places from 4 to 96 on each axis."""
    # Unseen springs gather each group, and keep separate parts from flying apart.
    held = graph.copy()
    held.add_edges_from((("centre", node) for node in graph), weight=0.05)
    held.add_edges_from(((group, node) for group in groups for node in group), weight=0.6)
    found = nx.spring_layout(held, k=1.5 / len(graph) ** 0.5, iterations=70, seed=0)
    places = np.array([found[node] for node in graph])
    places = (places - places.min(axis=0)) / np.ptp(places, axis=0).clip(1e-9)
    return dict(zip(graph, map(tuple, (4 + 92 * places).round(1).tolist()), strict=True))


def _largest_part(ends: Integers, size: int) -> int:
    matrix = coo_array((np.ones(len(ends), np.bool_), tuple(ends.T)), (size, size))
    return int(np.bincount(connected_components(matrix, directed=False)[1]).max())
