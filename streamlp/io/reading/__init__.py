"""Reading message logs: files, mailboxes, public streams, tables and iterables.

Each kind of source becomes `RawRows`, a DuckDB query of one shape. `sorting` checks and sorts those
into a `MessageLog`.
"""

import os
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from streamlp.io.reading.log import MessageLog, Rejection
from streamlp.io.reading.options import Options
from streamlp.io.reading.sorting import sorted_log
from streamlp.io.reading.tables import object_rows
from streamlp.io.reading.workspace import open_workspace

__all__ = ["MessageLog", "Rejection", "read_log"]


def read_log(source: Any, **options: Any) -> MessageLog:
    """Reads messages and sorts them by time, keeping the order of ties.

    `source` is a file, a folder or a pattern such as "logs/*.csv", or a list of these; "-" for
    standard input; the name of a public stream; a pandas, polars or Arrow table, a dict of columns,
    an iterable of tuples or dicts, or `Messages`. The options are the fields of
    `streamlp.io.reading.options.Options`. Anything that cannot be read, or could be read in two
    ways, raises a `ValueError` that names the cause and the option that settles it.

    >>> log = read_log([("ana", "zoe", 20), ("007", ["ana", "zoe"], 10)])
    >>> log.messages().src.tolist(), log.messages().dst.tolist()
    (['007', '007', 'ana'], ['ana', 'zoe', 'zoe'])
    """
    settings = Options(**options)
    if isinstance(source, MessageLog) and settings == Options():
        return source
    names, rest = _paths(source)
    name = source_name(names) if names else type(source).__name__
    with open_workspace(name, settings) as work:
        if not names:
            return sorted_log(work, object_rows(work, rest))
        from streamlp.io.reading.files import file_rows  # here, since a table needs none of it

        return sorted_log(work, file_rows(work, names))


def source_name(names: Sequence[str]) -> str:
    first = "standard input" if names[0] == "-" else names[0]
    return f"{first} and {len(names) - 1:,} more" if names[1:] else first


def _paths(source: Any) -> tuple[list[str], Any]:
    """The paths, if the source is any, and the source again: looking may use an iterator up."""
    if isinstance(source, str | os.PathLike):
        return [os.fspath(source)], source
    is_table = hasattr(source, "read") or hasattr(source, "__arrow_c_stream__")
    if is_table or not isinstance(source, list | tuple | set | Iterator):
        return [], source
    items = iter(source)
    first = list(islice(items, 1))
    if not (first and isinstance(first[0], str | os.PathLike)):
        return [], chain(first, items) if isinstance(source, Iterator) else source
    paths = [*first, *items]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise ValueError("expected paths or (src, dst, time) rows; put a single message in a list")
    names = list(map(os.fspath, paths))
    return names if isinstance(source, Sequence) else sorted(names), source
