"""The built-in classifier, as a river-style estimator."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from river import base

from streamlp.block import Rows
from streamlp.classifiers import network
from streamlp.classifiers.descent import start_descent
from streamlp.classifiers.network import BATCH_ROWS, LESSON, TILE_ROWS, Network
from streamlp.columns import Feature, scaling_of
from streamlp.compiled import Array
from streamlp.estimator import Estimator
from streamlp.locking import Lockable, locked

MOST_FEATURES = 2048  # memory and work grow with the square of their number


class NeuralClassifier(Lockable, Estimator, base.Classifier):
    """A small neural network that learns online.

    Inside a `LinkPredictor` it learns to tell each real message from its rivals. By itself it is
    a binary classifier with river's methods, which threads may share. A missing feature is 0.

    >>> model = NeuralClassifier()
    >>> for i in range(2000):
    ...     model.learn_one({"x": i % 2}, i % 2 == 1)
    >>> model.predict_one({"x": 1}), model.predict_one({"x": 0})
    (True, False)
    """

    network: Network

    def __init__(self, hidden: int = 64, learning_rate: float = 0.006, seed: int = 0) -> None:
        if hidden < 1 or not 0 < learning_rate <= 1:
            raise ValueError("hidden must be at least 1, and learning_rate within (0, 1]")
        self.hidden = hidden
        self.learning_rate = learning_rate
        self.seed = seed
        self.names: list[str] = []

    def start(self, features: Mapping[str, Feature]) -> Self:
        """Begin afresh, on rows with these columns."""
        self.features, self.names = features, list(features)
        width, random = len(features), np.random.default_rng(self.seed % 2**64)
        weights = random.normal(0, width**-0.5, (width + 2, self.hidden)).astype(np.float32)
        # Only the linear unit speaks at first, and what it says is the priors.
        weights[:, 0] = [*(feature.prior for feature in features.values()), 0, 1]
        weights[-1, 1:] *= 0.1
        floors = np.zeros(self.hidden, np.float32)
        floors[0] = -np.inf
        self.network = Network(
            descent=start_descent(weights, self.learning_rate),
            scaling=scaling_of(features),
            floors=floors,
            filled=np.zeros(1, np.int64),
            lessons=np.zeros(BATCH_ROWS, LESSON),
            batch=np.ones((BATCH_ROWS, width + 1), np.float32),
            hidden=np.zeros((BATCH_ROWS, self.hidden), np.float32),
            tile=np.ones((TILE_ROWS, width + 1), np.float32),
        )
        return self

    def consume(self, rows: Rows) -> Array:
        logits = np.empty(len(rows.values), np.float32)
        network.consume(self.network, rows, logits)
        return logits

    def logits(self, values: Array) -> Array:
        logits = np.empty(len(values), np.float32)
        network.predict(self.network, values, logits)
        return logits

    def learn_labelled(self, values: Array, labels: Array, weights: Array) -> None:
        network.learn_labelled(self.network, values, labels.astype("f4"), weights.astype("f4"))

    @locked
    def learn_one(self, x: Mapping[Any, float], y: Any, w: float = 1.0) -> None:
        _row(x, x)  # refuses a bad row before anything changes
        # Sorted, so that the order within a row cannot matter.
        new = {name: x[name] for name in sorted(x.keys() - set(self.names), key=repr)}
        if not self.names:
            self.start(dict.fromkeys(new or [""], Feature()))  # a network needs a column
        elif new:
            self._add_features(new)
        self.learn_labelled(_row(x, self.names), np.array([y]), np.array([w]))

    @locked
    def predict_proba_one(self, x: Mapping[Any, float], **_: Any) -> dict[Any, float]:
        logit = float(self.logits(_row(x, self.names))[0]) if self.names else 0.0
        probability = (1 + math.tanh(logit / 2)) / 2
        return {False: 1 - probability, True: probability}

    def predict_one(self, x: Mapping[Any, float], **_: Any) -> bool:
        return self.predict_proba_one(x)[True] > 0.5

    def _add_features(self, first_values: Mapping[Any, float]) -> None:
        """Widen the network, keeping all that it has learned."""
        old, width = self.network, len(self.names)
        if width + len(first_values) > MOST_FEATURES:
            raise ValueError(
                f"a NeuralClassifier can grow to {MOST_FEATURES:,} features: to bound their "
                "number, put river's preprocessing.FeatureHasher before it"
            )
        new = self.start({**self.features, **dict.fromkeys(first_values, Feature())}).network
        kept, added = np.arange(width), np.arange(width, len(self.names))
        # Until its moments are measured, a feature's first value stands for its scale.
        scales = np.maximum(abs(_row(first_values, first_values)[0]), 1)
        for name in ("weights", "average"):
            matrix = getattr(new.descent, name)
            matrix[np.r_[kept, -2, -1]] = getattr(old.descent, name)
            matrix[added] /= scales[:, np.newaxis]
        for name, guess in (("moments", scales**2), ("inverse", scales**-2)):
            matrix = getattr(new.descent, name)
            matrix[np.ix_(np.r_[kept, -1], np.r_[kept, -1])] = getattr(old.descent, name)
            matrix[added, added] = guess
        new.batch[:, added], new.batch[:, kept] = 0, old.batch[:, kept]
        descent = new.descent._replace(schedule=old.descent.schedule, energy=old.descent.energy)
        self.network = new._replace(descent=descent, filled=old.filled, lessons=old.lessons)


def _row(x: Mapping[Any, float], names: Iterable[Any]) -> Array:
    row = np.array([[x.get(name, 0.0) for name in names]], np.float32)
    if not np.isfinite(row).all():
        raise ValueError(f"features must be finite: {x!r}")
    return row
