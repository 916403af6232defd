"""Applying one message to the graph, in time that does not depend on the graph's size."""

import math

import numpy as np

from streamlp.compiled import Record, inline
from streamlp.compiled.arithmetic import decay, scramble
from streamlp.graph import half_lives
from streamlp.graph.embeddings import learn_embeddings, start_embeddings
from streamlp.graph.habits import note_sending
from streamlp.graph.links import add_pair, find_pair, flow, is_known
from streamlp.graph.pace import count_message
from streamlp.graph.schema import CONTACTS, MOST_COUNTED, NONE, RECENT, Graph
from streamlp.graph.steps import mark_active
from streamlp.stream.times import DAY

LONG_AGO = 2.0**32  # the age, in seconds, of what never happened
_PACE_KEPT = 0.5 ** (1 / half_lives.SLOW)
_NODE_MEMORY = 16  # a node's running shares average over about this many messages
_STREAM_MEMORY = 512


@inline
def age(now: float, then: float) -> float:
    return min(now - then, LONG_AGO)


@inline
def on_the_dial(time: float) -> tuple[np.float32, np.float32]:
    """The time of day as a point on the unit circle."""
    days = time / DAY
    angle = np.float32(2 * math.pi * (days - math.floor(days)))
    return np.cos(angle), np.sin(angle)


@inline
def destination_pool(graph: Graph) -> int:
    return 1 if graph.totals[0].bipartite else 0


@inline
def apply(graph: Graph, message: Record) -> None:
    totals, src, dst = graph.totals[0], np.int64(message.src), np.int64(message.dst)
    is_predicted = src != dst or totals.self_links
    _advance_stream(totals, message.time, not is_known(graph, dst), is_predicted)
    if is_predicted:
        count_message(graph.pace[0], message.time)
    for node, pool in ((src, 0), (dst, destination_pool(graph))):
        if not is_known(graph, node):
            _introduce(graph, node, pool, message.time)
        _note_activity(graph, node)

    pair = find_pair(graph, src, dst)
    is_new = pair == NONE
    if is_new:
        pair = add_pair(graph, src, dst)
    if src != dst:
        mark_active(graph, pair, message.time)
        graph.nodes[src].strength += message.weight
        graph.nodes[dst].strength += message.weight
        if flow(graph.pairs[pair], src).last != message.time:  # not a mere copy
            learn_embeddings(graph, graph.pairs[pair], is_new)
        move_to_front(graph, dst, src, pair)
        was_recent = move_to_front(graph, src, dst, pair)
        sender = graph.nodes[src]
        sender.strays = _blend(sender.strays, not was_recent, sender.sent.count + 1, _NODE_MEMORY)
        totals.recent_share = _blend(totals.recent_share, was_recent, totals.links, _STREAM_MEMORY)

    for direction in range(1 if totals.directed or src == dst else 2):
        ends = (dst, src) if direction else (src, dst)
        _record(graph, ends[0], ends[1], graph.pairs[pair], message, is_new and src != dst)
    totals.messages += 1


@inline
def _advance_stream(totals: Record, time: float, to_newcomer: bool, is_predicted: bool) -> None:
    if time != totals.last:
        totals.day_x, totals.day_y = on_the_dial(time)
        totals.pace_seconds += time - totals.last if totals.messages else 0
        totals.last = time
    totals.pace_messages = totals.pace_messages * _PACE_KEPT + is_predicted
    totals.pace_seconds *= _PACE_KEPT
    share = totals.newcomer_share
    totals.newcomer_share = _blend(share, to_newcomer, totals.messages, _STREAM_MEMORY)


@inline
def _introduce(graph: Graph, number: int, pool: int, time: float) -> None:
    node, totals = graph.nodes[number], graph.totals[0]
    node.key = scramble(~totals.seed, totals.arrivals) | np.uint64(1)
    totals.arrivals += 1
    node.born, node.pool, node.queued = time, pool, -RECENT - 1
    node.strays, node.sent_gap = 1, LONG_AGO
    for traffic in (node.sent, node.received):
        traffic.last, traffic.partner, traffic.novelty = -np.inf, NONE, 1
    for rank in range(CONTACTS):
        graph.contacts[number, rank] = graph.contact_pairs[number, rank] = NONE
    start_embeddings(graph, number)
    graph.members[graph.pools[pool].size, pool] = number
    graph.pools[pool].size += 1


