"""What a model remembers of its alerts: the threshold, and the incidents, by node number."""

import copy
import math
from bisect import bisect_left
from typing import Self

import numpy as np

from streamlp.alerts.anomaly import FIRST_SURPRISE_LIMIT, INCIDENT, STATE, VERDICT, judge
from streamlp.alerts.signs import SIGNS, is_of_destination, is_of_one_message
from streamlp.compiled import Array
from streamlp.graph.pruning import renumbering
from streamlp.graph.schema import NONE, Graph
from streamlp.graph.storage import grown

MOST_INCIDENTS = 100_000


class Detector:
    def __init__(self, budget: float) -> None:
        self.n_alerts = 0
        self._budget = budget
        self._state = np.zeros(1, STATE)
        # On most streams about one message in 10^x has an anomaly above x.
        self._state[["threshold", "surprise_limit"]] = (-math.log10(budget), FIRST_SURPRISE_LIMIT)
        self._keep(np.zeros(0, INCIDENT))

    @property
    def budget(self) -> float:
        return self._budget

    @budget.setter
    def budget(self, budget: float) -> None:
        self._state["threshold"] += math.log10(self._budget / budget)
        self._budget = budget

    @property
    def incidents(self) -> Array:
        """In the order in which they began."""
        return self._incidents[: self._state["held"][0]]

    def numbered(self, numbers: Array) -> Array:
        """Those that are still held, found in time that does not grow with the others."""
        held, wanted = self.incidents["number"], np.unique(numbers).tolist()
        places = [(bisect_left(held, number), number) for number in wanted]
        return self.incidents[[i for i, number in places if i < len(held) and held[i] == number]]

    def verdicts(
        self, graph: Graph, messages: Array, readings: Array, scores: Array, n_before: int
    ) -> Array:
        """Of the stream's next messages, which follow `n_before` others."""
        verdicts = np.zeros(len(messages), VERDICT)
        verdicts["score"] = scores
        first_flagged, position = math.ceil(1 / self._budget) - n_before, 0
        while position < len(messages):
            self._make_room(len(graph.volumes))
            given = messages, readings, verdicts, self._incidents, self._latest, self._budget
            position = judge(self._state, graph.volumes, *given, position, first_flagged)
        self.n_alerts += int(np.count_nonzero(verdicts["incident"]))
        return verdicts

    def among(self, nodes: Array) -> Self:
        """A copy for only the nodes that a mask picks, renumbered."""
        incidents, new = self.incidents.copy(), renumbering(nodes)
        for end in ("account", "partner"):
            incidents[end] = new[incidents[end]]
        is_lone = is_of_one_message(incidents["evidence"]["sign"]) & (incidents["alerts"] == 1)
        goes = (incidents["account"] == NONE) | is_lone & (incidents["partner"] == NONE)
        twin = copy.copy(self)
        twin._state = self._state.copy()
        twin._keep(incidents[~goes])
        return twin

    def drop_before(self, time: float) -> None:
        self._keep(self.incidents[self.incidents["end"] >= time])

    def rewind(self, time: float) -> None:
        for end in ("start", "end"):
            np.minimum(self.incidents[end], time, out=self.incidents[end])

    def arrays(self) -> dict[str, Array]:
        return {"state": self._state, "incidents": self.incidents}

    def restore(self, arrays: dict[str, Array], nodes: int) -> None:
        incidents = arrays["incidents"].astype(INCIDENT)
        ranges = [
            (incidents["account"], 0, nodes),
            (incidents["partner"], NONE, nodes),
            (incidents["evidence"]["sign"], 0, len(SIGNS)),
        ]
        if any(((numbers < low) | (numbers >= high)).any() for numbers, low, high in ranges):
            raise ValueError("its incidents refer to nodes that it does not hold")
        self._state = arrays["state"].astype(STATE).reshape(1)
        self._keep(incidents)

    def _keep(self, incidents: Array) -> None:
        self._incidents, self._state["held"] = incidents, len(incidents)
        self._latest = np.zeros((0, 2), np.int32)

    def _make_room(self, nodes: int) -> None:
        if len(self.incidents) >= MOST_INCIDENTS:
            self._keep(_newest_and_oddest(self.incidents, MOST_INCIDENTS // 3))
        if len(self.incidents) == len(self._incidents):
            self._incidents = grown(
                self.incidents, min(2 * len(self.incidents) + 1, MOST_INCIDENTS)
            )
        if len(self._latest) < nodes:
            self._latest = np.full((nodes, 2), NONE, np.int32)
            places = np.arange(len(self.incidents), dtype=np.int32)
            sides = is_of_destination(self.incidents["evidence"]["sign"]).astype(int)
            np.maximum.at(self._latest, (self.incidents["account"], sides), places)


def _newest_and_oddest(incidents: Array, count: int) -> Array:
    by_end = incidents["end"].argsort(kind="stable")
    older = by_end[:-count]
    oddest = older[incidents["anomaly"][older].argsort(kind="stable")[-count:]]
    return incidents[np.sort(np.r_[oddest, by_end[-count:]])]
