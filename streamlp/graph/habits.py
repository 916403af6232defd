"""Each node's habits as a sender: how much it has sent lately, and at which hours and weekdays."""

from streamlp.compiled import Array, Record, inline
from streamlp.compiled.arithmetic import decay
from streamlp.graph import half_lives
from streamlp.graph.pace import hour_of

_MOST_TALLIED = 63  # then a whole tally is halved, so that old habits fade


@inline
def note_sending(habits: Record, sender: Record, time: float, silence: float) -> None:
    """Call it before the sender's own record moves on."""
    is_new_hour = not sender.sent.count or hour_of(time) != hour_of(sender.sent.last)
    for scale, half_life in enumerate(half_lives.HABITS):
        kept = decay(silence, half_life)
        habits.messages[scale] = habits.messages[scale] * kept + 1
        habits.hours[scale] = habits.hours[scale] * kept + is_new_hour
    # An hour is tallied once it is over, or a burst under way would pass for a habit.
    if is_new_hour and sender.sent.count:
        _tally(habits.by_hour, hour_of(sender.sent.last) % 24)
        _tally(habits.by_weekday, weekday_of(sender.sent.last))
    habits.received_turns = sender.received.turns


@inline
def weekday_of(time: float) -> int:
    return hour_of(time) // 24 % 7


@inline
def _tally(counts: Array, place: int) -> None:
    counts[place] += 1
    if counts[place] > _MOST_TALLIED:
        for other in range(len(counts)):
            counts[other] >>= 1
