"""Classifiers: they give logits for feature rows, and learn from them."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

from streamlp.classifiers.named import named_classifier
from streamlp.classifiers.neural import NeuralClassifier
from streamlp.classifiers.plugin import RiverClassifier
from streamlp.compiled import Array
from streamlp.features.block import LEARN, FeatureRows
from streamlp.features.scaling import Feature, scaled, scaling_of

# What a classifier of one's own needs.
__all__ = ["LEARN", "Classifier", "NeuralClassifier", "scaled", "scaling_of"]


@runtime_checkable
class Classifier(Protocol):
    """Any object with these methods is one. `values` is a float32 matrix of unscaled features.

    One that releases the GIL and costs about a microsecond a row says `is_compiled = True`. It is
    then given larger batches, on a thread of its own.
    """

    def start(self, features: Mapping[str, Feature]) -> "Classifier":
        """The classifier to train on rows with these columns: this one, or a fresh one like it."""

    def consume(self, rows: FeatureRows) -> Array:
        """Learn from the LEARN groups and give logits for the others' rows, all in order."""

    def logits(self, values: Array) -> Array:
        """The log-odds of a yes, as taught by `learn_labelled`."""

    def learn_labelled(self, values: Array, labels: Array, weights: Array) -> None:
        """Learn rows that are each a yes or a no by themselves."""


def make_classifier(choice: Any, seed: int, features: Mapping[str, Feature]) -> Classifier:
    """The classifier that a predictor's `classifier` argument stands for, ready for `features`."""
    if choice is None:
        choice = NeuralClassifier(seed=seed)
    elif isinstance(choice, str):
        choice = named_classifier(choice, seed)
    if isinstance(choice, Classifier):
        return choice.start(features)
    if not (hasattr(choice, "learn_one") and hasattr(choice, "predict_proba_one")):
        raise ValueError(
            "classifier needs river's learn_one and predict_proba_one, or the methods of "
            f"streamlp.classifiers.Classifier; {choice!r} lacks them"
        )
    return RiverClassifier(choice).start(features)


def unwrapped(classifier: Classifier) -> Any:
    """The object that does the learning, and so the one to pickle."""
    return classifier.model if type(classifier) is RiverClassifier else classifier


def rewrapped(trained: Any, features: Mapping[str, Feature]) -> Classifier:
    """The reverse of `unwrapped`."""
    return trained if isinstance(trained, Classifier) else RiverClassifier(trained).start(features)
