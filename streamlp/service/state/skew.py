"""Noticing that one partition keeps the messages of the others waiting."""

import logging
import math
from typing import NamedTuple

log = logging.getLogger(__name__)

LEAST_SKEW = 5.0  # seconds of event time, beyond the grace
_LASTING_SECONDS = 3.0  # in a backlog the partitions take turns at being the slowest
_WARNING_SECONDS = 60.0


class Skew(NamedTuple):
    seconds: float  # of event time
    partition: int  # the one that is behind


class SkewWatch:
    def __init__(self) -> None:
        self.lasting: Skew | None = None
        self._partition: int | None = None
        self._since = self._warned = -math.inf

    def note(self, skew: Skew | None, held: int, now: float) -> None:
        partition = skew.partition if skew else None
        if partition != self._partition:
            self._partition, self._since = partition, now
        self.lasting = skew if now - self._since >= _LASTING_SECONDS else None
        if self.lasting and now - self._warned >= _WARNING_SECONDS:
            self._warned = now
            log.warning(
                "Partition %d is %.0f s behind the newest message, and %d messages wait for it."
                " Check its producers' clocks, delays and open transactions.",
                *(self.lasting.partition, self.lasting.seconds, held),
            )
