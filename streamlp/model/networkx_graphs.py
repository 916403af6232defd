"""Graphs to and from networkx."""

from typing import Any

import networkx as nx

from streamlp.compiled import Array
from streamlp.graph.schema import NONE, Graph
from streamlp.model.ids import Ids
from streamlp.stream.times import seconds


def to_networkx(graph: Graph, waiting: Array, ids: Ids, directed: bool) -> nx.Graph:
    result = nx.DiGraph() if directed else nx.Graph()
    names = list(ids.names)
    if graph.totals["bipartite"][0]:
        for number, pool in enumerate(ids.pools().tolist()):
            if pool and ids.number(names[number], "src") != NONE:
                names[number] = ("dst", names[number])
            result.add_node(names[number], bipartite=pool)
    result.add_nodes_from(names)

    def add(src: int, dst: int, weight: float, count: int, time: float) -> None:
        if count and src != dst:
            edge = result.get_edge_data(names[src], names[dst], {"weight": 0.0, "count": 0})
            weight, count = edge["weight"] + weight, edge["count"] + count
            result.add_edge(names[src], names[dst], weight=weight, count=count, time=time)

    pairs = graph.pairs[: graph.totals["pairs"][0]]
    # An undirected message is in both flows, so one of them has it all.
    flows = [("low", "high", "up"), ("high", "low", "down")][: 1 + graph.totals["directed"].item()]
    for src, dst, way in flows:
        columns = (pairs[src], pairs[dst], *(pairs[way][f] for f in ("weight", "count", "last")))
        for edge in zip(*(column.tolist() for column in columns), strict=True):
            add(*edge)
    for sender, destination, time, weight in waiting.tolist():
        add(sender, destination, weight, 1, time)
    return result


def messages_of(graph: nx.Graph, time: str, weight: str, both_ways: bool) -> list[list[Any]]:
    """Columns of src, dst, time and weight, in time order: one message for each edge.

    With `both_ways`, an undirected edge gives one in each direction.
    """
    messages = []
    for src, dst, data in graph.edges(data=True):
        if time not in data:
            raise ValueError(f"the edge from {src!r} to {dst!r} has no {time!r} attribute")
        if graph.nodes[src].get("bipartite") == 1 and not graph.is_directed():
            src, dst = dst, src
        messages.append((src, dst, seconds(data[time]), data.get(weight, 1.0)))
        if both_ways and not graph.is_directed() and src != dst:
            messages.append((dst, src, *messages[-1][2:]))
    messages.sort(key=lambda message: message[2])
    return [[message[column] for message in messages] for column in range(4)]
