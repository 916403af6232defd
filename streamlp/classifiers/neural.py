"""The built-in classifier, as a river-style estimator."""

import math
from collections.abc import Mapping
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


class NeuralClassifier(Estimator, base.Classifier):
    """A small neural network that learns online.

    Inside a `LinkPredictor` it learns to tell each real message from its rivals. By itself it is
    a binary classifier with river's methods, whose features are those of the first row it learns.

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

    def learn_one(self, x: Mapping[Any, float], y: Any, w: float = 1.0) -> None:
        if not self.names:
            self.start(dict.fromkeys(x, Feature()))
        self.learn_labelled(self._row(x), np.array([y]), np.array([w]))

    def predict_proba_one(self, x: Mapping[Any, float], **_: Any) -> dict[Any, float]:
        logit = float(self.logits(self._row(x))[0]) if self.names else 0.0
        probability = (1 + math.tanh(logit / 2)) / 2
        return {False: 1 - probability, True: probability}

    def predict_one(self, x: Mapping[Any, float], **_: Any) -> bool:
        return self.predict_proba_one(x)[True] > 0.5

    def _row(self, x: Mapping[Any, float]) -> Array:
        row = np.array([[x.get(name, 0.0) for name in self.names]], np.float32)
        if not np.isfinite(row).all():
            raise ValueError(f"features must be finite: {x!r}")
        return row
