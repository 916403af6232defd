"""Writing tables that may be larger than memory, as CSV, JSON Lines or Parquet."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
from numpy.typing import NDArray

Columns = Mapping[str, NDArray[Any]]

STANDARD_OUTPUT = Path("-")
_FORMATS = {
    ".csv": "FORMAT csv",
    ".csv.gz": "FORMAT csv, COMPRESSION gzip",
    ".jsonl": "FORMAT json",
    ".jsonl.gz": "FORMAT json, COMPRESSION gzip",
    ".parquet": "FORMAT parquet",
}
# A spreadsheet runs a cell that starts with one of these signs, unless a ' comes first. Some
# spreadsheets split lines at semicolons or tabs, so a cell can also start in the middle of a text.
_FORMULA = r"""((?:^|[;\t\r\n])[\s"]*)([=+\-@＝＋－＠])"""


def check_writable(path: Path) -> None:
    """Raises now what writing the file would raise after the long work."""
    if path.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError(f"cannot write {path}: it is read-only")
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror} ({path.parent})") from error


def table_format(path: Path) -> str:
    """The ending that decides the file's format. Standard output takes CSV."""
    if path == STANDARD_OUTPUT:
        return ".csv"
    for ending in _FORMATS:
        if path.name.lower().endswith(ending):
            return ending
    raise ValueError(f"cannot tell the format of {path}: end its name in {', '.join(_FORMATS)}")


@contextmanager
def table_writer(path: Path, types: Mapping[str, str]) -> Iterator[Callable[[Columns], None]]:
    """Yields a function that adds rows to a table with these columns and SQL types.

    The file appears, whole, when the block ends without an error.
    """
    ending, to_file = table_format(path), path != STANDARD_OUTPUT
    if to_file:
        check_writable(path)
    with (
        tempfile.TemporaryDirectory(
            prefix=".streamlp-", dir=path.parent if to_file else None
        ) as tmp,
        duckdb.connect(Path(tmp, "rows").resolve(), config={"memory_limit": "500MB"}) as database,
    ):
        columns = ", ".join(f"{name} {kind}" for name, kind in types.items())
        database.execute(f"SET enable_progress_bar = false; CREATE TABLE rows ({columns})")

        def add(batch: Columns) -> None:
            database.register("batch", dict(batch))
            database.execute("INSERT INTO rows BY NAME FROM batch")

        finished = Path(tmp, "finished").resolve()
        try:
            yield add
            copy = f"COPY ({_exported(types, ending)}) TO $target ({_FORMATS[ending]})"
            database.execute(copy, {"target": str(finished)})
        except (duckdb.OperationalError, duckdb.FatalException) as error:  # such as a full disk
            raise OSError(f"cannot write {path}: {error}") from error
        if to_file:
            finished.replace(path)
        else:
            with finished.open("rb") as rows:
                shutil.copyfileobj(rows, sys.stdout.buffer)


def _exported(types: Mapping[str, str], ending: str) -> str:
    columns = (
        f"regexp_replace({name}, '{_FORMULA}', '\\1''\\2', 'g') AS {name}"
        if kind == "VARCHAR" and ending.startswith(".csv")
        else name
        for name, kind in types.items()
    )
    return f"SELECT {', '.join(columns)} FROM rows"
