"""Working out what the `time` column of the table `raw` holds, and how to get seconds from it."""

from itertools import product
from typing import NamedTuple

import duckdb

from streamlp.io.reading.options import option
from streamlp.io.reading.workspace import SAMPLE_ROWS, Workspace, literal
from streamlp.stream.times import ISO_DATE, SECONDS_PER_UNIT, TIME_LIMIT, UNIT_RATIOS, iso_date
from streamlp.utils.formatting import PLAUSIBLE_EPOCH

_UNIT_NAMES = {
    "ns": "nanoseconds",
    "us": "microseconds",
    "ms": "milliseconds",
    "s": "seconds",
    "min": "minutes",
    "h": "hours",
    "d": "days",
    "w": "weeks",
    "y": "years",
}
_TOO_MANY_SECONDS = 1e11  # over 3,000 years
_SPREADSHEET_DAYS = (30_000, 60_000)  # days from 1900 to 1982, and to 2064

# A spreadsheet saves a long number as it shows it, 1.71091E+12, and the other digits are lost.
_NUMBER = """if(
    contains(time::varchar, 'E+') and regexp_matches(time::varchar, '^\\d\\.\\d{1,5}E\\+(09|1)'),
    null, try_cast(time as double))"""
# A year such as 0001 or 9999 stands for no date. Alone, DuckDB's cast would take 11-03-24 for the
# year 11, and BST for Bangladesh's time.
_ISO_SHAPE = ISO_DATE.replace(r"\d{4}", r"[12]\d{3}", 1)
_IF_ISO = f"""if(regexp_full_match(time, '{_ISO_SHAPE}'),
    epoch_us(try_cast(%s as timestamptz)) / 1e6, null)"""
# The cast agrees with `iso_date` on the spellings that it knows, and is far quicker. So `iso_date`
# is asked last, and never about a number such as 20240313.
_USUAL_ISO = _IF_ISO % "time"
_OTHER_ISO = _IF_ISO % "if(try_cast(time as double) is null, iso_text(time), null)"
_ISO = f"coalesce({_USUAL_ISO}, {_OTHER_ISO})"
# Some systems put a narrow space before AM and PM.
_TIDY = "replace(replace(replace(time, chr(8239), ' '), ' GMT', ' +00'), ' UTC', ' +00')"
_YEAR_1000 = -3.06e10


def _spellings(patterns: list[str], separators: str) -> list[str]:
    return [pattern.replace("/", mark) for pattern, mark in product(patterns, separators)]


_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST = (
    _spellings(["%d/%m/%y", "%d/%m/%Y"], "/.-"),
    _spellings(["%m/%d/%y", "%m/%d/%Y"], "/.-"),
    _spellings(["%y/%m/%d"], "/-"),
)
_UNMISTAKABLE = [
    *_spellings(["%Y/%m/%d"], "-/."),
    *_spellings(["%d/%b/%y", "%d/%b/%Y", "%d/%B/%Y"], " -"),
    *(
        "%b %d, %Y",
        "%B %d, %Y",
        "%b %d %Y",
        "%B %d %Y",
        "%a, %d %b %Y",
        "%A, %B %d, %Y",
        "%A, %d %B %Y",
    ),
]
_CLOCK_BEFORE_YEAR = ["%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S %z %Y"]
_CLOCKS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p"]
_ENDINGS = ["", *map("".join, product([" ", ", ", " at "], _CLOCKS, ["", " %z"]))]


class TimeReading(NamedTuple):
    seconds: str  # SQL, null for a time that cannot be read
    description: str
    complaint: str  # what is said of such a time
    unit: str | None = None  # of numbers; dates have none


