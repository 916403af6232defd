from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

from streamlp import read_log
from streamlp.report import network
from streamlp.report.network import MOST_DOTS, network_of


def drawn(pairs, bipartite=False, n_learned=None):
    log = read_log([(src, dst, time) for time, (src, dst) in enumerate(pairs)])
    model = SimpleNamespace(bipartite=bipartite)
    return network_of(SimpleNamespace(log=log, model=model, n_learned=n_learned or log.size))


@pytest.mark.parametrize("bipartite", [False, True])
def test_the_counts_are_those_of_networkx(monkeypatch, bipartite):
    monkeypatch.setattr(network, "_ROWS_AT_ONCE", 64)
    pairs = np.random.default_rng(0).zipf(1.3, (500, 2)).clip(max=400).tolist()
    found = drawn(pairs, bipartite, n_learned=450)
    for stage in found.stages:
        graph = nx.Graph(
            (src, -dst if bipartite else dst) for src, dst in pairs[: stage.n_messages]
        )
        graph.remove_edges_from(list(nx.selfloop_edges(graph)))
        assert (stage.n_nodes, stage.n_links) == (len(graph), graph.size())
    assert stage.n_messages == 450
    assert sorted(found.degrees) == sorted(degree for _, degree in graph.degree if degree)
    assert found.connected_share == max(map(len, nx.connected_components(graph))) / len(graph)


@pytest.mark.parametrize(
    "pairs",
    [
        [(0, 1)],
        [(0, leaf) for leaf in range(1, 2000)],
        [(node, node + 5000) for node in range(2000)],
        [(hub, 1000 + 3 * hub + leaf) for hub in range(300) for leaf in range(3)],
    ],
    ids=["one link", "a star", "couples", "hubs that never meet"],
)
def test_any_shape_gives_a_small_picture_inside_its_frame(pairs):
    last = drawn(pairs).stages[-1]
    assert 2 <= len(last.dots) <= MOST_DOTS and last.lines
    assert all(0 < place < 100 for dot in last.dots for place in (dot.x, dot.y))


def test_the_picture_does_not_depend_on_the_ids():
    pairs = np.random.default_rng(0).integers(30, size=(200, 2))
    assert drawn(pairs.tolist()).stages == drawn((900 - 7 * pairs).tolist()).stages


def test_messages_to_oneself_make_no_network():
    assert drawn([("a", "a"), ("b", "b")]) is None
