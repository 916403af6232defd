"""The stream's time, which follows the messages as a whole and not any one of them.

The clock moves on with every later message, since a long gap may be real. If the next messages go
on from where the stream was before, the leap was a wrong date: the clock is *rewound*, and what was
dated beyond it counts as *early*. Any other message before the clock is *late*.
"""

import math
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from streamlp.stream.times import DAY, HOUR, YEAR

REMEMBERED = 1024  # timestamps
IMPLAUSIBLE = 50 * YEAR  # no stream pauses this long, but a date or a unit can be off by more
_USUAL_GAPS = 16  # the usual gap between timestamps is the mean of so many
_WILD = 100  # a leap, in usual gaps
# With fewer timestamps and fewer messages than these, a leap must be _WILD times as long.
_SHORT_HISTORY, _FEW_MESSAGES = 32, 1000
_SEVERAL = 8  # returns in a row, which are no stragglers
_MOST_DOUBTED = 64  # timestamps after a wild leap, until it is trusted

# Skew is a lead that keeps coming back, held by fewer messages than it would make late.
_SKEW_PROVEN, _MOST_EVIDENCE = 4, 12


class Rewind(NamedTuple):
    """The stream leapt from `before` as far as `start`, and is now back at `returned`."""

    before: float
    start: float
    first_return: float  # it may have taken several to convince the clock
    returned: float

    @property
    def end(self) -> float:
        """The time for all that was learned beyond `returned`."""
        return (self.before + self.returned) / 2


