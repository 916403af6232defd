"""What the graph says of a sender and a known destination, as sentences for or against a message.

Facts are read from the graph's records, not from the features, some of which are only estimates.
"""

from functools import cached_property

import numpy as np

from streamlp.compiled import Array
from streamlp.features.shortlist import all_destinations
from streamlp.graph.schema import NONE, Graph
from streamlp.model.wording.voice import Voice, span
from streamlp.stream.times import DAY
from streamlp.utils.formatting import counted

# "Than most" is judged on evenly spaced destinations, with a margin of six standard errors.
_PEERS, _MOST = 1024, 0.6
_MOST_WALKED = 50_000  # links, to find who is three steps away


class Facts:
    """`pair` is the two nodes' pair number. It and the sender may be NONE."""

    def __init__(
        self, graph: Graph, voice: Voice, sender: int, node: int, pair: int, time: float
    ) -> None:
        self._graph, self._voice, self._time = graph, voice, time
        self._sender, self._node, self._own = sender, node, graph.nodes[node]
        self._bipartite = bool(graph.totals["bipartite"][0])
        self._directed = bool(graph.totals["directed"][0]) or self._bipartite
        self._src = "" if sender == NONE else voice.name(voice.ids.name(sender), "src")
        self._dst = voice.name(voice.ids.name(node), "dst")
        self._out = self._in = (0, -np.inf)  # messages, and the time of the last
        if pair != NONE:
            record = graph.pairs[pair]
            flows = ("up", "down") if record["low"] == sender else ("down", "up")
            self._out, self._in = ((int(record[f]["count"]), record[f]["last"]) for f in flows)
        self._is_linked = pair != NONE
        self.common = np.empty(0, np.int32)
        if sender not in (NONE, node):
            ours, theirs = self._contacts(sender), self._contacts(node)
            self.common = np.intersect1d(ours, theirs, assume_unique=True)

    def told_as(self, topic: str, effect: float) -> str:
        """The topic whose sentence covers this one, so that nothing is said twice."""
        is_mutual = not self._directed or self._sender == self._node
        is_theirs = self._in[1] > self._out[1] and not is_mutual
        match topic:
            case "out_count" | "is_self":
                return "out_age"
            case "in_age" | "in_count":
                return "out_age" if is_mutual or self._bipartite else "in_age"
            case "common" | "bridge_age" | "three_steps" | "like_contacts":
                # A link trains the embeddings itself, and a recent one leaves the others blank.
                if self._is_linked and (topic == "like_contacts" or self._is_recent_contact()):
                    return "in_age" if is_theirs else "out_age"
                return "common"
            case "sent_age" | "node_age" | "daytime" if self._directed and not self._bipartite:
                is_same = self._in[0] and self._own["sent"]["last"] == self._in[1]
                return self.told_as("in_age", effect) if is_same and effect > 0 else "sent_age"
            case "sent_age" | "node_age" | "daytime" | "received_age":
                is_same = self._out[0] and self._own["received"]["last"] == self._out[1]
                return "out_age" if is_same and effect > 0 else "received_age"
            case "sent_count" if self._directed and not self._bipartite:
                return topic if self._own["sent"]["count"] else "sent_age"
            case "sent_count" | "received_count" | "degree":
                return "received_count" if self._own["received"]["count"] else "received_age"
        return topic

    def sentence(self, topic: str, in_favour: bool) -> str | None:
        """None if no fact of the topic points that way."""
        match topic:
            case "out_age":
                return self._flow(self._src, self._dst, *self._out, in_favour)
            case "in_age":
                return self._flow(self._dst, self._src, *self._in, in_favour)
            case "common" if self._sender not in (NONE, self._node):
                return self._in_common(in_favour)
            case "copied" if in_favour:
                return self._copied()
            case "sent_age" | "received_age":
                return self._latest(topic.removesuffix("_age"), in_favour)
            case "sent_count" | "received_count":
                return self._volume(topic.removesuffix("_count"), in_favour)
        return None

    def link(self) -> tuple[str, str]:
        """The topic and the sentence that say how a linked pair has been in touch."""
        topic = "out_age" if self._out[0] else "in_age"
        return topic, str(self.sentence(topic, in_favour=True))

    def _flow(self, src: str, dst: str, count: int, last: float, in_favour: bool) -> str | None:
        if not self._is_linked:
            return None  # the explanation says so outright
        age, voice = self._time - last, self._voice
        is_mutual = not self._directed and self._sender != self._node
        dst = "itself" if self._sender == self._node else dst
        if not count:
            return None if in_favour else f"{src} has sent no messages to {dst}{voice.on_record}"
        if in_favour:
            when = f"{'most recently ' if count > 1 else ''}{voice.ago(age)}"
            if is_mutual:
                times = {1: "once", 2: "twice"}.get(count, f"{count:,} times")
                return f"{src} and {dst} have been in touch {times}{voice.on_record}, {when}"
            sent = counted(count, "message")
            return f"{src} has sent {sent}{voice.on_record} to {dst}, {when}"
        if age < DAY or voice.is_now(age):
            return None
        if is_mutual:
            return f"{src} and {dst} have not been in touch for {span(age)}"
        return f"{src} has not written to {dst} for {span(age)}"

    def _in_common(self, in_favour: bool) -> str | None:
        both, on_record = f"{self._src} and {self._dst}", self._voice.on_record
        if len(self.common):
            shared = f"{counted(len(self.common), 'contact')} in common{on_record}"
            return f"{both} have {shared}{self._bridge()}" if in_favour else None
        if not (in_favour or self._bipartite):
            return f"{both} have no contacts in common{on_record}"
        if self._kindred is None or bool(self._kindred) != in_favour:
            return None
        noun = "other " * self._is_linked + ("sender" if self._bipartite else "contact")
        some, s = counted(self._kindred, noun) + on_record, "s" * (self._kindred == 1)
        if not self._bipartite:
            return f"{self._dst} has {some} who know{s} a contact of {self._src}"
        shared = f"{'another' if self._is_linked else 'a'} destination with {self._src}"
        if in_favour:
            return f"{self._dst} has heard from {some} who share{s} {shared}"
        if self._own["degree"] == self._is_linked:
            return None
        return f"no {noun} to {self._dst}{on_record} shares {shared}"

    def _bridge(self) -> str:
        """The destination's latest dealings with a common contact, if that is a recent one."""
        graph, common = self._graph, set(self.common.tolist())
        for rank, contact in enumerate(graph.contacts[self._node].tolist()):
            if contact in common:
                pair = graph.pairs[graph.contact_pairs[self._node, rank]]
                ago = self._voice.ago(self._time - max(pair["up"]["last"], pair["down"]["last"]))
                whom = "one of them" if len(common) > 1 else "that contact"
                name = self._voice.ids.name(contact)
                return f"; {self._dst} was in touch with {whom} ({name}) {ago}"
        return ""

    @cached_property
    def _kindred(self) -> int | None:
        """The destination's other contacts who know another contact of the sender."""
        ours, theirs = self._contacts(self._sender), self._contacts(self._node)
        ours = ours[ours != self._node]
        starts, degrees = self._graph.nodes["start"][ours], self._graph.nodes["degree"][ours]
        if (links := degrees.sum()) > _MOST_WALKED:
            return None
        places = (starts + degrees - degrees.cumsum()).repeat(degrees) + np.arange(links)
        return int(np.isin(theirs[theirs != self._sender], self._graph.adjacency[places]).sum())

    def _copied(self) -> str | None:
        if self._sender in (NONE, self._node):
            return None
        ours, theirs = (set(self._graph.mailings[n].tolist()) for n in (self._sender, self._node))
        if not ours & theirs - {0}:
            return None
        did = "written to" if self._directed else "been in touch with"
        return f"someone has {did} both {self._src} and {self._dst} at the same time"

    def _latest(self, side: str, in_favour: bool) -> str | None:
        last, dst, voice = self._own[side]["last"], self._dst, self._voice
        if not self._own[side]["count"]:
            return None if in_favour else f"{dst} has {side} no messages{voice.on_record}"
        age, beats = self._time - last, self._beats_most(self._graph.nodes[side]["last"])
        if in_favour:
            did = f"{side} a message" if self._directed else "was active"
            if voice.is_now(age):
                return f"{dst} {did} {voice.ago(age)}"
            return f"{dst} {did} {voice.ago(age)}, more recently than most" if beats else None
        if voice.is_now(age) or (age < DAY and beats is not False):
            return None
        idle = f"{side} nothing" if self._directed else "not been active"
        return f"{dst} has {idle} for {span(age)}"

    def _volume(self, side: str, in_favour: bool) -> str | None:
        nodes, own, on_record = self._graph.nodes, self._own, self._voice.on_record
        sizes = [("has", nodes["degree"], "contact")]
        if self._bipartite:
            sizes = [("has heard from", nodes["degree"], "sender")]
        if self._directed:
            sizes = [(f"has {side}", nodes[side]["count"], "message"), *sizes * (side != "sent")]
        if in_favour and own["degree"] == self._is_linked:
            return None  # it would repeat what the link says
        for verb, counts, noun in sizes:
            if counts[self._node] and self._beats_most(counts) is in_favour:
                size = f"{counted(counts[self._node], noun)}{on_record}"
                size = f"{size}, more than most" if in_favour else f"only {size}, fewer than most"
                return f"{self._dst} {verb} {size}"
        return None

    def _beats_most(self, values: Array) -> bool | None:
        """Whether the destination's value is above most others', or below; None if neither."""
        own, others = values[self._node], values[self._peers]
        for beats, others_are in ((True, others < own), (False, others > own)):
            if np.count_nonzero(others_are) > _MOST * len(others):
                return beats
        return None

    @cached_property
    def _peers(self) -> Array:
        nodes = all_destinations(self._graph)
        nodes = nodes[:: max(len(nodes) // _PEERS, 1)]
        return nodes[nodes != self._node]

    def _is_recent_contact(self) -> bool:
        return self._sender == self._node or self._node in self._graph.contacts[self._sender]

    def _contacts(self, number: int) -> Array:
        node = self._graph.nodes[number]
        return self._graph.adjacency[node["start"] :][: node["degree"]]
