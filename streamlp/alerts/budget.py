"""How surprising each message was, and a budget for flagging messages by that alone."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# How far, in bits, one alert lifts the threshold: far at first, to find its level, then little.
FIRST_STEP = 4.0
SETTLED_STEP = 0.1


def surprise(scores: ArrayLike) -> NDArray[np.float64]:
    """The surprise in bits, −log₂(score), of messages that had these scores before they came.

    A score of exactly 0 marks a message that is no prediction target, and gives no surprise.

    >>> surprise([1.0, 0.5, 1 / 1024, 0.0]).tolist()
    [0.0, 1.0, 10.0, 0.0]
    """
    scores = np.asarray(scores, np.float64)
    return np.abs(np.log2(np.where(scores > 0, scores, 1.0)))


def checked_budget(share: Any) -> float:
    if not (isinstance(share, Real) and 1e-12 <= float(share) < 1):
        raise ValueError(
            f"the alert budget must be a share between 0 and 1, such as 0.01, not {share!r}"
        )
    return float(share)


@dataclass
class AlertBudget:
    """Flags the most surprising `share` of a stream's messages, as they arrive.

    A message is flagged when its surprise passes a threshold that tracks the stream: each alert
    lifts it and each quiet message lowers it a little, so the two balance exactly at `share`.
    The first 1 / `share` messages only set the threshold. Batch sizes make no difference.

    `AlertBudget(**budget.state())` carries on where `budget` stands.
    """

    share: float = 0.01
    threshold: float = 0.0
    n_seen: int = 0
    n_flagged: int = 0

    def __post_init__(self) -> None:
        checked_budget(self.share)

    def flag(self, surprises: ArrayLike) -> NDArray[np.bool_]:
        """Which of these messages, the next ones of the stream, are alerts."""
        share, threshold = self.share, self.threshold
        values = np.atleast_1d(np.asarray(surprises, np.float64))
        alerts_due = share * (self.n_seen + np.arange(len(values)))
        steps = np.maximum(FIRST_STEP / np.maximum(alerts_due, 1), SETTLED_STEP)

        passed = []
        for value, step in zip(values.tolist(), steps.tolist(), strict=True):
            is_above = value > threshold
            threshold = max(threshold + step * (is_above - share), 0.0)
            passed.append(is_above)
        flags = np.array(passed, np.bool_) & (alerts_due >= 1)

        self.threshold = threshold
        self.n_seen += len(flags)
        self.n_flagged += int(flags.sum())
        return flags

    def state(self) -> dict[str, Any]:
        """Everything it knows, as plain numbers fit for JSON."""
        return dict(vars(self))
