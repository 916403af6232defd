"""The half of the predictor that changes it: taking messages in, and dropping what must go."""

import copy
import math
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from streamlp.alerts.anomaly import VERDICT
from streamlp.alerts.budget import checked_budget
from streamlp.alerts.detector import Detector
from streamlp.compiled import Array
from streamlp.graph.links import count_links
from streamlp.graph.pruning import active_since
from streamlp.graph.schema import MESSAGE, NONE
from streamlp.model.engine import Engine, numbered
from streamlp.model.ids import Id, Ids, Side, check_ids
from streamlp.model.inspector import Inspector
from streamlp.model.loop import CLOSE, DESCRIBE, KEEP, NORMALISE
from streamlp.stream import checks
from streamlp.stream.clock import Clock, check_order
from streamlp.stream.messages import Messages
from streamlp.stream.times import Duration, Time, duration, seconds
from streamlp.utils.locking import Lockable, locked

LEAST_SPAN = 1e-3  # seconds; with a shorter step, a step's number could overflow
_PROCESS = KEEP | DESCRIBE | NORMALISE
WATCH = _PROCESS | 2**10  # answer with verdicts. The loop knows no such flag.
_WATCHED_AT_ONCE = 2**16
_INBOX_SIZE = 8192
_FEW = 64  # a smaller batch costs less to put in the inbox than to hand over
_EXPIRIES_PER_RETENTION = 4
_LOOKAHEAD = 2**16  # messages searched for the next expiry


