"""The scratch folder and database in which one source is read."""

import errno
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

import duckdb

from streamlp.io.reading.options import Options, option

MEMORY_LIMIT = "1GB"  # beyond it, DuckDB spills to the scratch folder
LONGEST_ROW = 16 * 2**20
SAMPLE_ROWS = 1000
# A user's value as an error message quotes it: short, on one line, and inert in a terminal.
_SHOWN = """
    create macro shown(value) as
    '"' || regexp_replace(left(value::varchar, 60), '\\p{Cc}', ' ', 'g') || '"'"""
NO_ROOM = re.compile(
    "|".join([*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "max_temp_directory"])
)

# From a query's `line` to the line in its own file, and to words such as "may.csv, line 32".
Place = Callable[[int], tuple[int, str]]


def row_place(row: int) -> tuple[int, str]:
    return row, f"row {row}"


@dataclass(frozen=True)
class RawRows:
    """A source's rows as they were found, not yet checked.

    `query` selects `line`, `src`, `dst`, `time`, `weight`, `graph` and `fault`. Ids are text, and
    `dst` may be a list. `fault` says what is already known to be wrong with a row, or is null.
    """

    query: str
    description: str
    place: Place = row_place
    in_seconds: bool = False  # numeric times need no unit worked out
    integers: Sequence[str] = ()  # which of src and dst were given as numbers
    two_kinds: str = ""  # the headings of src and dst, if they are such as user and item
    is_in_parts: bool = False


@dataclass(frozen=True)
class Workspace:
    name: str
    options: Options
    folder: Path
    db: duckdb.DuckDBPyConnection
    # For the line on how the source was read: who published it, and the parts left out, by cause.
    credits: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _numbers: Iterator[int] = field(default_factory=count)

    def new_file(self) -> Path:
        return self.folder / str(next(self._numbers))

    def all(self, query: str) -> list[tuple[Any, ...]]:
        return self.db.execute(query).fetchall()

    def one(self, query: str) -> tuple[Any, ...]:
        return self.all(query)[0]

    def types(self, query: str) -> dict[str, str]:
        """The name and SQL type of each column of a query."""
        return {name: kind for name, kind, *_ in self.all(f"describe {query}")}


@contextmanager
def open_workspace(name: str, options: Options) -> Iterator[Workspace]:
    """Also puts the source's name before every error, and turns DuckDB's into Python's own."""
    with TemporaryDirectory(prefix="streamlp-") as folder:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": MEMORY_LIMIT,
            "threads": min(os.cpu_count() or 1, 4),  # each needs its share of that memory
            "temp_directory": str(Path(folder, "spill")),
        }
        with duckdb.connect(config=config) as db:
            db.execute("set enable_progress_bar = false")
            db.execute(_SHOWN)
            _set_zone(db, options.time_zone)
            try:
                yield Workspace(name, options, Path(folder), db)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from error
            except (duckdb.Error, OSError) as error:
                if NO_ROOM.search(str(error)) and not error.__cause__:
                    raise OSError(
                        f"{name}: no room to read it in the temporary folder {gettempdir()}; "
                        "free some, or set TMPDIR to another folder"
                    ) from error
                if isinstance(error, OSError):
                    raise
                kind = OSError if isinstance(error, duckdb.IOException) else ValueError
                cause = re.sub(r' in file ".*?"', "", str(error).splitlines()[0])
                raise kind(f"{name}: {cause}") from error
            except RuntimeError as error:
                if str(error) == "Query interrupted":  # how DuckDB passes on Ctrl-C
                    raise KeyboardInterrupt from None
                raise


def _set_zone(db: duckdb.DuckDBPyConnection, zone: str) -> None:
    # ICU takes abbreviations too, but its BST is Bangladesh's and its EST has no summer time.
    refusal = ValueError(
        f"{option('time_zone')} takes UTC or a name such as Europe/Berlin, not {zone!r}"
    )
    if "/" not in zone and zone.upper() != "UTC":
        raise refusal
    try:
        db.execute(f"set TimeZone = {literal(zone)}")
    except duckdb.Error:
        raise refusal from None
    db.execute("set Calendar = 'gregorian'")  # the default follows the locale


def literal(text: object) -> str:
    """Text as an SQL string."""
    return "'" + str(text).replace("'", "''") + "'"


def numbered_lines(path: Path) -> str:
    """A query for the `line` number and `text` of each line of a scratch file that is not empty."""
    return f"""
        select * from (
            select row_number() over () as line, text
            from read_csv({literal(path)}, columns = {{text: 'varchar'}}, auto_detect = false,
                header = false, delim = '', quote = '', escape = '', new_line = '\\n',
                max_line_size = {LONGEST_ROW}, buffer_size = {LONGEST_ROW + 2**10})
        ) where text is not null"""
