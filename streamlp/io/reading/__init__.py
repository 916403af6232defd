"""Reading message logs: files, mailboxes, public streams, tables and iterables.

Each kind of source becomes `RawRows`, a DuckDB query of one shape. `sorting` checks and sorts those
into a `MessageLog`.
"""

import os
from typing import Any

from streamlp.io.reading.files import file_rows
from streamlp.io.reading.log import MessageLog, Rejection
from streamlp.io.reading.options import Options
from streamlp.io.reading.sorting import sorted_log
from streamlp.io.reading.tables import object_rows
from streamlp.io.reading.workspace import open_workspace

__all__ = ["MessageLog", "Rejection", "read_log"]


def read_log(source: Any, **options: Any) -> MessageLog:
    """Reads messages and sorts them by time, keeping the order of ties.

    `source` is a path, "-" for standard input, the name of a public stream, a pandas, polars or
    Arrow table, a dict of columns, an iterable of tuples or dicts, or `Messages`. The options are
    the fields of `streamlp.io.reading.options.Options`. Anything that cannot be read, or could be
    read in two ways, raises a `ValueError` that names the cause and the option that settles it.

    >>> log = read_log([("ana", "zoe", 20), ("007", ["ana", "zoe"], 10)])
    >>> log.messages().src.tolist(), log.messages().dst.tolist()
    (['007', '007', 'ana'], ['ana', 'zoe', 'zoe'])
    """
    settings = Options(**options)
    if isinstance(source, MessageLog) and settings == Options():
        return source
    is_file = isinstance(source, str | os.PathLike)
    name = os.fspath(source) if is_file else type(source).__name__
    with open_workspace("standard input" if name == "-" else name, settings) as work:
        return sorted_log(work, file_rows(work, name) if is_file else object_rows(work, source))
