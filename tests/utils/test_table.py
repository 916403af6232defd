import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from streamlp.utils.table import Table


@pytest.mark.parametrize("ids", [["bo", "007"], [7, 2**62 + 1], [1.5, 2.5], []])
def test_data_frames_take_it_as_it_is(ids):
    columns = {"dst": ids, "score": [0.5, 0.25][: len(ids)]}
    assert pd.DataFrame(Table(columns)).to_dict("list") == columns
    frame = pl.DataFrame(Table(columns))
    assert frame.to_dict(as_series=False) == columns
    assert not ids or pl.Object not in frame.dtypes


@pytest.mark.parametrize("ids", [[(1, 2), (3, 4)], [-1, 2**63], [1, 2.5]])
def test_odd_ids_stay_what_they_were(ids):
    table = Table(dst=ids)
    assert repr(table["dst"].tolist()) == repr(ids)
    assert pd.DataFrame(table)["dst"].tolist() == pl.DataFrame(table)["dst"].to_list() == ids


def test_numbers_among_text_become_text():
    assert pl.DataFrame(Table(dst=["a", 1]))["dst"].to_list() == ["a", "1"]


def test_a_large_table_is_shown_in_short():
    table = Table({f"column_{i}": np.arange(10_000) / 7 for i in range(60)})
    assert repr(table).startswith("Table of 10,000 rows and 60 columns\n")
    assert len(repr(table)) < 1200 and len(table._repr_html_()) < 2500


def test_text_stays_text():
    table = Table({"<b>": ["<script>\x1b[2J"]})
    assert "<b>" not in table._repr_html_() and "&lt;script&gt;" in table._repr_html_()
    assert "\x1b" not in repr(table)


def test_tables_compare_by_their_values():
    table = Table(a=[1, 2], b=["x", "y"])
    assert pickle.loads(pickle.dumps(table)) == table != table.take([1, 0])
    with pytest.raises(ValueError, match="a has 2, b has 1"):
        Table(a=[1, 2], b=[1])
