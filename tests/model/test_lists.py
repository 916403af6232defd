from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from streamlp import LinkPredictor
from streamlp.model import lists
from streamlp.model.lists import Recommender

N = 40
IDS = [f"n{i}" for i in range(N)]
SCORES = np.random.default_rng(0).random((N + 1, N)) * np.linspace(1, 3, N)


@pytest.fixture(scope="module")
def view():
    """A chain, in which node i is numbered i and the last has not sent."""
    model = LinkPredictor()
    model.learn_many(IDS[:-1], IDS[1:], range(N - 1))
    model.close_timestamp()
    return model.inspect()


def strangers(sender):
    return [node for node in range(N) if sender < 0 or abs(node - sender) > 1]


@pytest.fixture(params=[0, 2048], ids=["shortlists", "all scored"])
def recommender(view, request, monkeypatch):
    def shortlist(sender, count):
        nodes = np.array(strangers(sender))
        return nodes[np.argsort(-SCORES[sender, nodes])[:count]]

    monkeypatch.setattr(lists, "_ALL_SCORED", request.param)
    monkeypatch.setattr(lists, "_BATCH_ROWS", 50)
    monkeypatch.setattr(lists, "_RESERVE", 2)
    return Recommender(view, shortlist, lambda src, dst: SCORES[src, dst], new_only=True)


def greedy(k, exposure=N, is_allowed=lambda src, dst: True):
    pairs = [(src, dst) for src in range(N - 1) for dst in strangers(src) if is_allowed(src, dst)]
    sizes, shown, rows = Counter(), Counter(), []
    for src, dst in sorted(pairs, key=lambda pair: -SCORES[pair]):
        if sizes[src] < k and shown[dst] < exposure:
            sizes[src] += 1
            shown[dst] += 1
            rows.append((src, sizes[src], dst))
    return [(IDS[src], rank, IDS[dst], SCORES[src, dst]) for src, rank, dst in sorted(rows)]


@pytest.mark.parametrize("exposure", [None, 1, 3, 6])
@pytest.mark.parametrize("k", [0, 3, 100])
def test_places_go_to_the_best_scores_first(recommender, k, exposure):
    table = recommender.many(None, k, exposure=exposure)
    assert list(table) == ["src", "rank", "dst", "score"]
    assert list(table.rows()) == greedy(k, exposure or N)


@pytest.mark.parametrize("exposure", [None, 5])
def test_among_and_exclude(recommender, exposure):
    table = recommender.many(None, 4, iter([*IDS[:30], "who"]), set(IDS[8:]), exposure)
    assert list(table.rows()) == greedy(4, exposure or N, lambda src, dst: dst < 8)
    assert recommender.one("n0", 5, among=["n0", "n1", "n2", "n2"]) == [("n2", SCORES[0, 2])]
    assert recommender.one("who", 5, among="n1") == [("n1", SCORES[-1, 1])]
    assert recommender.one("n0", 5, among=[]) == []


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_excludes_pairs(recommender, kind):
    shown = recommender.many(None, 2)
    table = recommender.many(None, 2, exclude=kind(shown))
    expected = [(src, rank - 2, *rest) for src, rank, *rest in greedy(4) if rank > 2]
    assert list(table.rows()) == expected


def test_each_sender_gets_one_list(recommender):
    table = recommender.many(["n5", "who", " n5 "], 1)
    assert table["src"].tolist() == ["n5", "who"]
    assert recommender.many([], 3).n_rows == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"k": -1}, "k must be a whole number"),
        ({"exposure": 0.5}, "exposure must be a whole number, 1 or more"),
        ({"exclude": {"a": [1]}}, "needs the columns src and dst"),
        ({"exclude": [("n0", "n5")]}, "give a table of src and dst"),
        ({"among": [None]}, "an id is missing"),
    ],
)
def test_bad_input_is_named(recommender, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        lists.checked(None, **{"k": 3, "among": None, "exclude": None} | arguments)
        recommender.many(None, **{"k": 3} | arguments)
