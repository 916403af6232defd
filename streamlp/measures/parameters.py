"""The measures' parameters, checked."""

import math
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Self

from streamlp.stream.times import Duration, duration

LONGEST_PATH = 64
_RULES: dict[str, tuple[str, Any]] = {
    # Within these powers, sums of the largest and smallest weights stay finite.
    "alpha": ("from -2 to 2", lambda alpha: -2 <= alpha <= 2),
    "restart": ("between 0 and 1", lambda restart: 0 < restart < 1),
    "beta": ("between 0 and 1 (from 1 on it diverges on any graph)", lambda beta: 0 < beta < 1),
    "budget": ("positive", lambda budget: budget > 0),
    "recency_constant": ("positive", lambda constant: 0 < constant < math.inf),
    "gamma": ("0 or more", lambda gamma: 0 <= gamma < math.inf),
    "max_length": (
        f"a whole number from 1 to {LONGEST_PATH}",
        lambda length: isinstance(length, Integral) and 1 <= int(length) <= LONGEST_PATH,
    ),
}


class OverBudget(ValueError):
    """A global measure would take more work than `budget` allows."""


class Diverges(ValueError):
    """`beta` or `gamma` is too large for this graph."""


@dataclass(frozen=True)
class Parameters:
    """
    Args:
        alpha: The weighted measures raise each link's weight to this power.
        recency_unit: The unit in which the recencies count time.
        recency_constant: The 24 of the recencies.
        beta: What each link of a path multiplies its worth by.
        max_length: The longest path that counts. For `katz`, None sums the whole series.
        restart: The chance that a random walk goes back to its start, at each hop.
        gamma: The Neumann kernel's decay. None is half of the value at which it diverges.
        budget: The most links that one global measure may visit for one pair.
    """

    alpha: float = 1.0
    recency_unit: Duration = "1h"
    recency_constant: float = 24.0
    beta: float = 0.005
    max_length: int | None = 5
    restart: float = 0.15
    gamma: float | None = None
    budget: float = 1e9

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        known = [field.name for field in fields(cls)]
        for name in given:
            if name in ("step", "window"):
                raise ValueError(f"{name} belongs to the model: LinkPredictor({name}=...)")
            if name not in known:
                raise ValueError(f"no measure has a parameter {name!r}; try {', '.join(known)}")
        return cls(**given)

    def __post_init__(self) -> None:
        duration(self.recency_unit, "recency_unit")
        for name, (wanted, holds) in _RULES.items():
            value = getattr(self, name)
            is_left_open = value is None and name in ("gamma", "max_length")
            if not is_left_open and not (isinstance(value, Real) and holds(value)):
                raise ValueError(f"{name} must be {wanted}, not {value!r}")
