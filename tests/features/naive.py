"""Every activity feature by its definition, worked out slowly from the plain list of messages.

A feature is the function of the same name. Nothing is imported from the package, not even a
constant, so a change to what a feature computes has to be made here as well.
"""

import math
from collections import namedtuple
from functools import cached_property
from itertools import groupby, pairwise
from statistics import fmean

import numpy as np

CONTACTS = MAILINGS = 16
LONG_AGO, MANY_TURNS = 2.0**32, 4096  # since what never happened
FAST, MEDIUM, SLOW = 20, 400, 8000  # half-lives, in messages of the whole stream
DAY, WEEK = 86400, 7 * 86400
SIGNATURE_BITS, MAILING_SLOTS, DIMENSIONS = 512, 1024, 16

# Messages sort in stream order. An undirected one is followed by its mirror image, at its tick.
Message = namedtuple("Message", "tick is_mirror src dst time weight makes_link to_newcomer")


class Node:
    def __init__(self, number, key, is_source, is_destination):
        self.number, self.key = number, key  # in order of arrival, and its random seed
        self.is_source, self.is_destination = is_source, is_destination
        self.sent, self.received = [], []

    @cached_property
    def messages(self):
        """All that it took part in, without mirror images. One to itself is there twice."""
        return sorted(m for m in self.sent + self.received if not m.is_mirror)

    @cached_property
    def neighbours(self):
        return set(self.contacts_before(math.inf))

    @cached_property
    def recent(self):
        return self.contacts_before(math.inf)[:CONTACTS]

    def contacts_before(self, tick):
        """Newest first, whoever wrote."""
        ends = [end for m in reversed(self.messages) if m.tick < tick for end in (m.src, m.dst)]
        return [end for end in dict.fromkeys(ends) if end is not self]

    def to(self, other):
        return [m for m in self.sent if m.dst is other]

    def recipients(self, time):
        return {m.dst for m in self.sent if m.time == time}

    @cached_property
    def mailings(self):
        """The last group messages that it got, newest first, as (source, its turn's number).

        Copies count once only if no other group message came between them.
        """
        got = [m for m in self.received if not m.is_mirror and len(m.src.recipients(m.time)) > 1]
        turns = [(m.src, times(m.src.sent).index(m.time) + 1) for m in reversed(got)]
        return [turn for turn, _ in groupby(turns)][:MAILINGS]


class Past:
    """What a query at time `now` may know: the rows before that time."""

    def __init__(self, rows, now, seed=0, directed=True, bipartite=False, self_links=False):
        self.now, self.bipartite, self.seed = now, bipartite, ~seed
        self.nodes, self.messages, links = {}, [], set()
        for tick, (src, dst, time, weight) in enumerate(row for row in rows if row[2] < now):
            to_newcomer = (dst, bipartite) not in self.nodes
            src, dst = self._node(src, False), self._node(dst, bipartite)
            makes_link = src is not dst and frozenset((src, dst)) not in links
            links.add(frozenset((src, dst)))
            message = Message(tick, False, src, dst, time, weight, makes_link, to_newcomer)
            mirror = message._replace(is_mirror=True, src=dst, dst=src)
            self.messages.append(message)
            for m in [message] if directed or bipartite or src is dst else [message, mirror]:
                m.src.sent.append(m)
                m.dst.received.append(m)

    def _node(self, name, is_second_side):
        number = len(self.nodes)
        key = splitmix(self.seed, number) | 1
        new = Node(number, key, not is_second_side, is_second_side or not self.bipartite)
        return self.nodes.setdefault((name, is_second_side), new)

    def row(self, src, dst):
        """Every feature of two ids, known or not."""
        nodes = self.nodes.get((src, False)), self.nodes.get((dst, self.bipartite))
        return {name: reference(self, *nodes) for name, reference in REFERENCES.items()}

    def age(self, messages):
        return min(self.now - messages[-1].time, LONG_AGO) if messages else LONG_AGO

    def by_ticks(self, messages, half_life):
        return decayed([len(self.messages) - m.tick for m in messages], half_life)

    @cached_property
    def crowds(self):
        """By time: the timestamps with over 256 messages, and over 16 for each destination."""
        timestamps = [list(some) for _, some in groupby(self.messages, lambda m: m.time)]
        return {
            some[0].time: some
            for some in timestamps
            if len(some) > max(256, 16 * len({m.dst for m in some}))
        }

    def levelled(self, messages, half_life):
        """A message of a crowd weighs as much as the mean one."""
        means = {t: self.by_ticks(some, half_life) / len(some) for t, some in self.crowds.items()}
        plain = self.by_ticks([m for m in messages if m.time not in means], half_life)
        return plain + sum(means.get(m.time, 0) for m in messages)

    def idle_since(self, message):
        """Messages after it. All of a crowd count as its last."""
        return len(self.messages) - 1 - self.crowds.get(message.time, [message])[-1].tick

    def fast(self, messages):
        """A crowd shares out all that the count can hold, and ends what came before."""
        since = max((m.time for m in messages if m.time in self.crowds), default=-math.inf)
        total = self.by_ticks([m for m in messages if m.time > since], FAST)
        if crowd := self.crowds.get(since):
            share = sum(m.time == since for m in messages) / len(crowd)
            total += share / (1 - 0.5 ** (1 / FAST)) * self.by_ticks(crowd[-1:], FAST)
        return total

    def by_time(self, messages):
        return decayed([self.now - time for time in times(messages)], WEEK)

    @cached_property
    def embeddings(self):
        return learn_embeddings(self)

    @cached_property
    def newcomer_share(self):
        return running_mean(enumerate((m.to_newcomer for m in self.messages), 1), 512)


