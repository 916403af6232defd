"""From rows as found to a log: check every row, then sort the good ones."""

from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamlp.formatting import counted
from streamlp.reading.log import RECORD, MessageLog, Rejection
from streamlp.reading.timestamps import TimeReading, time_reading
from streamlp.reading.workspace import Rows, Workspace, literal

REJECTIONS_KEPT = 20
_FETCHED_AT_ONCE = 500_000
_BLANKS = literal(" \t\n\r\x1e\xa0\u200b\ufeff")


def sorted_log(work: Workspace, rows: Rows) -> MessageLog:
    _load(work, rows)
    keyed = work.options.graph_column is not None or "graph" in work.options.order
    times = time_reading(work, rows.in_seconds)
    repair = _undo_floats(work)
    _number_ids(work, keyed)
    _check(work, times, keyed)

    (rejected,) = work.one("select count(*) from rejected")
    first = work.all(f"select line, fault from rejected order by line limit {REJECTIONS_KEPT}")
    rejections = tuple(Rejection(line, cause, rows.place(line)) for line, cause in first)
    (size,) = work.one("select count(*) from checked anti join rejected using (line)")
    if not size:
        raise ValueError(f"no row can be read; {rejections[0]}" if rejected else "no messages")
    if rejected and not work.options.skip_bad_rows:
        these = f"all {rejected:,} bad rows" if rejected > 1 else "it"
        raise ValueError(f"{rejections[0]}. To leave {these} out, use --skip-bad-rows")

    skipped = f"; {counted(rejected, 'bad row')} skipped" if rejected else ""
    description = f"{work.name}: {rows.description}; {times.description}{repair}{skipped}"
    names = work.db.execute("select name from names order by number").fetchnumpy()["name"]
    return MessageLog(
        _sorted_records(work, size), np.asarray(names), description, rejected, rejections, keyed
    )


def _load(work: Workspace, rows: Rows) -> None:
    """Makes the table `raw`, with a row for each recipient."""
    recipients = "0 as part, dst"
    is_list = work.types(rows.query)["dst"].endswith("]")
    if is_list or work.options.dst_separator:
        listed = "dst" if is_list else "[dst]"
        if work.options.dst_separator:
            split = f"string_split(ids, {literal(work.options.dst_separator)})"
            listed = f"flatten([{split} for ids in {listed}])"
            listed = f"[id for id in {listed} if trim(id) != '']"
        listed = f"if(len({listed}) > 0, {listed}, [null])"
        recipients = f"generate_subscripts({listed}, 1) as part, unnest({listed}) as dst"
    work.db.execute(f"""
        create table raw as
        select line, src, {recipients}, time, weight, graph::varchar as graph, fault
        from ({rows.query})""")


def _undo_floats(work: Workspace) -> str:
    """pandas saves a column that had a gap as 7.0, 8.0, while the other still says 7, 8."""

    def is_all(role: str, pattern: str) -> bool:
        others = f"from raw where {role} != '' and not regexp_full_match({role}, '{pattern}')"
        return not work.all(f"{others} limit 1")

    for role, other in (("src", "dst"), ("dst", "src")):
        if is_all(role, r"\d+\.0") and is_all(other, r"\d+"):
            work.db.execute(f"update raw set {role} = {role}[:-3]")
            return f"; {role} without its .0, to match {other}"
    return ""


def _number_ids(work: Workspace, keyed: bool) -> None:
    """Makes `names`, and `ids` from each spelling to its number. Each id is tidied only once."""
    keys = "union select graph from raw" if keyed else ""
    work.db.execute(f"""
        create table spellings as
        select id, nfc_normalize(trim(id, {_BLANKS})) as name
        from (select src as id from raw union select dst from raw {keys}) where id is not null;

        create table names as
        select name, (row_number() over () - 1)::integer as number
        from (select distinct name from spellings);

        create table ids as
        select id, number, case
            when name = '' then 'is empty'
            when contains(name, chr(65533)) then
                shown(name) || ' has bytes that are no text; give the file''s --encoding'
            when regexp_matches(name, '[^\\t\\P{{Cc}}]') then
                shown(name) || ' holds a line break or another control character'
            when regexp_matches(name, '@[\\w.-]+>? *[;,].*@') then
                shown(name) || ' holds several addresses; --dst-separator splits destinations'
            end as fault
        from spellings join names using (name);
        drop table spellings""")


def _check(work: Workspace, times: TimeReading, keyed: bool) -> None:
    """Makes `checked`, which is all numbers but for each row's fault, and `rejected`."""
    roles = ["src", "dst", "graph"] if keyed else ["src", "dst"]
    joins = " ".join(f"left join ids as {role}_id on {role}_id.id = raw.{role}" for role in roles)
    id_faults = ", ".join(
        f"if({role} is null, '{role} is missing', '{role} ' || {role}_id.fault)" for role in roles
    )
    work.db.execute(f"""
        create table checked as
        select line, part, src_id.number as src, dst_id.number as dst,
            {"graph_id.number" if keyed else "0"} as graph, seconds as time, amount as weight,
            coalesce(raw.fault, {id_faults}, case
                when seconds is null then if(
                    coalesce(trim(raw.time::varchar), '') = '',
                    'time is missing',
                    'time ' || shown(raw.time) || ' ' || {literal(times.complaint)})
                when not coalesce(amount > 0 and isfinite(amount), false) then
                    'weight ' || shown(raw.weight) || ' is not a positive number'
                end) as fault
        from (
            select *, {times.seconds} as seconds,
                if(weight is null or trim(weight::varchar) = '', 1, try_cast(weight as double))
                    as amount
            from raw
        ) as raw {joins};
        drop table raw;
        drop table ids;

        create table rejected as
        select line, arg_min(fault, part) as fault from checked where fault is not null
        group by line""")


def _sorted_records(work: Workspace, size: int) -> NDArray[Any]:
    work.db.execute("""
        create table sorted as
        select src, dst, graph, time, weight from checked anti join rejected using (line)
        order by time, line, part;
        drop table checked""")
    with TemporaryFile() as file:
        for start in range(0, size, _FETCHED_AT_ONCE):
            stop = min(start + _FETCHED_AT_ONCE, size)
            query = f"select * from sorted where rowid >= {start} and rowid < {stop}"
            records = np.empty(stop - start, RECORD)
            for name, column in work.db.execute(query).fetchnumpy().items():
                records[name] = column
            if len(records) == size:
                return records  # a small log need not hold a file open
            file.write(records.data)
        file.flush()
        return np.asarray(np.memmap(file, RECORD, "r"))