def time_reading(work: Workspace, in_seconds: bool) -> TimeReading:
    options, kind = work.options, work.types("from raw")["time"]
    zone = f"in {options.time_zone} unless they say otherwise"
    if kind.startswith(("TIMESTAMP", "DATE")):
        return TimeReading("epoch_us(time::timestamptz) / 1e6", f"dates, {zone}", "is not a date")
    if kind == "INTERVAL":
        return TimeReading("epoch(time)", "times as durations", "is not a duration", "s")
    work.db.create_function("iso_text", _iso_text)
    if options.date_format:
        seconds = _strptime([options.date_format], "time::varchar")
        try:
            work.types(f"select {seconds} from raw")
        except duckdb.Error as error:
            cause = str(error).splitlines()[0]
            raise ValueError(f"{option('date_format', options.date_format)}: {cause}") from None
        if kind == "VARCHAR" and not options.date_format.startswith("%Y"):
            seconds = f"coalesce({seconds}, {_ISO})"  # a spreadsheet may have rewritten only some
        complaint = f"does not fit {option('date_format', options.date_format)}"
        return TimeReading(seconds, f"dates as {options.date_format}, {zone}", complaint)
    unit = options.time_unit or ("s" if in_seconds else None)
    if kind != "VARCHAR":
        return _numbers(work, "try_cast(time as double)", unit)

    given = "from raw where time != '' and fault is null"
    work.db.execute(f"create table sample as select time {given} limit {SAMPLE_ROWS}")
    size, numbers = work.one("select count(*), count(try_cast(time as double)) from sample")
    if 2 * numbers >= size or options.time_unit:
        return _numbers(work, _NUMBER, unit)
    # A spelling that first comes late, such as midnight without a clock, has a length of its own.
    ends = f"select unnest([min(time), max(time)]) {given} group by length(time)"
    work.db.execute(f"insert into sample {ends} limit {SAMPLE_ROWS}")
    seconds, spelling = _dates(work)
    complaint = "is not a date as the others are" if spelling else "is not a number or a known date"
    complaint += f" ({option('date_format')} gives the spelling)"
    return TimeReading(seconds, f"{spelling}, {zone}", complaint)


def _iso_text(text: str) -> str:
    return str(iso_date(text) or "")


def _numbers(work: Workspace, number: str, unit: str | None) -> TimeReading:
    complaint = "is not a finite number written in full"
    if unit is None:
        unit = _evident_unit(work, number)
        # Else a few rows in another unit would land thousands of years from the rest.
        side = "<" if SECONDS_PER_UNIT[unit] >= 1 else ">="
        number = f"if(abs({number}) {side} {_TOO_MANY_SECONDS}, {number}, null)"
        complaint = f"is not a number of {_UNIT_NAMES[unit]} written in full"
        complaint += f" (see {option('time_unit')})"
    multiplier, divisor = UNIT_RATIOS[unit]
    seconds = f"{number} * {multiplier} / {divisor}"
    seconds = f"if(abs({seconds}) < {TIME_LIMIT}, {seconds}, null)"
    return TimeReading(seconds, f"times in {_UNIT_NAMES[unit]}", complaint, unit)


def _evident_unit(work: Workspace, number: str) -> str:
    """Seconds, unless the numbers plainly are something else."""
    numbers = f"(select {number} as number from raw where fault is null) where isfinite(number)"
    # The unit is the majority's, so that a stray value is a bad row and changes no other.
    size, large, years, days, digit_dates, example = work.one(f"""
        select count(*),
            count_if(abs(number) >= {_TOO_MANY_SECONDS}),
            count_if(number between 1800 and 2100 and number = floor(number)),
            count_if(number between {_SPREADSHEET_DAYS[0]} and {_SPREADSHEET_DAYS[1]}),
            count_if({_digit_date("number")} or {_digit_date("number / 1e4")}
                or {_digit_date("number / 1e6")}),
            first(number)
        from {numbers}""")
    if not size:
        return "s"
    nearly_all = 0.95 * size
    if years >= nearly_all:
        return "y"
    if digit_dates >= nearly_all:
        spelling = "%Y%m%d%H%M%S"[: len(f"{example:.0f}") - 2]
        raise ValueError(
            f"times such as {example:.0f} could be dates or plain numbers: "
            f"give {option('date_format', spelling)} or {option('time_unit')}"
        )
    if days >= nearly_all:
        raise ValueError(
            f"times such as {example:.10g} could be a spreadsheet's day numbers or seconds: "
            f"give {option('time_unit', 'd')} or {option('time_unit', 's')}"
        )
    if 2 * large <= size:
        return "s"
    for unit in ("ms", "us", "ns"):
        low, high = (bound / SECONDS_PER_UNIT[unit] for bound in PLAUSIBLE_EPOCH)
        (fitting,) = work.one(f"select count_if(number between {low} and {high}) from {numbers}")
        if 2 * fitting > size:
            return unit
    raise ValueError(
        f"times such as {example:.0f} are too large for seconds: give {option('time_unit')}"
    )


