"""The built-in classifier, as a river-style estimator."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from numpy.lib.recfunctions import require_fields
from river import base

from streamlp.classifiers import network
from streamlp.classifiers.descent import start_descent
from streamlp.classifiers.infancy import Infancy
from streamlp.classifiers.network import BATCH_ROWS, EXAMPLE, TILE_ROWS, Network
from streamlp.compiled import Array, aligned_zeros
from streamlp.features.block import FeatureRows, rows_to_score
from streamlp.features.scaling import Feature, Scaling, scaling_of
from streamlp.utils.estimator import Estimator
from streamlp.utils.locking import Lockable, locked

MOST_FEATURES = 2048  # memory and work grow with the square of their number
_BY_FEATURE, _BY_TWO_FEATURES = ("weights", "average"), ("moments", "inverse")


class NeuralClassifier(Lockable, Estimator, base.Classifier):
    """A small neural network that learns online.

    Inside a `LinkPredictor` it learns to tell each real message from its negatives. By itself it is
    a binary classifier with river's methods, which threads may share. A missing feature is 0.

    >>> model = NeuralClassifier()
    >>> for i in range(2000):
    ...     model.learn_one({"x": i % 2}, i % 2 == 1)
    >>> model.predict_one({"x": 1}), model.predict_one({"x": 0})
    (True, False)
    """

    is_compiled = True
    _infancy: Infancy | None = None  # in place of `network`, at first

    def __init__(self, hidden: int = 64, learning_rate: float = 0.006, seed: int = 0) -> None:
        if hidden < 1 or not 0 < learning_rate <= 1:
            raise ValueError("hidden must be at least 1, and learning_rate within (0, 1]")
        self.hidden = hidden
        self.learning_rate = learning_rate
        self.seed = seed
        self.names: list[str] = []

    def start(self, features: Mapping[str, Feature]) -> Self:
        """A fresh one with these settings, so that one object can describe many predictors."""
        return self.clone()._reset(features)

    def _reset(self, features: Mapping[str, Feature]) -> Self:
        self.features, self.names = dict(features), list(features)
        self._infancy = Infancy(len(features))
        vars(self).pop("network", None)
        return self

    @cached_property
    def network(self) -> Network:
        """Asking for it ends the infancy."""
        assert self._infancy, "it has no features yet"
        trained, self._infancy = self._infancy.network(self._untrained), None
        return trained

    def _untrained(self) -> Network:
        width = len(self.features)
        weights, floors, scaling = _start(tuple(self.features.values()), self.hidden, self.seed)
        return Network(
            descent=start_descent(weights, self.learning_rate),
            scaling=scaling,
            floors=floors,
            filled=np.zeros(1, np.int64),
            examples=np.zeros(BATCH_ROWS, EXAMPLE),
            batch=np.ones((BATCH_ROWS, width + 1), np.float32),
            hidden=aligned_zeros((BATCH_ROWS, self.hidden), np.float32),
            tile=np.ones((TILE_ROWS + 2, width + 1), np.float32),
        )

    def consume(self, rows: FeatureRows) -> Array:
        if not self._infancy:
            return network.consume(self.network, rows)
        if self._infancy.defer(rows):
            return np.empty(len(rows.values), np.float32)
        infant = self._infancy.network(self._untrained)
        logits = network.consume(infant, rows)
        if not self._infancy.keep(infant, rows):
            self.network, self._infancy = infant, None
        return logits

    def logits(self, values: Array) -> Array:
        return self.consume(rows_to_score(values))

    def learn_labelled(self, values: Array, labels: Array, weights: Array) -> None:
        network.learn_labelled(self.network, values, labels.astype("f4"), weights.astype("f4"))

    @locked
    def learn_one(self, x: Mapping[Any, float], y: Any, w: float = 1.0) -> None:
        _row(x, x)  # refuses a bad row before anything changes
        # Sorted, so that the order within a row cannot matter.
        new = {name: x[name] for name in sorted(x.keys() - set(self.names), key=repr)}
        if not self.names:
            self._reset(dict.fromkeys(new or [""], Feature()))  # a network needs a column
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

    def arrays(self) -> dict[str, Array]:
        """All that it has learned, and the examples that wait for a full batch."""
        if self._infancy:
            return self._infancy.arrays()
        return self._network_arrays()

    def _network_arrays(self) -> dict[str, Array]:
        descent, filled = self.network.descent, self.network.filled[0]
        names = (*_BY_FEATURE, *_BY_TWO_FEATURES, "energy", "schedule")
        waiting = {"examples": self.network.examples[:filled], "batch": self.network.batch[:filled]}
        return {name: getattr(descent, name) for name in names} | waiting

    def restore(
        self, features: Mapping[str, Feature], arrays: Mapping[str, Array], names: list[str]
    ) -> None:
        """Go on from the `arrays` of a network of these features. Any other starts from zero."""
        if "weights" not in arrays:
            self._reset(features)
            assert self._infancy
            return self._infancy.restore(arrays, *self._shared_columns(names))
        self.hidden = arrays["weights"].shape[1]  # a later release may have another default
        descent = self._reset(features).network.descent
        descent.weights[...] = descent.average[...] = 0
        self._take_over(arrays, names)

    def _add_features(self, first_values: Mapping[Any, float]) -> None:
        """Widen the network, keeping all that it has learned."""
        arrays, names = self._network_arrays(), self.names
        if len(names) + len(first_values) > MOST_FEATURES:
            raise ValueError(
                f"a NeuralClassifier can grow to {MOST_FEATURES:,} features: to bound their "
                "number, put river's preprocessing.FeatureHasher before it"
            )
        self._reset({**self.features, **dict.fromkeys(first_values, Feature())})
        self._take_over(arrays, names)
        # Until its moments are measured, a feature's first value stands for its scale.
        descent, added = self.network.descent, np.arange(len(names), len(self.names))
        scales = np.maximum(abs(_row(first_values, first_values)[0]), 1)
        for name in _BY_FEATURE:
            getattr(descent, name)[added] /= scales[:, np.newaxis]
        descent.moments[added, added], descent.inverse[added, added] = scales**2, scales**-2

    def _shared_columns(self, names: list[str]) -> tuple[list[int], list[int]]:
        """The places of the features in common: among its own, and among `names`."""
        places = {name: place for place, name in enumerate(names)}
        ours = [place for place, name in enumerate(self.names) if name in places]
        return ours, [places[self.names[place]] for place in ours]

    def _take_over(self, arrays: Mapping[str, Array], names: list[str]) -> None:
        network, descent = self.network, self.network.descent
        ours, theirs = self._shared_columns(names)
        for name in _BY_FEATURE:
            getattr(descent, name)[[*ours, -2, -1]] = arrays[name][[*theirs, -2, -1]]
        for name in _BY_TWO_FEATURES:
            block = arrays[name][np.ix_([*theirs, -1], [*theirs, -1])]
            getattr(descent, name)[np.ix_([*ours, -1], [*ours, -1])] = block
        descent.energy[...] = arrays["energy"]
        descent.schedule["steps"] = arrays["schedule"]["steps"]

        rows = network.filled[0] = _whole_groups(arrays["examples"]["size"])
        network.batch[:rows, :-1] = 0
        network.batch[:rows, ours] = arrays["batch"][:rows, theirs]
        network.examples[:rows] = require_fields(arrays["examples"][:rows], EXAMPLE)


@lru_cache(16)  # many tiny graphs start from the same, and start again and again
def _start(features: tuple[Feature, ...], hidden: int, seed: int) -> tuple[Array, Array, Scaling]:
    """The first weights, the floors and the scaling, none of which may be written to."""
    width, random = len(features), np.random.default_rng(seed % 2**64)
    weights = random.normal(0, width**-0.5, (width + 2, hidden)).astype(np.float32)
    # Only the linear unit speaks at first, and what it says is the priors.
    weights[:, 0] = [*(feature.prior for feature in features), 0, 1]
    weights[-1, 1:] *= 0.1
    floors = np.zeros(hidden, np.float32)
    floors[0] = -np.inf
    return weights, floors, scaling_of(dict(zip(map(str, range(width)), features, strict=True)))


def _whole_groups(sizes: Array) -> int:
    """How many of these rows make whole groups that fit a batch."""
    rows = 0
    while rows < len(sizes) and rows + sizes[rows] <= BATCH_ROWS:
        if not 0 < sizes[rows] <= len(sizes) - rows:
            raise ValueError("its training rows do not add up")
        rows += sizes[rows]
    return rows


def _row(x: Mapping[Any, float], names: Iterable[Any]) -> Array:
    row = np.array([[x.get(name, 0.0) for name in names]], np.float32)
    if not np.isfinite(row).all():
        raise ValueError(f"features must be finite: {x!r}")
    return row
