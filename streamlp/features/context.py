"""The sender context: the graph as one sender sees it, worked out once for all its candidates."""

from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, inline, prefetch, record, subroutine
from streamlp.compiled.references import by_reference
from streamlp.graph.embeddings import DESTINATION
from streamlp.graph.links import find_pair, is_known
from streamlp.graph.schema import CONTACTS, DIMENSIONS, MAILINGS, NONE, Graph
from streamlp.graph.update import destination_pool, on_the_dial

MOST_NEARBY = CONTACTS * CONTACTS
_KINDRED, _KINDRED_CONTACTS = 24, 8  # how a bipartite graph's nearby nodes are found
_MAILING_SLOTS = 1024

MOMENT = record(sender="i8", time="f8", pool="i8", nearby="i8", day_x="f4", day_y="f4")
MARK = record(
    reach="f4",  # the chance that two recent hops from the sender end here
    nearby="u2",  # 1 + its position in `SenderContext.nearby`, or 0
    place="u1",  # 1 + its rank among the sender's recent contacts, or 0
)
# What a neighbour counts for when it is shared. Place 0, for a stranger, stays zero.
WORTH = record(rare="f4", fresh="f4")
MAILING = record(id="u4", fresh="f4")


@by_reference
class SenderContext(NamedTuple):
    """Scratch space. What `enter` marks, `leave` must clear before the graph changes."""

    moment: Array  # one MOMENT
    marks: Array  # [node]
    worth: Array  # [place]
    nearby: Array  # nodes a few recent hops away, those through the newest contacts first
    mean_embedding: Array  # of the sender's recent contacts, as destinations
    mailings: Array  # hash table of the group messages that the sender got


def empty_context(nodes: int) -> SenderContext:
    moment = np.zeros(1, MOMENT)
    moment["sender"], moment["time"] = NONE, np.nan
    return SenderContext(
        moment=moment,
        marks=np.zeros(nodes + 1, MARK),  # one more, so that looking up NONE finds a stranger
        worth=np.zeros(CONTACTS + 1, WORTH),
        nearby=np.zeros(MOST_NEARBY + _KINDRED * _KINDRED_CONTACTS + 1, np.int32),
        mean_embedding=np.zeros(DIMENSIONS, np.float32),
        mailings=np.zeros(_MAILING_SLOTS, MAILING),
    )


@subroutine
def enter(graph: Graph, context: SenderContext, sender: int, time: float) -> None:
    """Look at the destinations as `sender` does. An unknown sender has no contacts."""
    if sender == context.moment[0].sender != NONE and time == context.moment[0].time:
        return  # as when a message is learned just after it was scored
    look_at(graph, context, time, destination_pool(graph))
    if not is_known(graph, sender):
        return
    context.moment[0].sender = sender
    count = recent_contacts(graph, sender)
    for rank in range(count):
        prefetch(graph.contacts, graph.contacts[sender, rank])
        prefetch(graph.embeddings[graph.contacts[sender, rank]], DESTINATION)
    share = np.float32(1) / np.float32(max(count, 1))
    for i in range(len(context.mean_embedding)):
        context.mean_embedding[i] = 0
    for rank in range(count):
        contact = graph.contacts[sender, rank]
        context.marks[contact].place = rank + 1
        worth, rarity = context.worth[rank + 1], graph.rarities[contact]
        worth.rare, worth.fresh = 4 * rarity * rarity, np.float32(1) / np.float32(rank + 1)
        for i in range(len(context.mean_embedding)):
            context.mean_embedding[i] += share * graph.embeddings[contact, DESTINATION, i]
        seconds = recent_contacts(graph, contact)
        chance = (share + np.float32(0.3) * worth.fresh) / np.float32(seconds)
        _mark_contacts(context, graph.contacts[contact], seconds, chance)
    context.marks[sender].reach = 0
    if graph.totals[0].bipartite:
        # Two hops lead to other senders, so it takes a third to find destinations.
        for position in range(min(context.moment[0].nearby, _KINDRED)):
            other = context.nearby[position]
            count = min(recent_contacts(graph, other), _KINDRED_CONTACTS)
            _mark_contacts(context, graph.contacts[other], count, np.float32(0))
    if graph.mailings[sender, 0]:
        for rank in range(MAILINGS - 1, -1, -1):
            slot = context.mailings[graph.mailings[sender, rank] % _MAILING_SLOTS]
            slot.id = graph.mailings[sender, rank]
            slot.fresh = np.float32(4) / np.float32(rank + 1) if slot.id else 0


@inline
def look_at(graph: Graph, context: SenderContext, time: float, pool: int) -> None:
    """Look at a pool of nodes as no one in particular."""
    leave(graph, context)
    moment = context.moment[0]
    if time != moment.time:
        moment.day_x, moment.day_y = on_the_dial(time)
    moment.time, moment.pool = time, pool


@subroutine
def leave(graph: Graph, context: SenderContext) -> None:
    moment = context.moment[0]
    if moment.sender == NONE:
        return
    for rank in range(recent_contacts(graph, moment.sender)):
        context.marks[graph.contacts[moment.sender, rank]].place = 0
    for position in range(moment.nearby):
        mark = context.marks[np.uint32(context.nearby[position])]
        mark.reach = mark.nearby = 0
    moment.nearby = 0
    if graph.mailings[moment.sender, 0]:
        for rank in range(MAILINGS):
            context.mailings[graph.mailings[moment.sender, rank] % _MAILING_SLOTS].fresh = 0
    moment.sender = NONE


@inline
def recent_contacts(graph: Graph, node: int) -> int:
    """How many there are. Counting them is quicker than fetching the node's record."""
    contacts, count = graph.contacts[node], np.int32(0)
    for rank in range(CONTACTS):
        count += np.int32(contacts[rank] != NONE)
    return int(count)


@inline
def pair_with(graph: Graph, context: SenderContext, node: int) -> int:
    """The sender's pair with a known node, or NONE."""
    sender, place = context.moment[0].sender, context.marks[node].place
    if place:
        return graph.contact_pairs[sender, place - 1]
    return NONE if sender == NONE else find_pair(graph, sender, node)


@inline
def _mark_contacts(context: SenderContext, contacts: Array, count: int, chance: float) -> None:
    """Add a node's newest contacts to the nearby ones. It has no branch to mispredict."""
    listed = context.moment[0].nearby
    for rank in range(count):
        mark = context.marks[np.uint32(contacts[rank])]
        is_first = mark.nearby == 0
        context.nearby[np.uint32(listed)] = contacts[rank]
        listed += is_first
        mark.nearby += is_first * listed
        mark.reach += chance
    context.moment[0].nearby = listed
