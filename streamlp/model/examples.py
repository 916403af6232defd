"""The small graph that the measures' docstrings use.

A ─── B ─── C       messages, an hour apart:
│     │             A→B, A→E, B→C, B→D (of weight 3), D→E
E ─── D
"""

from typing import Any

from streamlp.model.predictor import LinkPredictor
from streamlp.stream.times import HOUR


def five_friends() -> LinkPredictor:
    """A model of the five messages, with moving averages over two steps of three hours."""
    model = LinkPredictor(step="3h", window=2)
    hours = [hour * HOUR for hour in range(5)]
    model.learn_many(list("AABBD"), list("BECDE"), hours, [1, 1, 1, 3, 1])
    return model


def measured(name: str, src: str, dst: str, **parameters: Any) -> float:
    """One measure of two of the five friends, an hour after the last message, to four digits."""
    return float(f"{five_friends().measures(src, dst, 5 * HOUR, name, **parameters)[name]:.4g}")
