"""Noticing that one partition holds the watermark back, so that the others' messages wait."""

import logging
import math
from typing import NamedTuple

from streamlp.service.state.throttle import Throttle

log = logging.getLogger(__name__)

LEAST_SKEW = 5.0  # seconds of event time, beyond the grace
_LASTING_SECONDS = 3.0  # in a backlog the slowest partition keeps changing


class Skew(NamedTuple):
    seconds: float  # of event time
    partition: int  # the one that is behind


class SkewWatch:
    def __init__(self) -> None:
        self.lasting: Skew | None = None
        self._partition: int | None = None
        self._since = -math.inf
        self._warnings = Throttle(60.0)

    def note(self, skew: Skew | None, held: int, now: float) -> None:
        partition = skew.partition if skew else None
        if partition != self._partition:
            self._partition, self._since = partition, now
        self.lasting = skew if now - self._since >= _LASTING_SECONDS else None
        if self.lasting and self._warnings.allows():
            log.warning(
                "Partition %d is %.0f s behind the newest message, and %d messages wait for it."
                " Check its producers' clocks, delays and open transactions.",
                *(self.lasting.partition, self.lasting.seconds, held),
            )
