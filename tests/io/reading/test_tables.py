import subprocess
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from streamlp import read_log
from streamlp.stream.messages import Messages

COLUMNS = {
    "Sent": [datetime(1970, 1, 1, 0, 0, 2), datetime(1970, 1, 1, 0, 0, 1, 500_000)],
    "From": ["007", "NA"],
    "To": [1.0, 2.5],
}
EXPECTED = [("NA", "2.5", 1.5), ("007", 1, 2)]


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pd.DataFrame,
        lambda c: pd.DataFrame(c).set_index("Sent"),
        lambda c: pd.DataFrame(c).astype({"From": "category", "Sent": "datetime64[ns]"}),
        lambda c: pd.DataFrame(c).astype({"From": object, "To": object}),
        lambda c: pd.DataFrame(c).assign(Sent=lambda f: f.Sent - datetime(1970, 1, 1)),
        lambda c: pd.DataFrame(c).assign(
            Sent=lambda f: f.Sent.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
        ),
        lambda c: pd.DataFrame(c).itertuples(),
        lambda c: pd.DataFrame(c).to_records(),
        pl.DataFrame,
        lambda c: pl.DataFrame(c).cast({"From": pl.Categorical}),
        pa.table,
        lambda c: pa.table(c).to_reader(),
    ],
)
def test_tables(rows, make):
    assert rows(read_log(make(COLUMNS))) == EXPECTED


def test_parquet_is_read_by_its_exact_path(rows, tmp_path):
    pq.write_table(pa.table(COLUMNS), tmp_path / "it's [1]*")
    pq.write_table(pa.table({**COLUMNS, "From": ["x", "y"]}), tmp_path / "it's 1")
    assert rows(read_log(tmp_path / "it's [1]*")) == EXPECTED


def test_a_cut_parquet_file_is_refused(read):
    with pytest.raises(ValueError, match="log: "):
        read(b"PAR1 and no more")


@pytest.mark.parametrize("make", [pa.table, pl.DataFrame, pd.DataFrame])
def test_dst_may_be_a_list(rows, make):
    table = make({"src": [1], "dst": [[3.0, 2.0]], "time": [5]})
    assert rows(read_log(table)) == [(1, 3, 5), (1, 2, 5)]


@pytest.mark.parametrize("make", [pa.table, pl.DataFrame, pd.DataFrame])
def test_a_gap_is_a_bad_row_and_spoils_no_other_id(rows, make):
    table = make({"src": [1, 2], "dst": [float("nan"), 1.0], "time": [5, 6]})
    with pytest.raises(ValueError, match="row 1: dst is missing"):
        read_log(table)
    assert rows(read_log(table, skip_bad_rows=True)) == [(2, 1, 6)]


def test_narrow_integers_keep_their_gap():
    times = np.array([1700000001, 1700000060], np.int32)
    log = read_log(pd.DataFrame({"src": 1, "dst": 2, "time": times}))
    assert np.diff(log.messages().time).tolist() == [59]


@pytest.mark.parametrize("ids", [np.array([1, 2]), np.array([1, 2], object)])
def test_messages_are_in_seconds_whatever_they_look_like(rows, ids):
    log = read_log(Messages(ids, ids[::-1], np.array([2001.0, 2000.0]), np.array([1.0, 3.0])))
    assert rows(log) == [(2, 1, 2000), (1, 2, 2001)]
    assert log.messages().weight.tolist() == [3, 1]


@pytest.mark.parametrize(
    "source",
    [
        "[('a', 'b', '2024-03-13')]",
        "{'src': numpy.ones(1), 'dst': numpy.ones(1), 'time': numpy.ones(1)}",
        "__import__('polars').DataFrame({'src': ['a'], 'dst': ['b'], 'time': [1]})",
    ],
)
def test_needs_neither_pandas_nor_pyarrow(source):
    code = (
        "import sys, numpy; sys.modules.update(pandas=None, pyarrow=None, pytz=None); "
        f"import streamlp; print(streamlp.read_log({source}).size)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"
