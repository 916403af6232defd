import json
import pickle
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from streamlp import HorizonPredictor, LinkPredictor, sweep
from streamlp.cli.options import scoring
from streamlp.evaluation import Watcher
from streamlp.evaluation.horizon import links
from streamlp.evaluation.horizon.links import weighted_auc_and_ap
from streamlp.evaluation.protocols import PROTOCOLS, WITH_HORIZON, evaluate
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
def test_the_labels_of_unlinked_pairs_are_true(settings, monkeypatch):
    messages, horizon = simulate(900)._replace(time=np.arange(900) // 20 * 2.0), 6
    times, outcomes, labelled = {}, [], links._Judge.labelled
    for src, dst, time, _ in zip(*messages, strict=True):
        times.setdefault(frozenset((src, dst)), []).append(time)

    def checked(judge):
        for pair, time, label in labelled(judge)[["pair", "time", "label"]].tolist():
            ends = frozenset(map(judge._ids.name, divmod(pair, 2**32)))
            ages = np.array(times.get(ends, [])) - round(time)
            assert not any((ages <= 0) & (ages > -settings.get("retention", np.inf)))
            assert label == any((ages > 0) & (ages <= horizon))
            outcomes.append(label)
        return labelled(judge)

    monkeypatch.setattr(links._Judge, "labelled", checked)
    evaluate(messages, LinkPredictor(**settings), protocol="horizon", horizon=horizon)
    assert 0 < sum(outcomes) < len(outcomes)


@pytest.mark.parametrize("bipartite", [False, True])
def test_the_stops_measure_what_a_user_would(bipartite):
    messages, day = simulate(1500, 80), 86400
    model, taught, recalls, aucs = HorizonPredictor(day, bipartite=bipartite), 0, [], []
    fresh = model.clone()
    for stop in np.quantile(messages.time, [0.7, 0.8, 0.9]):
        past = messages.take(messages.time <= stop)
        model.learn_many(*past.take(slice(taught, taught := past.size)))
        future = messages.take((messages.time > stop) & (messages.time <= stop + day))
        known, talks = (set(zip(part.src, part.dst, strict=True)) for part in (past, future))
        if not bipartite:
            known, talks = (pairs | {(b, a) for a, b in pairs} for pairs in (known, talks))
        senders, receivers = map(set, zip(*known, strict=True))
        for src in senders:
            wanted = {b for a, b in talks - known if a == src and b in receivers}
            if wanted:
                listed = dict(model.recommend(src, time=np.nextafter(stop, np.inf)))
                recalls.append(len(wanted & listed.keys()) / len(wanted))
        chances = model.contact_many(*zip(*known, strict=True), np.nextafter(stop, np.inf))
        aucs.append(roc_auc_score([pair in talks for pair in known], chances))

    lists = evaluate(messages, fresh.clone(), protocol="new-contacts")
    assert lists.facts["scored"] == len(recalls) > 20
    assert lists.metrics["recall_at_10"] == pytest.approx(np.mean(recalls))
    assert evaluate(messages, fresh, protocol="in-touch").metrics["auc"] == pytest.approx(
        np.mean(aucs)
    )
    assert fresh.n_messages == 1500


def test_forecasts_beat_the_counts_and_are_calibrated():
    messages = simulate(6000, 200)
    lists = evaluate(messages, protocol="new-contacts", horizon="2d")
    assert lists.leaders("recall_at_10") == ["streamlp"]
    pairs = evaluate(messages, HorizonPredictor("2d"), protocol="in-touch")
    assert pairs.leaders("auc") == ["streamlp"]
    assert pairs.facts["predicted_share"] == pytest.approx(pairs.facts["talked_share"], abs=0.04)


def test_the_validation_part_reads_nothing_of_the_test_part():
    messages = simulate(600, 40)
    other = messages._replace(dst=np.concatenate([messages.dst[:511], messages.dst[511:][::-1]]))
    for protocol in WITH_HORIZON:
        options = {"protocol": protocol, "horizon": "1d", "part": "validation"}
        assert evaluate(messages, **options).as_dict() == evaluate(other, **options).as_dict()


def test_the_command_offers_every_protocol():
    assert get_args(scoring.Protocol) == tuple(PROTOCOLS)


def test_a_planted_rule_is_learned():
    """Everyone signs up at the desk, and soon after is greeted by one of four hosts."""
    messages = [
        message
        for time in range(8, 1200)
        for message in ((time, "desk", time), (f"host {time % 4}", time - 8, time))
    ]
    result = evaluate(messages, protocol="horizon", horizon=10)
    assert result.metrics["auc"] > 0.9
    assert result.facts["open"] > 0
    assert 1 / 3 < result.facts["predicted_share"] / result.facts["linked_share"] < 3


@pytest.mark.parametrize("protocol", WITH_HORIZON)
def test_a_horizon_longer_than_the_part_is_explained(protocol):
    result = evaluate(simulate(200), protocol=protocol, horizon="9y")
    assert result.facts["scored"] == 0 < result.facts.get("open", result.facts.get("open_stops"))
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
