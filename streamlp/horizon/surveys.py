"""Pairs that wait for their labels. They hold no ids, so nothing outlives a node but numbers."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, record
from streamlp.graph.schema import NONE, Graph
from streamlp.horizon.drawing import pair_numbers

STRANGERS, TIES = KINDS = range(2)  # of pair, each of which has a classifier

# A node's number can change, so its random key is kept to find it again. `weight` is how many
# of all unlinked pairs the pair stands for.
ASKED = record(nodes=("i4", 2), keys=("u8", 2), weight="f8", kind="u1", label="?")


class Survey(NamedTuple):
    """The pairs drawn just after one timestamp, and their feature rows as of then."""

    time: float
    due: float
    pairs: Array
    rows: Array


class Surveys:
    """In time order. One is *open* until its horizon has passed, and then *settled*: labelled.

    Labels that a leap in time settled stay here until the leap is trusted, so that a wrong date
    can be taken back.
    """

    def __init__(self) -> None:
        self.open: deque[Survey] = deque()
        self.settled: deque[Survey] = deque()
        self.n_open = 0  # pairs

    @property
    def next_due(self) -> float:
        return self.open[0].due if self.open else math.inf

    @property
    def n_settled(self) -> int:
        return sum(len(survey.pairs) for survey in self.settled)

    def add(self, survey: Survey) -> None:
        self.open.append(survey)
        self.n_open += len(survey.pairs)

    def settle(self, graph: Graph, time: float) -> None:
        """Label all that is due by `time`, from a graph that holds just the messages until then."""
        while self.next_due <= time:
            pairs = self.open[0].pairs
            if not _are_in_place(graph, pairs):
                self.renumber(graph)
            numbers = pair_numbers(graph, *pairs["nodes"].T)
            links = graph.pairs[numbers[numbers != NONE]]
            last = np.maximum(links["up"]["last"], links["down"]["last"])
            pairs["label"] = False
            pairs["label"][numbers != NONE] = last > self.open[0].time
            self.settled.append(self.open.popleft())
            self.n_open -= len(pairs)

    def rewind(self, time: float) -> None:
        """The clock has gone back to `time`, so what it had passed is yet to come."""
        while self.settled and self.settled[-1].due >= time:
            self.open.appendleft(self.settled.pop())
            self.n_open += len(self.open[0].pairs)
        while self.open and self.open[-1].time > time:
            self.n_open -= len(self.open.pop().pairs)

    def renumber(self, graph: Graph, drop_gone: bool = False) -> None:
        """Follow the nodes to their new numbers. A pair that has lost an end can only be a no."""
        keys = np.append(graph.nodes["key"], np.uint64(0))
        order = np.argsort(keys)
        in_order = keys[order]
        for queue in (self.settled, self.open):
            for _ in range(len(queue)):
                survey = queue.popleft()
                pairs, wanted = survey.pairs, survey.pairs["keys"]
                places = np.minimum(in_order.searchsorted(wanted), len(keys) - 1)
                has_gone = in_order[places] != wanted
                wanted[has_gone] = 0
                pairs["nodes"] = np.where(wanted == 0, NONE, order[places])
                if drop_gone and not (kept := ~has_gone.any(axis=1)).all():
                    survey = survey._replace(pairs=pairs[kept], rows=survey.rows[kept])
                queue.append(survey)
        self.n_open = sum(len(survey.pairs) for survey in self.open)


def _are_in_place(graph: Graph, pairs: Array) -> bool:
    is_there = pairs["nodes"] != NONE
    nodes = pairs["nodes"][is_there]
    if nodes.max(initial=NONE) >= len(graph.nodes):
        return False
    return bool((graph.nodes["key"][nodes] == pairs["keys"][is_there]).all())
