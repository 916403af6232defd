"""Rows for the model of who sends next: its training groups, and its queries."""

import numpy as np

from streamlp.activity.forecast import Outlook, outlook
from streamlp.compiled import Array, Record, inline, prefetch, subroutine
from streamlp.compiled.arithmetic import decay, scramble, uniform
from streamlp.features.activity import describe_node, describe_stream
from streamlp.features.block import LEARN, Block
from streamlp.features.context import SenderContext, look_at
from streamlp.features.negatives import AS_NEGATIVES, assess
from streamlp.features.normalising import FULL_SIZE, add_sample
from streamlp.features.queries import add_queries, needs_own_sample
from streamlp.features.rows import add_group, clear, spread_blank
from streamlp.features.training import draw_group
from streamlp.graph import half_lives
from streamlp.graph.habits import weekday_of
from streamlp.graph.links import known_or_none
from streamlp.graph.pace import busyness, hour_of, hourly_factor
from streamlp.graph.schema import NONE, Graph
from streamlp.graph.update import age
from streamlp.stream.times import DAY, HOUR

_FIRST_LEARNED = 16  # so few messages teach nothing, and a tiny graph is spared their rows
_ALL_LEARNED, _LEAST_SHARE = 4096, 1 / 4  # it learns from every message at first, then a share
_HOUR_DOUBT, _WEEKDAY_DOUBT = 5.0, 10.0  # active hours that a node is taken to share with everyone
_BURST_DOUBT = 6.0  # active hours in which it is taken to have had no burst
_SHARE_AT_WORK = 0.5  # of all hours, so that sleeping at night does not pass for sending in bursts


@inline
def build_sender_example(
    graph: Graph, context: SenderContext, message: Record, tick: int, block: Block
) -> None:
    """For some messages, write the real sender's row and those of a few negatives."""
    totals, seed = graph.totals[0], ~scramble(graph.totals[0].seed, tick)
    if tick < _FIRST_LEARNED or (message.src == message.dst and not totals.self_links):
        return
    if uniform(seed, -2) < max(_ALL_LEARNED / tick, _LEAST_SHARE):
        sender = message.src if totals.directed or uniform(seed, -1) < 0.5 else message.dst
        look_at(graph, context, message.time, 0)
        size = draw_group(graph, context, int(np.int64(sender)), seed, block)
        if size:
            _write(graph, context, add_group(block, context, LEARN, size), block)


@inline
def ask_about_sender(
    graph: Graph, context: SenderContext, turn: Array, query: int, block: Block
) -> None:
    """Write the rows that give the chance of this sender being the next, once per message."""
    look_at(graph, context, turn[0].time, 0)
    if needs_own_sample(graph, context.moment[0], block.fill[0]):
        _write(graph, context, add_sample(graph, context, FULL_SIZE, block), block)
    group = add_queries(graph, context, block, query, len(turn))
    sender = known_or_none(graph, turn[0].src)
    for row in range(group.start, group.stop):
        assess(graph, context, sender, AS_NEGATIVES, block.candidates[row])
    _write(graph, context, group, block)


@subroutine
def _write(graph: Graph, context: SenderContext, group: Record, block: Block) -> None:
    for position in range(group.start, group.stop):
        if block.candidates[position].node != NONE:
            prefetch(graph.habits, block.candidates[position].node)
    clear(block.values[group.start])
    describe_stream(graph, context, block.rows[group.start])
    then = outlook(graph.pace[0], group.time, graph.totals[0].last)
    block.rows[group.start].stream_gap = then.gap
    group.is_boosted = group.kind != LEARN
    spread_blank(block, group)
    for position in range(group.start, group.stop):
        number, row = int(np.int64(block.candidates[position].node)), block.rows[position]
        block.candidates[position].boost = 0
        if number != NONE:
            describe_node(graph, context, number, row)
            _pass_over(graph.nodes[number], then, row)
            _describe_sending(graph.nodes[number], graph.habits[number], group.time, then, row)
            _describe_timing(graph.pace[0], graph.habits[number], group.time, row)
            if group.is_boosted:
                block.candidates[position].boost = then.ahead * _burst(graph.nodes[number], row)


