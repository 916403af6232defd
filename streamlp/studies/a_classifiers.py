"""Paper A's six batch classifiers under cross-validation, and the built-in one in time order."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from streamlp.classifiers import NeuralClassifier
from streamlp.compiled import Array
from streamlp.features.scaling import Feature

try:
    from sklearn import discriminant_analysis, ensemble, linear_model, model_selection, tree
    from threadpoolctl import threadpool_limits
except ImportError as error:
    raise ValueError("this study needs scikit-learn: pip install 'streamlp[study]'") from error

FOLDS = 3
CLASSIFIERS = {
    "LDA": "linear discriminant analysis",
    "GBM": "histogram gradient boosting",
    "ADA": "AdaBoost on stumps",
    "C5.0": "one entropy-split CART tree, which stands in for C5.0",
    "GLM": "logistic regression",
    "RF": "a random forest of 60 trees",
}


def _batch_classifier(name: str, seed: int) -> Any:
    return {
        # A little shrinkage, since some measures are nearly the same column twice.
        "LDA": discriminant_analysis.LinearDiscriminantAnalysis("lsqr", shrinkage=1e-4),
        "GBM": ensemble.HistGradientBoostingClassifier(early_stopping=False, random_state=seed),
        "ADA": ensemble.AdaBoostClassifier(random_state=seed),
        "C5.0": tree.DecisionTreeClassifier(
            criterion="entropy", min_samples_leaf=50, random_state=seed
        ),
        "GLM": linear_model.LogisticRegression(solver="newton-cholesky"),
        "RF": ensemble.RandomForestClassifier(
            60, min_samples_leaf=5, max_samples=0.3, random_state=seed
        ),
    }[name]


@dataclass(frozen=True)
class CrossValidate:
    """Gives probabilities [link or not, sample], each from a model that was not shown it."""

    values: Array  # [sample, link or not, feature]
    classifier: str
    seed: int
    work = "Fitting classifiers"

    def run(self) -> Array:
        size = len(self.values)
        # A link and the pair drawn for it share a fold, and every job has the same folds.
        folds = np.random.default_rng(self.seed).permutation(size).repeat(2) % FOLDS
        with threadpool_limits(1):
            chances = model_selection.cross_val_predict(
                _batch_classifier(self.classifier, self.seed % 2**32),
                self.values.reshape(2 * size, -1).astype(np.float64),
                np.tile([True, False], size),
                cv=model_selection.PredefinedSplit(folds),
                method="predict_proba",
            )
        return chances[:, 1].reshape(size, 2).T


@dataclass(frozen=True)
class Prequential:
    """The same from the built-in classifier, which scores each timestamp before it learns it."""

    values: Array
    times: Array
    seed: int
    work = CrossValidate.work

    def run(self) -> Array:
        size, _, width = self.values.shape
        classifier = NeuralClassifier(seed=self.seed).start(
            {str(column): Feature() for column in range(width)}
        )
        rows, logits = np.ascontiguousarray(self.values.reshape(2 * size, width)), []
        for timestamp in np.split(rows, 2 * np.flatnonzero(np.diff(self.times)) + 2):
            logits.append(classifier.logits(timestamp))
            classifier.learn_labelled(
                timestamp, np.arange(len(timestamp)) % 2 == 0, np.ones(len(timestamp))
            )
        return expit(np.concatenate(logits).astype(np.float64)).reshape(size, 2).T