def _digit_date(number: str) -> str:
    """Whether a number reads as a date such as 20240311."""
    return f"""case when {number} between 19000101 and 21001231
        then floor({number} / 100) % 100 between 1 and 12 and floor({number}) % 100 between 1 and 31
        else false end"""


def _dates(work: Workspace) -> tuple[str, str]:
    """SQL for the seconds of dates held as text, and their spelling in words ("" if unknown)."""
    size, usual, iso = work.one(f"select count(*), count({_USUAL_ISO}), count({_ISO}) from sample")
    if usual == size:
        return _ISO, "ISO dates"

    shared = _formats_seen(work, _UNMISTAKABLE) + _fitting(work, _CLOCK_BEFORE_YEAR, [""])
    orders = [_formats_seen(work, dates) for dates in (_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST)]
    readings = {  # by the format that names each
        formats[0]: f"coalesce({_USUAL_ISO}, {_strptime(formats, _TIDY)})"
        for formats in [order + shared for order in orders if order] or [shared]
        if formats
    }
    if not readings:
        return _ISO, "ISO dates" if iso else ""

    # The whole column decides: the first day above 12 may come late.
    counts = ", ".join(f"count({seconds})" for seconds in readings.values())
    fits = dict(zip(readings, work.one(f"select {counts} from raw"), strict=True))
    best, *equals = (spelling for spelling in fits if fits[spelling] == max(fits.values()))
    for other in equals:
        differing = f"{readings[best]} is distinct from {readings[other]}"
        for (example,) in work.all(f"select shown(time) from raw where {differing} limit 1"):
            raise ValueError(
                f"the order of day, month and year in dates such as {example} is ambiguous: "
                f"give {option('date_format', best)} or {option('date_format', other)}"
            )
    return f"coalesce({readings[best]}, {_OTHER_ISO})", f"dates as {best}"


def _formats_seen(work: Workspace, dates: list[str]) -> list[str]:
    """The formats in the sample that start with one of these spellings of the date."""
    seen = _fitting(work, dates, _ENDINGS)
    return _fitting(work, [date + ending for date, ending in product(seen, _ENDINGS)], [""])


def _fitting(work: Workspace, starts: list[str], endings: list[str]) -> list[str]:
    """The starts that fit some of the sample with one of the endings, commonest first."""
    counts = [
        f"count({_strptime([start + ending for ending in endings], 'text')})" for start in starts
    ]
    (found,) = work.one(f"select [{', '.join(counts)}] from (select {_TIDY} as text from sample)")
    fits = {start: count for start, count in zip(starts, found, strict=True) if count}
    return sorted(fits, key=lambda start: -fits[start])


def _strptime(formats: list[str], text: str) -> str:
    formats = sorted(formats, key=lambda spelling: "%Y" in spelling)
    # In one list, DuckDB would give a date without a zone the offset of the row before it.
    kinds = ([literal(one) for one in formats if ("%z" in one) == has] for has in (False, True))
    tries = (f"try_strptime({text}, [{', '.join(kind)}])::timestamptz" for kind in kinds if kind)
    moment = f"coalesce({', '.join(tries)})"
    # %Y would take a two-digit year for one in antiquity: hence %y first, and the floor.
    return f"nullif(greatest(epoch_us({moment}) / 1e6, {_YEAR_1000}), {_YEAR_1000})"
