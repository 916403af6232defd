"""What the counts say of a message as it arrives: how far past its limit, and the facts to show."""

import numpy as np

from streamlp.compiled import Record, inline, record
from streamlp.graph import volumes
from streamlp.graph.links import find_pair, flow, is_known
from streamlp.graph.schema import NONE, Graph
from streamlp.graph.volumes import fast_ratio, slack, slow_ratio
from streamlp.stream.times import DAY

# The signs of an attack. `reasons.py` has each one's cause and words.
(
    TO_NEWCOMER,
    TO_STRANGER,
    TO_CONTACT,
    BURST,
    FAN_OUT,
    WAKING,
    FLOOD_BY_SENDER,
    FLOOD,  # from here on, the destination is the account
    MANY_SENDERS,
) = range(9)

EVIDENCE = record(
    sign="i4",
    count="u4",
    seconds="f4",  # in which they came
    usual="f4",  # of them a day, or NaN if the account has no earlier day
    detail="f4",  # the seconds of silence before, or the bits of surprise
)
READING = record(
    ratio="f4",  # the highest but for a fan-out's, which depends on surprises still to come
    evidence=EVIDENCE,
    fan_out_ratio="f4",
    fan_out=EVIDENCE,
    newest_share="f4",  # of this new contact among the latest
    destination="i4",  # TO_NEWCOMER, TO_STRANGER or TO_CONTACT
    width="i4",
)
NO_READINGS = np.empty(0, READING)


@inline
def count_arrival(graph: Graph, message: Record, readings: np.ndarray, position: int) -> None:
    """Count a message, and if there are `readings`, write its own."""
    totals, src, dst = graph.totals[0], np.int64(message.src), np.int64(message.dst)
    if src == dst and not totals.self_links:
        return
    pair = find_pair(graph, src, dst) if is_known(graph, src) and is_known(graph, dst) else NONE
    is_new_link = pair == NONE and src != dst
    is_new_today = pair == NONE or message.time - flow(graph.pairs[pair], src).last > DAY
    norms = graph.norms[0]
    is_first = volumes.count_message(norms, graph.volumes, message, is_new_link, is_new_today)
    if not totals.directed:  # its other end is not silent either
        graph.volumes[dst].active_at = norms.active
    if len(readings):
        reading = readings[position]
        reading.destination = TO_STRANGER if is_known(graph, dst) else TO_NEWCOMER
        if not is_new_link:
            reading.destination = TO_CONTACT
        _read_volumes(graph, message, is_new_today and is_first, reading)
        _read_fan_out(graph, message, is_new_link and is_first, reading)


@inline
def _read_volumes(graph: Graph, message: Record, is_new_today: bool, reading: Record) -> None:
    norms, sender = graph.norms[0], graph.volumes[message.src]
    sent, received = sender.sent, graph.volumes[message.dst].received
    burst = _ratio(sent.all, slack(norms, volumes.SENT))
    flood = _ratio(received.all, slack(norms, volumes.RECEIVED))
    senders = _ratio(received.fresh, slack(norms, volumes.SENDERS))
    effort = min(sender.effort, 8 * sent.all.fast.count)
    waking = volumes.waking_ratio(norms, sender, effort)
    if waking > 2:  # people do come back from a holiday and write a lot
        waking = 2 * (waking / 2) ** 0.6

    evidence = reading.evidence
    reading.ratio = max(max(burst, flood), max(senders, waking))
    if waking >= max(burst, max(flood, senders)):
        evidence.sign, evidence.detail = WAKING, sender.silent_seconds
        evidence.count, evidence.seconds = sent.all.today, message.time - sent.day
        evidence.usual = _usual(graph, message.src, sent.all, sent.day - sender.silent_seconds)
    elif burst >= max(flood, senders):
        _describe(graph, message.src, sent, sent.all, BURST, evidence)
    elif senders > flood:
        _describe(graph, message.dst, received, received.fresh, MANY_SENDERS, evidence)
    else:
        _describe(graph, message.dst, received, received.all, FLOOD, evidence)
        if not is_new_today and 2 * sent.all.run > received.all.run > 1:
            evidence.sign = FLOOD_BY_SENDER


@inline
def _read_fan_out(graph: Graph, message: Record, is_new_contact: bool, reading: Record) -> None:
    sent = graph.volumes[message.src].sent
    room = slack(graph.norms[0], volumes.NEW_CONTACTS)
    _describe(graph, message.src, sent, sent.fresh, FAN_OUT, reading.fan_out)
    reading.width, reading.fan_out_ratio, reading.newest_share = max(sent.width, 1), 0, 0
    if is_new_contact:
        reading.fan_out_ratio = max(fast_ratio(sent.fresh, room), slow_ratio(sent.fresh, room))
        reading.newest_share = volumes.new_contact_weight(sent) / sent.fresh.fast.count


@inline
def _ratio(tally: Record, room: float) -> np.float32:
    """The slow count matters only while messages keep coming, not for a lone one hours later."""
    lasting = min(slow_ratio(tally, room), np.float32(0.5) * tally.fast.count)
    return max(fast_ratio(tally, room), lasting)


@inline
def _describe(
    graph: Graph, node: int, side: Record, tally: Record, sign: int, evidence: Record
) -> None:
    """By its run, unless that is a small part of a rise that has lasted hours."""
    evidence.sign, evidence.usual, evidence.detail = sign, _usual(graph, node, tally, side.day), 0
    if 8 * tally.run >= tally.slow.count or tally.fast.count > tally.fast.usual + tally.run / 2 + 4:
        evidence.count, evidence.seconds = tally.run, side.last - tally.began
    else:
        evidence.count = tally.today + tally.yesterday
        evidence.seconds = side.last - side.day_before


@inline
def _usual(graph: Graph, node: int, tally: Record, until: float) -> float:
    """Its mean a day, from its first message on."""
    days = (until - graph.nodes[node].born) / DAY if is_known(graph, node) else 0.0
    return tally.earlier / max(days, 1.0) if days >= 1 or tally.earlier else np.nan
