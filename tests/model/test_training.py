import numpy as np
import pandas as pd
import polars as pl
import pytest

from streamlp import LinkPredictor, training_rows
from streamlp.model import training
from streamlp.simulation import simulate

MESSAGES = simulate(400, seed=3)


def frame(model):
    return pd.concat(map(pd.DataFrame, training_rows(MESSAGES, model)), ignore_index=True)


@pytest.mark.parametrize("settings", [{}, {"retention": "1d", "features": "recencies,out_age"}])
def test_rows_are_what_a_query_saw_just_before(settings, monkeypatch):
    whole = frame(LinkPredictor(**settings))
    monkeypatch.setattr(training, "_BATCH_SIZE", 37)
    rows = frame(model := LinkPredictor(**settings))
    assert rows.astype(object).equals(whole.astype(object))
    assert list(rows)[:6] == ["group", "src", "dst", "time", "label", "chance"]
    assert rows.label.tolist() == (rows.group.diff() != 0).tolist() and rows.label.sum() > 300
    assert rows.chance.between(0, 1, inclusive="right").all()

    asked, names = model.clone(), list(rows)[6:]
    for now in np.unique(MESSAGES.time):
        batch, own = MESSAGES.take(MESSAGES.time == now), rows[rows.time == now]
        asked.learn_many(*batch)
        src, dst = (["new" if pd.isna(id) else id for id in own[end]] for end in ("src", "dst"))
        seen = pd.DataFrame(asked.features_many(src, dst, now))
        assert np.array_equal(seen[names], own[names])
        real = own[own.label == 1].dropna()
        assert set(zip(real.src, real.dst, strict=True)) <= set(zip(*batch[:2], strict=True))
    assert model.recommend_many(k=2) == asked.recommend_many(k=2)


@pytest.mark.parametrize(("kind", "dtype"), [(int, pl.Int64), (str, pl.String)])
def test_polars_can_join_on_the_ids(kind, dtype):
    src, dst, time, _ = MESSAGES
    [rows] = training_rows({"src": list(map(kind, src)), "dst": list(map(kind, dst)), "time": time})
    for table in (rows, rows.take(slice(50))):
        ids = pl.DataFrame(table)["dst"]
        assert ids.dtype == dtype and ids.null_count() > 0


def test_features_come_in_the_order_asked():
    model = LinkPredictor(features="out_count,out_age,cn")
    model.learn_many(["a", "a", "b"], ["b", "b", "c"], [10, 20, 30])
    table = model.features_many(iter("aba"), ["b", "c", "c"], iter([50, 30, 40]))
    assert list(table) == ["src", "dst", "out_count", "out_age", "cn"]
    assert [(*row[:3], row[4]) for row in table.rows()] == [
        ("a", "b", 2, 0),
        ("b", "c", 0, 0),
        ("a", "c", 0, 1),
    ]
    assert table["out_age"][0] == 30


def test_a_frozen_model_is_refused_at_once():
    (model := LinkPredictor()).freeze()
    with pytest.raises(ValueError, match="frozen"):
        training_rows(MESSAGES, model)