class Learner(Lockable):
    """Checks and numbers messages, and keeps the ids and the clock in step with the engine."""

    bipartite: bool
    self_links: bool
    classifier: Any
    ids: Ids

    def __init__(
        self, engine: Engine, ids: Ids, retention: Duration | None, alert_budget: float
    ) -> None:
        self._engine = engine
        self._detector = Detector(checked_budget(alert_budget))
        self._use_ids(ids)
        self._clock = Clock()
        self._punctual: list[float] = []  # times in order, which the clock takes faster all at once
        self._retention_seconds = self._next_expiry = math.inf
        self.retention = retention
        # Messages that come a few at a time gather here: a batch gives the same result much faster.
        self._inbox: list[tuple[int, int, float, float]] = []

    @property
    @locked
    def _clock(self) -> Clock:
        if len(self._punctual) < _FEW:
            for time in self._punctual:
                self._lagging_clock.advance(time)
        else:
            self._lagging_clock.advance_many(np.array(self._punctual))
        self._punctual.clear()
        return self._lagging_clock

    @_clock.setter
    def _clock(self, clock: Clock) -> None:
        self._lagging_clock = clock

    @property
    @locked
    def clock(self) -> float:
        """The newest message's time."""
        return self._clock.now

    @property
    def n_late(self) -> int:
        return self._clock.n_late

    @property
    def n_early(self) -> int:
        """Timestamps that turned out to be dated ahead of the stream, and were moved back."""
        return self._clock.n_early

    @property
    def retention(self) -> Duration | None:
        """How long idle links and nodes are kept. A change holds from the next timestamp on."""
        return self._retention

    @retention.setter
    @locked
    def retention(self, retention: Duration | None) -> None:
        length = math.inf if retention is None else duration(retention, "retention")
        if length < LEAST_SPAN:
            raise ValueError(f"retention must be at least a millisecond, not {retention!r}")
        if length != self._retention_seconds:
            just_after = math.nextafter(self.clock, math.inf)
            self._next_expiry = math.inf if retention is None else just_after
        self._retention, self._retention_seconds = retention, length

    @property
    def alert_budget(self) -> float:
        """The share of messages that `watch_many` aims to flag. It can be changed at any time."""
        return self._detector.budget

    @alert_budget.setter
    @locked
    def alert_budget(self, share: float) -> None:
        self._detector.budget = checked_budget(share)

    @property
    @locked
    def n_messages(self) -> int:
        return self._taken() + len(self._inbox)

    @property
    @locked
    def n_nodes(self) -> int:
        return len(self.ids)

    @property
    @locked
    def n_links(self) -> int:
        """Linked pairs, whatever the direction."""
        engine = self._caught_up()
        return count_links(engine.graph, engine.waiting)

    @property
    def frozen(self) -> bool:
        return bool(self._engine.state.progress["frozen"][0])

    @locked
    def knows(self, node: Id, side: Side = "src") -> bool:
        """Whether the id is in the model. `side` matters only in a bipartite graph."""
        return self.ids.number(node, side) != NONE

    @locked
    def inspect(self) -> Inspector:
        """A read-only view of all that has been learned, by node number."""
        return Inspector(self._caught_up(), self.ids)

    @locked
    def trusted_time(self, time: float | None = None) -> float:
        """How far the stream has surely come: `time`, or the clock, unless that is a fresh leap."""
        return self._clock.trusted(self.clock if time is None else time)

    def learn_one(self, src: Id, dst: Id, time: Time, weight: float = 1.0) -> None:
        """Learn one message. One older than the clock is learned at the clock's time."""
        time, weight = seconds(time), checks.weight_of(weight)
        with self._lock:  # not by `locked`, whose extra call would show at this speed
            if time >= self._next_expiry:
                return self.learn_many([src], [dst], [time], [weight])
            sender, destination = self.ids.add_one(src, dst)
            if self._inbox and time >= self._inbox[-1][2]:
                self._punctual.append(time)
            else:
                if rewind := self._clock.advance(time):
                    self._rewind(rewind.end)
                time = self._clock.now
            self._inbox.append((sender, destination, time, weight))
            if len(self._inbox) >= _INBOX_SIZE or not self._engine.batches_well:
                self._caught_up()

    def learn_many(self, src: Any, dst: Any = None, time: Any = None, weight: Any = None) -> None:
        """Learn messages in time order, with the same result as one at a time.

        In place of the columns it takes one log, or one table, whose rows it sorts by time.
        If it is interrupted, the model has taken the first few, and `n_messages` says how many.
        """
        self._learn(src, dst, time, weight, KEEP)

    @locked
    def process_one(self, src: Id, dst: Id, time: Time, weight: float = 1.0) -> float:
        """`learn_one`, returning the score that the message had before it was learned."""
        time, weight = seconds(time), checks.weight_of(weight)
        if time >= self._next_expiry or not self._engine.batches_well:
            return self.process_many([src], [dst], [time], [weight]).item()
        self._caught_up()
        self.learn_one(src, dst, time, weight)
        return self._hand_over(_PROCESS).item()

    def process_many(
        self, src: Any, dst: Any = None, time: Any = None, weight: Any = None
    ) -> Array:
        """`learn_many`, returning the score that each message had before it was learned.

        A table's scores come in the order of its rows.
        """
        return self._learn(src, dst, time, weight, _PROCESS)

    @locked
    def close_timestamp(self) -> None:
        """Learn the messages that wait at the newest timestamp, without waiting for a later one."""
        self._refuse_own_features()
        if self._inbox:
            self._hand_over(KEEP | CLOSE)
        self._engine.close_timestamp()

    @locked
    def freeze(self) -> None:
        """Later messages go into the graph, but the classifier does not learn from them."""
        self._caught_up().freeze()

    def forget(self, node: Id, side: Side | None = None) -> bool:
        """Remove an id with its links, its history and its waiting messages. Was it there?"""
        return bool(self.forget_many([node], side))

    @locked
    def forget_many(self, nodes: Iterable[Id], side: Side | None = None) -> int:
        """`forget` several ids in one pass over the graph. Returns how many were there."""
        if side not in (("src", "dst") if self.bipartite else ("src", "dst", None)):
            raise ValueError(f'side must be "src" or "dst" in a bipartite graph, not {side!r}')
        goes = self.ids.matching(checks.id_list(*checks.columns(nodes=nodes)), side or "src")
        self._prune(~goes)
        return int(goes.sum())

    def _caught_up(self) -> Engine:
        """Hand the inbox over, and return the engine."""
        self._refuse_own_features()
        if self._inbox:
            self._hand_over(KEEP)
        return self._engine

    def _refuse_own_features(self) -> None:
        if self._engine.features.functions.is_calling:
            raise ValueError("a feature cannot ask its own model, which may be ahead of the rows")

    def _hand_over(self, job: int) -> Array:
        before = self._taken()
        try:
            return self._run(np.fromiter(self._inbox, MESSAGE, len(self._inbox)), job)
        finally:
            del self._inbox[: self._taken() - before]

    @locked
    def _learn(self, src: Any, dst: Any, time: Any, weight: Any, job: int) -> Array:
        if dst is None and time is None and weight is None:
            from streamlp.io.frames import in_time_order  # here, since it loads DuckDB

            return in_time_order(src, self.bipartite, partial(self._learn, job=job))
        weighted = {} if weight is None else {"weight": weight}
        src, dst, time, *weights = checks.columns(src=src, dst=dst, time=time, **weighted)
        src, dst, given = checks.id_list(src), checks.id_list(dst), checks.time_array(time)
        weight = checks.weight_array(*weights) if weights else np.ones(len(given))
        messages = Messages(src, dst, given, weight)
        is_sorted = not (np.diff(given, prepend=self.clock) < 0).any()
        if not is_sorted:
            check_order(given)
        if not is_sorted or given.max(initial=-math.inf) >= self._next_expiry:
            check_ids(src, dst)  # now, since neither an expiry nor a rewind can be undone
        scores, start = [np.empty(0, VERDICT if job == WATCH else float)], 0
        while start < len(given):
            if given[start] > self.clock and given[start] >= self._next_expiry:
                self._expire(float(given[start]))
            stop = start + self._until_next_expiry(given[start:])
            scores += self._follow(messages.take(slice(start, stop)), job)
            start = stop
        return np.concatenate(scores)

    def _until_next_expiry(self, times: Array) -> int:
        """How many messages, one at least, surely come before it. A rewind may bring it forward."""
        if self._next_expiry == math.inf:
            return len(times)
        times = times[:_LOOKAHEAD]
        is_due = (times >= self._next_expiry) & (times != times[0])
        times = times[: is_due.argmax()] if is_due.any() else times
        for position, rewind in self._clock.copy().advance_many(times)[1].items():
            if self._expiry_after(rewind.end) < self._next_expiry:
                return position + 1
        return len(times)

    def _follow(self, batch: Messages, job: int) -> list[Array]:
        """Keep a batch. However that ends, the clock matches what the engine took."""
        before, clock = self.n_messages, self._clock.copy()
        try:
            times, rewinds = self._clock.advance_many(batch.time)
            scores, placed = [], batch._replace(time=times)
            for start, stop in pairwise(sorted({0, *rewinds, batch.size})):
                if start in rewinds:
                    self._rewind(rewinds[start].end)
                scores.append(self._take(placed.take(slice(start, stop)), job))
        except BaseException:
            clock.advance_many(batch.time[: self.n_messages - before])
            self._clock = clock
            raise
        return scores

    def _rewind(self, time: float) -> None:
        self._caught_up().rewind(time)
        self._detector.rewind(time)
        self._next_expiry = min(self._next_expiry, self._expiry_after(time))

    def _take(self, batch: Messages, job: int) -> Array:
        """Keep messages in time order. However that ends, the ids match what the engine took."""
        before, known = self.n_messages, len(self.ids)
        try:
            ends = self.ids.add_many(batch.src, batch.dst)
            messages = numbered(ends[:, 0], ends[:, 1], batch.time, batch.weight)
            is_few = batch.size < min(_FEW, _INBOX_SIZE - len(self._inbox))
            if job == KEEP and is_few and self._engine.batches_well:
                self._inbox += messages.tolist()
                return np.empty(0)
            self._caught_up()
            return self._watch(messages) if job == WATCH else self._run(messages, job)
        finally:
            if (taken := self.n_messages - before) < batch.size:
                self.ids.truncate(max(known, ends[:taken].max() + 1) if taken else known)

    def _taken(self) -> int:
        state = self._engine.state
        return state.graph.totals["messages"].item() + state.progress["waiting"].item()

    def _run(self, messages: Array, job: int) -> Array:
        self._engine.make_room(len(self.ids), 0)
        scores = self._engine.run(messages, job).destinations
        if len(scores) and not self.self_links:
            scores[messages["src"] == messages["dst"]] = 0
        return scores

    def _watch(self, messages: Array) -> Array:
        verdicts = np.empty(len(messages), VERDICT)
        for start in range(0, len(messages), _WATCHED_AT_ONCE):
            part, before = messages[start : start + _WATCHED_AT_ONCE], self._taken()
            with self._engine.reading(len(part)) as readings:
                scores = self._run(part, _PROCESS)
            judged = self._detector.verdicts(self._engine.graph, part, readings, scores, before)
            verdicts[start : start + len(part)] = judged
        return verdicts

    def _expire(self, time: float) -> None:
        """Drop what is idle. Expiries fall at fixed times, so batch sizes cannot move them."""
        time = self._clock.trusted(time, harmless=self._retention_seconds / _EXPIRIES_PER_RETENTION)
        if time < self._next_expiry:
            return
        self.close_timestamp()
        since = time - self._retention_seconds
        self._prune(*active_since(self._engine.graph, len(self.ids), since))
        self._detector.drop_before(since)
        if self._engine.groups:
            self._engine.groups.drop_before(since)
        self._next_expiry = self._expiry_after(time)

    def _expiry_after(self, time: float) -> float:
        period = self._retention_seconds / _EXPIRIES_PER_RETENTION
        due = math.inf if period == math.inf else (time // period + 1) * period
        return max(due, math.nextafter(time, math.inf))

    def _prune(self, nodes: Array, pairs: Array | None = None) -> None:
        if nodes.all() and (pairs is None or pairs.all()):
            return
        engine = copy.copy(self._caught_up())
        engine.prune(nodes, pairs)
        ids, functions = self.ids.keeping(nodes), self._engine.features.functions
        changed = engine.state, engine.groups, ids, ids.names, self._detector.among(nodes)
        # All at once, so that an interruption leaves them in step.
        self._engine.state, self._engine.groups, self.ids, functions.ids, self._detector = changed

    def _use_ids(self, ids: Ids) -> None:
        self.ids, self._engine.features.functions.ids = ids, ids.names
