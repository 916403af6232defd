import doctest
import math
import re
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamlp import LinkPredictor, measures
from streamlp.measures import guided_katz, local, walks
from streamlp.measures.catalogue import MEASURES
from streamlp.model.examples import measured
from tests.measures.naive import Naive
from tests.measures.streams import NODES, STEP, assert_agrees, linked, model_of, streams

windows = st.sampled_from([1, 3, 9])


@given(streams, st.booleans(), windows, st.integers(0, 25), st.sampled_from([1, 0, -0.3, 2]))
def test_equal_the_definitions(messages, directed, window, wait, alpha):
    time = messages[-1][2] + wait
    earlier = [message for message in messages if message[2] < time]
    naive = Naive(earlier, time, directed, STEP, window)
    model = model_of(messages, directed=directed, window=window)
    assert_agrees(model, time, "local", naive.local, alpha=alpha, recency_unit=7)


@settings(max_examples=20)
@given(streams)
def test_equal_networkx(messages):
    model = model_of(messages)
    graph = model.to_networkx().to_undirected()
    for name, peer in {
        "aa": nx.adamic_adar_index,
        "ra": nx.resource_allocation_index,
        "jc": nx.jaccard_coefficient,
        "pa": nx.preferential_attachment,
    }.items():
        for x, y, value in peer(graph, list(combinations(graph, 2))):
            assert model.measures(x, y, names=name)[name] == pytest.approx(value)


@settings(max_examples=15)
@given(streams)
def test_bipartite_sides_are_separate(messages):
    naive = Naive([(src, dst.upper(), *rest) for src, dst, *rest in messages], 40, step=STEP)
    model = model_of(messages, bipartite=True)
    assert_agrees(model, 40, "local", lambda x, y: naive.local(x, y.upper()))


@settings(max_examples=25)
@given(streams, st.sampled_from(NODES), st.booleans(), windows)
def test_a_forgotten_node_leaves_no_link(messages, node, directed, window):
    half, model = len(messages) // 2, LinkPredictor(directed=directed, step=STEP, window=window)
    model.learn_many(*zip(*messages[:half], strict=True))
    model.close_timestamp()
    model.forget(node)
    model.learn_many(*zip(*messages[half:], strict=True))

    kept = [message for message in messages[:half] if node not in message[:2]] + messages[half:]
    # Others still sent and received when they did.
    blanked = [(*(None if end == node else end for end in m[:2]), *m[2:]) for m in messages[:half]]
    time = messages[-1][2] + 1
    naive = Naive(kept, time, directed, STEP, window, history=blanked + messages[half:])
    assert_agrees(model, time, "local", naive.local)


@settings(max_examples=25)
@given(streams, st.booleans())
def test_links_past_their_retention_count_for_nothing(messages, directed):
    model, kept, sweep = (
        model_of(messages, directed=directed, window=9, retention=20),
        [],
        -math.inf,
    )
    for message in messages:
        if message[2] >= sweep:
            sweep = (message[2] // 5 + 1) * 5
            alive = {frozenset(old[:2]) for old in kept if old[2] >= message[2] - 20}
            kept = [old for old in kept if frozenset(old[:2]) in alive]
        kept.append(message)
    naive, names = Naive(kept, 36, directed, STEP, 9), ["mean_degree_sender", "wra", "cngf_t", "jc"]
    assert_agrees(model, 36, names, lambda x, y: {n: naive.local(x, y)[n] for n in names})


@pytest.mark.parametrize(
    ("links", "pair", "value"),
    [
        ("AB AE BC BD DE", "BE", 5.770780),
        ("AB AE BC BD DE", "AD", 4.705869),
        ("AB AE BC BD DE", "AC", 1.820478),
        ("AB AE BC BD DE AD", "BE", 5.461435),
    ],
)
def test_guidance_of_paper_b_s_example(links, pair, value):
    values = linked(links, window=1).measures(*pair, 1, "cngf,cngf_t")
    assert values == pytest.approx({"cngf": value, "cngf_t": value})


def test_a_message_to_oneself_is_no_link():
    assert linked("ab bc bb").measures("a", "c", 1, ["aa"])["aa"] == pytest.approx(1 / math.log(2))


def test_a_node_shares_nothing_with_itself():
    values = linked("ab bc").measures("b", "b", 1, "local,global")
    assert np.isfinite(list(values.values())).all()
    assert values["aa"] == values["katz"] == 0


def test_alpha_zero_ignores_weights():
    model = model_of([("a", "b", 0, 5), ("b", "c", 1, 2), ("b", "d", 2, 7)])
    values = model.measures("a", "c", alpha=0)
    assert (values["wcn"], values["wra"]) == (values["cn"], values["ra"]) == (1, 1 / 3)


def test_times_keep_their_seconds():
    model = model_of([("a", "b", 1700000001)])
    values = model.measures("a", "b", 1700000060, "recencies", recency_unit=1, recency_constant=15)
    assert values == {"recency_sender": 0.5, "recency_receiver": 0.5}


def test_the_waiting_timestamp_is_unseen_whatever_else_is_asked():
    assert linked("ab bc").measures_many("a", "c", [1, 0, 2], "cn")["cn"].tolist() == [1, 0, 1]


def test_strangers_and_empty_models_give_zeros():
    for model in (LinkPredictor(), linked("ab bc")):
        nodes = model.n_nodes
        assert model.measures("x", "y", 5, "local,global") == dict.fromkeys(MEASURES, 0)
        assert model.measures_many([], [], 5, "cn,katz")["katz"].shape == (0,)
        assert model.n_nodes == nodes


def test_a_batch_in_parts_gives_the_same(monkeypatch):
    model, ends = linked("ab bc cd da ac be ed"), (list("aabbce"), list("cedcea"))
    whole = model.measures_many(*ends)
    monkeypatch.setattr(measures, "_NEIGHBOURS_AT_A_TIME", 3)
    np.testing.assert_equal(model.measures_many(*ends), whole)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"names": "adamic"}, "nothing is called 'adamic'"),
        ({"names": ["kats"]}, "Did you mean 'katz'"),
        ({"names": []}, "at least one"),
        ({"alfa": 1}, "parameter 'alfa'"),
        ({"window": 3}, "belongs to the model"),
        ({"alpha": math.nan}, "alpha must be"),
        ({"alpha": "1"}, "alpha must be"),
        ({"restart": 0}, "restart must be"),
        ({"max_length": 2.5}, "max_length must be"),
        ({"names": "katz_gf", "max_length": None}, "need a max_length"),
        ({"recency_unit": "soon"}, "recency_unit must be"),
        ({"time": -1}, "before the model's clock"),
        ({"time": math.nan}, "time must be finite"),
        ({"dst": ""}, "id is empty"),
    ],
)
def test_bad_input_is_named_and_closes_nothing(arguments, cause):
    model = linked("ab bc")
    with pytest.raises(ValueError, match=cause):
        model.measures(**{"src": "a", "dst": "c", "time": 5} | arguments)
    assert len(model.inspect().waiting) == 2


@pytest.mark.parametrize("module", [local, walks, guided_katz])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def test_the_manual_has_every_measure_with_its_true_example():
    manual = (Path(__file__).parents[2] / "docs" / "measures.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)` \|.*\|.*\| ([\d.]+) \|$", manual, re.MULTILINE)
    expected = {name: measured(name, "B", "E", beta=0.1) for name in MEASURES}
    assert {name: float(value) for name, value in rows} == expected
