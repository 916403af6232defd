"""The network's arithmetic against NumPy."""

import numpy as np
import pytest
from scipy.special import logsumexp

from streamlp import NeuralClassifier
from streamlp.classifiers import descent, network
from streamlp.compiled import kernel
from streamlp.features.scaling import Feature, scaled
from tests.streams import chatter, learned

train = kernel(network._train.py_func)


def logits_of(weights, inputs, floors):
    return np.maximum(inputs @ weights[:-1], floors) @ weights[-1]


def loss(weights, inputs, floors, examples):
    logits, total, start = logits_of(weights, inputs, floors) + examples["offset"], 0.0, 0
    while start < len(examples):
        size = examples["size"][start]
        group, ours = examples[start : start + size], logits[start : start + size]
        contenders = ours if size > 1 else [0.0, ours[0]]
        total += group["weight"][0] * (logsumexp(contenders) - group["target"] @ ours)
        start += size
    return total


def among_negatives():
    model = learned(chatter(600), classifier=NeuralClassifier(hidden=7))
    return model._caught_up().classifier


def on_labelled_rows():
    random = np.random.default_rng(0)
    classifier = NeuralClassifier(hidden=7).start(dict.fromkeys("abcde", Feature()))
    values = random.normal(size=(2000, 5)).astype(np.float32)
    classifier.learn_labelled(values, values[:, 0] * values[:, 1] > 0, random.uniform(1, 3, 2000))
    return classifier


@pytest.mark.parametrize("trained", [among_negatives, on_labelled_rows])
def test_the_gradient_is_the_slope_of_the_loss(trained):
    net = trained().network
    rows, weights = net.filled[0], net.descent.weights.astype(np.float64)
    batch = (net.batch[:rows].astype(np.float64), net.floors, net.examples[:rows].copy())
    slopes = np.zeros_like(weights)
    for place in np.ndindex(weights.shape):
        nudge = np.zeros_like(weights)
        nudge[place] = 1e-6
        slopes[place] = (loss(weights + nudge, *batch) - loss(weights - nudge, *batch)) / 2e-6
    train(net)
    assert abs(slopes).max() > 0.01
    np.testing.assert_allclose(net.descent.gradient, slopes, atol=1e-3 * abs(slopes).max())
    assert ((net.descent.weights - weights) * slopes).sum() < 0


def test_logits_come_from_the_averaged_weights_whatever_their_company():
    classifier = among_negatives()
    net = classifier.network
    values = np.random.default_rng(0).exponential(5, (37, len(classifier.names))).astype("f4")
    inputs = np.column_stack([scaled(net.scaling, values), np.ones(len(values))])
    logits = classifier.logits(values)
    np.testing.assert_allclose(
        logits, logits_of(net.descent.average, inputs, net.floors), atol=1e-3
    )
    assert logits.tolist() == [classifier.logits(values[i : i + 1])[0] for i in range(37)]


def test_a_long_and_perfectly_predictable_stream_does_not_overflow():
    model, turns = learned([]), np.arange(200_000)
    model.learn_many(turns % 5, turns % 5 + 5, turns)
    assert np.isfinite(model._caught_up().classifier.network.descent.weights).all()
    assert 0.9 < model.score_one(0, 5, len(turns)) <= 1


def test_the_step_goes_by_the_inverse_of_the_features_moments():
    classifier = on_labelled_rows()
    net = classifier.network
    net.descent.schedule["steps"] = 511
    train(net)
    moments = net.descent.moments.astype(np.float64)
    np.testing.assert_allclose(moments, np.eye(6), atol=0.3)
    np.testing.assert_allclose(
        net.descent.inverse, np.linalg.inv(moments + descent._RIDGE * np.eye(6)), atol=1e-3
    )
