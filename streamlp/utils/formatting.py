"""Numbers, times and ids as people read them, in the terminal and on pages."""

import math
from datetime import UTC, datetime

NOTHING = "–"
# Times from 1971 to 2128 are taken for dates; others count from the log's own origin.
_DATES = (3e7, 5e9)


def figure(value: float) -> str:
    return NOTHING if math.isnan(value) else f"{value:.3f}"


def percent(share: float) -> str:
    return NOTHING if math.isnan(share) else f"{share:.1%}"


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


def moment(time: float, first: float, last: float) -> str:
    """One time of a log that runs from `first` to `last`.

    >>> moment(1.7e9, 1.6e9, 1.8e9), moment(1234.5, 0, 9000)
    ('2023-11-14 22:13 UTC', '1,234.5 s')
    """
    if _DATES[0] <= first and last < _DATES[1]:
        return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC"
    return f"{time:,.15g} s"


def printable(text: object) -> str:
    r"""The text with its control characters spelled out, so that it cannot steer a terminal.

    >>> print(printable("zoë\x1b[2J"))
    zoë\x1b[2J
    """
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))