def times(messages):
    """Of their turns."""
    return sorted({m.time for m in messages})


def turn_openers(messages):
    return [next(turn) for _, turn in groupby(messages, lambda m: m.time)]


def turns_since(earlier, messages):
    """How many turns of `messages` came after the last of `earlier`."""
    return sum(time > earlier[-1].time for time in times(messages)) if earlier else MANY_TURNS


def last_gap(messages):
    turns = times(messages)
    return min(turns[-1] - turns[-2], LONG_AGO) if len(turns) > 1 else LONG_AGO


def decayed(ages, half_life):
    return sum(0.5 ** (age / half_life) for age in ages)


def running_mean(numbered_values, memory, prior=0.0):
    """A plain mean up to value number `memory`, then an exponential one. A prior is number 1."""
    total, left = 0.0, 1.0
    for number, value in reversed(list(numbered_values)):
        share = left / min(number, memory)
        total, left = total + share * value, left - share
    return total + left * prior


def novelty(messages):
    return running_mean(enumerate((m.makes_link for m in messages), 2), 16, prior=1)


def how_often_turns_begin_with(node, messages, end):
    """The running share of the node's turns that began with that end of the last of `messages`."""

    def matches(opener):
        before = [m for m in messages if m < opener]
        return bool(before) and getattr(before[-1], end) is opener.dst

    return running_mean(enumerate(map(matches, turn_openers(node.sent)), 2), 32)


def unanswered(src, dst):
    back = dst.to(src)
    return sum(not back or opener > back[-1] for opener in turn_openers(src.to(dst)))


def width(src, dst):
    """A turn in which `src` reached `dst` by mirror images alone counts as one to it alone."""
    flow = src.to(dst)
    if flow and any(m.time == flow[-1].time and not m.is_mirror for m in flow):
        return len(src.recipients(flow[-1].time))
    return 1 if flow else 0


def freshness(source, destination):
    """Of each recent contact in common: 1 / the product of its places, counted from 1.

    In single precision, since its rounding picks the bridge among equals.
    """
    return {
        contact: np.float32(1 / (source.recent.index(contact) + 1)) * np.float32(1 / place)
        for place, contact in enumerate(destination.recent, 1)
        if contact in source.recent
    }


def bridge_times(source, destination):
    """When each was last in touch with their freshest common contact. Empty without one."""
    fresh = freshness(source, destination)
    if not fresh:
        return []
    bridge = max(fresh, key=fresh.get)
    return [max(times(end.to(bridge) + bridge.to(end))) for end in (source, destination)]


