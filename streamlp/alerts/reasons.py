"""An alert's evidence in words. They hold no id, so a forgotten one leaves no trace in them."""

import math
from functools import lru_cache

import numpy as np

from streamlp.alerts import signs
from streamlp.compiled import Array
from streamlp.utils.formatting import counted, duration

UNLIKELY_DESTINATION = "unlikely destination"
_MESSAGES, _NEW_CONTACTS = "message", "new contact"
# By sign: the cause, what is counted, and the sentence.
_WORDS = {
    signs.TO_NEWCOMER: (
        UNLIKELY_DESTINATION,
        _NEW_CONTACTS,
        "wrote to an id never seen before, against odds of {odds}; {habit}",
    ),
    signs.TO_STRANGER: (
        UNLIKELY_DESTINATION,
        _NEW_CONTACTS,
        "wrote to a stranger, against odds of {odds}; {habit}",
    ),
    signs.TO_CONTACT: (
        UNLIKELY_DESTINATION,
        _NEW_CONTACTS,
        "wrote to an earlier contact, against odds of {odds}",
    ),
    signs.BURST: ("burst", _MESSAGES, "{count} {things}{span}; {usual}"),
    signs.FAN_OUT: ("fan-out", _NEW_CONTACTS, "{count} {things}{span}; {usual}"),
    signs.WAKING: (
        "waking",
        _MESSAGES,
        "{count} {things}{span} after {silence} of silence; {usual}",
    ),
    signs.FLOOD_BY_SENDER: (
        "flood",
        _MESSAGES,
        "sent most of the {count} {things} that one destination got{span}; {its_usual}",
    ),
    signs.FLOOD: ("flood", _MESSAGES, "got {count} {things}{span}; {usual}"),
    signs.MANY_SENDERS: ("flood", "sender", "heard from {count} {things}{span}; {usual}"),
}
_CAUSES = np.array([cause for _, (cause, *_) in sorted(_WORDS.items())], object)
_PERIODS = {"a second": 86_400, "a minute": 1440, "an hour": 24, "a day": 1, "a week": 1 / 7}
_PERIODS |= {"a month": 12 / 365.25, "a year": 1 / 365.25}


def causes(evidence: Array) -> Array:
    return _CAUSES[evidence["sign"]]


def reasons(evidence: Array) -> list[str]:
    usual = np.nan_to_num(evidence["usual"], nan=-1)  # NaN would never be found in the cache
    columns = [evidence[name] for name in ("count", "sign", "seconds", "silence", "bits")]
    rows = zip(*(column.tolist() for column in (*columns, usual)), strict=True)
    return [f"{count:,}".join(_around_count(count == 1, *facts)) for count, *facts in rows]


@lru_cache(256)  # in a flood, only the count differs from one alert to the next
def _around_count(
    is_one: bool, sign: int, seconds: float, silence: float, bits: float, usual: float
) -> list[str]:
    _, noun, sentence = _WORDS[sign]
    span = f" in {duration(seconds)}" if seconds else " at once"
    words = {
        "things": noun if is_one else f"{noun}s",
        "span": "" if is_one else span,
        "usual": _usually(usual),
        "its_usual": "that id is new" if usual < 0 else f"for that id, {_usually(usual)}",
        "habit": _usually(usual, noun),
        "silence": duration(silence),
        "odds": f"{float(f'{2 ** min(bits, 64):.2g}'):,.0f} to 1",
    }
    return [part.format(**words) for part in sentence.split("{count}")]


def _usually(per_day: float, noun: str = "") -> str:
    """
    >>> _usually(1 / 7), _usually(50), _usually(0.5, "new contact")
    ('usually 1 a week', 'usually 50 a day', 'usually 4 new contacts a week')
    """
    if per_day < 0:
        return "the account is new"
    if per_day == 0:
        return f"no {noun}s before" if noun else "none before"
    for period, days_per in _PERIODS.items():
        count = math.floor(per_day / days_per + 0.5)
        if per_day / days_per >= (0.95 if days_per <= 1 else 10):
            return f"usually {counted(count, noun) if noun else f'{count:,}'} {period}"
    return f"usually under {counted(1, noun) if noun else 1} a year"
