"""An alert's evidence in words. They hold no id, so a forgotten one leaves no trace in them."""

import math
from functools import lru_cache

import numpy as np

from streamlp.alerts import readings
from streamlp.compiled import Array
from streamlp.utils.formatting import counted, duration

UNLIKELY_DESTINATION = "unlikely destination"
_MESSAGES, _NEW_CONTACTS = "message", "new contact"
# By sign: the cause, what is counted, and the sentence.
_WORDS = {
    readings.TO_NEWCOMER: (
        UNLIKELY_DESTINATION,
        _NEW_CONTACTS,
        "wrote to an id never seen before, against odds of {odds}; {habit}",
    ),
    readings.TO_STRANGER: (
        UNLIKELY_DESTINATION,
        _NEW_CONTACTS,
        "wrote to a stranger, against odds of {odds}; {habit}",
    ),
    readings.TO_CONTACT: (
        UNLIKELY_DESTINATION,
        _NEW_CONTACTS,
        "wrote to an earlier contact, against odds of {odds}",
    ),
    readings.BURST: ("burst", _MESSAGES, "{count} {span}; {usual}"),
    readings.FAN_OUT: ("fan-out", _NEW_CONTACTS, "{count} {span}; {usual}"),
    readings.WAKING: ("waking", _MESSAGES, "{count} {span} after {silence} of silence; {usual}"),
    readings.FLOOD_BY_SENDER: (
        "flood",
        _MESSAGES,
        "its destination got {count} {span}; {usual}",
    ),
    readings.FLOOD: ("flood", _MESSAGES, "got {count} {span}; {usual}"),
    readings.MANY_SENDERS: ("flood", "sender", "heard from {count} {span}; {usual}"),
}
_CAUSES = np.array([cause for _, (cause, *_) in sorted(_WORDS.items())], object)
_PERIODS = {"a second": 86_400, "a minute": 1440, "an hour": 24, "a day": 1, "a week": 1 / 7}
_PERIODS |= {"a month": 12 / 365.25, "a year": 1 / 365.25}


def causes(evidence: Array) -> Array:
    return _CAUSES[evidence["sign"]]


def reasons(evidence: Array) -> list[str]:
    return [
        _around_count(sign, count == 1, seconds, usual, detail).replace("#", f"{count:,}")
        for sign, count, seconds, usual, detail in zip(*_columns(evidence), strict=True)
    ]


def _columns(evidence: Array) -> list[list[float]]:
    usual = np.nan_to_num(evidence["usual"], nan=-1)  # NaN would never be found in the cache
    columns = evidence["sign"], evidence["count"], evidence["seconds"], usual, evidence["detail"]
    return [column.tolist() for column in columns]


@lru_cache(256)  # in a flood, only the count differs from one alert to the next
def _around_count(sign: int, is_one: bool, seconds: float, usual: float, detail: float) -> str:
    _, noun, sentence = _WORDS[sign]
    return sentence.format(
        count=f"# {noun}{'' if is_one else 's'}",
        span=f"in {duration(seconds)}" if seconds else "at once",
        usual=_usually(usual),
        habit=_usually(usual, noun),
        silence=duration(detail),
        odds=f"{float(f'{2 ** min(detail, 64):.2g}'):,.0f} to 1",
    ).replace(" at once", "" if is_one else " at once")


def _usually(per_day: float, noun: str = "") -> str:
    """
    >>> _usually(1 / 7), _usually(50), _usually(0.5, "new contact")
    ('usually 1 a week', 'usually 50 a day', 'usually 4 new contacts a week')
    """
    if per_day < 0:
        return "this is its first day"
    if per_day == 0:
        return f"no {noun}s on earlier days" if noun else "none on earlier days"
    for period, days_per in _PERIODS.items():
        count = math.floor(per_day / days_per + 0.5)
        if per_day / days_per >= (0.95 if days_per <= 1 else 10):
            return f"usually {counted(count, noun) if noun else f'{count:,}'} {period}"
    return f"usually under {counted(1, noun) if noun else 1} a year"