def signature(node):
    """The set bits of a Bloom filter of its neighbours, with one hash."""
    return {(other.key >> 8) % 8 * 64 + (other.key >> 58) for other in node.neighbours}


def splitmix(seed, counter):
    """The counter-th output of SplitMix64."""
    bits = (seed + (counter + 1) * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return bits ^ bits >> 31


def uniform(seed, counter):
    return (splitmix(seed, counter) >> 11) / 2**53


def embedding_examples(past):
    """(source, destination, label): each link both ways round, each beside one negative.

    A message that is neither to oneself nor a copy gives its own link, or if that is not new, six
    times in ten a random pair. The negative is an end of a random pair, of the last 2¹⁴.
    """
    pairs = []
    for m in past.messages:
        pair = sorted((m.src, m.dst), key=lambda node: node.number)
        if pair not in pairs:
            pairs.append(pair)
        opener = next(other for other in m.src.to(m.dst) if other.time == m.time)
        if m.src is m.dst or m != opener:
            continue
        draws = [uniform(splitmix(past.seed, ~m.tick), i) for i in range(4)]
        if not m.makes_link and draws[0] < 0.6:
            pair = pairs[int(draws[1] * len(pairs))]
        older, newer = pairs[-1 - int(draws[2] * min(len(pairs), 2**14))]
        negative = older if (older.is_destination if past.bipartite else draws[3] < 0.5) else newer
        for source, destination in (pair, pair[::-1]):
            if source is not destination and source.is_source:
                yield source, destination, 1
                yield source, negative, 0


Embeddings = namedtuple("Embeddings", "as_source as_destination")


def learn_embeddings(past):
    """Logistic matrix factorisation, by stochastic gradient descent with weight decay."""
    as_source, as_destination = {}, {}
    for node in past.nodes.values():
        start = np.array([uniform(node.key, i) - 0.5 for i in range(2 * DIMENSIONS)]) / 2
        as_source[node], as_destination[node] = start[:DIMENSIONS], start[DIMENSIONS:]
    for source, destination, label in embedding_examples(past):
        u, v = as_source[source], as_destination[destination]
        step = 0.2 * (label - 1 / (1 + math.exp(-u @ v)))
        as_source[source], as_destination[destination] = 0.996 * u + step * v, 0.996 * v + step * u
    return Embeddings(as_source, as_destination)


REFERENCES = {}  # name: function of the past, the source and the destination; an unknown is None


def feature_of(takes):
    """A decorator for the features that apply wherever `takes` gives them their nodes."""

    def decorator(otherwise=0):
        def register(function):
            def reference(past, source, destination):
                nodes = takes(source, destination)
                return otherwise if None in nodes else function(past, *nodes)

            REFERENCES[function.__name__] = reference
            return function

        return register

    return decorator


of_stream = feature_of(lambda s, d: [])
of_destination = feature_of(lambda s, d: [d])
of_source = feature_of(lambda s, d: [s])
of_pair = feature_of(lambda s, d: [s, d])
of_two_nodes = feature_of(lambda s, d: [None] if s is d else [s, d])
beyond_recent_contacts = feature_of(
    lambda s, d: [None] if s in (None, d) or d in s.recent else [s, d]
)


@of_stream()
def stream_gap(past):
    return past.age(past.messages)


@of_stream()
def newcomer_share(past):
    return past.newcomer_share


@of_stream()
def pool_size(past):
    return sum(node.is_destination for node in past.nodes.values())


@of_destination(otherwise=1)
def is_newcomer(past, node):
    return 0


@of_destination(otherwise=LONG_AGO)
def sent_age(past, node):
    return past.age(node.sent)


@of_destination(otherwise=LONG_AGO)
def received_age(past, node):
    return past.age(node.received)


@of_destination()
def node_age(past, node):
    return past.age(node.messages[:1])


@of_destination(otherwise=LONG_AGO)
def sent_gap(past, node):
    return last_gap(node.sent)


@of_destination()
def idle_messages(past, node):
    return past.idle_since(node.messages[-1])


@of_destination()
def sent_count(past, node):
    return len(node.sent)


@of_destination()
def received_count(past, node):
    return len(node.received)


@of_destination()
def degree(past, node):
    return len(node.neighbours)


@of_destination()
def sent_fast(past, node):
    return past.fast(node.sent)


@of_destination()
def sent_medium(past, node):
    return past.levelled(node.sent, MEDIUM)


@of_destination()
def sent_slow(past, node):
    return past.levelled(node.sent, SLOW)


@of_destination()
def received_fast(past, node):
    return past.fast(node.received)


@of_destination()
def received_medium(past, node):
    return past.levelled(node.received, MEDIUM)


@of_destination()
def received_slow(past, node):
    return past.levelled(node.received, SLOW)


@of_destination()
def courted_medium(past, node):
    return past.by_ticks([m for m in node.received if m.makes_link], MEDIUM)


@of_destination()
def courted_slow(past, node):
    return past.by_ticks([m for m in node.received if m.makes_link], SLOW)


@of_destination()
def received_novelty(past, node):
    return novelty(node.received)


@of_destination()
def daytime(past, node):
    """The mean cosine between now and its messages, on a 24-hour dial.

    Mirror images are numbered, but give no value.
    """
    ticks = sorted(m.tick for m in node.sent + node.received)
    numbers = [2 + ticks.index(m.tick) for m in node.messages]
    fits = [math.cos(2 * math.pi * (past.now - m.time) / DAY) for m in node.messages]
    return running_mean(zip(numbers, fits, strict=True), 64)


@of_source(otherwise=LONG_AGO)
def sender_sent_age(past, node):
    return past.age(node.sent)


@of_source(otherwise=LONG_AGO)
def sender_received_age(past, node):
    return past.age(node.received)


@of_source()
def sender_age(past, node):
    return past.age(node.messages[:1])


@of_source()
def sender_degree(past, node):
    return len(node.neighbours)


@of_source(otherwise=1)
def sender_novelty(past, node):
    return novelty(node.sent)


@of_source(otherwise=1)
def sender_strays(past, node):
    """Mirror images and messages to itself are numbered, but give no value."""
    strayed = [
        (number, m.dst not in node.contacts_before(m.tick)[:CONTACTS])
        for number, m in enumerate(node.sent, 2)
        if not m.is_mirror and m.dst is not node
    ]
    return running_mean(strayed, 16, prior=1)


@of_source()
def sender_repeats(past, node):
    return how_often_turns_begin_with(node, node.sent, "dst")


@of_source()
def sender_replies(past, node):
    return how_often_turns_begin_with(node, node.received, "src")


@of_source()
def sender_medium(past, node):
    return past.levelled(node.sent, MEDIUM)


@of_pair()
def is_self(past, source, destination):
    return source is destination


@of_pair(otherwise=2 * CONTACTS)
def contact_rank(past, source, destination):
    return source.recent.index(destination) if destination in source.recent else 2 * CONTACTS


@of_pair()
def weight(past, source, destination):
    between = {*source.to(destination), *destination.to(source)}
    return min(sum(m.weight for m in between if not m.is_mirror), LONG_AGO)


@of_pair()
def out_count(past, source, destination):
    return len(source.to(destination))


@of_pair(otherwise=LONG_AGO)
def out_age(past, source, destination):
    return past.age(source.to(destination))


@of_pair(otherwise=LONG_AGO)
def out_gap(past, source, destination):
    return last_gap(source.to(destination))


@of_pair(otherwise=MANY_TURNS)
def out_turns(past, source, destination):
    return turns_since(source.to(destination), source.sent)


@of_pair(otherwise=MANY_TURNS)
def out_buried(past, source, destination):
    return turns_since(source.to(destination), destination.received)


@of_pair()
def out_fast(past, source, destination):
    newest_first = times(source.sent)[::-1]
    return decayed(map(newest_first.index, times(source.to(destination))), half_life=3)


@of_pair()
def out_timed(past, source, destination):
    return past.by_time(source.to(destination))


@of_pair()
def out_share(past, source, destination):
    return len(source.to(destination)) / max(len(source.sent), 1)


@of_pair()
def out_unanswered(past, source, destination):
    return unanswered(source, destination)


@of_pair()
def out_width(past, source, destination):
    return width(source, destination)


@of_pair()
def in_count(past, source, destination):
    return len(destination.to(source))


@of_pair(otherwise=LONG_AGO)
def in_age(past, source, destination):
    return past.age(destination.to(source))


@of_pair(otherwise=MANY_TURNS)
def in_turns(past, source, destination):
    return turns_since(destination.to(source), destination.sent)


@of_pair(otherwise=MANY_TURNS)
def in_buried(past, source, destination):
    return turns_since(destination.to(source), source.received)


@of_pair()
def in_timed(past, source, destination):
    return past.by_time(destination.to(source))


@of_pair()
def in_unanswered(past, source, destination):
    return unanswered(destination, source)


@of_pair()
def in_width(past, source, destination):
    return width(destination, source)


@of_pair()
def reply_share(past, source, destination):
    """An answer is a turn that is the source's first message to it since a turn from it."""
    out, back = source.to(destination), destination.to(source)
    exchange = sorted({*out, *turn_openers(back)})
    answers = sum(a.src is not b.src and b in turn_openers(out) for a, b in pairwise(exchange))
    return (answers + 0.5) / (len(back) + 1) if back else 0


@beyond_recent_contacts()
def common(past, source, destination):
    """The overlap of two signatures beyond chance, scaled up for the bits that chance hides."""
    ours, theirs, full = signature(source), signature(destination), SIGNATURE_BITS + 8
    excess = max(len(ours & theirs) - len(ours) * len(theirs) / full, 0)
    estimate = excess / (1 - len(ours) / full) / (1 - len(theirs) / full)
    return (
        0 if past.bipartite else min(estimate, len(source.neighbours), len(destination.neighbours))
    )


@beyond_recent_contacts()
def common_share(past, source, destination):
    return common(past, source, destination) / max(len(destination.neighbours), 1)


@beyond_recent_contacts()
def common_rare(past, source, destination):
    return sum(4 / len(node.neighbours) for node in set(source.recent) & set(destination.recent))


@beyond_recent_contacts()
def common_fresh(past, source, destination):
    return sum(map(float, freshness(source, destination).values()))


@beyond_recent_contacts(otherwise=LONG_AGO)
def bridge_age(past, source, destination):
    dealings = bridge_times(source, destination)
    return min(past.now - dealings[1], LONG_AGO) if dealings else LONG_AGO


@beyond_recent_contacts(otherwise=LONG_AGO)
def bridge_gap(past, source, destination):
    dealings = bridge_times(source, destination)
    return abs(dealings[0] - dealings[1]) if dealings else LONG_AGO


@beyond_recent_contacts()
def three_steps(past, source, destination):
    """Walks source → first → second ← destination, each step to one of a node's recent contacts."""
    walks = [
        (1 / len(source.recent) + 0.3 / place) / len(first.recent) / len(second.neighbours) ** 0.5
        for place, first in enumerate(source.recent, 1)
        for second in first.recent
        if second is not source and second in destination.recent
    ]
    return 64 * sum(walks) / max(len(destination.recent), 1)


@of_two_nodes()
def copied(past, source, destination):
    """4 / its place among the source's, for each. Of those that hash alike, the newest counts."""
    slots = [splitmix(author.key, turn) % MAILING_SLOTS for author, turn in source.mailings]
    return sum(
        4 / (rank + 1) * destination.mailings.count(mailing)
        for rank, mailing in enumerate(source.mailings)
        if slots[rank] not in slots[:rank]
    )


@of_two_nodes()
def affinity(past, source, destination):
    return past.embeddings.as_source[source] @ past.embeddings.as_destination[destination]


@of_two_nodes()
def reverse_affinity(past, source, destination):
    return 0 if past.bipartite else affinity(past, destination, source) / 2


@of_two_nodes()
def like_contacts(past, source, destination):
    embedding = past.embeddings.as_destination
    return fmean([embedding[node] @ embedding[destination] for node in source.recent] or [0])


@of_two_nodes()
def like_sender(past, source, destination):
    embedding = past.embeddings.as_destination
    return 0 if past.bipartite else embedding[source] @ embedding[destination] / 2
