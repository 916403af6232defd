"""Filling one row with the activity features, in time that does not depend on any degree."""

import numpy as np

from streamlp.compiled import Record, inline
from streamlp.features.viewpoint import Viewpoint
from streamlp.graph.links import flow, last_contact, link_weight
from streamlp.graph.records import (
    COMPANIONS,
    CONTACTS,
    FAST_MESSAGES,
    FAST_TURNS,
    FLOW_SECONDS,
    MEDIUM_MESSAGES,
    NONE,
    SIGNATURE_WORDS,
    SLOW_MESSAGES,
    SLOW_TURNS,
    Graph,
)
from streamlp.graph.tastes import affinity
from streamlp.graph.update import LONG_AGO, age
from streamlp.quickmath import count_bits, decay

MANY_TURNS = 2.0**12  # since what never happened
_SIGNATURE_BITS = 64 * SIGNATURE_WORDS
_BY_RANK = (1 / np.arange(1, CONTACTS + 1)).astype(np.float32)


@inline
def describe_node(graph: Graph, view: Viewpoint, number: int, row: Record) -> None:
    """Fill in the node's own features. The row must be zeros; NONE is a newcomer."""
    moment, totals = view.moment[0], graph.totals[0]
    row.stream_gap = age(moment.time, totals.last)
    row.newcomer_share = totals.newcomer_share
    if number == NONE:
        row.is_newcomer = 1
        row.sent_age = row.received_age = row.sent_gap = LONG_AGO
        return
    node = graph.nodes[number]
    sent, received = node.sent, node.received
    row.sent_age, row.received_age = age(moment.time, sent.last), age(moment.time, received.last)
    row.node_age, row.sent_gap = age(moment.time, node.born), sent.gap
    row.sent_count, row.received_count, row.degree = sent.count, received.count, node.degree
    row.received_novelty, row.received_partners = received.novelty, received.partners
    row.daytime = node.day_x * moment.day_x + node.day_y * moment.day_y
    row.idle_messages = totals.messages - max(sent.tick, received.tick) - 1
    row.sent_fast, row.sent_medium, row.sent_slow, row.new_sent_medium, row.new_sent_slow = (
        _decayed_counts(sent, totals.messages)
    )
    (
        row.received_fast,
        row.received_medium,
        row.received_slow,
        row.new_received_medium,
        row.new_received_slow,
    ) = _decayed_counts(received, totals.messages)


@inline
def describe_pair(graph: Graph, view: Viewpoint, number: int, pair: int, row: Record) -> None:
    """Fill in the features of the sender, and of what joins it to the node."""
    sender = view.moment[0].sender
    _describe_sender(graph, view, row)
    row.contact_rank = view.places[number] - 1 if view.places[number] else 2 * CONTACTS
    row.out_age = row.in_age = row.out_gap = LONG_AGO
    row.bridge_age = row.bridge_sender_age = row.bridge_gap = LONG_AGO
    row.out_turns = row.out_buried = row.in_turns = row.in_buried = MANY_TURNS
    if sender == NONE or number == NONE:
        return
    if pair != NONE:
        _describe_flows(graph, view, number, graph.pairs[pair], row)
    if number == sender:
        row.is_self = 1
        return
    if not graph.totals[0].bipartite:
        _estimate_common(graph, sender, number, row)
        _describe_bridges(graph, view, number, row)
    together = np.float32(0)
    for rank in range(COMPANIONS):
        together += view.worth[view.places[graph.companions[number, rank]]].fresh * _BY_RANK[rank]
    row.companions = together
    row.affinity = affinity(graph, sender, number)


@inline
def _decayed_counts(traffic: Record, tick: int) -> tuple[float, float, float, float, float]:
    idle = tick - traffic.tick
    medium, slow = decay(idle, MEDIUM_MESSAGES), decay(idle, SLOW_MESSAGES)
    return (
        traffic.fast * decay(idle, FAST_MESSAGES),
        traffic.medium * medium,
        traffic.slow * slow,
        traffic.new_medium * medium,
        traffic.new_slow * slow,
    )


