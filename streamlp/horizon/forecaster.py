"""Asking which pairs of a growing graph will be in touch, and learning each answer when due."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from streamlp.classifiers import NeuralClassifier, make_classifier
from streamlp.compiled import Array
from streamlp.graph.schema import NONE
from streamlp.horizon import drawing
from streamlp.horizon.rows import Describer, mirrored
from streamlp.horizon.surveys import ASKED, KINDS, STRANGERS, TIES, Survey, Surveys
from streamlp.measures.neighbourhood import as_known
from streamlp.model.engine import numbered
from streamlp.model.ids import Id, Side
from streamlp.model.predictor import LinkPredictor
from streamlp.stream.times import Duration, duration
from streamlp.utils.estimator import untrained

MOST_PENDING = 500_000  # pairs
_PAIRS_PER_ASKER = drawing.TRIES + drawing.TIES
_SURVEY_ASKERS = 128  # a survey is held once so many are owed, one for each message,
_LEAST_SURVEYS = 16  # or at least so often in a horizon
_IDLE_SHARE = 1 / 4  # of the askers are anyone, which teaches what holds for idle nodes
_LONG_LEAP = 1 / 8  # of the horizon: a shorter one could settle only a few labels too soon
_LOOKAHEAD = 1024  # messages searched for the next pause
_BATCH_ROWS = 2**16
# Smaller and slower than for the next message: yeses are few, and one link makes many alike.
_NETWORK: dict[str, Any] = {"hidden": 32, "learning_rate": 0.003}
# Of strangers who did not link, one in so many is learned, once the labels are plenty.
_THINNING, _PLENTY = 4, 100_000


@dataclass
class Tally:
    surveyed_time: float  # of the last survey,
    surveyed_messages: int  # and the stream's length then
    surveys: int = 0
    learned: int = 0  # pairs
    linked_weight: float = 0.0  # of those among them that were unlinked, the ones that did link,
    total_weight: float = 0.0  # and all


class Forecaster:
    """Follows a LinkPredictor that someone else feeds, by way of `pauses` or `reach`.

    `classifier` is a predictor's argument of that name, and must not be one that `model` teaches.
    """

    def __init__(self, model: LinkPredictor, horizon: Duration, classifier: Any = None) -> None:
        self.model, self.horizon = model, duration(horizon, "horizon")
        self.check_retention(model.retention)
        self.describer = Describer(model.inspect(), self.horizon)
        if classifier is None:
            classifier = NeuralClassifier(seed=model.seed, **_NETWORK)
        first = untrained(classifier) if hasattr(classifier, "clone") else classifier
        self.classifiers = [
            make_classifier(choice, model.seed, self.describer.features)
            for choice in (first, untrained(classifier))
        ]
        self.surveys, self.tally = Surveys(), Tally(-math.inf, model.n_messages)
        self.frozen = False

    @property
    def n_labels(self) -> int:
        return self.tally.learned + self.surveys.n_settled

    @property
    def base_rate(self) -> float:
        """The share of unlinked pairs that have linked within the horizon, so far."""
        linked, total = self.tally.linked_weight, self.tally.total_weight
        return (linked + 0.5) / (total + 1) if total else 0.0

    def check_retention(self, retention: Duration | None) -> None:
        if retention is not None and duration(retention, "retention") < self.horizon:
            raise ValueError("retention must be at least the horizon, or new links would be missed")

    def pauses(self, times: Array) -> Iterator[int]:
        """Positions in a batch, up to its end. Teach the model all before each, then go on."""
        position = 0
        while position < len(times):
            self.reach(float(times[position]))
            before = self.model.clock
            start, position = position, position + self._uneventful(times[position:][:_LOOKAHEAD])
            yield position
            if times[start] < before and (clock := self.model.clock) < before:
                self.surveys.rewind(clock)
                self.tally.surveyed_time = min(self.tally.surveyed_time, clock)

    def reach(self, time: float) -> None:
        """The next message is at `time`, so every label due before it is settled."""
        if time > self.model.clock:
            self.close_timestamp()
            self._release(math.nextafter(time, -math.inf), time)

    def close_timestamp(self) -> None:
        """Do what is due once all messages at the clock's time are in."""
        clock, messages = self.model.clock, self.model.n_messages
        self._release(clock, clock)
        if self._is_survey_due(clock, messages):
            self.model.close_timestamp()
            self._survey(clock, messages)

    def chances(self, queries: Array) -> Array:
        """Of a message either way within the horizon. Close any earlier timestamp first."""
        view = self.model.inspect()
        known = as_known(view.graph, queries)
        kinds = self.are_linked(queries).astype(np.int8)
        kinds[(known["src"] == NONE) | (known["dst"] == NONE)] = NONE
        chances = np.full(len(queries), self.base_rate)
        for kind, classifier in zip(KINDS, self.classifiers, strict=True):
            wanted = np.flatnonzero(kinds == kind)
            for start in range(0, len(wanted), _BATCH_ROWS):
                asked = queries[places := wanted[start : start + _BATCH_ROWS]]
                both = asked if self.model.bipartite else np.concatenate([asked, mirrored(asked)])
                logits = classifier.logits(self.describer.rows(view, both)).astype(np.float64)
                chances[places] = expit(logits.reshape(-1, len(asked)).mean(axis=0))
        return chances

    def are_linked(self, queries: Array) -> Array:
        graph = self.model.inspect().graph
        return drawing.pair_numbers(graph, queries["src"], queries["dst"]) != NONE

    def freeze(self) -> None:
        self.surveys, self.frozen = Surveys(), True

    def forget(self, nodes: Iterable[Id], side: Side | None) -> int:
        """Remove nodes from the graph and from the pending pairs. How many were there?"""
        self.surveys.renumber(self.model.inspect().graph)  # what retention dropped stays a no
        count = self.model.forget_many(nodes, side)
        self.surveys.renumber(self.model.inspect().graph, drop_gone=True)
        return count

    def _uneventful(self, times: Array) -> int:
        """How many of these messages, one at least, can be learned with no `reach` between."""
        if len(times) == 1:
            return 1
        before, after = times[:-1], times[1:]
        is_due = after > self.surveys.next_due
        is_due |= self._is_survey_due(before, self.model.n_messages + np.arange(1, len(times)))
        is_due |= bool(self.surveys.settled) or times[0] < self.model.clock
        is_event = (after < before) | ((after > before) & is_due)
        return 1 + int(is_event.argmax()) if is_event.any() else len(times)

    def _is_survey_due(self, time: Any, messages: Any) -> Any:
        owed, passed = messages - self.tally.surveyed_messages, time - self.tally.surveyed_time
        is_full = (owed >= _SURVEY_ASKERS) & (passed * self._askers_a_second >= _SURVEY_ASKERS)
        is_overdue = (owed > 0) & (passed >= self.horizon / _LEAST_SURVEYS)
        return (is_full | is_overdue) & (not self.frozen)

    @property
    def _askers_a_second(self) -> float:
        """At most. It spreads the room over a horizon, however busy the stream."""
        return MOST_PENDING / _PAIRS_PER_ASKER / self.horizon

    def _survey(self, time: float, messages: int) -> None:
        tally, view = self.tally, self.model.inspect()
        graph, room = view.graph, MOST_PENDING - self.surveys.n_open - self.surveys.n_settled
        allowed = self._askers_a_second * min(time - tally.surveyed_time, self.horizon / 2)
        count = min(
            messages - tally.surveyed_messages, math.ceil(allowed), room // _PAIRS_PER_ASKER
        )
        tally.surveyed_time, tally.surveyed_messages = time, messages
        tally.surveys += 1
        if count <= 0 or not graph.pools["size"][0]:
            return
        random = np.random.default_rng([self.model.seed % 2**64, tally.surveys])
        seeds = random.integers(2**63, size=4).tolist()
        places = random.integers(graph.pools["size"][0], size=random.binomial(count, _IDLE_SHARE))
        anyone = graph.members[places, 0]
        active = drawing.active_askers(graph, count - len(anyone), seeds[0])
        of_active = drawing.strangers_of(graph, active, seeds[1])
        of_active["weight"] = 0  # they do not stand for everyone
        of_anyone = drawing.strangers_of(graph, anyone, seeds[2])
        ties = drawing.ties_of(graph, np.concatenate([active, anyone]), seeds[3])
        drawn = np.concatenate([of_active, of_anyone, ties])

        pairs = np.zeros(len(drawn), ASKED)
        ends = np.column_stack([drawn["src"], drawn["dst"]])
        if not self.model.bipartite:  # a forecast reads both orders, so both are learned
            ends = random.permuted(ends, axis=1)
        pairs["nodes"], pairs["keys"] = ends, graph.nodes["key"][ends]
        pairs["weight"], pairs["kind"][len(drawn) - len(ties) :] = drawn["weight"], TIES
        pairs = pairs[random.permutation(len(pairs))]
        src, dst = pairs["nodes"].T
        queries = numbered(src, dst, math.nextafter(time, math.inf))
        self.surveys.add(
            Survey(time, time + self.horizon, pairs, self.describer.rows(view, queries))
        )

    def _release(self, until: float, time: float) -> None:
        """Settle what is due `until` then, and learn what is surely due at `time`."""
        surveys = self.surveys
        if surveys.next_due <= until:
            self.model.close_timestamp()
            surveys.settle(self.model.inspect().graph, until)
        if surveys.settled:
            trusted = self.model.trusted_time(time)
            sure = trusted if time - trusted > _LONG_LEAP * self.horizon else time
            while surveys.settled and surveys.settled[0].due <= sure:
                self._learn(surveys.settled.popleft())

    def _learn(self, survey: Survey) -> None:
        """A pair was drawn for its features alone, so its chance of that biases no forecast."""
        pairs, tally = survey.pairs, self.tally
        tally.learned += len(pairs)
        tally.linked_weight += float(pairs["weight"][pairs["label"]].sum())
        tally.total_weight += float(pairs["weight"].sum())
        for kind, noes in ((STRANGERS, _THINNING if tally.learned > _PLENTY else 1), (TIES, 1)):
            is_picked = (np.arange(len(pairs)) + tally.learned) % noes == 0  # they are shuffled
            is_taught = (pairs["kind"] == kind) & (pairs["label"] | is_picked)
            if len(labels := pairs["label"][is_taught]):
                weights = np.where(labels, 1.0, noes)
                self.classifiers[kind].learn_labelled(survey.rows[is_taught], labels, weights)
