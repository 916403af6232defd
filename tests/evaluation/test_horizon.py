import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from streamlp import HorizonPredictor, LinkPredictor, sweep
from streamlp.evaluation import Watcher
from streamlp.evaluation.feed import timestamps
from streamlp.evaluation.horizon import weighted_auc_and_ap
from streamlp.evaluation.protocols import evaluate
from streamlp.horizon.forecaster import Forecaster
from streamlp.simulation import simulate
from tests.streams import Recorder


def test_weighted_metrics_equal_scikit_learn_s():
    random = np.random.default_rng(0)
    scores, weights = random.integers(9, size=500).astype(float), random.uniform(1, 50, 500)
    labels = random.random(500) < scores / 20
    peers = (roc_auc_score, average_precision_score)
    expected = [peer(labels, scores, sample_weight=weights) for peer in peers]
    assert weighted_auc_and_ap(scores, labels, weights) == pytest.approx(expected)


@pytest.mark.parametrize("settings", [{}, {"directed": False}, {"retention": 12}])
def test_labels_are_true_and_come_out_exactly_when_due(settings):
    messages, horizon = simulate(900), 6
    messages = messages._replace(time=np.arange(900) // 20 * 2.0)
    times = {}
    for src, dst, time, _ in zip(*messages, strict=True):
        times.setdefault(frozenset((src, dst)), []).append(time)
    model, outcomes = LinkPredictor(**settings), []

    def on_drawn(time, drawn, rows):
        ends = drawn[["src", "dst"]].tolist()
        return np.array([(time, frozenset(map(model.ids.name, pair))) for pair in ends], object)

    def on_released(notes, labels):
        for (time, pair), label in zip(notes, labels, strict=True):
            ages = np.array(times.get(pair, [])) - time
            assert model.clock == time + horizon
            assert not any((ages <= 0) & (ages > -settings.get("retention", np.inf)))
            assert label == any((ages > 0) & (ages <= horizon))
            outcomes.append(label)

    forecaster = Forecaster(model, horizon)
    with forecaster.observed(on_drawn, on_released):
        for time, _ in timestamps(model, messages):
            forecaster.reach(time)
    assert 0 < sum(outcomes) < len(outcomes)


def test_a_planted_rule_is_learned_and_the_run_repeats():
    """Everyone signs up at the desk, and soon after is greeted by one of four hosts."""
    messages = [
        message
        for time in range(8, 1200)
        for message in ((time, "desk", time), (f"host {time % 4}", time - 8, time))
    ]
    result, again = (evaluate(messages, protocol="horizon", horizon=10) for _ in range(2))
    assert result.as_dict() == again.as_dict()
    assert result.metrics["auc"] > 0.9
    assert result.facts["open"] > 0
    assert 0.5 < result.facts["predicted_share"] / result.facts["linked_share"] < 2


def test_a_horizon_longer_than_the_part_is_explained():
    result = evaluate(simulate(200), protocol="horizon", horizon="9y")
    assert result.facts["scored"] == 0 < result.facts["open"]
    assert "try a shorter horizon" in result.notes[0]


@pytest.mark.parametrize("asked", [{}, {"protocol": "horizon"}, {"horizon": "24h"}])
def test_a_horizon_predictor_is_evaluated_as_it_is_and_left_trained(asked):
    messages, settings = simulate(600, 40), {"seed": 3, "directed": False}
    model, taught = HorizonPredictor("1d", **settings), HorizonPredictor("1d", **settings)
    result = evaluate(messages, model, **asked)
    expected = evaluate(messages, LinkPredictor(**settings), protocol="horizon", horizon="1d")
    assert result.facts["linked"] > 0
    assert (result.as_dict(), result.notes) == (expected.as_dict(), expected.notes)

    taught.learn_many(*messages)
    later = messages._replace(time=messages.time + np.ptp(messages.time) + 1)
    results = [
        evaluate(later, one).as_dict() for one in (pickle.loads(pickle.dumps(model)), taught)
    ]
    assert results[0] == results[1]


def test_a_horizon_predictor_is_frozen_only_on_request():
    model = HorizonPredictor("1d")
    assert not evaluate(simulate(200), model, frozen=False, part="validation").facts["frozen"]
    assert not model.frozen
    model = HorizonPredictor("1d")
    assert evaluate(simulate(200), model, frozen=True).facts["frozen"] and model.frozen


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *(({"protocol": name}, "takes a LinkPredictor") for name in ("next", "dyglib", "tgb")),
        ({"horizon": "7d"}, "own horizon is '1d'"),
        ({"watcher": Watcher(on_scores=print)}, "on_scores"),
    ],
)
def test_what_cannot_apply_to_a_horizon_predictor_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate("missing.csv", HorizonPredictor("1d"), **options)


def test_a_horizon_predictor_can_be_swept():
    messages = simulate(600, 40)
    (trial,) = sweep(messages, model=HorizonPredictor("1d"), seeds=[2]).trials
    assert trial.runs == [evaluate(messages, HorizonPredictor("1d", 2), part="validation").metrics]


def test_the_forecasts_do_not_teach_the_next_message_model_s_classifier():
    alone, beside = Recorder(), Recorder()
    evaluate(simulate(100), LinkPredictor(classifier=beside), protocol="horizon", horizon="1h")
    model = LinkPredictor(classifier=alone)
    model.learn_many(*simulate(100))
    model.close_timestamp()
    assert len(beside.examples) == len(alone.examples) > 0


def test_co_authorship_by_year(data_file):
    command = [sys.executable, "-m", "streamlp", "replay", data_file("dblp-coauthors.tsv.gz")]
    options = ["--undirected", "--protocol", "horizon", "--horizon", "1y", "--json"]
    done = subprocess.run([*command, *options], capture_output=True, check=True)
    result = json.loads(done.stdout)
    assert 0 < result["linked"] < result["scored"] and result["open"] > 0
    assert result["metrics"]["two_step_auc"] > 0.5
