"""Numbers, times and ids as people read them, in the terminal and on pages."""

import math
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Literal, NamedTuple

NOTHING = "–"
LENGTHS = {"year": 365.25 * 86_400, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}
PLAUSIBLE_EPOCH = (6e8, 4.2e9)  # seconds from 1970 to about 1989, and to 2103
_1970 = datetime(1970, 1, 1, tzinfo=UTC)


def figure(value: float) -> str:
    return NOTHING if math.isnan(value) else f"{value:.3f}"


def percent(share: float) -> str:
    return NOTHING if math.isnan(share) else f"{share:.1%}"


def share(value: float) -> str:
    """A percentage for a sentence: whole, unless that would hide how near to 0 or 100 it is.

    >>> share(0.4804), share(0.034), share(0.000123), share(0.9962), share(1)
    ('48%', '3.4%', '0.012%', '99.6%', '100%')
    """
    if 0 < value < 0.0995:
        return f"{value:.{-1 - math.floor(math.log10(value))}%}"
    if 0.99 < value < 1:
        return f"{value:.{-2 - math.floor(math.log10(1 - value))}%}"
    return NOTHING if math.isnan(value) else f"{value:.0%}"


def counted(count: float, noun: str, zero: str = "0") -> str:
    """
    >>> counted(1, "link"), counted(1200, "link"), counted(0, "link", zero="no")
    ('1 link', '1,200 links', 'no links')
    """
    return f"{f'{count:,.0f}' if count else zero} {noun}{'' if count == 1 else 's'}"


def compact(value: float) -> str:
    """
    >>> compact(0.25), compact(20_000), compact(1_500_000)
    ('0.25', '20k', '1.5M')
    """
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.4g}{letter}"
    return f"{value:.4g}"


def duration(seconds: float) -> str:
    """In the largest unit that it fills, with a decimal only while that matters.

    >>> duration(90), duration(3599), duration(14 * 86_400), duration(0.25)
    ('1.5 minutes', '1 hour', '14 days', '0.25 seconds')
    """
    for unit, length in LENGTHS.items():
        count = round(seconds / length, 1 if seconds < 10 * length else 0)
        if seconds >= 0.99 * length:
            return f"{count:,g} {unit}{'' if count == 1 else 's'}"
    return f"{seconds:.2g} seconds"


class Calendar(NamedTuple):
    """How one stream's times are told: as dates, or as a count from its own origin.

    >>> Calendar.of(1.7e9).moment(1.7e9), Calendar.of(5e7).moment(93_786_455)
    ('2023-11-14 22:13 UTC', 'day 1,085, 11:47')
    """

    kind: Literal["dates", "years", "days", "seconds"] = "dates"
    zone: tzinfo = UTC

    @classmethod
    def of(cls, typical: float, unit: str | None = "s", zone: tzinfo = UTC) -> "Calendar":
        """From a time amid the stream, and the unit that it was written in: None for dates."""
        counts_seconds = unit in ("s", "ms", "us", "ns")
        if unit is None or (counts_seconds and PLAUSIBLE_EPOCH[0] <= typical < PLAUSIBLE_EPOCH[1]):
            return cls("dates", zone)
        if unit == "y":
            return cls("years")
        return cls("seconds" if counts_seconds and abs(typical) < LENGTHS["hour"] else "days")

    def moment(self, time: float) -> str:
        return self._told(time, "%Y-%m-%d %H:%M %Z", ", %H:%M")

    def day(self, time: float) -> str:
        """`moment` without the time of day."""
        return self._told(time, "%Y-%m-%d", "")

    def _told(self, time: float, date: str, clock: str) -> str:
        if self.kind == "years":
            return f"{round(time / LENGTHS['year'], 2):g}"
        if self.kind == "seconds":
            return f"{time:,.15g} s"
        if self.kind == "dates":
            with suppress(OverflowError):  # past the year 9999
                return (_1970 + timedelta(seconds=time)).astimezone(self.zone).strftime(date)
        days, rest = divmod(time, LENGTHS["day"])
        return f"day {days:,.0f}{(_1970 + timedelta(seconds=rest)).strftime(clock)}"


def printable(text: object) -> str:
    r"""The text with its control characters spelled out, so that it cannot steer a terminal.

    >>> print(printable("zoë\x1b[2J"))
    zoë\x1b[2J
    """
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))
