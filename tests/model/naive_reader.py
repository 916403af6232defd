"""Reads the sentences of an explanation, and checks each against the plain list of messages."""

import re
from itertools import groupby

from tests.graph.naive import last

DAY = 86400
UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "month": 30 * DAY, "year": 365 * DAY}
FOR, AGAINST = 1, -1
_PARTS = {
    "ID": r"((?:sender |destination )?\w+)",
    "NUMBER": r"([\d,]+)",
    "SPAN": r"(\d+ [a-z]+)",
    "WHEN": r"(just now|within the last [a-z]+|\d+ [a-z]+ ago)",
    "SIDE": "(sent|received)",
    "TYPED": r"(\w+(?:, \w+)*(?: or \w+| and \w+)?)",
}
SENTENCES = []


def sentence(pattern, leaning):
    """The method returns what the sentence is about, having asserted that it is true."""
    pattern = re.sub("[A-Z]+", lambda name: _PARTS[name[0]], pattern)

    def register(check):
        SENTENCES.append((re.compile(pattern), leaning, check))
        return check

    return register


class Reader:
    """Of one question to a `NaiveGraph`. `rows` are the messages that it holds."""

    def __init__(self, graph, rows, src, dst, now, typed=()):
        self.graph, self.rows, self.now, self.typed = graph, rows, now, set(typed)
        self.src, self.dst = graph.ends(src, dst)
        self.seen = set()

    def read(self, text):
        """What the sentence is about, and which way it leans."""
        text = text.replace(" on record", "")
        [(match, leaning, check)] = [
            (match, *rest) for pattern, *rest in SENTENCES if (match := pattern.fullmatch(text))
        ]
        self.seen.add(check.__name__)
        return check(self, *match.groups()), leaning

    def is_named(self, name, node):
        """A bipartite graph must say which is meant, if the id is on both sides."""
        side, id = node
        if not self.graph.bipartite:
            return name == id
        role, other = {"src": ("sender", "dst"), "dst": ("destination", "src")}[side]
        return name == f"{role} {id}" or (name == id and (other, id) not in self.graph.sent)

    def node(self, name):
        return next(node for node in (self.dst, self.src) if self.is_named(name, node))

    def are_the_two(self, src, dst):
        assert self.is_named(src, self.src) and self.is_named(dst, self.dst)

    def is_told(self, told, time):
        age, words = self.now - time, told.split()
        if words[0] in ("just", "within"):
            return age < UNITS.get(words[-1], 1)
        count, unit = int(words[0]), UNITS[words[1].removesuffix("s")]
        return count * unit <= age < (count + 1) * unit

    def beats_most(self, value_of, leaning):
        side = self.dst[0]
        others = [node for node in self.graph.sent if node[0] == side and node != self.dst]
        beaten = [
            node for node in others if leaning * value_of(self.dst) > leaning * value_of(node)
        ]
        return len(beaten) > len(others) / 2

    def flow(self, src, dst):
        src = self.node(src)
        if dst == "itself":
            assert self.src == self.dst
            return (src, src), [m for m in self.graph.sent[src] if m.src == m.dst]
        return (src, self.node(dst)), self.graph.flow(src, self.node(dst))

    def common(self):
        return set(self.graph.neighbours(self.src)) & set(self.graph.neighbours(self.dst))

    def kindred(self):
        neighbours = self.graph.neighbours
        near = {
            far for node in neighbours(self.src) if node != self.dst for far in neighbours(node)
        }
        return near & set(neighbours(self.dst)) - {self.src}

    def groups(self):
        """(time, members) of each message to several others, the newest first."""
        turns = groupby(sorted(self.rows, key=lambda r: (-r[2], r[0])), lambda r: (r[2], r[0]))
        groups = [(time, {src, *(row[1] for row in rows)}) for (time, src), rows in turns]
        return [group for group in groups if len(group[1]) > 2]

    @sentence("a message from ID to itself is not predicted", 0)
    def oneself(self, src):
        assert self.node(src) == self.src == self.dst

    @sentence("neither ID nor ID (?:has been seen before|is)", AGAINST)
    def both_unknown(self, src, dst):
        self.are_the_two(src, dst)
        assert not {self.src, self.dst} & self.graph.sent.keys()
        return "no contact"

    @sentence(
        "ID (?:has never been seen|is not)(?:, (?:so has had no|nor is any) contact with ID)?",
        AGAINST,
    )
    def unknown(self, one, other):
        assert {self.node(one), self.node(other or one)} == {self.src, self.dst}
        assert self.node(one) not in self.graph.sent
        return "no contact"

    @sentence("ID and ID have had no contact", AGAINST)
    def no_contact(self, src, dst):
        self.are_the_two(src, dst)
        assert not self.graph.between(self.src, self.dst)
        return "no contact"

    @sentence("ID has sent NUMBER messages? to ID, (?:most recently )?WHEN", FOR)
    def wrote(self, src, count, dst, when):
        ends, flow = self.flow(src, dst)
        assert int(count) == len(flow) and self.is_told(when, last(flow))
        return ends

    @sentence("ID has sent no messages to ID", AGAINST)
    def never_wrote(self, src, dst):
        ends, flow = self.flow(src, dst)
        assert not flow and (dst == "itself" or self.graph.between(*ends))  # or it is a repeat
        return "no contact" if dst == "itself" else ends

    @sentence("ID has not written to ID for SPAN", AGAINST)
    def stopped_writing(self, src, dst, span):
        ends, flow = self.flow(src, dst)
        assert self.is_told(span, last(flow))
        return ends

    @sentence(r"ID and ID have been in touch (once|twice|\d+ times), (?:most recently )?WHEN", FOR)
    def in_touch(self, src, dst, times, when):
        ends, flow = self.flow(src, dst)
        assert times == {1: "once", 2: "twice"}.get(len(flow), f"{len(flow)} times")
        assert self.graph.both_ways and self.is_told(when, last(flow))
        return ends

    @sentence("ID and ID have not been in touch for SPAN", AGAINST)
    def out_of_touch(self, src, dst, span):
        assert self.graph.both_ways
        return self.stopped_writing(src, dst, span)

    @sentence(
        "ID and ID have NUMBER contacts? in common"
        r"(?:; ID was in touch with (?:one of them|that contact) \(ID\) WHEN)?",
        FOR,
    )
    def in_common(self, src, dst, count, who, bridge, when):
        self.are_the_two(src, dst)
        assert int(count) == len(self.common()) > 0
        if bridge:
            assert who == dst and ("src", bridge) in self.common()
            assert self.is_told(when, last(self.graph.between(self.dst, ("src", bridge))))
        return "common"

    @sentence("ID and ID have no contacts in common", AGAINST)
    def nothing_in_common(self, src, dst):
        self.are_the_two(src, dst)
        assert not (self.common() or self.graph.bipartite)
        return "common"

    @sentence("ID has NUMBER (?:other )?contacts? who knows? a contact of ID", FOR)
    def three_steps(self, dst, count, src):
        self.are_the_two(src, dst)
        assert int(count) == len(self.kindred()) > 0
        return "common"

    @sentence(
        "ID has heard from NUMBER (?:other )?senders? who shares? a(?:nother)? destination with ID",
        FOR,
    )
    def like_senders(self, dst, count, src):
        assert self.graph.bipartite
        return self.three_steps(dst, count, src)

    @sentence("no (?:other )?sender to ID shares a(?:nother)? destination with ID", AGAINST)
    def unlike_senders(self, dst, src):
        self.are_the_two(src, dst)
        assert self.graph.bipartite and not self.kindred()
        return "common"

    @sentence("someone has (?:written to|been in touch with) both ID and ID at the same time", FOR)
    def copied(self, src, dst):
        self.are_the_two(src, dst)
        ours, theirs = (self.graph.received[node] for node in (self.src, self.dst))
        assert {(m.src, m.time) for m in ours} & {(m.src, m.time) for m in theirs}
        return "copied"

    @sentence("ID has SIDE no messages", AGAINST)
    def silent(self, dst, side):
        assert self.node(dst) == self.dst and not getattr(self.graph, side)[self.dst]
        assert not self.graph.bipartite  # where it would go without saying
        return side, "latest", "volume"

    @sentence("ID (?:SIDE a message|was active) WHEN(, more recently than most)?", FOR)
    def active(self, dst, side, when, is_compared):
        assert self.node(dst) == self.dst and (side is None) == self.graph.both_ways
        messages = getattr(self.graph, side or "received")
        assert self.is_told(when, last(messages[self.dst]))
        assert (
            self.beats_most(lambda n: last(messages[n]), FOR) if is_compared else "ago" not in when
        )
        return side, "latest"

    @sentence("ID has (?:SIDE nothing|not been active) for SPAN", AGAINST)
    def idle(self, dst, side, span):
        assert self.node(dst) == self.dst and (side is None) == self.graph.both_ways
        assert self.is_told(span, last(getattr(self.graph, side or "received")[self.dst]))
        return side, "latest"

    @sentence(
        "ID has (?:SIDE |heard from )?NUMBER (?:message|contact|sender)s?, more than most", FOR
    )
    def busy(self, dst, side, count, leaning=FOR):
        counted = getattr(self.graph, side).get if side else self.graph.neighbours
        assert self.node(dst) == self.dst and int(count) == len(counted(self.dst))
        assert self.beats_most(lambda node: len(counted(node)), leaning)
        return side or "received", "volume"

    @sentence("ID has (?:SIDE |heard from )?only NUMBER [a-z]+, fewer than most", AGAINST)
    def quiet(self, dst, side, count):
        return self.busy(dst, side, count, AGAINST)

    @sentence("TYPED made up a whole group message WHEN", FOR)
    def whole_group(self, names, when):
        members = set(re.split(", | and ", names))
        assert members == {self.src[1], self.dst[1], *self.typed}
        assert self.is_told(when, next(time for time, group in self.groups() if group == members))
        return "typed"

    @sentence("ID and ID were on a group message with TYPED, WHEN", FOR)
    def in_a_group(self, src, dst, typed, when):
        self.are_the_two(src, dst)
        assert set(re.split(", | or ", typed)) == self.typed
        times = [
            time for time, group in self.groups() if {src, dst} <= group and self.typed & group
        ]
        assert self.is_told(when, times[0])
        return "typed"

    @sentence("ID has been on a group message with TYPED", FOR)
    def with_the_typed(self, dst, typed, is_so=True):
        assert self.node(dst) == self.dst and set(re.split(", | or ", typed)) == self.typed
        groups = [[group for _, group in self.groups() if id in group] for id in self.typed]
        assert (
            any(dst in group for own in groups for group in own[: None if is_so else 64]) == is_so
        )
        return "typed"

    @sentence("ID has been on no recent group message with TYPED", AGAINST)
    def not_with_the_typed(self, dst, typed):
        return self.with_the_typed(dst, typed, is_so=False)

    @sentence("typing TYPED leaves more chance for ID", FOR)
    def more_chance(self, typed, dst):
        assert self.node(dst) == self.dst and set(re.split(", | and ", typed)) == self.typed
        return "typed"

    @sentence("typing TYPED points to others more than to ID", AGAINST)
    def less_chance(self, typed, dst):
        return self.more_chance(typed, dst)
