"""What a run of any of these protocols is given."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from streamlp.evaluation.feed import Watcher, learn_pausing
from streamlp.evaluation.parts import Part, find_part
from streamlp.horizon.forecaster import Forecaster
from streamlp.io.reading import MessageLog
from streamlp.stream.messages import Messages, whole_timestamps


@dataclass(frozen=True)
class Setting:
    """`within` is the horizon in words. With `frozen`, learning stops where scoring begins."""

    forecaster: Forecaster
    within: str
    log: MessageLog
    part: str
    frozen: bool
    seed: int
    watcher: Watcher

    @cached_property
    def scored(self) -> Part:
        return find_part(self.part, self.log.time_quantile)

    @cached_property
    def end(self) -> float:
        """No message after it is looked at."""
        return min(self.scored.until, self.log.time_quantile(1))

    def batches(self, after: float, until: float) -> Iterator[Messages]:
        """The messages with `after` < time <= `until`."""
        for batch in whole_timestamps(self.log.after(after).batches()):
            rows = Part(after, until).rows(batch.time)
            yield batch.take(rows)
            if rows.stop < batch.size:
                break

    def learn(self, after: float = -math.inf, until: float = math.inf) -> None:
        for batch in self.batches(after, min(until, self.end)):
            pauses = self.forecaster.pauses(batch.time)
            for _ in learn_pausing(self.forecaster.model, batch, pauses, self.watcher):
                pass

    def begin_scoring(self) -> None:
        if self.frozen:
            self.forecaster.close_timestamp()
            self.forecaster.freeze()
            self.forecaster.model.freeze()

    def count_until(self, time: float) -> int:
        return self.log.size - self.log.after(time).size
