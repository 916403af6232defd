"""Moving the newest messages back in time, once their dates have turned out to be wrong."""

from streamlp.compiled import Array, inline, kernel
from streamlp.graph.links import find_pair, last_contact, neighbours
from streamlp.graph.pace import rewind_pace
from streamlp.graph.schema import CONTACTS, NONE, RECENT, Graph
from streamlp.graph.steps import move_back, recount, step_of
from streamlp.graph.update import LONG_AGO, on_the_dial
from streamlp.graph.volumes.mending import rewind_account, rewind_stream


@kernel
def rewind(graph: Graph, waiting: Array, time: float) -> None:
    """Date every message after `time` at `time`. The cost follows their number, as a rule."""
    rewind_stream(graph.norms[0], graph.volumes, time)
    for message in waiting:
        message.time = min(message.time, time)
        for node in (message.src, message.dst):
            rewind_account(graph.norms[0], graph.volumes[node], time)
    totals = graph.totals[0]
    if totals.last <= time:
        return
    for pool in range(2):
        queued, found_all = graph.pools[pool].queued, False
        for position in range(queued - 1, max(queued - RECENT, 0) - 1, -1):
            node = graph.recent[pool, position % RECENT]
            if node != NONE and not _rewind_node(graph, node, time):
                found_all = True
                break
        for position in range(0 if found_all else graph.pools[pool].size):
            _rewind_node(graph, graph.members[position, pool], time)
    totals.last = time
    totals.day_x, totals.day_y = on_the_dial(time)
    since, messages = _recent_stretch(graph)
    totals.pace_seconds = totals.pace_messages * ((time - since) / messages)
    rewind_pace(graph.pace[0], time, since, messages)


@inline
def _rewind_node(graph: Graph, number: int, time: float) -> bool:
    """False if it has no message after `time`."""
    node = graph.nodes[number]
    if max(node.sent.last, node.received.last) <= time:
        return False
    rewind_account(graph.norms[0], graph.volumes[number], time)
    node.sent_gap = _shortened(node.sent_gap, node.sent.last - time)
    node.born = min(node.born, time)
    for traffic in (node.sent, node.received):
        traffic.last = min(traffic.last, time)

    _rewind_pair(graph, find_pair(graph, number, number), time)
    oldest = graph.contact_pairs[number, CONTACTS - 1]
    if oldest == NONE or last_contact(graph.pairs[oldest]) < time:
        for pair in graph.contact_pairs[number]:
            _rewind_pair(graph, pair, time)
    else:  # more links than its recent contacts may be ahead
        for neighbour in neighbours(graph, number):
            _rewind_pair(graph, find_pair(graph, number, neighbour), time)
    if node.step > step_of(graph, time):
        recount(graph, number, step_of(graph, time))
    return True


@inline
def _rewind_pair(graph: Graph, number: int, time: float) -> None:
    if number != NONE and last_contact(graph.pairs[number]) > time:
        pair = graph.pairs[number]
        if pair.low != pair.high:
            move_back(graph, number, step_of(graph, time))
        for flow in (pair.up, pair.down):
            flow.gap, flow.last = _shortened(flow.gap, flow.last - time), min(flow.last, time)


@inline
def _shortened(gap: float, lead: float) -> float:
    return max(gap - lead, 0.0) if lead > 0 and gap < LONG_AGO else gap


@inline
def _recent_stretch(graph: Graph) -> tuple[float, int]:
    """When the longest idle of the recently active nodes was active, and the messages since."""
    totals, queued = graph.totals[0], graph.pools[0].queued
    for position in range(max(queued - RECENT, 0), queued):
        number = graph.recent[0, position % RECENT]
        if number != NONE:
            node = graph.nodes[number]
            latest = node.sent if node.sent.last > node.received.last else node.received
            return latest.last, totals.messages - latest.tick
    return totals.last, 1
