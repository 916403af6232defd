import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from streamlp import LinkPredictor, read_log
from streamlp.simulation import simulate
from streamlp.stream.messages import Messages
from streamlp.utils.table import Table

RANDOM = np.random.default_rng(0)
_SRC, _DST, _TIME, _ = simulate(300, seed=2).take(RANDOM.permutation(300))
ROWS = Messages(_SRC, _DST, _TIME // 600 * 600, RANDOM.integers(1, 9, 300) / 2)  # with ties
DATES = pd.to_datetime(ROWS.time, unit="s")
FRAME = pd.DataFrame(ROWS._asdict())
TABLES = {
    "pandas": FRAME.set_axis(RANDOM.permutation(300)),
    "index": FRAME.assign(time=DATES.tz_localize("UTC").tz_convert("Asia/Tokyo")).set_index("time"),
    "text": FRAME.assign(time=DATES.astype(str), src=FRAME.src.astype(str).astype("category")),
    "clock": FRAME.assign(time=DATES.time.astype(str), date=DATES.date),
    "headings": FRAME.set_axis(["From", "To", "Sent at", "Weight"], axis=1).assign(size=0),
    "polars": pl.DataFrame(FRAME.assign(time=DATES)),
    "arrow": pa.table(ROWS._asdict()),
    "table": Table(ROWS._asdict()),
    "lists": {name: column.tolist() for name, column in ROWS._asdict().items()},
    "records": FRAME.to_records(index=False),
    "messages": ROWS,
}


@pytest.fixture(scope="module")
def reference():
    order, model = np.argsort(ROWS.time, kind="stable"), LinkPredictor()
    scores = np.empty(300)
    for row in order:
        scores[row] = model.process_one(*(column[row] for column in ROWS))
    return scores, model.score_many(ROWS.src, ROWS.dst)


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_is_sorted_and_its_scores_are_not(kind, reference):
    assert np.array_equal(LinkPredictor().process_many(TABLES[kind]), reference[0])
    (model := LinkPredictor()).learn_many(TABLES[kind])
    assert np.array_equal(model.score_many(ROWS.src, ROWS.dst), reference[1])


def test_a_log_is_scored_in_its_own_order(reference):
    scores = LinkPredictor().process_many(read_log(FRAME))
    assert np.array_equal(scores, reference[0][np.argsort(ROWS.time, kind="stable")])


def test_an_empty_table_is_no_fault():
    assert len(LinkPredictor().process_many(FRAME[:0])) == 0


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("log.csv", "one table or log, not a str"),
        (FRAME.drop(columns="time"), "holds time.*options go to read_log"),
        (FRAME.assign(dst=[*FRAME.dst[1:], None]), "an id is missing"),
        (FRAME.assign(time=["2024-01-01"] * 299 + ["soon"]), '^row 300: time "soon"'),
        (FRAME.rename(columns={"src": "user", "dst": "item"}), "bipartite=True"),
        (read_log(FRAME.rename(columns={"src": "user", "dst": "item"})), "bipartite=True"),
    ],
    ids=range(6),
)
def test_a_bad_table_changes_nothing(source, cause):
    model = LinkPredictor()
    with pytest.raises(ValueError, match=cause):
        model.learn_many(source)
    assert (model.n_messages, model.n_nodes) == (0, 0)
