"""Filling one row with the activity features, in time that does not depend on any degree."""

import numpy as np

from streamlp.compiled import Record, inline, prefetch
from streamlp.compiled.arithmetic import count_bits, decay, inner
from streamlp.features.context import SenderContext, recent_contacts
from streamlp.graph import half_lives
from streamlp.graph.embeddings import DESTINATION, SOURCE
from streamlp.graph.links import flow, last_contact, link_weight
from streamlp.graph.schema import CONTACTS, MAILINGS, NONE, SIGNATURE_WORDS, Graph
from streamlp.graph.update import LONG_AGO, age

MANY_TURNS = 2.0**12  # since what never happened
_FULL_SIGNATURE = np.float32(64 * SIGNATURE_WORDS + 8)  # a little over, so that no share is 1
_BY_RANK = (1 / np.arange(1, CONTACTS + 1)).astype(np.float32)


@inline
def describe_stream(graph: Graph, context: SenderContext, row: Record) -> None:
    """Make a row of zeros that of a newcomer, as far as node features go."""
    row.stream_gap = age(context.moment[0].time, graph.totals[0].last)
    row.newcomer_share = graph.totals[0].newcomer_share
    row.is_newcomer = 1
    row.sent_age = row.received_age = row.sent_gap = LONG_AGO


@inline
def describe_sender(graph: Graph, context: SenderContext, row: Record) -> None:
    """Add the sender's features, and those of a pair with nothing in common."""
    moment = context.moment[0]
    row.pool_size, row.contact_rank = graph.pools[moment.pool].size, 2 * CONTACTS
    row.out_age = row.in_age = row.out_gap = row.bridge_age = row.bridge_gap = LONG_AGO
    row.out_turns = row.out_buried = row.in_turns = row.in_buried = MANY_TURNS
    if moment.sender == NONE:
        row.sender_sent_age = row.sender_received_age = LONG_AGO
        row.sender_novelty = row.sender_strays = 1
        return
    sender = graph.nodes[moment.sender]
    row.sender_sent_age = age(moment.time, sender.sent.last)
    row.sender_received_age = age(moment.time, sender.received.last)
    row.sender_age, row.sender_degree = age(moment.time, sender.born), sender.degree
    row.sender_novelty, row.sender_strays = sender.sent.novelty, sender.strays
    row.sender_repeats, row.sender_replies = sender.repeats, sender.replies
    idle = graph.totals[0].messages - sender.sent.tick
    row.sender_medium = sender.sent.medium * decay(idle, half_lives.MEDIUM)


@inline
def fetch_ahead(graph: Graph, context: SenderContext, candidate: Record) -> None:
    """Most of a row's time is spent waiting for memory, so wait for several rows at once."""
    if candidate.pair != NONE:
        prefetch(graph.pairs, candidate.pair)
    if candidate.node != NONE:
        prefetch(graph.nodes, candidate.node)
        prefetch(graph.embeddings[candidate.node], SOURCE)
        prefetch(graph.embeddings[candidate.node], DESTINATION)
        if not context.marks[candidate.node].place:
            prefetch(graph.contacts, candidate.node)
            prefetch(graph.contact_pairs, candidate.node)
            prefetch(graph.signatures, candidate.node)


@inline
def describe_node(graph: Graph, context: SenderContext, number: int, row: Record) -> None:
    """Turn a newcomer's row into that of a known node."""
    moment, tick, node = context.moment[0], graph.totals[0].messages, graph.nodes[number]
    sent, received = node.sent, node.received
    row.is_newcomer = 0
    row.sent_age, row.received_age = age(moment.time, sent.last), age(moment.time, received.last)
    row.node_age, row.sent_gap = age(moment.time, node.born), node.sent_gap
    row.sent_count, row.received_count, row.degree = sent.count, received.count, node.degree
    row.received_novelty = received.novelty
    row.daytime = node.day_x * moment.day_x + node.day_y * moment.day_y
    row.idle_messages = tick - max(sent.tick, received.tick) - 1

    idle = tick - sent.tick
    row.sent_fast = sent.fast * decay(idle, half_lives.FAST)
    row.sent_medium = sent.medium * decay(idle, half_lives.MEDIUM)
    row.sent_slow = sent.slow * decay(idle, half_lives.SLOW)
    idle = tick - received.tick
    medium, slow = decay(idle, half_lives.MEDIUM), decay(idle, half_lives.SLOW)
    row.received_fast = received.fast * decay(idle, half_lives.FAST)
    row.received_medium, row.courted_medium = received.medium * medium, node.courted_medium * medium
    row.received_slow, row.courted_slow = received.slow * slow, node.courted_slow * slow


