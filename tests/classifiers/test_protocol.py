"""A classifier is whatever has the protocol's four methods."""

import threading

import numpy as np
import pytest

from streamlp import HorizonPredictor, LinkPredictor, NeuralClassifier, evaluate
from streamlp.features.block import LEARN
from streamlp.simulation import simulate
from tests.streams import behaviour, chatter, columns, learned


class Freshest:
    """Ranks by one column, and counts what it is taught. It inherits from nothing."""

    def start(self, features):
        self.column, self.taught, self.threads = list(features).index("out_age"), 0, set()
        return self

    def consume(self, rows):
        self.taught += int((rows.groups["kind"] == LEARN).sum())
        self.threads.add(threading.get_ident())
        return self.logits(rows.values)

    def logits(self, values):
        return -np.log1p(values[:, self.column])

    def learn_labelled(self, values, labels, weights):
        self.taught += len(labels)


class Compiled(Freshest):
    is_compiled = True


def test_it_scores_learns_and_is_saved(tmp_path):
    model = learned([*chatter(60), ("n1", "n7", 500, 1.0)], classifier=Freshest())
    assert model.recommend("n1")[0][0] == "n7"
    assert model.classifier.taught > 40
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="allow_pickle"):
        LinkPredictor.load(tmp_path / "model")
    loaded = LinkPredictor.load(tmp_path / "model", allow_pickle=True)
    assert loaded.classifier.taught == model.classifier.taught
    assert behaviour(loaded) == behaviour(model)


def test_it_is_evaluated_and_forecasts():
    result = evaluate(simulate(1500), LinkPredictor(classifier=Freshest()))
    assert result.metrics["mrr"] > result.rivals["popularity"]["mrr"]
    horizon = HorizonPredictor("100s", classifier=(classifier := Freshest()))
    horizon.learn_many(*columns(chatter(200, 40)))
    assert horizon.n_labels > classifier.taught > 0


def test_only_a_compiled_one_gets_a_thread_of_its_own():
    plain, compiled = (LinkPredictor(classifier=kind()) for kind in (Freshest, Compiled))
    scores = [model.process_many(*simulate(3000)).tolist() for model in (plain, compiled)]
    assert scores[0] == scores[1]
    assert plain.classifier.threads == {threading.get_ident()} != compiled.classifier.threads


def test_one_built_in_classifier_can_describe_several_models():
    settings = NeuralClassifier(hidden=8)
    first = learned(chatter(), classifier=settings)
    before = behaviour(first)
    learned(chatter(seed=1), classifier=settings)
    assert behaviour(first) == before


def test_an_object_with_neither_set_of_methods_is_refused():
    with pytest.raises(ValueError, match=r"learn_one .* streamlp\.classifiers\.Classifier"):
        LinkPredictor(classifier=object())
