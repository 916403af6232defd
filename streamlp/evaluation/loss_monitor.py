"""Following the prequential loss: its curve and its drifts, and a count of the alerts."""

from collections import deque
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from river.drift import PageHinkley
from river.stats import Mean

from streamlp.evaluation.metrics import Floats
from streamlp.stream.messages import Messages
from streamlp.utils.table import Table

CURVE_POINTS = 80
# Conversations make single losses depend on each other, so the detector is given their means.
DRIFT_BLOCK = 50
LEAST_DRIFT = 0.25  # bits
DRIFT_EVIDENCE = 20.0  # bits beyond the least drift, summed over blocks
RECENT_BLOCKS = 10


class Drift(NamedTuple):
    """A change noticed at this message: mean bits since the last drift, and of late."""

    position: int
    time: float
    before: float
    after: float


class LossMonitor:
    """Takes each message's row of `LinkPredictor.watch_many`, and keeps only summaries.

    `n_messages` is the expected length of the stream, over which the curve's points are spread.
    """

    def __init__(self, n_messages: int) -> None:
        self.n_seen = 0
        self.n_flagged = 0
        self.drifts: list[Drift] = []
        self.incidents: set[int] = set()  # by number
        self._messages_per_point = -(-n_messages // CURVE_POINTS)
        self._bits, self._counts = np.zeros((2, CURVE_POINTS))
        self._detector = PageHinkley(RECENT_BLOCKS, delta=LEAST_DRIFT, threshold=DRIFT_EVIDENCE)
        self._since_drift = Mean()
        self._recent: deque[float] = deque(maxlen=RECENT_BLOCKS)
        self._unfinished_block = np.empty(0)

    def update(self, batch: Messages, watched: Table) -> None:
        bits, targets = watched["surprise"], np.flatnonzero(watched["score"] > 0)
        points = np.minimum((self.n_seen + targets) // self._messages_per_point, CURVE_POINTS - 1)
        np.add.at(self._bits, points, bits[targets])
        np.add.at(self._counts, points, 1)
        self._look_for_drift(batch, targets, bits[targets])
        self.n_seen += batch.size
        self.n_flagged += int(watched["alert"].sum())
        self.incidents.update(np.unique(watched["incident"][watched["alert"]]).tolist())

    def curve(self) -> tuple[Floats, Floats]:
        """Positions in the stream, and the mean surprise around each."""
        points = np.flatnonzero(self._counts)
        return (points + 0.5) * self._messages_per_point, self._bits[points] / self._counts[points]

    def _look_for_drift(self, batch: Messages, rows: NDArray[np.intp], bits: Floats) -> None:
        carried = len(self._unfinished_block)
        bits = np.concatenate([self._unfinished_block, bits])
        blocks, self._unfinished_block = np.split(bits, [len(bits) // DRIFT_BLOCK * DRIFT_BLOCK])
        means = blocks.reshape(-1, DRIFT_BLOCK).mean(axis=1)
        last_rows = rows[DRIFT_BLOCK - 1 - carried :: DRIFT_BLOCK]
        for row, mean in zip(last_rows.tolist(), means.tolist(), strict=True):
            self._detector.update(mean)
            self._since_drift.update(mean)
            self._recent.append(mean)
            if self._detector.drift_detected:
                before, after = self._since_drift.get(), fmean(self._recent)
                self.drifts.append(Drift(self.n_seen + row, float(batch.time[row]), before, after))
                self._since_drift = Mean()
