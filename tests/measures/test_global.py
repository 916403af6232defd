import math
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamlp import LinkPredictor
from tests.measures.naive import Naive
from tests.measures.streams import STEP, assert_agrees, linked, model_of, streams


@settings(max_examples=30)
@given(streams, st.booleans(), st.sampled_from([1, 3, 9]), st.sampled_from([5, 6, 4, 3, 2, 1]))
def test_equal_brute_force(messages, directed, window, max_length):
    time = messages[-1][2] + 0.5
    naive = Naive(messages, time, directed, STEP, window)
    model = model_of(messages, directed=directed, window=window)
    assert_agrees(model, time, "global", naive.wide, "abcd?", beta=0.3, max_length=max_length)


@pytest.mark.parametrize(("nodes", "links", "max_length"), [(9, 24, 5), (14, 22, 8), (9, 18, 7)])
def test_equal_brute_force_on_larger_graphs(nodes, links, max_length):
    edges = np.random.default_rng(0).permutation(nx.gnm_random_graph(nodes, links, seed=1).edges)
    messages = [(src, dst, time, 1) for time, (src, dst) in enumerate(edges.tolist())]
    naive = Naive(messages, links, step=4, window=4)
    parameters = {"beta": 0.5, "max_length": max_length, "restart": 0.4, "gamma": 0.01}
    model = model_of(messages, step=4, window=4)
    assert_agrees(model, links, "global", naive.wide, range(5), **parameters)


@settings(max_examples=10)
@given(streams)
def test_bipartite_and_after_forgetting(messages):
    model = model_of(messages, bipartite=True)
    model.forget("g", "dst")
    kept = [(src, dst.upper(), *rest) for src, dst, *rest in messages if dst != "g"]
    naive = Naive(kept, 40, step=STEP)
    assert_agrees(model, 40, "global", lambda x, y: naive.wide(x, y.upper()), "abg")


def test_rwr_is_personalised_pagerank_both_ways():
    graph = nx.karate_club_graph()
    model = model_of([(src, dst, 0) for src, dst in graph.edges])
    there, back = (
        nx.pagerank(graph, 0.85, {start: 1}, 1000, 1e-13, weight=None)[stop]
        for start, stop in ((0, 33), (33, 0))
    )
    assert model.measures(0, 33, names="rwr")["rwr"] == pytest.approx(there + back)


def test_the_whole_katz_series():
    # The walks between the two ends of one link have lengths 1, 3, 5 and so on.
    value = linked("ab").measures("a", "b", names="katz", beta=0.5, max_length=None)["katz"]
    assert value == pytest.approx(0.5 / (1 - 0.25))


@pytest.mark.parametrize(
    ("name", "parameters", "cause"),
    [
        ("katz", {"beta": 0.5, "max_length": None}, r"beta=0.5 diverges.* below 0.5$"),
        ("katz", {"beta": 1}, "diverges"),
        ("neumann", {"gamma": 1}, r"gamma=1 diverges.* below 1$"),
    ],
)
def test_divergence_is_refused(name, parameters, cause):
    with pytest.raises(ValueError, match=cause):
        linked("ab bc ca").measures("a", "b", names=name, **parameters)


@pytest.mark.parametrize("name", ["katz", "katz_gf", "katz_gf_t", "rwr", "neumann"])
def test_work_past_the_budget_is_refused(name):
    model = model_of([(src, dst, 0) for src, dst in combinations(range(12), 2)])
    with pytest.raises(ValueError, match=f"{name} takes more than its budget of 200 steps"):
        model.measures(0, 1, names=name, budget=200)


def test_paths_are_counted_and_not_listed():
    """A clique of 120 has 180 million paths between two nodes, far more than this budget."""
    model, size, beta = LinkPredictor(), 120, 0.005
    model.freeze()
    model.learn_many(*np.triu_indices(size, 1), 0)
    inner_nodes = sum(beta ** (n + 1) * n * math.perm(size - 2, n) for n in range(1, 5))
    value = model.measures(0, 1, names="katz_gf", budget=5e6)["katz_gf"]
    assert value == pytest.approx(inner_nodes * (size - 1) / math.log(size - 1))


def test_two_hubs_with_the_same_leaves():
    model, leaves = LinkPredictor(), 50_000
    model.freeze()
    model.learn_many(np.repeat([-1, -2], leaves), np.tile(np.arange(leaves), 2), 0)
    values = model.measures(-1, -2, names="cn,cngf,katz_gf", beta=0.5)
    guidance = leaves * 2 / math.log(2)
    assert values == pytest.approx({"cn": leaves, "cngf": guidance, "katz_gf": guidance / 4})


def test_a_value_does_not_depend_on_the_other_pairs():
    model = model_of([(src, dst, 0) for src, dst in nx.karate_club_graph().edges])
    together = model.measures_many([5, 0, 0, 9], [20, 33, 16, 0], names="local,global")
    alone = model.measures(0, 16, names="local,global")
    assert alone == {name: column[2] for name, column in together.items()}
