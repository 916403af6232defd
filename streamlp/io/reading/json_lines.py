"""JSON Lines and JSON arrays. Python's iterables and mail are read by way of JSON Lines too.

DuckDB's own JSON Lines reader does not count blank lines, and keeps no text of a bad one.
"""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from typing import Any, TextIO

import numpy as np

from streamlp.io.reading.columns import Columns, choose_columns, in_order
from streamlp.io.reading.options import option
from streamlp.io.reading.workspace import SAMPLE_ROWS, RawRows, Workspace, literal, numbered_lines

# JSON does not tell 1.0 from 1, until floats are too coarse for that. NaN is how Python writes a
# missing value.
_MACROS = """
    create macro json_id(value) as case
        when starts_with(value, '"') then value ->> '$'
        when regexp_matches(value, '^-?\\de\\d') then replace(value, 'e', 'e+')
        when value::varchar not in ('null', 'NaN')
            then regexp_replace(value, '^(-?[0-8]?\\d{1,15})\\.0$', '\\1') end;
    create macro json_ids(value) as
        if(starts_with(value, '['), [json_id(id) for id in value::json[]], [json_id(value)]);
    create macro nested(value) as starts_with(value, '{') or starts_with(value, '[')"""


def json_rows(work: Workspace, text: TextIO, is_array: bool) -> RawRows:
    scratch = work.folder / "json"
    with scratch.open("w", encoding="utf-8", newline="\n") as out:
        shutil.copyfileobj(text, out, 2**20)
    if not is_array:
        return _rows(work, numbered_lines(scratch), "JSON Lines", "line")
    items = f"read_json_objects({literal(scratch)}, format = 'array')"
    query = f"select row_number() over () as line, json::varchar as text from {items}"
    return _rows(work, query, "a JSON array", "record")


def iterable_rows(work: Workspace, items: Iterable[Any], kind: str = "rows") -> RawRows:
    scratch = work.folder / "json"
    encode = json.JSONEncoder(default=_plain).encode
    with scratch.open("w", encoding="ascii", newline="\n") as out:
        for item in items:
            out.write(encode(item._asdict() if hasattr(item, "_asdict") else item) + "\n")
    return _rows(work, numbered_lines(scratch), kind, "row", is_typed=True)


def _plain(value: Any) -> Any:
    if value is None or str(value) in ("NaT", "<NA>"):
        return None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, np.datetime64):
        return str(value.astype("datetime64[us]"))
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if hasattr(value, "keys"):
        return dict(value)
    return list(value) if isinstance(value, Iterable) else str(value)


def _rows(work: Workspace, lines: str, kind: str, unit: str, is_typed: bool = False) -> RawRows:
    lines = f"select * from ({lines}) where text[1] = '{{' or trim(text, ' \t') != ''"
    pointers, columns = _columns(work, lines)
    if "weight" not in columns.positions and "/weight" not in pointers and not work.options.order:
        # Weights are optional, so the first one may come after the sample.
        columns.positions["weight"] = [len(pointers)]
        pointers.append("/3" if pointers[0] == "/0" else "/weight")
    used = sorted({at for found in columns.positions.values() for at in found})
    value = {at: f"found[{index}]" for index, at in enumerate(used, 1)}
    role = {name: value[found[0]] for name, found in columns.positions.items()}
    time = " || ' ' || ".join(f"({value[at]} ->> '$')" for at in columns.positions["time"])
    paths = ", ".join(literal(pointers[at]) for at in used)
    work.db.execute(_MACROS)
    query = f"""
        select line, json_id({role["src"]}) as src, json_ids({role["dst"]}) as dst, {time} as time,
            {role.get("weight", "null::json")} ->> '$' as weight,
            json_id({role.get("graph", "null::json")}) as graph,
            case
                when found is null then 'not valid JSON: ' || shown(text)
                when nested({role["src"]}) then 'src ' || shown({role["src"]}) || ' is not one id'
                when nested({role["dst"]}) then if(
                    list_bool_or([nested(id) for id in
                        coalesce(try_cast({role["dst"]} as json[]), [{role["dst"]}])]),
                    'dst ' || shown({role["dst"]}) || ' is not an id or a list of ids', null)
            end as fault
        from (select *, try(json_extract(text, [{paths}])) as found from ({lines}))"""
    # Ids from a text file are text, as they are in CSV.
    ends = ("src", "dst") if is_typed else ()
    integers = [e for e in ends if _are_numbers(work, lines, pointers[columns.positions[e][0]])]
    return columns.rows(query, kind, place=f"{unit} {{}}".format, integers=integers)


def _are_numbers(work: Workspace, lines: str, pointer: str) -> bool:
    """Whether a field's first ids that are all digits were given as numbers, not as text."""
    first = f"select try(text -> {literal(pointer)}) as id from ({lines}) limit {SAMPLE_ROWS}"
    query = f"""select bool_or(regexp_matches(id, '(^|[[,])-?\\d'))
        and not bool_or(regexp_matches(id, '"-?[1-9]\\d*"')) from ({first})"""
    return bool(work.one(query)[0])


def _columns(work: Workspace, lines: str) -> tuple[list[str], Columns]:
    """A JSON pointer for each field of the first records, and the fields' roles."""
    first = work.all(f"select text, line, shown(text) from ({lines}) limit {SAMPLE_ROWS}")
    records = []
    for text, *_ in first:
        with suppress(ValueError, RecursionError):
            records.append(json.loads(text))
    objects = [dict(_fields(record)) for record in records if isinstance(record, dict)]
    arrays = [record for record in records if isinstance(record, list)]
    if not objects and not arrays:
        if not first:
            raise ValueError("no messages")
        raise ValueError(
            f"row {first[0][1]} is {first[0][2]}, not a whole record; each message needs a line or "
            "a list item of its own, with src, dst and time"
        )
    if len(arrays) > len(objects):
        width = max(map(len, arrays))
        # Rows follow `learn_one`'s arguments unless `columns` says otherwise.
        order = work.options.order or ["src", "dst", "time", "weight"][:width]
        if not work.options.order and (work.options.named or width not in (3, 4)):
            raise ValueError(
                f"rows have {width} items and no names; they are (src, dst, time) or (src, dst, "
                f"time, weight), unless {option('columns')} lists them in another order"
            )
        return [f"/{at}" for at in range(width)], in_order(order, width)
    keys = list(dict.fromkeys(key for fields in objects for key in fields))
    sample = [[fields.get(key) for key in keys] for fields in objects]
    pointers = [
        "".join("/" + name.replace("~", "~0").replace("/", "~1") for name in key) for key in keys
    ]
    return pointers, choose_columns([".".join(key) for key in keys], sample, work.options)


def _fields(record: dict[str, Any], *parents: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, *parents, key)
        else:
            yield (*parents, key), value
