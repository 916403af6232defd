"""The graph as plain lists of messages, from which everything is worked out when asked."""

import math
from collections import namedtuple

Message = namedtuple("Message", "src dst time weight tick")


class NaiveGraph:
    """A node is a (side, id) pair. Sides differ only in a bipartite graph."""

    def __init__(self, model):
        self.bipartite, self.both_ways = model.bipartite, not (model.directed or model.bipartite)
        self.retention, self.step, self.window = model.retention, model.step, model.window
        self.sent, self.received, self.links = {}, {}, {}
        self.ticks, self.period = 0, None

    def ends(self, src, dst):
        return ("src", src), ("dst" if self.bipartite else "src", dst)

    def learn(self, src, dst, time, weight):
        if self.retention and time // (self.retention / 4) != self.period:
            self.period = time // (self.retention / 4)
            self.drop_idle(time - self.retention)
        src, dst = self.ends(src, dst)
        message = Message(src, dst, time, weight, self.ticks)
        self.ticks += 1
        for node in (src, dst):
            self.sent.setdefault(node, [])
            self.received.setdefault(node, [])
        for a, b in {(src, dst), (dst, src)} if self.both_ways else {(src, dst)}:
            self.sent[a].append(message)
            self.received[b].append(message)
        if src != dst:
            self.links.setdefault(frozenset((src, dst)), []).append(message)

    def forget(self, node):
        self.sent.pop(node, None)
        self.received.pop(node, None)
        self.links = {ends: some for ends, some in self.links.items() if node not in ends}

    def drop_idle(self, since):
        self.links = {ends: some for ends, some in self.links.items() if last(some) >= since}
        for node in list(self.sent):
            if last(self.sent[node] + self.received[node]) < since:
                self.forget(node)

    def neighbours(self, node):
        """Oldest link first."""
        return [other for ends in self.links if node in ends for other in ends - {node}]

    def between(self, a, b):
        return self.links.get(frozenset((a, b)), [])

    def flow(self, src, dst):
        return [m for m in self.between(src, dst) if m.src == src or self.both_ways]

    def strength(self, node):
        return sum(m.weight for other in self.neighbours(node) for m in self.between(node, other))

    def active_steps(self, a, b):
        return {m.time // self.step for m in self.between(a, b)}

    def mean_degree(self, node, step):
        steps = set(range(step - self.window + 1, step + 1))
        active = [self.active_steps(node, other) & steps for other in self.neighbours(node)]
        return sum(map(len, active)) / self.window


def last(messages):
    return max((message.time for message in messages), default=-math.inf)
