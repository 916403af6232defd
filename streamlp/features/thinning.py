"""Training on only some of a crowd's messages. See `graph/crowds.py`.

A thousand votes for one bill are one piece of evidence about which bills get votes. A network
that trains on them all learns that year's destinations by heart, and is sure of them the next.
"""

from streamlp.compiled import Array, inline, subroutine
from streamlp.compiled.arithmetic import scramble, uniform
from streamlp.features.context import SenderContext, leave
from streamlp.graph.schema import NONE, Graph

_LEAST_LEARNED, _PER_DESTINATION = 256, 16  # messages of one timestamp
_GOLDEN = (5**0.5 - 1) / 2


@subroutine
def learned_share(graph: Graph, context: SenderContext, messages: Array) -> float:
    """Of one timestamp's messages. It is below 1 if they are a crowd."""
    if len(messages) <= _LEAST_LEARNED:
        return 1.0
    leave(graph, context)  # to borrow its marks
    destinations = 0
    for message in messages:
        destinations += not context.marks[message.dst].place
        context.marks[message.dst].place = 1
    for message in messages:
        context.marks[message.dst].place = 0
    return min(max(_LEAST_LEARNED, _PER_DESTINATION * destinations) / len(messages), 1.0)


@inline
def next_learned(graph: Graph, done: int, count: int, share: float) -> int:
    """Which of `count` messages to learn after so many are `done`, or NONE past their share.

    Golden steps cover a sorted crowd evenly, so the weights do not end tuned to its last rows.
    """
    if share == 1:
        return done
    if done >= share * count:
        return NONE
    totals = graph.totals[0]
    start = uniform(scramble(totals.seed, totals.messages), -4)
    return int((start + done * _GOLDEN) % 1 * count)
