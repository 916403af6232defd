"""Rows dated far ahead of the rest.

Once sorted they would come last, and no message would follow to take the clock back. So here it is
their place in the source, or today's date, that speaks against the leap.
"""

import time

from streamlp.io.reading.workspace import RawRows, Workspace
from streamlp.stream.clock import IMPLAUSIBLE, REMEMBERED, is_wild
from streamlp.stream.times import DAY, YEAR
from streamlp.utils.formatting import Calendar, counted, printable

_FEW, _SMALL_SHARE = 3, 0.01  # rows: more are a real gap, unless two signs speak against it


def move_misdated(work: Workspace, rows: RawRows, size: int, calendar: Calendar) -> tuple[int, str]:
    """Gives them a neighbouring row's time. Returns their number, and a remark that names one."""
    start = _first_wrong_time(work, size)
    if start is None:
        return 0, ""
    wrong = f"from checked where time >= '{start}'::double"
    count, line, dated = work.one(
        f"select count(distinct line), min(line), arg_min(time, line) {wrong}"
    )
    # The earlier neighbour stays the same as a file grows, at whichever end.
    work.db.execute(f"""
        create table sound as select line, time from checked where time < '{start}'::double;
        update checked set time = moved.time from (
            select wrong.line, least(above.time, below.time) as time
            from (select distinct line {wrong}) as wrong
            asof left join sound as above on above.line < wrong.line
            asof left join sound as below on below.line > wrong.line
        ) as moved where moved.line = checked.line;
        drop table sound""")
    example = f"{printable(rows.place(line)[1])}: {calendar.moment(dated)}"
    remark = f"{counted(count, 'row')} dated far ahead ({example}) moved to a neighbour's time"
    return count, f"; {remark}"


def _first_wrong_time(work: Workspace, size: int) -> float | None:
    """Against a leap speak its end in the future, its rows' place amid others, and its size."""
    latest = work.all(f"select distinct time from checked order by time desc limit {REMEMBERED}")
    times, tomorrow = [one for (one,) in reversed(latest)], time.time() + DAY
    for place in range(max(len(times) // 2, 1), len(times)):
        before, after = times[place - 1], times[place]
        is_leap, leap = is_wild(times, place, before, size), after - before
        is_future = before <= tomorrow < after and (is_leap or leap > YEAR)
        is_implausible = tomorrow < after and leap > IMPLAUSIBLE
        if not (is_future or is_implausible or (is_leap and leap > YEAR)):
            continue
        first, top, bottom = work.one(
            f"select min(time), min(line), max(line) from checked where time < '{after}'::double"
        )
        count, are_amid = work.one(
            f"select count(distinct line), bool_or(line between {top} and {bottom}) from checked"
            f" where time >= '{after}'::double"
        )
        signs = is_future + (are_amid and (is_future or leap > before - first)) + 2 * is_implausible
        if signs and count <= (size / 2 if signs > 1 else max(_FEW, size * _SMALL_SHARE)):
            return after
    return None
