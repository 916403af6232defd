"""Doing something, such as logging a warning, at most every so many seconds."""

import math
import time


class Throttle:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._allowed = -math.inf

    def allows(self) -> bool:
        """A yes starts the next wait."""
        if time.monotonic() - self._allowed < self._seconds:
            return False
        self._allowed = time.monotonic()
        return True