@inline
def describe_pair(graph: Graph, context: SenderContext, node: int, pair: int, row: Record) -> None:
    """Add what joins a known sender to a known node."""
    sender = context.moment[0].sender
    if pair != NONE:
        _describe_flows(graph, context.moment[0], node, graph.pairs[pair], row)
    if node == sender:
        row.is_self = 1
        return
    if context.marks[node].place:
        row.contact_rank = context.marks[node].place - 1
    else:  # for a recent contact, the surroundings add nothing to what the link itself says
        _describe_surroundings(graph, context, node, row)
        if not graph.totals[0].bipartite:
            _estimate_common(graph, sender, node, row)
    if graph.mailings[sender, 0] and graph.mailings[node, 0]:
        row.copied = _shared_mailings(graph, context, node)
    ours, theirs = graph.embeddings[sender], graph.embeddings[node]
    row.affinity = inner(ours[SOURCE], theirs[DESTINATION])
    row.like_contacts = inner(context.mean_embedding, theirs[DESTINATION])
    if not graph.totals[0].bipartite:
        row.reverse_affinity = inner(theirs[SOURCE], ours[DESTINATION]) / 2
        row.like_sender = inner(ours[DESTINATION], theirs[DESTINATION]) / 2


@inline
def _describe_flows(graph: Graph, moment: Record, number: int, pair: Record, row: Record) -> None:
    sender, node = graph.nodes[moment.sender], graph.nodes[number]
    out, back = flow(pair, moment.sender), flow(pair, number)
    row.weight = min(link_weight(graph, pair), LONG_AGO)
    if out.count:
        turns, seconds = np.uint32(sender.sent.turns - out.sent_turn), age(moment.time, out.last)
        row.out_count, row.out_age, row.out_gap, row.out_turns = out.count, seconds, out.gap, turns
        row.out_buried = np.uint32(node.received.turns - out.received_turn)
        row.out_fast = out.fast * decay(turns, half_lives.FLOW_TURNS)
        row.out_timed = out.timed * decay(seconds, half_lives.FLOW_SECONDS)
        row.out_share = np.float32(out.count) / np.float32(sender.sent.count)
        row.out_unanswered, row.out_width = out.unanswered, out.width
    if back.count:
        seconds = age(moment.time, back.last)
        row.in_count, row.in_age = back.count, seconds
        row.in_turns = np.uint32(node.sent.turns - back.sent_turn)
        row.in_buried = np.uint32(sender.received.turns - back.received_turn)
        row.in_timed = back.timed * decay(seconds, half_lives.FLOW_SECONDS)
        row.in_unanswered, row.in_width = back.unanswered, back.width
        row.reply_share = np.float32(2 * out.replies + 1) / np.float32(2 * back.count + 2)


@inline
def _estimate_common(graph: Graph, sender: int, number: int, row: Record) -> None:
    """Common neighbours, from how far two signatures overlap beyond chance."""
    shared = 0
    for word in range(SIGNATURE_WORDS):
        shared += count_bits(graph.signatures[sender, word] & graph.signatures[number, word])
    ours, theirs = graph.nodes[sender], graph.nodes[number]
    our_fill = np.float32(ours.signature_bits) / _FULL_SIGNATURE
    their_fill = np.float32(theirs.signature_bits) / _FULL_SIGNATURE
    excess = max(np.float32(shared) - our_fill * np.float32(theirs.signature_bits), np.float32(0))
    common = excess / ((np.float32(1) - our_fill) * (np.float32(1) - their_fill))
    row.common = min(common, np.float32(min(ours.degree, theirs.degree)))
    row.common_share = row.common / np.float32(max(theirs.degree, 1))


@inline
def _describe_surroundings(graph: Graph, context: SenderContext, number: int, row: Record) -> None:
    """The node's recent contacts, as the sender sees them. The bridge is the freshest for both."""
    moment, contacts = context.moment[0], graph.contacts[number]
    walks, shared = np.float32(0), 0
    for rank in range(CONTACTS):  # with no branch: the sender, who has no mark, fills the gaps
        contact = np.uint32(contacts[rank] if contacts[rank] != NONE else moment.sender)
        walks += context.marks[contact].reach * graph.rarities[contact]
        shared |= (context.marks[contact].place != 0) << rank
    row.three_steps = np.float32(64) * walks / np.float32(max(recent_contacts(graph, number), 1))
    rare = fresh = best = np.float32(0)
    best_rank = 0
    while shared:
        rank = count_bits(np.uint64(~shared & (shared - 1)))
        shared &= shared - 1
        worth = context.worth[context.marks[np.uint32(contacts[rank])].place]
        freshness = worth.fresh * _BY_RANK[rank]
        rare += worth.rare
        fresh += freshness
        best_rank = rank if freshness > best else best_rank
        best = freshness if freshness > best else best
    if fresh:
        place = context.marks[contacts[best_rank]].place
        theirs = last_contact(graph.pairs[graph.contact_pairs[number, best_rank]])
        ours = last_contact(graph.pairs[graph.contact_pairs[moment.sender, place - 1]])
        row.common_rare, row.common_fresh = rare, fresh
        row.bridge_age, row.bridge_gap = age(moment.time, theirs), abs(theirs - ours)


@inline
def _shared_mailings(graph: Graph, context: SenderContext, number: int) -> np.float32:
    total = np.float32(0)
    for rank in range(MAILINGS):
        mailing = graph.mailings[number, rank]
        slot = context.mailings[mailing & np.uint32(len(context.mailings) - 1)]
        total += slot.fresh * np.float32(slot.id == mailing)
    return total