@inline
def _note_activity(graph: Graph, number: int) -> None:
    node, totals = graph.nodes[number], graph.totals[0]
    seen = node.sent.count + node.received.count + 1
    node.day_x = _blend(node.day_x, totals.day_x, seen, 4 * _NODE_MEMORY)
    node.day_y = _blend(node.day_y, totals.day_y, seen, 4 * _NODE_MEMORY)

    pool = graph.pools[node.pool]
    if pool.queued - node.queued <= RECENT:
        graph.recent[node.pool, node.queued % RECENT] = NONE
    graph.recent[node.pool, pool.queued % RECENT] = number
    node.queued = pool.queued
    pool.queued += 1


@inline
def move_to_front(graph: Graph, node: int, contact: int, pair: int) -> bool:
    """Make a contact the node's most recent, and say whether it was a recent one already."""
    contacts, pairs = graph.contacts[node], graph.contact_pairs[node]
    moving, moving_pair = contact, pair
    for rank in range(CONTACTS):
        contacts[rank], moving = moving, contacts[rank]
        pairs[rank], moving_pair = moving_pair, pairs[rank]
        if moving == contact or moving == NONE:  # noqa: SIM109 (a tuple compiles to a loop)
            break
    return moving == contact


@inline
def _record(graph: Graph, src: int, dst: int, pair: Record, message: Record, is_new: bool) -> None:
    sender, receiver, tick = graph.nodes[src], graph.nodes[dst], graph.totals[0].messages
    sent, received = sender.sent, receiver.received
    note_sending(graph.habits[src], sender, message.time, age(message.time, sent.last))
    if message.time != sent.last:
        _begin_turn(sender, dst, message.time)
    idle = tick - received.tick
    receiver.courted_medium = receiver.courted_medium * decay(idle, half_lives.MEDIUM) + is_new
    receiver.courted_slow = receiver.courted_slow * decay(idle, half_lives.SLOW) + is_new
    for traffic, partner in ((sent, dst), (received, src)):
        _count_traffic(traffic, message.time, tick, is_new)
        traffic.partner = partner

    out, back = flow(pair, src), flow(pair, dst)
    if message.time != out.last:
        sender.width += 1
        out.gap, out.width = age(message.time, out.last), 1
        turns = np.uint32(sent.turns - out.sent_turn)
        out.fast = out.fast * decay(turns, half_lives.FLOW_TURNS) + 1
        out.timed = out.timed * decay(out.gap, half_lives.FLOW_SECONDS) + 1
        out.replies += back.unanswered > 0
        out.unanswered = min(out.unanswered + 1, MOST_COUNTED)
    back.unanswered = 0
    out.last, out.sent_turn, out.received_turn = message.time, sent.turns, received.turns
    out.weight += message.weight
    out.count += 1


@inline
def _begin_turn(sender: Record, dst: int, time: float) -> None:
    seen, memory = np.int64(sender.sent.turns) + 1, 2 * _NODE_MEMORY
    sender.repeats = _blend(sender.repeats, dst == sender.sent.partner, seen, memory)
    sender.replies = _blend(sender.replies, dst == sender.received.partner, seen, memory)
    sender.sent_gap, sender.width = age(time, sender.sent.last), 0


@inline
def _count_traffic(traffic: Record, time: float, tick: int, is_new: bool) -> None:
    idle = tick - traffic.tick
    traffic.fast = traffic.fast * decay(idle, half_lives.FAST) + 1
    traffic.medium = traffic.medium * decay(idle, half_lives.MEDIUM) + 1
    traffic.slow = traffic.slow * decay(idle, half_lives.SLOW) + 1
    traffic.novelty = _blend(traffic.novelty, is_new, traffic.count + 1, _NODE_MEMORY)
    traffic.turns += time != traffic.last
    traffic.last, traffic.tick = time, tick
    traffic.count += 1


@inline
def _blend(mean: float, value: float, seen: int, memory: int) -> float:
    """A plain mean while there are few values, then an exponential one."""
    # The floor keeps a mean of endless zeros away from denormal floats, which are very slow.
    return mean + (value + 1e-12 - mean) / min(seen + 1, memory)
