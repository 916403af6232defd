"""What the graph remembers. Nodes and pairs are numbered from 0, in order of arrival."""

from typing import NamedTuple

from streamlp.compiled import Array, record
from streamlp.compiled.references import by_reference
from streamlp.graph import half_lives
from streamlp.stream.messages import NUMBERED

NONE = -1  # in place of a node's or a pair's number

CONTACTS = 16  # recent contacts kept in order, per node
MAILINGS = 16  # recent group messages remembered, per recipient
SIGNATURE_WORDS = 8
DIMENSIONS = 16
RECENT = 2**14  # length of the queue of recently active nodes
MOST_COUNTED = 2**16 - 1  # where a flow's small counts stop
LEVELS, WEEK_HOURS = 4, 168

MESSAGE = record(**NUMBERED)

# What one node sent, or what it received. A turn is all of that at one timestamp.
TRAFFIC = record(
    last="f8",
    tick="i8",  # the stream's message count at `last`
    count="i8",
    turns="u4",
    partner="i4",  # of the last message
    fast="f4",
    medium="f4",
    slow="f4",
    novelty="f4",  # the recent share of messages that made a new link
)

NODE = record(
    key="u8",  # random, and unchanged by renumbering; 0 until the node's first message is applied
    born="f8",
    strength="f8",
    start="i8",  # of its list in `Graph.adjacency`
    queued="i8",  # its latest position in `Graph.recent`
    degree="i4",
    pool="i4",
    width="i4",  # destinations of its last turn
    sent_gap="f4",  # seconds between its last two turns
    strays="f4",  # the recent share of its messages that went beyond its recent contacts,
    repeats="f4",  # of its turns that began where it last wrote,
    replies="f4",  # and of those that began with whoever last wrote to it
    courted_medium="f4",  # like `received.medium`, counting only messages that made a new link
    courted_slow="f4",
    day_x="f4",  # the mean of its activity on a 24-hour dial
    day_y="f4",
    signature_bits="i4",
    step="i8",  # the newest step in its row of `Graph.step_degrees`
    step_total="i8",  # the sum of that row
    sent=TRAFFIC,
    received=TRAFFIC,
)

# When a node sends. Only the activity model reads it, so it is kept apart from NODE.
HABITS = record(
    messages=("f4", (len(half_lives.HABITS),)),  # decayed counts, as of its last message
    hours=("f4", (len(half_lives.HABITS),)),  # the same, counting an hour with any message as one
    received_turns="u4",  # at that message
    by_hour=("u1", (24,)),  # such hours but the latest, by the time of day
    by_weekday=("u1", (7,)),
)

# The messages of one pair in one direction.
FLOW = record(
    last="f8",
    weight="f8",
    count="u4",
    sent_turn="u4",  # the sender's and the receiver's turn at `last`
    received_turn="u4",
    replies="u4",
    unanswered="u2",
    width="u2",  # destinations of the turn that `last` was part of
    fast="f4",
    timed="f4",
    gap="f4",
)

# `up` flows from `low` to `high`. A node's messages to itself are a pair too, but no link.
PAIR = record(low="i4", high="i4", up=FLOW, down=FLOW)

# A pool is a set of nodes to draw from: everyone, or in a bipartite graph one of the two sides.
POOL = record(size="i8", queued="i8")

TOTALS = record(
    seed="u8",
    step_length="f8",
    directed="?",
    bipartite="?",
    self_links="?",
    messages="i8",
    arrivals="i8",  # nodes ever introduced
    pairs="i8",
    links="i8",
    adjacency_used="i8",
    last="f8",
    day_x="f4",  # `last` on a 24-hour dial
    day_y="f4",
    newcomer_share="f4",  # the recent share of messages that went to an unknown node
    recent_share="f4",  # and that went to one of the sender's recent contacts
    pace_messages="f8",  # the last several thousand messages, and the time that they took
    pace_seconds="f8",
    calibrations="i8",  # samples drawn for the normaliser since nodes were last removed
    calibrated="i8",  # `messages` at the latest of them
)

# The stream's recent messages and the busy time that they took, on one scale.
LEVEL = record(
    messages="f8",
    seconds="f8",
    explained="f8",  # recent messages, each shared among the levels
    expected="f8",  # those that this level alone would have predicted
    share="f8",  # of each message of the newest timestamp
)

PACE = record(
    last="f8",
    least_gap="f8",  # between two timestamps
    timestamps="f8",  # in the slowest level
    this_hour="f8",  # messages
    levels=(LEVEL, (LEVELS,)),
    counts=("f4", (WEEK_HOURS,)),  # messages in each hour of the week,
    weeks=("f4", (WEEK_HOURS,)),  # and how often it has passed; both fade
    daily=("f4", (24,)),  # each hour's factor, less 1
    ahead=("f4", (WEEK_HOURS + 1,)),  # hours that busy time has gained since the week began
)


@by_reference
class Graph(NamedTuple):
    """Arrays have spare capacity at the end; `totals` and `pools` say how much is in use."""

    totals: Array  # one TOTALS
    pace: Array  # one PACE
    pools: Array  # two POOLs
    norms: Array  # one `volumes.NORMS`
    recent: Array  # [pool, position % RECENT]: a node, or NONE once it has been active again
    members: Array  # [position, pool]

    nodes: Array
    habits: Array  # [node]
    contacts: Array  # [node, rank], newest first
    contact_pairs: Array  # [node, rank]
    mailings: Array  # [node, rank]: random tags, newest first, then zeros
    rarities: Array  # [node]: 1 / √degree
    signatures: Array  # [node, word]: a Bloom filter of its neighbours
    signature_places: Array  # [node]: its bit in such a filter, kept apart to be quick to fetch
    embeddings: Array  # [node, source or destination, dimension]
    step_degrees: Array  # [node, step % window]
    volumes: Array  # [node]: a `volumes.ACCOUNT`

    pairs: Array
    active_steps: Array  # [pair, byte]: one bit for each step % window

    slots: Array  # hash table of pair numbers
    adjacency: Array  # every node's neighbours, oldest link first


# Arrays with a row for each node or pair. The derived ones can be rebuilt from a node's links.
NODE_ARRAYS = (
    "nodes",
    "habits",
    "contacts",
    "contact_pairs",
    "mailings",
    "embeddings",
    "step_degrees",
    "volumes",
)
DERIVED_ARRAYS = ("rarities", "signatures", "signature_places")
PAIR_ARRAYS = ("pairs", "active_steps")
