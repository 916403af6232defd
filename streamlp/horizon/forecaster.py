"""Asking the horizon question of a graph as it grows, and learning each answer when it is due."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from sortedcontainers import SortedKeyList

from streamlp.classifiers import make_classifier
from streamlp.compiled import Array
from streamlp.horizon.drawing import DRAW, TRIES, draw_pairs, find_linked
from streamlp.model.engine import numbered
from streamlp.model.ids import Id, Side
from streamlp.model.predictor import LinkPredictor
from streamlp.stream.times import Duration, duration
from streamlp.utils.estimator import untrained

MOST_PENDING = 500_000  # pairs. Towards this many, fewer senders are drawn for.
_LONG_LEAP = 1 / 8  # of the horizon: a shorter one could settle only a few labels too soon

OnDrawn = Callable[[float, Array, Array], Array | None]
OnReleased = Callable[[Array, Array], None]


class Pending(NamedTuple):
    """The pairs drawn just after one timestamp. They go by id, since node numbers can change."""

    due: float
    ids: Array  # [pair, end]
    weights: Array
    rows: Array  # their features at that time
    notes: Array | None  # [pair, ...], from `on_drawn`


class Forecaster:
    """Follows a LinkPredictor that someone else feeds: call `reach` before each new timestamp."""

    def __init__(self, model: LinkPredictor, horizon: Duration) -> None:
        self.model, self.horizon = model, duration(horizon, "horizon")
        if model.retention is not None and duration(model.retention) < self.horizon:
            raise ValueError("retention must be at least the horizon, or new links would be missed")
        choice, only_keeps_graph = model.classifier, model.frozen and not model.n_messages
        if hasattr(choice, "clone") or not only_keeps_graph:  # two must not teach the same one
            choice = untrained(choice, is_taught=model.n_messages > 0)
        self.classifier = make_classifier(choice, model.seed, model.inspect().features)
        self.frozen = False
        self.pending = SortedKeyList(key=attrgetter("due"))
        self.n_pending = self.n_labels = 0
        self._on_drawn: OnDrawn | None = None
        self._on_released: OnReleased | None = None
        self._linked_weight = self._total_weight = 0.0
        self._leap: tuple[float, dict[str, Any]] | None = None  # its end, and the state before it

    @property
    def base_rate(self) -> float:
        """The share of unlinked pairs that have linked within the horizon, so far."""
        return self._linked_weight / self._total_weight if self._total_weight else 0.0

    @contextmanager
    def observed(self, on_drawn: OnDrawn, on_released: OnReleased) -> Iterator[None]:
        """Meanwhile, tell of each pair.

        Args:
            on_drawn: Gets a timestamp, its DRAW records and their feature rows; may return notes.
            on_released: Gets those notes back with the labels, before the labels are learned.
        """
        self._on_drawn, self._on_released = on_drawn, on_released
        try:
            yield
        finally:
            self._on_drawn = self._on_released = self._leap = None
            without_notes = (batch._replace(notes=None) for batch in self.pending)
            self.pending = SortedKeyList(without_notes, self.pending.key)

    def reach(self, time: float) -> None:
        """The next message is at `time`, so every label due before it is settled."""
        if time > self.model.clock:
            self.close_timestamp()
            is_long = time - self.model.clock > _LONG_LEAP * self.horizon
            if is_long and not self._leap and self.model.trusted_time(time) < time:
                self._leap = time, self._learned_so_far()
            self._release(math.nextafter(time, -math.inf))

    def review_leap(self) -> None:
        """A leap in time settles every label. Take that back if it proves to be a wrong date."""
        if self._leap:
            time, before = self._leap
            if self.model.clock < time:
                vars(self).update(before, _leap=None)
            elif self.model.trusted_time() >= time:
                self._leap = None

    def close_timestamp(self) -> None:
        model, waiting = self.model, self.model.inspect().waiting
        if len(waiting):
            ends = ["src"] if model.directed or model.bipartite else ["src", "dst"]
            senders = np.concatenate([waiting[end] for end in ends])
            model.close_timestamp()
            self._release(model.clock)
            self._draw(senders)

    def are_linked(self, queries: Array) -> Array:
        is_linked = np.empty(len(queries), np.bool_)
        find_linked(self.model.inspect().graph, queries, is_linked)
        return is_linked

    def chances(self, queries: Array, rows: Array | None = None) -> Array:
        """The classifier's probabilities for queries in time order, whose rows may be at hand."""
        describe = self.model.inspect().feature_rows
        logits = self.classifier.logits(describe(queries) if rows is None else rows)
        if not self.model.directed and not self.model.bipartite:
            mirrored = numbered(queries["dst"], queries["src"], queries["time"])
            logits = (logits + self.classifier.logits(describe(mirrored))) / 2
        return expit(logits.astype(np.float64))

    def just_after(self, pairs: Array) -> Array:
        """Queries about drawn pairs, which see all of the newest timestamp."""
        return numbered(pairs["src"], pairs["dst"], math.nextafter(self.model.clock, math.inf))

    def forget(self, node: Id, side: Side | None) -> bool:
        """Remove a node from the graph and from the pending pairs. Was it there?"""
        number = self.model.inspect().number(node, "dst" if side == "dst" else "src")
        states = [vars(self), *([self._leap[1]] if self._leap else [])]
        kept = [[self._without(number, batch) for batch in state["pending"]] for state in states]
        was_there = self.model.forget(node, side)
        for state, batches in zip(states, kept, strict=True):
            state["pending"] = SortedKeyList(batches, self.pending.key)
            state["n_pending"] = sum(len(batch.ids) for batch in batches)
        return was_there

    def _without(self, number: int, batch: Pending) -> Pending:
        ends = self._queries(batch)
        kept = ((ends["src"] != number) & (ends["dst"] != number)) | (number < 0)
        columns: list[Any] = [None if column is None else column[kept] for column in batch[1:]]
        return Pending(batch.due, *columns)

    def _learned_so_far(self) -> dict[str, Any]:
        counts = ("n_pending", "n_labels", "_linked_weight", "_total_weight")
        copies = {"classifier": copy.deepcopy(self.classifier), "pending": self.pending.copy()}
        return copies | {name: getattr(self, name) for name in counts}

    def _draw(self, senders: Array) -> None:
        model, most = self.model, 2 * TRIES * len(senders)
        free = MOST_PENDING - self.n_pending
        chance = min(1.0, 2 * free / MOST_PENDING, free / most)
        drawn = np.empty(most, DRAW)
        drawn = drawn[: draw_pairs(model.inspect().graph, senders, chance, drawn)]
        if len(drawn):
            rows = model.inspect().feature_rows(self.just_after(drawn))
            notes = self._on_drawn(model.clock, drawn, rows) if self._on_drawn else None
            ends = np.column_stack([drawn["src"], drawn["dst"]]).ravel().tolist()
            ids = np.fromiter(map(model.inspect().name, ends), object).reshape(-1, 2)
            weights = drawn["weight"].copy()
            self.pending.add(Pending(model.clock + self.horizon, ids, weights, rows, notes))
            self.n_pending += len(drawn)

    def _release(self, time: float) -> None:
        while self.pending and self.pending[0].due <= time:
            batch = self.pending.pop(0)
            labels = self.are_linked(self._queries(batch))
            self.n_pending -= len(labels)
            self.n_labels += len(labels)
            if self._on_released and batch.notes is not None:
                self._on_released(batch.notes, labels)
            if not self.frozen:
                self._linked_weight += float(batch.weights @ labels)
                self._total_weight += float(batch.weights.sum())
                weights = batch.weights * self.n_labels / (self._total_weight or 1)  # 1 on average
                self.classifier.learn_labelled(batch.rows, labels, weights)

    def _queries(self, batch: Pending) -> Array:
        src, dst = batch.ids.T.tolist()
        return numbered(
            self.model.inspect().numbers(src, "src"), self.model.inspect().numbers(dst, "dst"), 0
        )
