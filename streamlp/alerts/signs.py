"""The signs of an attack, and the facts that are kept of one. `reasons.py` has their words."""

from typing import Any

from numba.extending import register_jitable

from streamlp.compiled import record

SIGNS = (
    TO_NEWCOMER,
    TO_STRANGER,
    TO_CONTACT,
    BURST,
    FAN_OUT,
    WAKING,
    FLOOD_BY_SENDER,
    FLOOD,
    MANY_SENDERS,
) = range(9)

EVIDENCE = record(
    sign="i4",
    count="u4",
    seconds="f4",  # in which they came
    usual="f4",  # of them a day, or NaN if the account has no earlier day
    silence="f4",  # before a waking, in seconds
    bits="f4",  # the surprise of an unlikely destination
)


@register_jitable
def is_of_one_message(sign: Any) -> Any:
    """These two also take arrays of signs."""
    return sign <= TO_CONTACT


@register_jitable
def is_of_destination(sign: Any) -> Any:
    """Whether the incident is that of the destination's account, not the sender's."""
    return sign >= FLOOD
