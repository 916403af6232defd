import json
import statistics

import pytest
from river import ensemble, linear_model, naive_bayes, optim, preprocessing

from streamlp import LinkPredictor, NeuralClassifier, backfill, evaluate, sweep
from streamlp.evaluation.protocols import WITH_HORIZON
from streamlp.evaluation.sweeps import CRITERIA
from streamlp.simulation import simulate
from tests.streams import Recorder

STREAM = simulate(600, 40)


def test_each_run_is_an_evaluation_on_validation_and_the_best_mean_is_chosen():
    grid = {"features": ["recencies", "default"]}
    result = sweep(STREAM, grid, model=LinkPredictor(directed=False), seeds=[4, 7])
    means = {}
    for trial in result.trials:
        models = (LinkPredictor(seed, directed=False, **trial.settings) for seed in (4, 7))
        expected = [evaluate(STREAM, model, part="validation").metrics for model in models]
        assert trial.runs == expected
        assert trial.sd["mrr"] == pytest.approx(statistics.stdev(run["mrr"] for run in expected))
        means[trial.settings["features"]] = statistics.mean(run["mrr"] for run in expected)
    assert result.best == {"features": max(means, key=means.get)}


def test_the_test_part_sways_no_choice_and_makes_none():
    dst = STREAM.dst.copy()
    dst[-60:] = dst[-60:][::-1]
    assert sweep(STREAM._replace(dst=dst), seeds=1).trials == sweep(STREAM, seeds=1).trials
    assert sweep(STREAM, seeds=1, part="test").best is None


def test_trials_of_unequal_cost_rank_the_same_messages_with_the_runs_seed():
    class Stop(Exception):
        pass

    def stop(_, jobs):
        raise Stop(jobs)

    grid = {"classifier": [None, "logistic"]}
    with pytest.raises(Stop) as stopped:
        sweep(simulate(3000, 40), grid, seeds=1, budget=2, mapper=stop)
    cheap, costly = stopped.value.args[0]
    assert cheap.plan == costly.plan
    assert cheap.plan.share < 1

    (trial,) = sweep(STREAM, {"classifier": [NeuralClassifier(8)]}, seeds=[5]).trials
    model = LinkPredictor(5, classifier=NeuralClassifier(8, seed=5))
    assert trial.runs == [evaluate(STREAM, model, part="validation").metrics]


def regression():
    return linear_model.LogisticRegression(optim.AdaGrad())


def stacked():
    return ensemble.StackingClassifier([regression(), naive_bayes.GaussianNB()], regression())


@pytest.mark.parametrize(
    "new",
    [
        regression,
        stacked,
        lambda: preprocessing.StandardScaler() | regression(),
        lambda: preprocessing.StandardScaler() | stacked(),
        lambda: ensemble.BaggingClassifier(stacked(), 2, seed=0),
    ],
    ids=["plain", "ensemble", "pipeline", "ensemble in a pipeline", "ensemble in an ensemble"],
)
def test_sweeps_clones_and_backfills_start_untrained(new, tmp_path):
    messages = simulate(40, 10)
    trained, fresh = (LinkPredictor(classifier=new(), features="recencies") for _ in range(2))
    trained.learn_many(*simulate(40, 10, seed=1))
    before = trained.recommend(1)

    def swept(grid, model):
        return json.dumps(sweep(messages, grid, model=model, seeds=1).trials[0].runs)

    expected = swept({}, fresh)
    assert swept({}, trained) == expected
    assert swept({"classifier": [trained.classifier]}, fresh) == expected

    table = messages._asdict() | {"tenant": ["north"] * messages.size}
    [filled] = backfill(table, tmp_path, trained, graph_column="tenant").values()
    clone, loaded = trained.clone(), LinkPredictor.load(tmp_path / filled.file, allow_pickle=True)
    for model in (clone, fresh):
        model.learn_many(*messages)
    scores = [m.score_many(1, range(10), messages.time[-1] + 1) for m in (fresh, clone, loaded)]
    assert scores[0].tolist() == scores[1].tolist() == scores[2].tolist()
    assert trained.recommend(1) == before


def test_a_taught_classifier_that_cannot_start_afresh_is_refused():
    model = LinkPredictor(classifier=Recorder())
    assert model.clone().classifier is not model.classifier
    model.learn_many(*simulate(20))
    with pytest.raises(ValueError, match="Recorder has learned, and has no clone"):
        sweep(STREAM, model=model)


def test_a_sweep_says_where_it_froze_the_classifier(streamlp):
    streamlp("simulate", "log.csv", "--messages", 200)
    command = ("sweep", "log.csv", "--seeds", 1, "--workers", 1, "--protocol", "tgb")
    assert "frozen at 70% of the stream" in streamlp(*command)[1]
    assert "kept learning" in streamlp(*command, "--learning")[1]


@pytest.mark.parametrize("protocol", CRITERIA)
def test_each_protocol_gives_all_that_it_can_be_chosen_by(protocol):
    options = {"horizon": "1d"} if protocol in WITH_HORIZON else {}
    (trial,) = sweep(STREAM, seeds=1, protocol=protocol, **options).trials
    assert set(CRITERIA[protocol]) <= set(trial.mean)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"grid": {"seed": [1]}}, "not 'seed'"),
        ({"grid": {"features": "all"}}, "a list of values"),
        ({"grid": {"features": ["default", "nonsense"]}}, "nonsense"),
        ({"grid": {"window": range(1, 4000)}}, "has 11,997"),
        ({"seeds": 0}, "has 0"),
        ({"metric": "ece"}, "metric must be"),
    ],
)
def test_bad_sweeps_are_refused_before_the_log_is_read(options, cause):
    with pytest.raises(ValueError, match=cause):
        sweep("missing.csv", **options)


def test_the_command_shows_a_table_and_names_the_choice(streamlp):
    streamlp("simulate", "log.csv", "--messages", 600)
    command = ("sweep", "log.csv", "--seeds", 2, "--workers", 1, "--classifier", "built-in")
    command += ("--features", "recencies", "--features", "default")
    result = json.loads(streamlp(*command, "--json")[1])
    first, table = result["trials"][0], streamlp(*command)[1]
    assert (result["part"], result["best"]) == ("validation", first["settings"])
    assert f"{first['mean']['mrr']:.3f} ± {first['sd']['mrr']:.3f}" in table
    assert f"Best by MRR: --features {result['best']['features']}\n" in table


def test_a_log_too_short_to_score_chooses_nothing():
    result = sweep([("a", "b", 1), ("b", "c", 1)], {"retention": [None, "1d"]}, seeds=2)
    assert json.loads(json.dumps(result.as_dict(), allow_nan=False))["best"] is None
