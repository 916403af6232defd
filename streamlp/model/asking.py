"""The part of the predictor that checks and numbers queries, and orders them around the clock."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from streamlp.compiled import Array
from streamlp.graph.schema import MESSAGE
from streamlp.model.alongside import Alongside
from streamlp.model.engine import numbered
from streamlp.model.ids import Id, text_of
from streamlp.model.learner import Learner
from streamlp.stream import checks
from streamlp.stream.times import DAY, Time, coarse_gap, seconds
from streamlp.utils.locking import locked

_MONTH = 27 * DAY  # under February's length, to allow for a change of the clocks
_SEVERAL = 4  # timestamps. With fewer, long gaps may be mere pauses.


class Asking(Learner):
    @locked
    def moment(self, time: Time | None) -> float:
        """A query's time in seconds, after closing the waiting timestamp if that is earlier."""
        time = self._query_time(time)
        if time > self.clock:
            self.close_timestamp()
        return time

    def queries(self, src: Any, dst: Any, time: Any) -> Array:
        """Checked columns as numbered messages, in which an unknown id is NONE.

        A query's weight is 1, or 0 if it is of a message to oneself and those are not predicted.
        """
        times: Array | float
        if checks.is_scalar(time):
            (src, dst), times = checks.columns(src=src, dst=dst), self._query_time(time)
        else:
            src, dst, time = checks.columns(src=src, dst=dst, time=time)
            times = checks.time_array(time)
            self._refuse_the_past(times.min(initial=math.inf))
        src, dst = checks.id_list(src), checks.id_list(dst)
        queries = numbered(self.ids.numbers(src, "src"), self.ids.numbers(dst, "dst"), times)
        for i in (queries["src"] == queries["dst"]).nonzero()[0].tolist():
            queries["weight"][i] = self._is_predicted(src[i], dst[i])  # two unknown ids may differ
        return queries

    def _before_and_after_closing(self, queries: Array) -> Iterator[Array | slice]:
        """Picks the queries at the clock's time, then closes that time and picks any others."""
        is_later = queries["time"] > self.clock
        later = np.count_nonzero(is_later)
        if later < len(queries):
            yield ~is_later if later else slice(None)
        if later:
            self.close_timestamp()
            yield is_later if later < len(queries) else slice(None)

    def _in_turns(self, queries: Array) -> Iterator[tuple[Array, Array]]:
        """Positions and their queries, by time and sender, so that they share samples."""
        order = np.lexsort((queries["src"], queries["time"]))
        queries = queries.take(order)
        for part in self._before_and_after_closing(queries):
            yield order[part], queries[part]

    @locked
    def _ask_alongside(self, src: Any, dst: Any, time: Any, typed: list[Id]) -> Array:
        dst = dst if checks.is_scalar(dst) else checks.columns(dst=dst)[0]  # it is read twice
        queries = self.queries(src, dst, time)
        given, answers = Alongside(self._caught_up(), self.ids, typed), np.empty(len(queries))
        for rows, asked in self._in_turns(queries):
            answers[rows] = given.scores(asked) * asked["weight"]
        return answers * given.may_follow(checks.id_list(*checks.columns(dst=dst)))

    @locked
    def _ask_one(self, src: Id, dst: Id, time: Time | None, job: int) -> float:
        time = self._query_time(time)
        query = (self.ids.number(src), self.ids.number(dst, "dst"), time, 1.0)
        if self._engine.features.functions.named:
            # By itself, so that a function's failure on the query costs no training.
            self.moment(time)
        answer = self._caught_up().answer(np.array([query], MESSAGE), job).item()
        return answer * self._is_predicted(src, dst)

    @locked
    def _ask(self, src: Any, dst: Any, time: Any, job: int) -> Array:
        queries = self.queries(src, dst, time)
        answers = np.empty(len(queries))
        for rows, asked in self._in_turns(queries):
            answers[rows] = self._caught_up().answer(asked, job) * asked["weight"]
        return answers

    def _is_predicted(self, src: Id, dst: Id) -> bool:
        return self.self_links or self.bipartite or text_of(src) != text_of(dst)

    def _query_time(self, time: Time | None) -> float:
        if time is not None:
            self._refuse_the_past(time := seconds(time))
            return time
        # A model of months or years has never seen a message that came just after another.
        stamps = self._clock.timestamps
        is_coarse = len(stamps) >= _SEVERAL and stamps[-1] - stamps[-2] >= _MONTH
        if is_coarse and (gap := coarse_gap(stamps)) >= _MONTH and not self._clock.is_implausible:
            return stamps[-1] + gap
        return self.just_after()

    @locked
    def just_after(self) -> float:
        """The first time after the newest message, unless that has a doubtful date."""
        if self._clock.is_implausible:
            time = math.nextafter(self._clock.implausible_from, math.inf)
            if self._only_a_doubtful_date_follows(time):
                return time
        return math.nextafter(self.clock, math.inf) if self.clock > -math.inf else 0.0

    def _refuse_the_past(self, time: float) -> None:
        if time < self.clock and not self._only_a_doubtful_date_follows(time):
            raise ValueError(f"time {time} is before the model's clock, which is at {self.clock}")

    def _only_a_doubtful_date_follows(self, time: float) -> bool:
        """Then the answer is right whether or not that date is, since its messages still wait."""
        return self._caught_up().graph.totals["last"][0] <= time and bool(
            self._clock.copy().advance(time)
        )
