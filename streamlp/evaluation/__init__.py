"""Prequential evaluation: every message is scored before it is learned."""

from streamlp.evaluation.feed import Watcher
from streamlp.evaluation.metrics import Estimate
from streamlp.evaluation.results import Evaluation
from streamlp.evaluation.rolling import RollingQuality

__all__ = ["Estimate", "Evaluation", "RollingQuality", "Watcher"]
