import csv
import io
from pathlib import Path

import pandas as pd
import pytest

from streamlp import LinkPredictor
from streamlp.simulation import simulate

ODD = ["=1+1", "a;@b", "007", "2024-01-01", 'say "hi", é', 12]


@pytest.fixture
def model(streamlp):
    src, dst, time, _ = simulate(400, 20)
    names = dict(enumerate(ODD))
    model = LinkPredictor()
    model.learn_many(*([names.get(id, f"n{id}") for id in end] for end in (src, dst)), time)
    model.save("m")
    return model


def as_text(table):
    return [(str(src), rank, str(dst), score) for src, rank, dst, score in table.rows()]


def written(path):
    return list(pd.read_parquet(path).itertuples(index=False, name=None))


def test_the_options_are_those_of_recommend_many(streamlp, model):
    Path("among").write_text("=1+1\r\n12\r\nn7\r\nn8\r\n\r\nn9\r\nnobody\r\n", "utf-8-sig")
    Path("not.csv").write_text("n7\nn8\n")
    options = ("-k", 2, "--new-only", "--exposure", 3, "--among", "among", "--exclude", "not.csv")
    code, _, err = streamlp("recommend", "m", *options, "-o", "l.parquet")
    expected = model.recommend_many(None, 2, None, True, ["=1+1", 12, "n9"], None, 3)
    assert code == 0 and written("l.parquet") == as_text(expected) != []
    assert "1 of 6 ids not in the snapshot, such as 'nobody'" in err


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.jsonl", "[a].parquet"])
def test_an_earlier_output_excludes_its_pairs(streamlp, model, name):
    streamlp("recommend", "m", "-o", name)
    code, _, err = streamlp("recommend", "m", "--exclude", name, "-o", "b.parquet")
    assert code == 0 and "not in the snapshot" not in err
    assert written("b.parquet") == as_text(model.recommend_many(exclude=model.recommend_many()))


def test_standard_output_is_csv_in_which_ids_stay_text(streamlp, model):
    heading, *rows = csv.reader(io.StringIO(streamlp("recommend", "m", "=1+1", "007", "-k", 99)[1]))
    assert heading == ["src", "rank", "dst", "score"] and len(rows) == 2 * 19
    assert {"'=1+1", "a;'@b", "007", ODD[4]} < {dst for _, _, dst, _ in rows}


def test_empty_lists_make_a_table_that_can_be_read_again(streamlp, model):
    Path("nobody").write_text("")
    assert streamlp("recommend", "m", "--among", "nobody", "-o", "a.csv")[0] == 0
    assert streamlp("recommend", "m", "n7", "--exclude", "a.csv")[0] == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--json"], "--json is for one ID"),
        (["-o", "lists.xls"], "cannot tell the format"),
        (["-o", "other.csv", "--exclude", "other.csv"], "would overwrite"),
        (["--exclude", "other.csv"], "cannot read src and dst from other.csv"),
        (["--exclude", "gone.csv"], "gone.csv"),
        (["--among", "m"], "must be UTF-8 text"),
    ],
)
def test_a_mistake_is_named(streamlp, model, options, cause):
    Path("other.csv").write_text("from,to\nn7,n8\n")
    code, _, err = streamlp("recommend", "m", *options)
    assert code != 0 and cause in err and "Traceback" not in err
