import csv
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from streamlp.io.writing import read_texts, table_writer

TYPES = {"x": "DOUBLE", "id": "VARCHAR"}
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "＝1"]
READERS = {
    "t.csv": lambda path: pd.read_csv(path, dtype={"id": str}, keep_default_na=False),
    "t.csv.gz": lambda path: pd.read_csv(path, dtype={"id": str}, keep_default_na=False),
    "t.jsonl": lambda path: pd.read_json(path, lines=True, dtype={"id": str}),
    "t.PARQUET": pd.read_parquet,
}


def write(path, ids):
    with table_writer(path, TYPES) as add:
        for i, id_ in enumerate(ids):
            add({"id": np.array([id_], object), "x": np.array([i - 0.5])})


@pytest.mark.parametrize("name", READERS)
def test_rows_come_back_as_written(tmp_path, name):
    ids = ["007", "NA", 'a,"b"\nc', "zoë", "a=b"]
    write(tmp_path / name, ids)
    expected = {"id": ids, "x": [-0.5, 0.5, 1.5, 2.5, 3.5]}
    assert READERS[name](tmp_path / name).to_dict("list") == expected
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_csv_never_hands_a_spreadsheet_a_formula(tmp_path):
    write(tmp_path / "t.csv", FORMULAS)
    with (tmp_path / "t.csv").open(newline="", encoding="utf-8") as file:
        assert [row["id"] for row in csv.DictReader(file)] == ["'" + text for text in FORMULAS]


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_no_formula_appears_where_a_spreadsheet_splits_at_another_sign(tmp_path, delimiter):
    write(tmp_path / "t.csv", ["a;=1+1;", "a\t=1+1", "a,=1+1", " =1", "\t=1", 'a;"=1', "a\n=1"])
    with (tmp_path / "t.csv").open(newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.strip().startswith("=")]


def test_other_formats_keep_such_ids_as_they_are(tmp_path):
    write(tmp_path / "t.parquet", FORMULAS)
    assert pd.read_parquet(tmp_path / "t.parquet")["id"].tolist() == FORMULAS


def test_a_failure_leaves_the_old_file(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), table_writer(path, TYPES):
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_full_disk_gives_a_plain_error(tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with (
            pytest.raises(OSError, match=r"File too large.*t.csv"),
            table_writer(tmp_path / "t.csv", {"x": "DOUBLE"}) as add,
        ):
            add({"x": np.random.default_rng(0).random(500_000)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())


def test_it_needs_neither_pandas_nor_arrow(tmp_path):
    script = """
import sys; sys.modules.update(pandas=None, pyarrow=None, polars=None)
import pathlib, numpy as np; from streamlp.io.writing import read_texts, table_writer
with table_writer(pathlib.Path(sys.argv[1]), {"id": "VARCHAR"}) as add:
    add({"id": np.array(["a", "b"], object)})
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "t.parquet"], check=True)
    assert pd.read_parquet(tmp_path / "t.parquet")["id"].tolist() == ["a", "b"]


def test_an_id_that_starts_with_a_hash_is_no_comment(tmp_path):
    (path := tmp_path / "pairs.csv").write_text("src,dst\nann,#general\n#ops,cy\n")
    assert read_texts(path, ("src", "dst")) == {"src": ["ann", "#ops"], "dst": ["#general", "cy"]}
