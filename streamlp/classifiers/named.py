"""river's online counterparts of the six batch classifiers in paper A."""

from typing import Any

# Each name, and the paper's classifier that it stands for. Either will choose it.
STANDS_FOR = {
    "logistic": "glm",
    "bayes": "lda",
    "tree": "c5.0",
    "forest": "rf",
    "adaboost": "ada",
    "gradient_tree": "gbm",
}
_ENSEMBLE_SIZE = 5


def named_classifier(name: str, seed: int) -> Any:
    """A new river classifier."""
    from river import ensemble, forest, linear_model, naive_bayes, optim, tree

    # Naive Bayes leaves are so sure of themselves that their probabilities all tie at 0 or 1.
    hoeffding = tree.HoeffdingTreeClassifier(leaf_prediction="mc", grace_period=100, tau=0.15)
    models = {
        "logistic": linear_model.LogisticRegression(optim.AdaGrad(0.1)),
        "bayes": naive_bayes.GaussianNB(),
        "tree": hoeffding,
        "forest": forest.ARFClassifier(
            _ENSEMBLE_SIZE, leaf_prediction="mc", grace_period=200, lambda_value=1, seed=seed
        ),
        "adaboost": ensemble.AdaBoostClassifier(hoeffding, _ENSEMBLE_SIZE, seed),
        "gradient_tree": tree.SGTClassifier(
            delta=0.01, feature_quantizer=tree.splitter.DynamicQuantizer()
        ),
    }
    key = name.strip().lower().replace("-", "_")
    for ours, theirs in STANDS_FOR.items():
        if key in (ours, theirs):
            return models[ours]
    raise ValueError(f"no classifier is called {name!r}; the names are {', '.join(STANDS_FOR)}")