@dataclass(slots=True)
class Clock:
    """`slack` is a lead that is never taken for a wrong date. Batch sizes change nothing."""

    slack: float = 0.0
    timestamps: "array[float]" = field(default_factory=lambda: array("d"))  # the latest, in order
    n_late: int = 0
    n_early: int = 0  # timestamps
    n_punctual: int = 0
    punctual_before_now: int = 0  # how many of those came before the newest timestamp,
    punctual_before_run: int = 0  # and before the last late message that a punctual one followed
    late_run: int = 0  # the latest messages, if they were all late
    returns: int = 0  # of those, the last few times that went forward within one gap:
    first_return: float = 0.0
    last_return: float = 0.0
    skew: float = 0.0
    evidence: int = 0  # for it
    implausible_from: float = 0.0  # the last such leap, which is doubted
    doubted_until: int = 0  # until `n_punctual` has doubled

    @property
    def now(self) -> float:
        return self.timestamps[-1] if self.timestamps else -math.inf

    @property
    def is_implausible(self) -> bool:
        return self.n_punctual < self.doubted_until

    def state(self) -> dict[str, Any]:
        """Everything it knows, fit for JSON."""
        return asdict(self) | {"timestamps": self.timestamps.tolist()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return replace(cls(**state), timestamps=array("d", state["timestamps"][-REMEMBERED:]))

    def copy(self) -> Self:
        return replace(self, timestamps=self.timestamps[:])

    def advance(self, time: float) -> Rewind | None:
        """Take the next message's time. It is to be learned at `now`, after any rewind."""
        timestamps, rewind = self.timestamps, None
        gap = time - timestamps[-1] if timestamps else math.inf
        if gap < 0:
            rewind = self._look_back(time)
            if rewind is None:
                self.n_late += 1
                return None
            gap = time - self.now
        if self.late_run:
            self.late_run, self.punctual_before_run = 0, self.n_punctual
        if gap:
            # One timestamp is no stream to return to: it may be the 0 of rows without a date.
            if gap > IMPLAUSIBLE and len(timestamps) > 1 and not self.is_implausible:
                self.implausible_from, self.doubted_until = timestamps[-1], 2 * self.n_punctual + 1
            timestamps.append(time)
            self.punctual_before_now = self.n_punctual
            if len(timestamps) > REMEMBERED:
                del timestamps[0]
        self.n_punctual += 1
        return rewind

    def advance_many(
        self, times: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], dict[int, Rewind]]:
        """When to learn each message, and the rewinds that come before some, by position."""
        gaps = np.diff(times, prepend=self.now)
        if len(times) and gaps.min() >= 0 and gaps[gaps < math.inf].max(initial=0) <= IMPLAUSIBLE:
            if self.late_run:
                self.late_run, self.punctual_before_run = 0, self.n_punctual
            if len(new := np.flatnonzero(gaps)[-REMEMBERED:]):
                self.timestamps.frombytes(times[new].tobytes())
                del self.timestamps[:-REMEMBERED]
                self.punctual_before_now = self.n_punctual + int(new[-1])
            self.n_punctual += len(times)
            return times, {}
        placed, rewinds = [], {}
        for position, time in enumerate(times.tolist()):
            if rewind := self.advance(time):
                rewinds[position] = rewind
            placed.append(self.timestamps[-1])
        return np.array(placed), rewinds

    def trusted(self, time: float, harmless: float = math.inf) -> float:
        """How far the stream has surely come, once it is at `time`: not past a fresh, wild leap.

        A leap longer than `harmless` is doubted even if it is only several times the usual gap.
        """
        if self.is_implausible:
            return self.implausible_from
        if self.timestamps and time - self.now > IMPLAUSIBLE:
            time = self.now
        timestamps = [*self.timestamps, time] if time > self.now else self.timestamps
        doubted = min(max(len(timestamps) // 8, 2), _MOST_DOUBTED)
        for place in range(max(len(timestamps) - doubted, 1), len(timestamps)):
            before = timestamps[place - 1]
            gaps = _SEVERAL if timestamps[place] - before > harmless else _WILD
            if is_wild(timestamps, place, before, self.n_punctual, gaps):
                return before
        return time

    def _look_back(self, time: float) -> Rewind | None:
        """Weigh a message before the clock as a sign that the stream never left its time."""
        timestamps, lead = self.timestamps, self.now - time
        place = bisect_right(timestamps, time)
        if self.late_run and place == bisect_right(timestamps, self.last_return):
            self.returns += time > self.last_return
        else:
            self.returns, self.first_return = 1, time
        self.late_run, self.last_return = self.late_run + 1, time
        if lead <= self.slack:
            return None
        punctual_run = self.n_punctual - self.punctual_before_run
        if punctual_run > REMEMBERED:  # any skew is over
            self.evidence = 0
        ahead = len(timestamps) - place
        is_wrong = self._ends_implausible_leap(time) or self._has_returned(place, time)
        if not (is_wrong or self._is_skew(ahead, lead)):
            # A straggler speaks against skew, and a run longer than the punctual one for it.
            if self.late_run == 1:
                self._weigh(-1, lead)
            elif self.late_run == punctual_run + 2:
                self._weigh(2, lead)
            return None
        # A rewind that undoes most of what came since the last one is following a minority.
        self._weigh(2 if punctual_run + self.late_run > 2 * ahead else -2, lead)
        before = timestamps[place - 1] if place else self.first_return
        rewind = Rewind(min(before, time), self.now, min(self.first_return, time), time)
        if time < self.implausible_from + IMPLAUSIBLE / 2:
            self.doubted_until = 0
        self.n_early += ahead
        del timestamps[place:]
        return rewind

    def _ends_implausible_leap(self, time: float) -> bool:
        if self.is_implausible:
            return 0 <= time - self.implausible_from < IMPLAUSIBLE / 2
        # The stream may have begun with the wrong date.
        is_outvoted = _SEVERAL * self.n_punctual <= min(self.late_run, _FEW_MESSAGES)
        return is_outvoted and self.timestamps[0] - time > IMPLAUSIBLE

    def _has_returned(self, place: int, time: float) -> bool:
        timestamps, ahead = self.timestamps, len(self.timestamps) - place
        if ahead > place + 3:  # the greater part of what is remembered is no exception
            return False
        needed = min(ahead, _SEVERAL) + ahead // _SEVERAL
        if place and self.returns >= needed and is_wild(timestamps, place, time, self.n_punctual):
            return True
        # Where times are coarse, the returns all have one time, and it is their number that tells.
        at_now = self.n_punctual - self.punctual_before_now
        is_outvoted = place and ahead == 1 and self.late_run >= _SEVERAL * at_now
        if is_outvoted and is_wild(timestamps, place, time, self.n_punctual, _SEVERAL):
            return True
        # Short of that, the returns must outnumber what is ahead, and be far behind at their pace.
        pace = (time - self.first_return) / self.returns
        is_far_behind = timestamps[place] - time >= pace * (_SEVERAL if place else _WILD)
        return self.returns >= max(ahead, _SEVERAL) and is_far_behind

    def _is_skew(self, ahead: int, lead: float) -> bool:
        is_harmless = lead <= DAY or ahead <= _SHORT_HISTORY
        return self.evidence >= _SKEW_PROVEN and 1 / 16 < lead / self.skew < 2 and is_harmless

    def _weigh(self, evidence: int, lead: float) -> None:
        if evidence > 0:
            self.skew = max(lead, (lead + self.skew) / 2) if self.evidence else lead
        self.evidence = min(max(self.evidence + evidence, 0), _MOST_EVIDENCE)


def check_order(times: NDArray[np.float64]) -> None:
    """Refuse a batch that is plainly not in time order, of which most would be late."""
    tolerated = len(times) // 4 + 3
    behind = np.count_nonzero(times < np.maximum.accumulate(times))
    ahead = np.count_nonzero(times[::-1] > np.minimum.accumulate(times[::-1]))
    if behind <= tolerated or ahead <= len(times) // 50 + 3:  # stragglers, or a few wrong dates
        return
    # Skew does no harm once the clock has seen through it, nor do some that are a little late.
    low, high = np.quantile(times, [0.2, 0.8])
    placed, rewinds = Clock().advance_many(times)
    far_behind = np.count_nonzero(placed - times > (high - low) / 20)
    if far_behind > tolerated or np.count_nonzero(placed > times) + len(rewinds) > 2 * tolerated:
        how = "newest first" if (np.diff(times) <= 0).all() else "not in time order"
        raise ValueError(
            f"the messages are {how}, so most would be learned at the wrong time: "
            "sort them by time, or pass them through read_log, which does"
        )


def is_wild(
    timestamps: Sequence[float], place: int, start: float, messages: int, gaps: float = _WILD
) -> bool:
    """Whether the leap from `start` to the timestamp at `place` spans so many usual gaps."""
    count = min(place - 1, _USUAL_GAPS)
    usual = (timestamps[place - 1] - timestamps[place - 1 - count]) / count if count else HOUR
    knows_little = not count or (place < _SHORT_HISTORY and messages < _FEW_MESSAGES)
    return timestamps[place] - start >= usual * gaps * (_WILD if knows_little else 1)
