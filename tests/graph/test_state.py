"""The streamed graph against a slow recomputation, also after forgetting and under retention."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamlp.compiled import kernel
from streamlp.graph import half_lives
from streamlp.graph import schema as records
from streamlp.graph.links import find_pair
from streamlp.graph.schema import CONTACTS, NONE
from streamlp.graph.steps import mean_degree, was_active
from tests.graph.naive import NaiveGraph, last
from tests.streams import chatter, columns, every_graph, new_model, streams


@kernel
def look_up(graph, a, b, step):
    pair = find_pair(graph, a, b)
    return pair, mean_degree(graph, a, step), pair != NONE and was_active(graph, pair, step)


def assert_same(model, naive):
    model.close_timestamp()
    graph, nodes = model.inspect().graph, list(naive.sent)
    assert model.ids.names == [name for _, name in nodes]
    assert model.n_links == len(naive.links)
    for pool, side in enumerate(("src", "dst")):
        members = [number for number, node in enumerate(nodes) if node[0] == side]
        assert graph.members[: graph.pools["size"][pool], pool].tolist() == members
        assert sorted(graph.recent[pool][graph.recent[pool] != NONE]) == members
    for number, node in enumerate(nodes):
        assert model.ids.number(node[1], node[0]) == number
        assert_same_traffic(graph.nodes[number]["sent"], naive.sent[node])
        assert_same_traffic(graph.nodes[number]["received"], naive.received[node])
        assert_same_neighbours(graph, naive, nodes, number)
        assert_same_pairs(graph, naive, nodes, number, int(model.clock // model.step))


def assert_same_traffic(traffic, messages):
    assert (traffic["count"], traffic["last"]) == (len(messages), last(messages))
    assert traffic["turns"] == len({message.time for message in messages})
    for field, half_life in (("fast", half_lives.FAST), ("slow", half_lives.SLOW)):
        decayed = sum(0.5 ** ((messages[-1].tick - m.tick) / half_life) for m in messages)
        assert traffic[field] == pytest.approx(decayed, rel=0.02)


def assert_same_neighbours(graph, naive, nodes, number):
    node, record = nodes[number], graph.nodes[number]
    adjacent = graph.adjacency[record["start"] :][: record["degree"]]
    assert [nodes[other] for other in adjacent] == naive.neighbours(node)
    assert record["strength"] == naive.strength(node)

    contacts = graph.contacts[number][graph.contacts[number] != NONE]
    newest = sorted(last(naive.between(node, other)) for other in naive.neighbours(node))[::-1]
    assert len(set(contacts)) == len(contacts)
    assert [last(naive.between(node, nodes[c])) for c in contacts] == newest[:CONTACTS]
    for contact, pair in zip(contacts, graph.pairs[graph.contact_pairs[number]], strict=False):
        assert {pair["low"], pair["high"]} == {number, contact}


def assert_same_pairs(graph, naive, nodes, a, step):
    for later in (step, step + 1, step + naive.window - 1, step + naive.window):
        assert look_up(graph, a, a, later)[1] == pytest.approx(naive.mean_degree(nodes[a], later))
    for b in set(range(len(nodes))) - {a}:
        pair = look_up(graph, a, b, step)[0]
        assert (pair != NONE) == bool(naive.between(nodes[a], nodes[b]))
        if pair != NONE:
            flow, sent = (
                graph.pairs[pair]["up" if a < b else "down"],
                naive.flow(nodes[a], nodes[b]),
            )
            assert (flow["count"], flow["last"]) == (len(sent), last(sent))
            assert flow["weight"] == sum(message.weight for message in sent)
            window = range(step - naive.window + 1, step + 1)
            active = {earlier for earlier in window if look_up(graph, a, b, earlier)[2]}
            assert active == naive.active_steps(nodes[a], nodes[b]) & set(window)


def replay(model, rows, forgotten):
    """`forgotten` maps a position in the stream to the id that is forgotten there."""
    naive = NaiveGraph(model)
    for position, row in enumerate(rows):
        model.learn_one(*row)
        naive.learn(*row)
        if position in forgotten:
            side = "dst" if model.bipartite and position % 2 else "src"
            model.close_timestamp()
            model.forget(forgotten[position], side)
            naive.forget((side, forgotten[position]))
    return naive


@every_graph
@settings(max_examples=25)
@given(
    rows=streams().filter(bool),
    window=st.sampled_from([1, 3, 8, 9]),
    forgotten=st.dictionaries(st.integers(0, 39), st.sampled_from(["n0", "n1", "n2"]), max_size=3),
)
def test_small_streams(kind, rows, window, forgotten):
    model = new_model(kind, step=10, window=window)
    assert_same(model, replay(model, rows, forgotten))


@every_graph
def test_nodes_with_more_neighbours_than_recent_contacts(kind):
    random = np.random.default_rng(0)
    src, dst = random.integers(0, 30, (2, 900)).astype(str).tolist()
    rows = list(zip(src, dst, *columns(chatter(900))[2:], strict=True))
    model = new_model(kind, step=25, window=11, retention=900 if kind == "retention" else None)
    naive = replay(model, rows, {300: "3", 601: "4", 899: "5"})
    assert max(len(naive.neighbours(node)) for node in naive.sent) > CONTACTS
    assert_same(model, naive)


def test_the_queue_of_recent_nodes_goes_round():
    model, size = new_model(), records.RECENT
    model.learn_many(0, np.arange(1, size + 1), np.arange(size))
    model.close_timestamp()
    queued = model.inspect().graph.recent[0]
    assert sorted(queued[queued != NONE]) == [0, *range(size // 2 + 1, size + 1)]


def test_times_are_not_narrowed():
    model = new_model()
    model.learn_many("a", "b", [1700000001, 1700000060])
    model.close_timestamp()
    assert model.inspect().graph.pairs[0]["up"]["gap"] == 59


@pytest.mark.parametrize("kind", ["directed", "undirected", "bipartite", "self_links"])
@pytest.mark.parametrize("lead", [0.5, 30, 1e9])
def test_rewinding_leaves_the_links_as_if_they_had_been_dated_right(kind, lead):
    past = chatter(300)
    now = past[-1][2] + 0.25
    ahead = [("hub", f"x{i}", now + lead, 1.0) for i in range(CONTACTS + 4)]
    ahead += [("y", "y", now + lead, 1.0)]
    if lead < 1e9:  # a leap past the whole window loses the earlier steps of a link that takes it
        ahead += [("n9", "n10", now + lead, 1.0)]
    model = new_model(kind, step=10, window=100)
    model.learn_many(*columns(past + ahead))
    model.close_timestamp()
    model._caught_up().rewind(now)
    model._clock.timestamps[-1] = now
    naive = NaiveGraph(model)
    for src, dst, time, weight in past + ahead:
        naive.learn(src, dst, min(time, now), weight)
    assert_same(model, naive)