@inline
def _describe_sender(graph: Graph, view: Viewpoint, row: Record) -> None:
    moment = view.moment[0]
    row.pool_size = graph.pools[moment.pool].size
    if moment.sender == NONE:
        row.sender_sent_age = row.sender_received_age = LONG_AGO
        row.sender_novelty = row.sender_stray = 1
        return
    sender = graph.nodes[moment.sender]
    row.sender_sent_age = age(moment.time, sender.sent.last)
    row.sender_received_age = age(moment.time, sender.received.last)
    row.sender_age = age(moment.time, sender.born)
    row.sender_sent_count, row.sender_degree = sender.sent.count, sender.degree
    row.sender_novelty, row.sender_stray = sender.sent.novelty, sender.stray
    idle = graph.totals[0].messages - sender.sent.tick
    row.sender_medium = sender.sent.medium * decay(idle, MEDIUM_MESSAGES)


@inline
def _describe_flows(graph: Graph, view: Viewpoint, number: int, pair: Record, row: Record) -> None:
    moment = view.moment[0]
    sender, node = graph.nodes[moment.sender], graph.nodes[number]
    out, back = flow(pair, moment.sender), flow(pair, number)
    row.weight = min(link_weight(graph, pair), LONG_AGO)
    if out.count:
        turns, seconds = sender.sent.turns - out.sent_turn, age(moment.time, out.last)
        row.out_count, row.out_age, row.out_gap, row.out_turns = out.count, seconds, out.gap, turns
        row.out_buried = node.received.turns - out.received_turn
        row.out_fast = out.fast * decay(turns, FAST_TURNS)
        row.out_slow = out.slow * decay(turns, SLOW_TURNS)
        row.out_timed = out.timed * decay(seconds, FLOW_SECONDS)
        row.out_share, row.out_unanswered = out.count / sender.sent.count, out.unanswered
    if back.count:
        turns, seconds = node.sent.turns - back.sent_turn, age(moment.time, back.last)
        row.in_count, row.in_age, row.in_turns = back.count, seconds, turns
        row.in_buried = sender.received.turns - back.received_turn
        row.in_slow = back.slow * decay(turns, SLOW_TURNS)
        row.in_timed = back.timed * decay(seconds, FLOW_SECONDS)
        row.in_unanswered = back.unanswered


@inline
def _estimate_common(graph: Graph, sender: int, number: int, row: Record) -> None:
    """Common neighbours, from how far two signatures overlap beyond chance."""
    shared = 0
    for word in range(SIGNATURE_WORDS):
        shared += count_bits(graph.signatures[sender, word] & graph.signatures[number, word])
    ours, theirs = graph.nodes[sender], graph.nodes[number]
    our_fill = np.float32(ours.signature_bits) / np.float32(_SIGNATURE_BITS + 8)
    their_fill = np.float32(theirs.signature_bits) / np.float32(_SIGNATURE_BITS + 8)
    excess = np.float32(shared) - our_fill * np.float32(theirs.signature_bits)
    common = max(excess, np.float32(0)) / (
        (np.float32(1) - our_fill) * (np.float32(1) - their_fill)
    )
    row.common = min(common, np.float32(min(ours.degree, theirs.degree)))
    row.common_share = row.common / np.float32(max(theirs.degree, 1))


@inline
def _describe_bridges(graph: Graph, view: Viewpoint, number: int, row: Record) -> None:
    """Recent contacts in common; the bridge is the one that is freshest for both."""
    count = rare = fresh = best = np.float32(0)
    best_rank = 0
    for rank in range(CONTACTS):
        worth = view.worth[view.places[graph.contacts[number, rank].node]]
        freshness = worth.fresh * _BY_RANK[rank]
        count += worth.one
        rare += worth.rare
        fresh += freshness
        best_rank = rank if freshness > best else best_rank
        best = max(best, freshness)
    if count == 0:
        return
    row.common_recent, row.common_rare, row.common_fresh = count, rare, fresh
    moment, bridge = view.moment[0], graph.contacts[number, best_rank]
    theirs = graph.pairs[bridge.pair]
    ours = graph.pairs[graph.contacts[moment.sender, view.places[bridge.node] - 1].pair]
    row.bridge_age = age(moment.time, last_contact(theirs))
    row.bridge_sender_age = age(moment.time, last_contact(ours))
    row.bridge_gap = abs(last_contact(theirs) - last_contact(ours))
    row.bridge_weight = flow(theirs, bridge.node).count
