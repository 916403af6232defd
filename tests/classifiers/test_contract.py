"""The built-in classifier as one of river's, and river's as plug-ins."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from river import (
    checks,
    datasets,
    evaluate,
    linear_model,
    metrics,
    naive_bayes,
    preprocessing,
    tree,
)

from streamlp import NeuralClassifier
from streamlp.classifiers.neural import MOST_FEATURES
from streamlp.features.block import LEARN
from streamlp.features.scaling import scaled
from tests.streams import Recorder, chatter, columns, learned, new_model


def exclusive_or(size):
    points = np.random.default_rng(0).normal(size=(size, 2)).tolist()
    return [({"a": a, "b": b}, a * b > 0) for a, b in points]


def test_it_learns_what_no_linear_model_can():
    model, examples = NeuralClassifier(), exclusive_or(8000)
    assert model.predict_proba_one(examples[0][0]) == {False: 0.5, True: 0.5}
    for x, y in examples[500:]:
        model.learn_one(x, y)
    assert np.mean([model.predict_one(x) == y for x, y in examples[:500]]) > 0.85


def test_it_can_be_cloned_and_pickled():
    model, examples = NeuralClassifier(hidden=9, seed=4), exclusive_or(300)
    for x, y in examples[:150]:
        model.learn_one(x, y)
    clone, unpickled = model.clone(), pickle.loads(pickle.dumps(model))
    for learner, some in ((model, examples[150:]), (unpickled, examples[150:]), (clone, examples)):
        for x, y in some:
            learner.learn_one(x, y)
    answers = [one.predict_proba_one({"a": 1, "b": 2}) for one in (model, unpickled, clone)]
    assert answers[0] == answers[1] == answers[2]


def test_a_clone_can_keep_what_was_learned():
    model = NeuralClassifier()
    for x, y in exclusive_or(100):
        model.learn_one(x, y)
    assert model.clone(include_attributes=True).predict_proba_one(x) == model.predict_proba_one(x)


def test_features_go_by_name_and_may_be_missing():
    model = NeuralClassifier()
    for x, y in exclusive_or(100):
        model.learn_one(x, y)
    assert model.predict_proba_one({"b": 2, "c": 9}) == model.predict_proba_one({"a": 0, "b": 2})
    with pytest.raises(ValueError, match="finite"):
        model.learn_one({"a": np.nan}, True)


def test_it_passes_all_of_river_s_checks():
    assert not NeuralClassifier()._unit_test_skips()
    checks.check_estimator(NeuralClassifier())


def test_the_order_of_features_never_matters():
    forwards, backwards = NeuralClassifier(), NeuralClassifier()
    for i, (x, y) in enumerate(exclusive_or(200)):
        x |= {i // 50: x["a"], ("late", i // 50): x["b"]}
        forwards.learn_one(x, y)
        backwards.learn_one(dict(reversed(x.items())), y)
    assert forwards.predict_proba_one(x) == backwards.predict_proba_one(x)


@pytest.mark.parametrize(("first", "scale"), [({}, 1), ({"noise": 1}, 1), ({"noise": 1}, 1000)])
def test_it_learns_features_that_first_appear_later(first, scale):
    model = NeuralClassifier()
    for i in range(2000):
        model.learn_one(first, i % 2 == 0)
    examples = [({k: scale * v for k, v in x.items()} | first, y) for x, y in exclusive_or(12_000)]
    for x, y in examples[500:]:
        model.learn_one(x, y)
    assert np.mean([model.predict_one(x) == y for x, y in examples[:500]]) > 0.85


def test_a_new_feature_costs_nothing_that_was_learned():
    plain, widened = NeuralClassifier(), NeuralClassifier()
    for i, (x, y) in enumerate(exclusive_or(1000)):
        plain.learn_one(x, y)
        widened.learn_one(x | ({"late": 0} if i > 500 else {}), y)
    assert widened.predict_proba_one(x) == pytest.approx(plain.predict_proba_one(x), abs=0.02)


@pytest.mark.parametrize("row", [{"c": np.inf}, dict.fromkeys(range(MOST_FEATURES), 1)])
def test_a_refused_row_changes_nothing(row):
    model = NeuralClassifier()
    model.learn_one({"a": 1}, True)
    with pytest.raises(ValueError, match="features"):
        model.learn_one(row, True)
    assert model.names == ["a"]


def test_threads_may_share_it():
    alone, shared = NeuralClassifier(hidden=2000), NeuralClassifier(hidden=2000)
    queries = [x for x, _ in exclusive_or(2000)]

    def learn_and_ask(model, x):
        model.learn_one({"a": 1, "b": 2}, True)  # the same example, so that order cannot matter
        model.predict_proba_one(x)

    for x in queries:
        learn_and_ask(alone, x)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda x: learn_and_ask(shared, x), queries))
        answers = list(pool.map(shared.predict_proba_one, queries))
    assert answers == list(map(alone.predict_proba_one, queries))


def test_it_works_in_a_river_pipeline_and_evaluation():
    pipeline = preprocessing.StandardScaler() | NeuralClassifier()
    accuracy = evaluate.progressive_val_score(datasets.Phishing(), pipeline, metrics.Accuracy())
    assert accuracy.get() > 0.75


def test_a_plug_in_is_taught_the_same_rows_as_the_built_in_classifier(monkeypatch):
    built_in, rows, examples = new_model(), chatter(150), []
    classifier = built_in._caught_up().classifier
    consume = classifier.consume

    def recording(block):
        for group in block.groups[block.groups["kind"] == LEARN]:
            values = scaled(
                classifier.network.scaling, block.values[group["start"] : group["stop"]]
            )
            examples.extend((row, place == 0) for place, row in enumerate(values.tolist()))
        return consume(block)

    monkeypatch.setattr(classifier, "consume", recording)
    built_in.learn_many(*columns(rows))
    taught = learned(rows, classifier=Recorder()).classifier.examples
    assert len(examples) > len(rows)
    assert [([x[name] for name in classifier.names], y) for x, y in taught] == examples


@pytest.mark.parametrize(
    "classifier",
    [
        preprocessing.StandardScaler() | linear_model.LogisticRegression(),
        tree.HoeffdingTreeClassifier(),
        naive_bayes.GaussianNB(),
    ],
    ids=["pipeline", "tree", "bayes"],
)
def test_river_classifiers_give_probabilities_from_the_first_message(classifier):
    scores = new_model(classifier=classifier).process_many(*columns(chatter(60)))
    assert ((scores >= 0) & (scores <= 1)).all()
    assert len(set(scores)) > 20
