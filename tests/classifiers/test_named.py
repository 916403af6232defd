import numpy as np
import pytest

from streamlp import LinkPredictor
from streamlp.classifiers import make_classifier
from streamlp.classifiers.named import STANDS_FOR, named_classifier
from streamlp.evaluation.protocols import evaluate
from streamlp.features.scaling import Feature
from streamlp.simulation import simulate


@pytest.mark.parametrize("name", STANDS_FOR)
def test_learns_weighted_labels(name):
    random = np.random.default_rng(0)
    values = random.normal(size=(3000, 2)).astype(np.float32)
    classifier = make_classifier(name, 0, {"signal": Feature(), "noise": Feature()})
    classifier.learn_labelled(values, values[:, 0] > 0, random.uniform(0.5, 1.5, 3000))
    low, high = classifier.logits(np.array([[-1, 0], [1, 0]], np.float32))
    assert low < 0 < high


@pytest.mark.parametrize("name", STANDS_FOR)
def test_is_repeatable_across_a_snapshot(name, tmp_path):
    messages, model = simulate(80), LinkPredictor(classifier=name, features="recencies,cn", seed=-3)
    unbroken = model.clone().process_many(*messages)
    model.learn_many(*messages.take(slice(50)))
    model.save(tmp_path / "model")
    model = LinkPredictor.load(tmp_path / "model", allow_pickle=True)
    assert model.process_many(*messages.take(slice(50, None))).tolist() == unbroken[50:].tolist()


def test_a_logistic_regression_ranks_nearly_as_well_as_the_built_in_model():
    messages = simulate(1200)
    ours, theirs = (
        evaluate(messages, LinkPredictor(classifier=name)).metrics for name in (None, "logistic")
    )
    assert theirs["mrr"] > 0.85 * ours["mrr"]


def test_the_papers_names_work_too():
    assert type(named_classifier("RF", 0)) is type(named_classifier("forest", 0))
    with pytest.raises(ValueError, match="the names are logistic"):
        LinkPredictor(classifier="svm")
