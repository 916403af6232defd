"""Rows dated far ahead of the rest.

Once sorted they would come last, and no message would follow to take the clock back. So here it is
their place in the source, or today's date, that speaks against the leap.
"""

import time

from streamlp.io.reading.workspace import RawRows, Workspace
from streamlp.stream.clock import REMEMBERED, is_wild
from streamlp.stream.times import DAY, YEAR
from streamlp.utils.formatting import counted, moment

_FEW, _SMALL_SHARE = 3, 0.01  # timestamps, or of the messages: any more are a real gap


def move_misdated(work: Workspace, rows: RawRows, size: int) -> tuple[int, str]:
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
    example = f"{rows.place(line)}: {moment(dated, dated, dated)}"
    remark = f"{counted(count, 'row')} dated far ahead ({example}) moved to a neighbour's time"
    return count, f"; {remark}"


def _first_wrong_time(work: Workspace, size: int) -> float | None:
    latest = work.all(f"select distinct time from checked order by time desc limit {REMEMBERED}")
    times, tomorrow = [one for (one,) in reversed(latest)], time.time() + DAY
    most = max(_FEW, int(size * _SMALL_SHARE))
    for place in range(len(times) - min(most, len(times) // 2), len(times)):
        before, after = times[place - 1], times[place]
        is_leap = is_wild(times, place, before, size)
        if before <= tomorrow < after and (is_leap or after - before > YEAR):
            return after
        if is_leap and after - before > YEAR and _are_out_of_place(work, before, after, most):
            return after
    return None


def _are_out_of_place(work: Workspace, before: float, after: float, most: int) -> bool:
    """Whether the leap is longer than all the rest of the log, and its few rows stand amid that."""
    first, top, bottom = work.one(
        f"select min(time), min(line), max(line) from checked where time < '{after}'::double"
    )
    count, are_amid = work.one(
        f"select count(distinct line), bool_or(line between {top} and {bottom}) from checked"
        f" where time >= '{after}'::double"
    )
    return after - before > before - first and count <= most and are_amid
