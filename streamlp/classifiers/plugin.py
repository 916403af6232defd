"""Any of river's binary classifiers, on the same rows as the built-in one."""

import inspect
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from streamlp.compiled import Array
from streamlp.features.block import LEARN, FeatureRows
from streamlp.features.scaling import Feature, scaled, scaling_of

_MOST_CERTAIN = 1 - 1e-6


class RiverClassifier:
    """Teaches `model` that each real message is True and each of its negatives False."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def start(self, features: Mapping[str, Feature]) -> Self:
        self.names = list(features)
        self._scaling = scaling_of(features)
        return self

    def consume(self, rows: FeatureRows) -> Array:
        # The model learns the odds of being real against being drawn. So it is told the chance of
        # being drawn, and its odds are multiplied by that chance.
        log_chances = np.log(np.minimum(rows.candidates["density"], 1))
        logits = np.zeros(len(rows.values), np.float32)
        for kind, start, stop in rows.groups[["kind", "start", "stop"]].tolist():
            examples = self._examples(rows.values[start:stop])
            for example, log_chance in zip(examples, log_chances[start:stop].tolist(), strict=True):
                # The key stays as it is, since pickled models have learned under it.
                example["prominence"] = log_chance / 4
            if kind == LEARN:
                for position, example in enumerate(examples):
                    self.model.learn_one(example, position == 0)
            else:
                logits[start:stop] = self._log_odds(examples) + log_chances[start:stop]
        return logits

    def logits(self, values: Array) -> Array:
        return self._log_odds(self._examples(values))

    def learn_labelled(self, values: Array, labels: Array, weights: Array) -> None:
        """A model whose `learn_one` takes no `w` sees each row about as often as it weighs."""
        takes_weights = "w" in inspect.signature(self.model.learn_one).parameters
        if not takes_weights:
            repeats = np.diff(np.round(np.cumsum(weights)), prepend=0).astype(int)
            values, labels, weights = (a.repeat(repeats, axis=0) for a in (values, labels, weights))
        for x, y, w in zip(self._examples(values), labels.tolist(), weights.tolist(), strict=True):
            self.model.learn_one(x, bool(y), **({"w": w} if takes_weights else {}))

    def _examples(self, values: Array) -> list[dict[str, float]]:
        rows = scaled(self._scaling, values).tolist()
        return [dict(zip(self.names, row, strict=True)) for row in rows]

    def _log_odds(self, examples: list[dict[str, float]]) -> Array:
        answers = map(self.model.predict_proba_one, examples)
        chances = [answer.get(True, 1 - answer.get(False, 0.5)) for answer in answers]
        chances = np.clip(np.nan_to_num(chances, nan=0.5), 1 - _MOST_CERTAIN, _MOST_CERTAIN)
        return np.log(chances / (1 - chances)).astype(np.float32)
