"""Classifiers: they give logits for feature rows, and learn from them."""

from collections.abc import Mapping
from typing import Any, Protocol, Self

from streamlp.block import Rows
from streamlp.classifiers.named import named_classifier
from streamlp.classifiers.neural import NeuralClassifier
from streamlp.classifiers.plugin import RiverClassifier
from streamlp.columns import Feature
from streamlp.compiled import Array


class Classifier(Protocol):
    """`values` is a C-ordered float32 matrix of unscaled features."""

    def start(self, features: Mapping[str, Feature]) -> Self:
        """Get ready for rows with these columns."""

    def consume(self, rows: Rows) -> Array:
        """Learn from the LEARN groups and give logits for the others' rows, all in order."""

    def logits(self, values: Array) -> Array:
        """The log-odds of a yes, as taught by `learn_labelled`."""

    def learn_labelled(self, values: Array, labels: Array, weights: Array) -> None:
        """Learn rows that are each a yes or a no by themselves."""


def make_classifier(choice: Any, seed: int, features: Mapping[str, Feature]) -> Classifier:
    """The classifier that a predictor's `classifier` argument stands for, ready for `features`."""
    if choice is None:
        return NeuralClassifier(seed=seed).start(features)
    if isinstance(choice, NeuralClassifier):
        return choice.clone().start(features)
    if isinstance(choice, str):
        choice = named_classifier(choice, seed)
    if not (hasattr(choice, "learn_one") and hasattr(choice, "predict_proba_one")):
        raise ValueError(f"classifier needs learn_one and predict_proba_one; {choice!r} lacks them")
    return RiverClassifier(choice).start(features)
