"""Columns as users have them."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from streamlp import LinkPredictor
from tests.streams import behaviour, chatter, columns, learned

ROWS = [(src, dst, 1_700_000_000 + int(time), weight) for src, dst, time, weight in chatter(40)]
SRC, DST, TIME, WEIGHT = columns(ROWS)
CONTAINERS = {
    "tuple": tuple,
    "iterator": iter,
    "numpy": np.array,
    "numpy objects": lambda column: np.array(column, object),
    "numpy view": lambda column: np.repeat(column, 2)[::2],
    "pandas": lambda column: pd.Series(column, index=range(len(column), 0, -1)),
    "pandas index": pd.Index,
    "pandas nullable": lambda column: pd.Series(column).convert_dtypes(),
    "pandas arrow": lambda column: pd.Series(column).convert_dtypes(dtype_backend="pyarrow"),
    "pandas category": pd.Categorical,
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow chunks": lambda column: pa.chunked_array([column[:7], column[7:]]),
    "arrow dictionary": lambda column: pa.array(column).dictionary_encode(),
}
DATES = pd.to_datetime(TIME, unit="s", utc=True).tz_convert("Asia/Tokyo")
TIMES = {
    "int32": np.array(TIME, np.int32),
    "datetime64": np.array(TIME, "datetime64[s]"),
    "pandas with a zone": pd.Series(DATES),
    "pandas without": pd.Series(DATES.tz_convert(None).as_unit("ns")),
    "pandas elapsed": pd.Series(pd.to_timedelta(TIME, unit="s").as_unit("ns")),
    "polars with a zone": pl.Series(DATES.as_unit("us")),
    "arrow with a zone": pa.array(DATES),
    "mixed list": [date if i % 2 else TIME[i] for i, date in enumerate(DATES)],
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_any_container_gives_the_same_model(container):
    model = LinkPredictor()
    model.learn_many(*map(CONTAINERS[container], (SRC, DST, TIME, WEIGHT)))
    assert behaviour(model) == behaviour(learned(ROWS))


@pytest.mark.parametrize("times", TIMES)
def test_any_column_of_times_gives_the_same_model(times):
    model = LinkPredictor()
    model.learn_many(SRC, DST, TIMES[times], WEIGHT)
    assert behaviour(model) == behaviour(learned(ROWS))


@pytest.mark.parametrize("container", [name for name in CONTAINERS if name != "numpy view"])
@pytest.mark.parametrize(("column", "cause"), [(0, "id"), (1, "id"), (2, "time"), (3, "weight")])
def test_a_gap_in_any_container_is_refused(container, column, cause):
    given, model = columns(ROWS), LinkPredictor()
    given[column][20] = None
    with pytest.raises(ValueError, match=cause):
        model.learn_many(*map(CONTAINERS[container], given))
    assert model.n_nodes == model.n_messages == 0


@pytest.mark.parametrize("container", CONTAINERS)
def test_long_integer_ids_stay_apart(container):
    model, ids = LinkPredictor(), [2**62 + i for i in range(10)]
    model.learn_many(CONTAINERS[container](ids), "hub", 0)
    assert [name for name in model.ids.names if name != "hub"] == ids


@pytest.mark.parametrize("time", [5, np.float64(5), np.array(5), np.datetime64(5, "s")])
def test_scalars_are_repeated(time):
    model = LinkPredictor()
    model.learn_many("ana", ["bo", "cy"], time, 2)
    assert behaviour(model) == behaviour(learned([("ana", "bo", 5, 2), ("ana", "cy", 5, 2)]))


@pytest.mark.parametrize(
    ("time", "cause"),
    [
        (np.ones((2, 1)), "one dimension"),
        (pd.DataFrame({"time": [1, 2]}), "one dimension"),
        ([[1], [2, 3]], "time must be a number"),
        ([1, "2"], "not '2'"),
        (np.ma.array([1, 2], mask=[False, True]), "masked"),
    ],
)
def test_an_odd_column_is_refused(time, cause):
    with pytest.raises(ValueError, match=cause):
        LinkPredictor().learn_many(["a", "b"], ["c", "d"], time)