@inline
def _burst(node: Record, row: Record) -> float:
    """The logarithm of how many turns come with one that ends a silence.

    A forecast describes every node as idle, so the network foresees only those first turns. A
    node that is merely busy has many turns an hour too, and they do not count.
    """
    turns = row.messages_months * node.sent.turns / max(node.sent.count, 1)
    half_life = half_lives.HABITS[3]
    hours = half_life / (HOUR * np.log(2)) * (1 - decay(row.node_age, half_life))
    at_work = _SHARE_AT_WORK * hours + 1
    steadily = at_work * -np.expm1(-turns / at_work)  # the hours that they would fill by chance
    return np.log(max((steadily + _BURST_DOUBT) / (row.hours_months + _BURST_DOUBT), 1))


@inline
def _pass_over(node: Record, then: Outlook, row: Record) -> None:
    """Make the row what it would be then, if only other nodes had been active."""
    time, messages = then.time, then.messages
    row.sent_age, row.received_age = age(time, node.sent.last), age(time, node.received.last)
    row.node_age = age(time, node.born)
    row.idle_messages += messages
    fast, medium = decay(messages, half_lives.FAST), decay(messages, half_lives.MEDIUM)
    row.sent_fast, row.received_fast = row.sent_fast * fast, row.received_fast * fast
    row.sent_medium, row.received_medium = row.sent_medium * medium, row.received_medium * medium
    row.courted_medium *= medium


@inline
def _describe_sending(
    node: Record, habits: Record, time: float, then: Outlook, row: Record
) -> None:
    minutes = decay(age(time, node.sent.last), half_lives.HABITS[0])
    silence = age(then.time, node.sent.last)
    day = decay(silence, half_lives.HABITS[1])
    week, months = decay(silence, half_lives.HABITS[2]), decay(silence, half_lives.HABITS[3])
    row.messages_minutes = habits.messages[0] * minutes
    row.messages_day, row.hours_day = habits.messages[1] * day, habits.hours[1] * day
    row.messages_week, row.hours_week = habits.messages[2] * week, habits.hours[2] * week
    row.messages_months, row.hours_months = habits.messages[3] * months, habits.hours[3] * months
    row.owes = np.uint32(node.received.turns - habits.received_turns)
    row.last_width, row.sent_novelty = node.width, node.sent.novelty


@inline
def _describe_timing(pace: Record, habits: Record, time: float, row: Record) -> None:
    """Times that are coarser than an hour, or than a day, show no such habit."""
    hour, by_hour = hour_of(time) % 24, habits.by_hour
    daily = hourly_factor(pace, hour)
    if pace.least_gap <= HOUR:
        near = by_hour[hour - 1] / 4 + by_hour[hour] / 2 + by_hour[(hour + 1) % 24] / 4
        usual = (hourly_factor(pace, hour - 1) + hourly_factor(pace, hour + 1)) / 4 + daily / 2
        row.hour_fit = _fit(near, usual, by_hour, _HOUR_DOUBT)
    if pace.least_gap <= DAY:
        today, usual = habits.by_weekday[weekday_of(time)], busyness(pace, time) / daily
        row.weekday_fit = _fit(np.float64(today), usual, habits.by_weekday, _WEEKDAY_DOUBT)


@inline
def _fit(count: float, usual: float, tally: Array, doubt: float) -> float:
    """The logarithm of a node's share of a place in its tally, over the stream's."""
    total = np.int32(0)
    for place in range(len(tally)):
        total += np.int32(tally[place])
    return np.log2(np.float32((count * len(tally) / usual + doubt) / (total + doubt)))
