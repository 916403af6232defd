"""From rows as found to a log: check every row, then sort the good ones."""

from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamlp.io.reading import ids
from streamlp.io.reading.log import STORED_ROW, MessageLog, Rejection
from streamlp.io.reading.misdated import move_misdated
from streamlp.io.reading.options import option
from streamlp.io.reading.timestamps import TimeReading, time_reading
from streamlp.io.reading.workspace import RawRows, Workspace, literal
from streamlp.stream.checks import LEAST_WEIGHT, MOST_WEIGHT
from streamlp.stream.times import time_zone
from streamlp.utils.formatting import Calendar, counted, printable

REJECTIONS_KEPT = 20
_FETCHED_AT_ONCE = 500_000


def sorted_log(work: Workspace, rows: RawRows) -> MessageLog:
    _load(work, rows)
    keyed = work.options.graph_column is not None or "graph" in work.options.order
    times = time_reading(work, rows.in_seconds)
    repair = ids.undo_floats(work, rows.is_in_parts)
    ids.number(work, keyed)
    repair += ids.drop_placeholders(work)
    _check(work, times, keyed)

    (rejected,) = work.one("select count(*) from rejected")
    first = work.all(f"select line, fault from rejected order by line limit {REJECTIONS_KEPT}")
    rejections = tuple(_rejection(rows, line, cause) for line, cause in first)
    (size,) = work.one("select count(*) from checked")
    rounded, line, cause = work.one(f"""
        select count(*), min(line), arg_min(fault, line) from rejected
        where ends_with(fault, {literal(ids.ROUNDED)})""")
    if rounded > size:  # the rest would be no fair sample
        raise ValueError(
            f"{_rejection(rows, line, cause)}. Most rows are like it, so none is skipped"
        )
    if not size:
        raise ValueError(f"no row can be read; {rejections[0]}" if rejected else "no messages")
    if rejected and not work.options.skip_bad_rows:
        these = f"all {rejected:,} bad rows" if rejected > 1 else "it"
        raise ValueError(
            f"{rejections[0]}. To leave {these} out, use {option('skip_bad_rows', True)}"
        )

    skipped = f"; {counted(rejected, 'bad row')} skipped" if rejected else ""
    calendar = _calendar(work, times)
    early, moved = move_misdated(work, rows, size, calendar)
    description = f"{work.name}: {rows.description}; {times.description}{repair}{skipped}{moved}"
    names, stored = ids.names(work, rows.integers), _sorted_rows(work, size)
    return MessageLog(
        stored, names, description, rejected, rejections, keyed, early, rows.two_kinds, calendar
    )


def _calendar(work: Workspace, times: TimeReading) -> Calendar:
    scattered = "select time from checked order by hash(line) limit 1001"
    (typical,) = work.one(f"select median(time) from ({scattered})")
    try:
        return Calendar.of(typical, times.unit, time_zone(work.options.time_zone))
    except KeyError:  # DuckDB also knows retired names, such as US/Pacific-New
        return Calendar.of(typical, times.unit)


def _rejection(rows: RawRows, line: int, cause: str) -> Rejection:
    line, place = rows.place(line)
    return Rejection(line, cause, printable(place))


def _load(work: Workspace, rows: RawRows) -> None:
    """Makes the table `raw`, with a row for each recipient."""
    recipients = "0 as part, dst"
    is_list = work.types(rows.query)["dst"].endswith("]")
    if is_list or work.options.dst_separator:
        listed = "dst" if is_list else "[dst]"
        if work.options.dst_separator:
            split = ids.split("ids", work.options.dst_separator)
            listed = f"flatten([{split} for ids in {listed}])"
            listed = f"[id for id in {listed} if trim(id) != '']"
        listed = f"if(len({listed}) > 0, {listed}, [null])"
        recipients = f"generate_subscripts({listed}, 1) as part, unnest({listed}) as dst"
    work.db.execute(f"""
        create table raw as
        select line, src, {recipients}, time, weight, graph::varchar as graph, fault
        from ({rows.query})""")


def _check(work: Workspace, times: TimeReading, keyed: bool) -> None:
    """Makes `checked`, the good rows as numbers, and `rejected`."""
    roles = ["src", "dst", "graph"] if keyed else ["src", "dst"]
    joins = " ".join(
        f"left join (from ids where is_key = {role == 'graph'}) as {role}_id"
        f" on {role}_id.id = raw.{role}"
        for role in roles
    )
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
                when not coalesce(amount between {LEAST_WEIGHT} and {MOST_WEIGHT}, false) then
                    'weight ' || shown(raw.weight)
                    || ' is not a positive number from {LEAST_WEIGHT} to {MOST_WEIGHT}'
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
        group by line;
        delete from checked where line in (select line from rejected)""")


def _sorted_rows(work: Workspace, size: int) -> NDArray[Any]:
    work.db.execute("""
        create table sorted as
        select src, dst, graph, time, weight from checked order by time, line, part;
        drop table checked""")
    with TemporaryFile() as file:
        for start in range(0, size, _FETCHED_AT_ONCE):
            stop = min(start + _FETCHED_AT_ONCE, size)
            query = f"select * from sorted where rowid >= {start} and rowid < {stop}"
            stored = np.empty(stop - start, STORED_ROW)
            for name, column in work.db.execute(query).fetchnumpy().items():
                stored[name] = column
            if len(stored) == size:
                return stored  # a small log need not hold a file open
            file.write(stored.data)
        file.flush()
        return np.asarray(np.memmap(file, STORED_ROW, "r"))
