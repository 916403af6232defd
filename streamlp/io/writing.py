"""Writing tables that may be larger than memory, as CSV, JSON Lines or Parquet."""

import errno
import glob
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from streamlp.io.reading.workspace import NO_ROOM, literal
from streamlp.utils.atomic import put_in_place

Columns = Mapping[str, NDArray[Any]]

STANDARD_OUTPUT = Path("-")
_ENDINGS = (".csv", ".csv.gz", ".jsonl", ".jsonl.gz", ".parquet")  # DuckDB knows each one's format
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
        TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror} ({path.parent})") from error


class Writes:
    """Writes that may fail, as on a full disk, without costing the results or each other."""

    def __init__(self) -> None:
        self.failures: list[str] = []

    @contextmanager
    def of(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            self.failures.append(f"cannot write {path}: {cause} ({path.absolute().parent})")
        else:
            print(f"Wrote {path}", file=sys.stderr)

    def text(self, path: Path, text: str) -> None:
        with self.of(path):
            path.write_text(text, "utf-8", errors="replace")

    def raise_failures(self) -> None:
        if self.failures:
            raise OSError("; ".join(self.failures))


def table_format(path: Path) -> str:
    """The ending that decides the file's format. Standard output takes CSV."""
    if path == STANDARD_OUTPUT:
        return ".csv"
    for ending in _ENDINGS:
        if path.name.lower().endswith(ending):
            return ending
    raise ValueError(f"cannot tell the format of {path}: end its name in {', '.join(_ENDINGS)}")


@contextmanager
def table_writer(
    path: Path, types: Mapping[str, str], fail_at_end: bool = False
) -> Iterator[Callable[[Columns], None]]:
    """Yields a function that adds rows to a table with these columns and SQL types.

    The file appears, whole, when the block ends without an error. With `fail_at_end`, a full disk
    lets the block finish before it is reported.
    """
    ending, to_file = table_format(path), path != STANDARD_OUTPUT
    if to_file:
        check_writable(path)
    with (
        TemporaryDirectory(prefix=".streamlp-", dir=path.parent if to_file else None) as tmp,
        duckdb.connect(config={"memory_limit": "500MB", "temp_directory": tmp}) as database,
    ):
        failure: OSError | None = None

        def execute(query: str, may_wait: bool = fail_at_end) -> None:
            nonlocal failure
            try:
                if not failure:
                    database.execute(query)
            except (duckdb.OperationalError, duckdb.FatalException) as error:
                full = NO_ROOM.search(str(error))
                cause = full[0] if full else str(error)
                failure = OSError(errno.EIO, cause, str(path.absolute() if to_file else tmp))
            if failure and not may_wait:
                raise failure

        def add(batch: Columns) -> None:
            if not failure:
                database.register("batch", {name: np.asarray(one) for name, one in batch.items()})
            execute("INSERT INTO store.rows BY NAME FROM batch")

        store, finished = Path(tmp, "rows").resolve(), Path(tmp, f"all{ending}").resolve()
        columns = ", ".join(f'"{name}" {kind}' for name, kind in types.items())
        execute(f"SET enable_progress_bar = false; ATTACH {literal(store)} AS store")
        execute(f"CREATE TABLE store.rows ({columns})")
        yield add
        execute(f"COPY ({_exported(types, ending)}) TO {literal(finished)}", may_wait=False)
        if to_file:
            put_in_place(finished, path)
        else:
            with finished.open("rb") as rows:
                shutil.copyfileobj(rows, sys.stdout.buffer)


def read_texts(path: Path, names: Sequence[str]) -> dict[str, list[str]] | None:
    """These columns of a table as `table_writer` writes it. None for a file of plain lines."""
    ending = next((ending for ending in _ENDINGS if path.name.lower().endswith(ending)), None)
    if ending is None or not path.is_file():
        return None
    source = literal(glob.escape(str(path.resolve())))
    texts = [f"{name}::VARCHAR" for name in names]
    if ending.startswith(".csv"):
        dialect = "quote = '\"', comment = ''"
        source = f"read_csv({source}, header = true, all_varchar = true, {dialect})"
        marked = _FORMULA.replace(")([=", ")''([=")
        texts = [f"regexp_replace({name}, '{marked}', '\\1\\2', 'g')" for name in names]
    elif ending.startswith(".jsonl"):  # or an id that looks like a date would be read as one
        source = f"read_json({source}, columns = {dict.fromkeys(names, 'VARCHAR')})"
    try:
        with duckdb.connect() as database:
            if ending == ".csv" and len(database.sql(f"FROM {source}").columns) == 1:
                return None
            rows = database.sql(f"SELECT {', '.join(texts)} FROM {source}").fetchall()
    except duckdb.Error as error:
        cause = str(error).splitlines()[0]
        raise ValueError(f"cannot read {' and '.join(names)} from {path}: {cause}") from None
    if any(None in row for row in rows):
        raise ValueError(f"{path} has a row without {' or '.join(names)}")
    return {name: [row[place] for row in rows] for place, name in enumerate(names)}


def _exported(types: Mapping[str, str], ending: str) -> str:
    columns = (
        f"""regexp_replace("{name}", '{_FORMULA}', '\\1''\\2', 'g') AS "{name}" """
        if kind == "VARCHAR" and ending.startswith(".csv")
        else f'"{name}"'
        for name, kind in types.items()
    )
    return f"SELECT {', '.join(columns)} FROM store.rows"
