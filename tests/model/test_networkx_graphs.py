from datetime import datetime

import networkx as nx
import pytest
from hypothesis import given

from streamlp import LinkPredictor
from tests.streams import behaviour, learned, streams


@pytest.mark.parametrize("directed", [True, False])
@given(rows=streams())
def test_the_export_sums_up_the_messages(directed, rows):
    expected = nx.DiGraph() if directed else nx.Graph()
    for src, dst, time, weight in rows:
        expected.add_nodes_from([src, dst])
        if src != dst:
            old = expected.get_edge_data(src, dst, {"weight": 0, "count": 0})
            weight, count = old["weight"] + weight, old["count"] + 1
            expected.add_edge(src, dst, weight=weight, count=count, time=time)
    model = learned(rows, directed=directed)
    assert model.to_networkx().is_directed() == directed
    assert model.to_networkx().adj == expected.adj
    assert model.n_links == expected.to_undirected().number_of_edges()


def test_a_bipartite_export_keeps_equal_ids_apart():
    graph = learned([(1, 1, 0), (1, 2, 1)], "bipartite").to_networkx()
    assert dict(graph.nodes("bipartite")) == {1: 0, ("dst", 1): 1, 2: 1}
    assert set(graph.edges) == {(1, ("dst", 1)), (1, 2)}


def test_a_warm_start_learns_the_edges_in_time_order():
    graph = nx.MultiDiGraph()
    graph.add_edge("a", "b", at=datetime(1970, 1, 1, 0, 1), size=2)
    graph.add_edge("b", "c", at=10)
    graph.add_edge("a", "b", at=5)
    model = LinkPredictor()
    model.learn_networkx(graph, time="at", weight="size")
    rows = [("a", "b", 5, 1), ("b", "c", 10, 1), ("a", "b", 60, 2)]
    assert behaviour(model) == behaviour(learned(rows))


@pytest.mark.parametrize("directed", [True, False])
def test_an_undirected_edge_goes_both_ways(directed):
    model = LinkPredictor(directed=directed)
    model.learn_networkx(nx.Graph([("a", "b", {"time": 1})]))
    edges = model.to_networkx().edges
    assert edges["a", "b"] == edges["b", "a"] == {"weight": 1, "count": 1, "time": 1}


def test_a_bipartite_warm_start_goes_from_side_0_to_side_1():
    graph = nx.Graph()
    graph.add_node("page", bipartite=1)
    graph.add_node("user", bipartite=0)
    graph.add_edge("page", "user", time=1)
    model = LinkPredictor(bipartite=True)
    model.learn_networkx(graph)
    assert list(model.to_networkx().edges) == [("user", "page")]


def test_an_edge_with_no_time_is_named_and_nothing_is_learned():
    model = LinkPredictor()
    with pytest.raises(ValueError, match="from 'b' to 'c' has no 'time'"):
        model.learn_networkx(nx.DiGraph([("a", "b", {"time": 1}), ("b", "c", {})]))
    model.learn_networkx(nx.DiGraph())
    assert model.n_nodes == 0
