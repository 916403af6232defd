from collections import Counter

import numpy as np
import pytest

from streamlp import LinkPredictor
from streamlp.model import lists
from streamlp.simulation import simulate

KINDS = {"plain": {}, "self links": {"self_links": True}, "bipartite": {"bipartite": True}}


@pytest.fixture(scope="module", params=KINDS)
def model(request):
    """With too many nodes for a shortlist to hold them all."""
    model = LinkPredictor(**KINDS[request.param])
    model.learn_many(*simulate(4000, 900, seed=1))
    assert len(model.standings("anyone").nodes) > 400
    return model


def legal(model, src, new_only):
    """Every destination that may be recommended, best first."""
    view, graph = model.inspect(), model.inspect().graph
    nodes, sender = model.standings(src).nodes, view.number(src)
    node = graph.nodes[sender]
    barred = [sender] if new_only or not model.self_links else []
    barred += graph.adjacency[node["start"] :][: node["degree"]].tolist() * new_only
    names = [view.name(node) for node in nodes.tolist() if node not in barred]
    return sorted(zip(names, model.score_many(src, names), strict=True), key=lambda row: -row[1])


@pytest.mark.parametrize("new_only", [False, True])
def test_all_lists_are_those_of_one_call_each(model, new_only, monkeypatch):
    monkeypatch.setattr(lists, "_BATCH_ROWS", 30_000)
    table = model.recommend_many(k=3, new_only=new_only)
    senders = dict.fromkeys(table["src"].tolist())
    assert set(senders) == set(simulate(4000, 900, seed=1).src.tolist())
    assert list(table.rows()) == [
        (src, rank, *answer)
        for src in senders
        for rank, answer in enumerate(model.recommend(src, 3, new_only=new_only), 1)
    ]


@pytest.mark.parametrize("new_only", [False, True])
def test_there_are_k_answers_whenever_k_are_legal(model, new_only):
    src = model.inspect().name(0)
    everyone = legal(model, src, new_only)
    names = [name for name, _ in everyone]
    assert dict(model.recommend(src, 10**9, new_only=new_only)) == dict(everyone)
    among = [*names[-7:], "a stranger"]
    assert dict(model.recommend(src, new_only=new_only, among=among)) == dict(everyone[-7:])
    assert dict(model.recommend(src, new_only=new_only, exclude=names[:-7])) == dict(everyone[-7:])
    rest = dict(model.recommend(src, new_only=new_only, exclude=names[:150]))
    assert len(rest) == 10 and rest.items() <= dict(everyone[150:]).items()


def test_active_nodes_fill_up_a_shortlist_that_is_all_barred(model, monkeypatch):
    monkeypatch.setattr(lists, "_ALL_SCORED", 0)
    src = model.inspect().name(0)
    rest = dict(legal(model, src, new_only=True)[-12:])
    among = [*rest] if model.bipartite else [*rest, src]
    found = dict(model.recommend(src, 10, new_only=True, among=among))
    assert sorted(found.values()) == sorted(rest.values())[2:] and found.items() < rest.items()


def test_a_cap_holds_and_lists_stay_full(model):
    free, capped = (model.recommend_many(k=2, exposure=cap) for cap in (None, 6))
    assert max(Counter(free["dst"].tolist()).values()) > 6
    assert max(Counter(capped["dst"].tolist()).values()) == 6
    assert np.array_equal(capped["src"], free["src"])
    assert np.array_equal(capped["score"], model.score_many(capped["src"], capped["dst"]))


def test_an_id_that_only_waits_is_not_recommended():
    model = LinkPredictor()
    assert model.recommend_many().n_rows == 0
    model.learn_many(["a", "b", "a"], ["b", "c", "d"], [1, 2, 3])
    assert [who for who, _ in model.recommend("a", time=3, among=["c", "d"])] == ["c"]
    assert len(model.recommend("a", among=["c", "d"])) == 2


def test_no_time_means_just_after_the_newest_message(model):
    src, dst, now = model.inspect().name(0), model.inspect().name(1), model.moment(None)
    for ask in (model.score_one, model.score_many, model.rate_one, model.rate_many):
        assert ask(src, dst) == ask(src, dst, now) > 0
