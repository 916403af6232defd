"""JSON Lines and JSON arrays. Python's iterables and mail are read by way of JSON Lines too.

DuckDB's own JSON Lines reader does not count blank lines, and keeps no text of a bad one.
"""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np

from streamlp.io.reading.columns import Columns, choose_columns, in_order
from streamlp.io.reading.options import Options, option
from streamlp.io.reading.parts import Part, joined_lines
from streamlp.io.reading.workspace import SAMPLE_ROWS, RawRows, Workspace, literal, numbered_lines

# JSON does not tell 1.0 from 1, until floats are too coarse for that. NaN is how Python writes a
# missing value.
_MACROS = """
    create or replace macro json_id(value) as case
        when starts_with(value, '"') then value ->> '$'
        when regexp_matches(value, '^-?\\de\\d') then replace(value, 'e', 'e+')
        when value::varchar not in ('null', 'NaN')
            then regexp_replace(value, '^(-?[0-8]?\\d{1,15})\\.0$', '\\1') end;
    create or replace macro json_ids(value) as
        if(starts_with(value, '['), [json_id(id) for id in value::json[]], [json_id(value)]);
    create or replace macro nested(value) as starts_with(value, '{') or starts_with(value, '[')"""


def json_rows(work: Workspace, parts: Sequence[Part]) -> Iterator[RawRows]:
    def chunks(part: Part) -> Iterator[str]:
        with part.text(work.options.encoding) as text:
            yield from iter(partial(text.read, 2**20), "")

    return _runs(work, parts, chunks, "JSON Lines", "line")


def array_rows(work: Workspace, parts: Sequence[Part]) -> Iterator[RawRows]:
    scratch = work.new_file()

    def chunks(part: Part) -> Iterator[str]:
        with part.text(work.options.encoding) as text, scratch.open("w", encoding="utf-8") as out:
            shutil.copyfileobj(text, out, 2**20)
        work.db.execute(f"""select replace(json, chr(10), ' ') || chr(10)
            from read_json_objects({literal(scratch)}, format = 'array')""")
        while records := work.db.fetchmany(SAMPLE_ROWS):
            yield "".join(record for (record,) in records)

    return _runs(work, parts, chunks, "a JSON array", "record")


def _runs(
    work: Workspace,
    parts: Sequence[Part],
    chunks: Callable[[Part], Iterator[str]],
    kind: str,
    unit: str,
) -> Iterator[RawRows]:
    """A part starts a new run if its first record has other names for the fields in use."""
    runs, before = list[list[Part]](), None
    for part in parts:
        names = _names_in_use(work, part) or before
        if not runs or (before and names != before):
            runs.append([])
        runs[-1].append(part)
        before = names
    for run in runs:
        lines, place = joined_lines(work, run, chunks, unit)
        with run[0].named_in_errors():
            rows = _rows(work, lines, kind)
        yield replace(rows, place=place)


def _names_in_use(work: Workspace, part: Part) -> str | None:
    with part.text(work.options.encoding) as text, suppress(ValueError, RecursionError):
        record, _ = json.JSONDecoder().raw_decode(text.read(2**16).lstrip("[ \t\n"))
        if not isinstance(record, dict):
            return "none"
        fields = {".".join(key): value for key, value in _fields(record)}
        headings = sorted(fields) if not work.options.order else list(fields)
        columns = choose_columns(headings, [[fields[name] for name in headings]], work.options)
        return repr([[headings[at] for at in found] for found in columns.positions.values()])
    return None


def message_rows(
    work: Workspace,
    messages: Sequence[tuple[Any, list[str], Any]],
    places: Sequence[tuple[int, str]],
    description: str,
    addressee: str,
) -> RawRows:
    """For a source that has no columns, such as mail: each (src, dst, time), and where it is."""
    if work.options.named or work.options.order:
        raise ValueError(f"{description.partition(' of ')[0]} has no columns to name")
    if not messages:
        raise ValueError(f"no messages in {description}")
    query = iterable_rows(replace(work, options=Options()), messages).query
    return RawRows(query, f"{description}; a message for each {addressee}", lambda n: places[n - 1])


def iterable_rows(work: Workspace, items: Iterable[Any], kind: str = "rows") -> RawRows:
    scratch = work.new_file()
    encode = json.JSONEncoder(default=_plain).encode
    with scratch.open("w", encoding="ascii", newline="\n") as out:
        for item in items:
            out.write(encode(item._asdict() if hasattr(item, "_asdict") else item) + "\n")
    return _rows(work, numbered_lines(scratch), kind, is_typed=True)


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


def _rows(work: Workspace, lines: str, kind: str, is_typed: bool = False) -> RawRows:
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
    return columns.rows(query, kind, integers=integers)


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
