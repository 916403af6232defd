"""Times and durations, as 64-bit seconds."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cache
from itertools import pairwise
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
from numpy.typing import NDArray

Time = float | datetime | date | np.datetime64 | timedelta | np.timedelta64
Duration = float | str | timedelta | np.timedelta64

HOUR = 3600.0
DAY = 24 * HOUR
YEAR = 365.25 * DAY
_TELLING = 17  # timestamps, whose shortest gap shows how coarse the times are
SECONDS_PER_UNIT = {
    "ns": 1e-9,
    "us": 1e-6,
    "ms": 1e-3,
    "s": 1.0,
    "min": 60.0,
    "h": HOUR,
    "d": DAY,
    "w": 7 * DAY,
    "y": YEAR,
}
# What a count of each unit is multiplied by, and then divided by, to give seconds. Dividing by
# 1000 is exact for whole seconds; multiplying by 0.001 is not.
UNIT_RATIOS = {
    unit: (length, 1.0) if length >= 1 else (1.0, float(round(1 / length)))
    for unit, length in SECONDS_PER_UNIT.items()
}
# ISO 8601 and its close relatives, in a syntax that DuckDB shares. The groups are the day, the
# clock and the zone. An abbreviation such as BST has several meanings, so it is no zone.
ISO_DATE = (
    r"\s*(\d{4}(?:[-/]\d\d?[-/]\d\d?|\d{4}|-?W\d\d(?:-?\d)?))"
    r"(?:[Tt ]((?:\d+:\d+:\d+|\d{6})[.,]\d*|[\d:]+)"
    r" ?(Z|UTC|GMT|[-+][\d:]*\d|[A-Z]\w+/[\w/]+)?)?\s*"
)
# Beyond this many seconds from the origin, a float64 can no longer tell one second from the next.
TIME_LIMIT = 2.0**53
_SECOND = np.timedelta64(1, "s")


def seconds(time: Any) -> float:
    """One time as seconds. A datetime counts from 1970, and is UTC unless it has a zone."""
    if type(time) in (float, int) and abs(time) < TIME_LIMIT:
        return float(time)
    if isinstance(time, datetime):
        time = time if time.tzinfo else time.replace(tzinfo=UTC)
        # Not `time.timestamp()`: pandas' rounds nanoseconds, where NumPy drops them.
        value = datetime.timestamp(time) if time == time else math.nan  # NaT is a datetime
    elif isinstance(time, date):
        value = datetime(time.year, time.month, time.day, tzinfo=UTC).timestamp()
    elif isinstance(time, np.datetime64):
        value = float(_since_1970(time))
    elif isinstance(time, timedelta | np.timedelta64):
        value = _elapsed(time)
    else:
        value = number(time, "time must be a number of seconds or a datetime")
    if not abs(value) < TIME_LIMIT:
        raise ValueError(f"time must be finite and within ±9e15 seconds, not {time!r}")
    return value


def seconds_array(times: NDArray[Any]) -> NDArray[np.float64]:
    """`seconds` of every item of an array."""
    if times.dtype.kind == "M":
        values = _since_1970(times)
    elif times.dtype.kind == "m":
        values = times / _SECOND
    elif times.dtype.kind in "iuf":
        values = times.astype(np.float64)
    else:
        return np.fromiter(map(seconds, times.tolist()), np.float64, len(times))
    for bad in times[~(np.abs(values) < TIME_LIMIT)][:1]:
        seconds(bad if times.dtype.kind in "Mm" else bad.item())
    return values


def parse_time(time: str | float, unit: str = "s") -> float:
    """Seconds from a number of these units, or from an ISO 8601 date, by default in UTC.

    >>> parse_time("1500", "ms"), parse_time("1970-01-02T00:00+01:00")
    (1.5, 82800.0)
    """
    multiplier, divisor = UNIT_RATIOS[unit]
    try:
        return float(time) * multiplier / divisor
    except ValueError:
        if moment := iso_date(str(time)):
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        raise ValueError("the time is neither a number nor an ISO 8601 date") from None


def iso_date(text: str) -> datetime | None:
    """The one reading of an ISO date, or None. It has a zone only if the text states one.

    >>> iso_date("2024/3/13 7:05 Europe/Berlin").isoformat()
    '2024-03-13T07:05:00+01:00'
    """
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        parts = re.fullmatch(ISO_DATE, text, re.ASCII)
    try:
        return _loose_date(*parts.groups("")) if parts else None
    except (ValueError, KeyError, OverflowError):
        return None


def _loose_date(day: str, clock: str, zone: str) -> datetime:
    """What Python refuses, such as slashes, single digits, 24:00 and a zone by name."""
    day = re.sub(r"\b\d\b", r"0\g<0>", day.replace("/", "-")) if "W" not in day else day
    whole, _, fraction = clock.replace(",", ".").partition(".")
    elapsed = _clock_time(whole) + timedelta(microseconds=int(fraction[:6].ljust(6, "0")))
    if elapsed > timedelta(days=1) or re.search(r":[6-9]\d", whole):
        raise ValueError("no time of day")
    moment = datetime.fromisoformat(day) + elapsed
    if "/" in zone:
        place = time_zone(zone)
        # Where the clocks change, the later of the two meanings: DuckDB's choice.
        return max((moment.replace(tzinfo=place, fold=fold) for fold in (0, 1)), key=seconds)
    if zone.startswith(("+", "-")):
        moment -= _clock_time(zone[1:]) * int(zone[0] + "1")
    return moment.replace(tzinfo=UTC) if zone else moment


def _clock_time(clock: str) -> timedelta:
    fields = clock.split(":") if ":" in clock else re.findall("..", clock)
    if len(fields) > 3 or (":" not in clock and len(clock) % 2):
        raise ValueError("no clock")
    return timedelta(seconds=sum(int(n or 0) * 60 ** (2 - at) for at, n in enumerate(fields)))


def time_zone(name: str) -> tzinfo:
    """The zone with a name such as Europe/Berlin, in any case. An unknown one is a KeyError."""
    return UTC if name.upper() == "UTC" else ZoneInfo(_zone_names()[name.lower()])


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def number(value: Any, complaint: str) -> float:
    """A number of any type as a float. Text is refused, even if it spells one."""
    try:
        if not isinstance(value, str | bytes):
            return float(value)
    except OverflowError:
        return math.inf
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{complaint}, not {value!r}")


def _elapsed(length: timedelta | np.timedelta64) -> float:
    return length.total_seconds() if isinstance(length, timedelta) else float(length / _SECOND)


def _since_1970(times: Any) -> Any:
    # Microseconds, like datetime, so that both spellings of a time give the same float.
    return (times.astype("datetime64[us]") - np.datetime64(0, "us")) / _SECOND


def duration(length: Duration, name: str = "duration") -> float:
    """A positive length of time as seconds, from a number, a timedelta or text such as "7d".

    >>> duration("90min")
    5400.0
    """
    if isinstance(length, timedelta | np.timedelta64):
        value = _elapsed(length)
    elif isinstance(length, str):
        match = re.fullmatch(r"\s*(\d+\.?\d*)\s*([a-z]*)\s*", length.lower())
        count, unit = match.groups() if match else ("0", "")
        value = parse_time(count, unit or "s") if unit in ("", *UNIT_RATIOS) else 0
    else:
        value = number(length, f"{name} must be a length of time such as 7d")
    if not 0 < value < math.inf:
        units = ", ".join(SECONDS_PER_UNIT)
        raise ValueError(f"{name} must be a positive length such as 7d ({units}), not {length!r}")
    return value


def coarse_gap(timestamps: Sequence[float]) -> float:
    """How far apart a stream's times are, if they are as coarse as hours or years; otherwise 0."""
    gap = min((b - a for a, b in pairwise(timestamps[-_TELLING:])), default=0.0)
    return gap if gap >= HOUR else 0.0
