"""Typed tables: Parquet files, and what Python holds in memory."""

import glob
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import accumulate, groupby
from typing import Any

import numpy as np

from streamlp.io.reading.columns import choose_columns
from streamlp.io.reading.json_lines import iterable_rows
from streamlp.io.reading.parts import Part, places
from streamlp.io.reading.workspace import RawRows, Workspace, literal
from streamlp.stream.messages import Messages

_NUMERIC = re.compile(r"[A-Z]*INT(EGER)?\b|FLOAT|DOUBLE|DECIMAL")
# From here on a float cannot tell whole numbers apart.
_EXACT_BELOW = {"FLOAT": 2**24, "DOUBLE": 2**53}


def parquet_rows(work: Workspace, parts: Sequence[Part]) -> Iterator[RawRows]:
    types, sizes = {}, {}
    for part in parts:
        with part.named_in_errors():
            types[part] = list(work.types(f"from {_parquet([part])}").items())
            (sizes[part],) = work.one(f"select count(*) from {_parquet([part])}")
    for _, alike in groupby(filter(sizes.get, parts), types.get):
        run = list(alike)
        with run[0].named_in_errors():
            rows = _rows(work, _parquet(run), "Parquet")
        starts = list(accumulate((sizes[part] for part in run), initial=0))
        yield replace(rows, place=places(run, starts, "row"))


def _parquet(parts: Sequence[Part]) -> str:
    patterns = (literal(glob.escape(str(part.file.resolve()))) for part in parts)
    return f"read_parquet([{', '.join(patterns)}], hive_partitioning = false)"


def object_rows(work: Workspace, source: Any) -> RawRows:
    if isinstance(source, Messages):
        return replace(_column_rows(work, source._asdict()), in_seconds=True)
    if isinstance(source, np.ndarray) and source.dtype.names:
        return _column_rows(work, {name: source[name] for name in source.dtype.names})
    if isinstance(source, Mapping):
        return _column_rows(work, source)
    if _is_pandas(source):
        work.db.register("given", with_index(source))
        return _rows(work, "given", "a table")
    if hasattr(source, "__arrow_c_stream__"):
        # As a bare stream, polars needs no pyarrow. A stream can be read only once.
        work.db.register("stream", source.__arrow_c_stream__())
        work.db.execute("create table given as from stream")
        return _rows(work, "given", "a table")
    if not isinstance(source, Iterable) or hasattr(source, "read"):
        raise ValueError("expected a path, a table, or an iterable of (src, dst, time) rows")
    return iterable_rows(work, source)


def with_index(table: Any) -> Any:
    """In pandas the time is often the index, so a named one becomes a column."""
    if not _is_pandas(table):
        return table
    named = [name for name in table.index.names if name and name not in table.columns]
    return table.reset_index(named) if named else table


def _is_pandas(table: Any) -> bool:
    return hasattr(table, "reset_index") and hasattr(table, "columns")


def _column_rows(work: Workspace, columns: Mapping[str, Any]) -> RawRows:
    if not all(isinstance(c, Sized) and not isinstance(c, str) for c in columns.values()):
        raise ValueError("a dict holds whole columns; put a single message in a list")
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(column)}" for name, column in columns.items())
        raise ValueError(f"the columns differ in length: {lengths}")
    if all(isinstance(c, np.ndarray) and c.dtype.kind in "iuf" for c in columns.values()):
        work.db.register("given", {name: np.ascontiguousarray(c) for name, c in columns.items()})
        return _rows(work, "given", "columns")
    # DuckDB would need pandas for an array of objects.
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return iterable_rows(work, rows, "columns")


def _rows(work: Workspace, table: str, kind: str) -> RawRows:
    types = work.types(f"from {table}")
    sample = work.all(f"select columns(*)::varchar from {table} limit 20")
    names, sql_types = list(types), list(types.values())
    columns = choose_columns(names, sample, work.options)
    for role, (at, *_) in columns.positions.items():
        name, sql_type = names[at], sql_types[at]
        if sql_type.startswith(("STRUCT", "MAP")) or (sql_type.endswith("]") and role != "dst"):
            raise ValueError(f"{role} cannot be the column {name!r}, which holds {sql_type}")
    ids, values = [], []
    for number, sql_type in enumerate(sql_types, 1):
        ids.append(_id(f"#{number}", sql_type))
        values.append(f"#{number}::varchar" if sql_type.startswith("ENUM") else f"#{number}")
    query = f"""
        select row_number() over () as line, {columns.select(ids, values)}, null::varchar as fault
        from {table}"""
    integers = [r for r in ("src", "dst") if _NUMERIC.match(sql_types[columns.positions[r][0]])]
    return columns.rows(query, kind, integers=integers)


def _id(value: str, sql_type: str) -> str:
    """A column with a gap turns into floats, so 1.0 is the id 1. A rounded one looks rounded."""
    if sql_type.endswith("]"):
        return f"[{_id('id', sql_type.rpartition('[')[0])} for id in {value}]"
    if sql_type.startswith(("FLOAT", "DOUBLE", "DECIMAL")):
        whole = f"try_cast({value} as hugeint)"
        limit = _EXACT_BELOW.get(sql_type, "null")
        return f"""case when not isfinite({value}) then null
            when abs({value}) >= {limit} then printf('%.5e', {value})
            when {value} = {whole} then {whole}::varchar else {value}::varchar end"""
    return f"decode({value})" if sql_type == "BLOB" else f"{value}::varchar"
