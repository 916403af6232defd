"""Training on only some of a crowd's messages. See `graph/crowds.py`.

A thousand votes for one bill are one piece of evidence about which bills get votes. A network
that trains on them all learns that year's destinations by heart, and is sure of them the next.
"""

from streamlp.compiled import Array, inline, subroutine
from streamlp.compiled.arithmetic import scramble, uniform
from streamlp.features.context import SenderContext, leave
from streamlp.graph.schema import Graph

_LEAST_LEARNED, _PER_DESTINATION = 256, 10  # messages of one timestamp


@subroutine
def learned_share(graph: Graph, context: SenderContext, messages: Array) -> float:
    """Of one timestamp's messages. Those of which it is below 1 are a crowd."""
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
def is_learned(graph: Graph, tick: int, share: float) -> bool:
    """Whether the stream's `tick`-th message is among that share."""
    return share == 1 or uniform(scramble(graph.totals[0].seed, tick), -4) < share
