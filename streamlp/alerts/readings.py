"""What the counts say of a message as it arrives: how far past its limit, and the facts to show."""

import numpy as np

from streamlp.alerts import signs
from streamlp.alerts.signs import EVIDENCE
from streamlp.compiled import Array, Record, inline, record
from streamlp.graph.links import find_pair, flow, is_known
from streamlp.graph.schema import NONE, Graph
from streamlp.graph.volumes import limits
from streamlp.graph.volumes.counting import count_message, new_contact_weight, note_writing
from streamlp.graph.volumes.limits import slack
from streamlp.graph.volumes.repeats import repeats_another
from streamlp.graph.volumes.schema import NEW_CONTACTS, RECEIVED, SENDERS, SENT
from streamlp.stream.times import DAY

_WAKING_TRICKLE = 8  # the most messages since a silence that count, for each recent one
_SMALL_PART = 1 / 8
_IDLE_WEIGHT, _WIDTH_WEIGHT = 0.25, 2.0  # bits for each doubling

READING = record(
    ratio="f4",  # the highest but for a fan-out's, which depends on surprises still to come
    evidence=EVIDENCE,
    fan_out_ratio="f4",
    fan_out=EVIDENCE,
    newest_share="f4",  # of this new contact among the latest
    destination="i4",  # the sign, if it is an unlikely one
    extra_bits="f4",  # to add to its surprise
    is_repeat="?",
)
NO_READINGS = np.empty(0, READING)


@inline
def count_arrival(
    graph: Graph, waiting: Array, index: Array, readings: Array, position: int
) -> None:
    """Count the last waiting message, and if there are `readings`, write that at `position`."""
    totals, message = graph.totals[0], waiting[-1]
    src, dst, time = np.int64(message.src), np.int64(message.dst), message.time
    if src == dst and not totals.self_links:
        return
    pair = find_pair(graph, src, dst) if is_known(graph, src) and is_known(graph, dst) else NONE
    idle = np.inf if pair == NONE else time - flow(graph.pairs[pair], src).last
    may_repeat = graph.volumes[src].sent.last == time == graph.volumes[dst].received.last
    is_repeat = may_repeat and (idle == 0 or repeats_another(index, waiting, totals.messages))
    is_new_link = pair == NONE and src != dst and not is_repeat
    is_new_sender = idle >= DAY and not is_repeat
    count_message(graph.norms[0], graph.volumes, message, is_repeat, is_new_link, is_new_sender)
    if not totals.directed:
        note_writing(graph.norms[0], graph.volumes[dst])
    if len(readings):
        reading = readings[position]
        reading.is_repeat, reading.destination = is_repeat, signs.TO_CONTACT
        if is_new_link:
            reading.destination = signs.TO_STRANGER if is_known(graph, dst) else signs.TO_NEWCOMER
        reading.extra_bits = _extra_bits(graph, src)
        _read_volumes(graph, message, reading)
        _read_fan_out(graph, message, is_new_link, reading)


@inline
def _extra_bits(graph: Graph, src: int) -> float:
    """A message out of the blue is odder. A mail to many often holds an unlikely recipient."""
    node = graph.nodes[src]
    idle = graph.totals[0].messages - max(node.sent.tick, node.received.tick)
    out_of_the_blue = np.log2(1 + idle) if is_known(graph, src) else 0.0
    return _IDLE_WEIGHT * out_of_the_blue - _WIDTH_WEIGHT * np.log2(graph.volumes[src].width)


@inline
def _read_volumes(graph: Graph, message: Record, reading: Record) -> None:
    norms, evidence = graph.norms[0], reading.evidence
    sender, receiver = graph.volumes[message.src], graph.volumes[message.dst]
    sent, received = sender.sent, receiver.received
    burst = _ratio(sent.all, slack(norms, SENT))
    flood = _ratio(received.all, slack(norms, RECEIVED))
    has_main_sender = 2 * receiver.lead > received.all.run > 1
    if has_main_sender and receiver.main_sender != message.src:  # then this one is a bystander
        flood = np.float32(0)
    senders = _ratio(received.fresh, slack(norms, SENDERS))
    effort = min(sender.effort, _WAKING_TRICKLE * sent.all.fast.count)
    waking = limits.waking_ratio(norms, sender, effort)

    reading.ratio = max(max(burst, flood), max(senders, waking))
    if waking >= max(burst, max(flood, senders)):
        _describe(graph, message.src, sent, sent.all, signs.WAKING, evidence)
        _count_days(sent, sent.all, sender.is_second_day, evidence)
        evidence.silence = sender.silent_seconds
    elif burst >= max(flood, senders):
        _describe(graph, message.src, sent, sent.all, signs.BURST, evidence)
    elif senders > flood:
        _describe(graph, message.dst, received, received.fresh, signs.MANY_SENDERS, evidence)
        if evidence.seconds >= DAY:  # in which a sender may have been counted twice
            _count_days(received, received.fresh, False, evidence)
    else:
        _describe(graph, message.dst, received, received.all, signs.FLOOD, evidence)
        if has_main_sender and 2 * receiver.lead > evidence.count:
            evidence.sign = signs.FLOOD_BY_SENDER


@inline
def _read_fan_out(graph: Graph, message: Record, is_new_link: bool, reading: Record) -> None:
    sender = graph.volumes[message.src]
    contacts = sender.sent.fresh
    _describe(graph, message.src, sender.sent, contacts, signs.FAN_OUT, reading.fan_out)
    if is_new_link:
        reading.fan_out_ratio = limits.ratio(contacts, slack(graph.norms[0], NEW_CONTACTS))
        reading.newest_share = new_contact_weight(sender) / contacts.fast.count


@inline
def _ratio(tally: Record, room: float) -> np.float32:
    """The slow count matters only while messages keep coming, not for a lone one hours later."""
    lasting = min(limits.slow_ratio(tally, room), np.float32(0.5) * tally.fast.count)
    return max(limits.fast_ratio(tally, room), lasting)


@inline
def _describe(
    graph: Graph, node: int, side: Record, tally: Record, sign: int, evidence: Record
) -> None:
    """By its run, unless that is a small part of the rise."""
    evidence.sign, evidence.usual = sign, _usual(graph, node, tally, side.day)
    is_sudden = tally.fast.count > tally.fast.usual + tally.run / 2 + 4
    is_much = is_sudden or tally.run >= _SMALL_PART * tally.slow.count
    if is_much and 2 * tally.run > tally.fast.count:
        evidence.count, evidence.seconds = tally.run, side.last - tally.began
    else:
        _count_days(side, tally, True, evidence)


@inline
def _count_days(side: Record, tally: Record, with_yesterday: bool, evidence: Record) -> None:
    evidence.count = tally.today + tally.yesterday * with_yesterday
    evidence.seconds = side.last - (side.day_before if with_yesterday else side.day)


@inline
def _usual(graph: Graph, node: int, tally: Record, until: float) -> float:
    """Its mean a day, from its first message on."""
    days = (until - graph.nodes[node].born) / DAY if is_known(graph, node) else 0.0
    return tally.earlier / max(days, 1.0) if days >= 1 or tally.earlier else np.nan
