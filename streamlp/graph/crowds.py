"""Crowds: timestamps with very many messages to each destination, such as a year of votes.

The order of a crowd's messages is that of some file, and says nothing of who was active last.
"""

from streamlp.compiled import Array, Record, inline, subroutine
from streamlp.compiled.arithmetic import decay
from streamlp.graph import half_lives
from streamlp.graph.schema import Graph

_ALL_FAST = 1 / (1 - 0.5 ** (1 / half_lives.FAST))  # what all nodes' fast counts add up to


@subroutine
def level(graph: Graph, crowd: Array) -> None:
    """Make all in a crowd just applied equally recent, and give its messages equal weights."""
    totals = graph.totals[0]
    directions, tick = 1 if totals.directed else 2, totals.messages - 1
    for message in crowd:
        for direction in range(directions):
            sender, receiver = _ends(graph, message, direction)
            receiver.courted_medium *= decay(tick - receiver.received.tick, half_lives.MEDIUM)
            receiver.courted_slow *= decay(tick - receiver.received.tick, half_lives.SLOW)
            for traffic in (sender.sent, receiver.received):
                traffic.medium *= decay(tick - traffic.tick, half_lives.MEDIUM)
                traffic.slow *= decay(tick - traffic.tick, half_lives.SLOW)
                traffic.fast, traffic.tick = 0, tick
    medium, slow = _mean_weight(crowd, half_lives.MEDIUM), _mean_weight(crowd, half_lives.SLOW)
    for position, message in enumerate(crowd):
        later = len(crowd) - 1 - position
        for direction in range(1 if message.src == message.dst else directions):
            sender, receiver = _ends(graph, message, direction)
            for traffic in (sender.sent, receiver.received):
                traffic.fast += _ALL_FAST / len(crowd)
                traffic.medium = max(traffic.medium + medium - decay(later, half_lives.MEDIUM), 0)
                traffic.slow += slow - decay(later, half_lives.SLOW)


@inline
def _mean_weight(crowd: Array, half_life: float) -> float:
    """Of one of its messages in a decayed count, just after the last of them."""
    kept = 0.5 ** (1 / half_life)
    return (1 - kept ** len(crowd)) / (1 - kept) / len(crowd)


@inline
def _ends(graph: Graph, message: Record, direction: int) -> tuple[Record, Record]:
    src, dst = graph.nodes[message.src], graph.nodes[message.dst]
    return (dst, src) if direction else (src, dst)
