from functools import partial

import numpy as np
import pytest

from streamlp import LinkPredictor, evaluate, sweep
from streamlp.snapshot import SnapshotError

TEAMS = 40


def teams(size, seed=0):
    """Most messages go to a teammate, and most pairs write once."""
    random = np.random.default_rng(seed)
    src = random.integers(1200, size=size)
    dst = (src + TEAMS * random.integers(1, 30, size)) % 1200
    return src, np.where(random.random(size) < 0.9, dst, dst + 1), np.arange(size) * 60.0


def same_team(src, dst, time, size=1):
    pairs = zip(src, dst, strict=True)
    return [size * (None not in (a, b) and (a - b) % TEAMS == 0) for a, b in pairs]


def with_teams(**settings):
    return LinkPredictor(features=["default", same_team], **settings)


@pytest.mark.parametrize("size", [1, -1e6])
def test_what_a_function_knows_is_learned_at_any_scale(size):
    models = LinkPredictor(), LinkPredictor(features=["default", partial(same_team, size=size)])
    without, informed = (np.log2(m.process_many(*teams(4000))[-1000:]).mean() for m in models)
    assert informed > -6.2 > without  # the best that the function allows is -5.9
    a, b = next((a, a + TEAMS) for a in range(99) if all(map(models[1].knows, (a, a + TEAMS))))
    assert models[1].features_many(a, [b, "who"])["same_team"].tolist() == [size, 0]
    assert models[1].explain(a, b).reasons[0].text == f"same_team is {size:.3g} for {a} and {b}"
    assert next(iter(models[1].feature_importance())) == "same_team"


@pytest.mark.parametrize("retention", [None, "4h"])
def test_it_gets_batches_of_the_ids_known_by_then(retention):
    calls = []

    def spy(*columns):
        calls.append(columns)
        return np.zeros(len(columns[0]))

    src, dst, time = teams(1000)
    LinkPredictor(features=[spy], retention=retention).process_many(src, dst, time)
    born = {None: -1}
    for a, b, now in zip(src.tolist(), dst.tolist(), time.tolist(), strict=True):
        born = born | {id: now for id in (a, b) if id not in born}
    rows = [row for call in calls for row in zip(*call, strict=True)]
    assert all(max(born[a], born[b]) < now for a, b, now in rows)
    assert all(a in (None, src[int(now // 60)]) for a, _, now in rows)
    assert len(rows) > 500 * len(calls) and any(b is None for _, b, _ in rows)


@pytest.mark.parametrize("others", ["default", "cn"])
def test_batches_and_snapshots_change_nothing(others, tmp_path):
    messages, path = teams(300), tmp_path / "model"
    whole = LinkPredictor(features=[others, same_team])
    model, scores = whole.clone(), []
    for row, message in enumerate(zip(*messages, strict=True)):
        scores.append(model.process_one(*message))
        if row == 150:
            model.save(path)
            model = LinkPredictor.load(path, features=[same_team])
    assert scores == whole.process_many(*messages).tolist()
    assert model.features == [others, same_team]
    with pytest.raises(SnapshotError, match=r"with features=\[same_team\]"):
        LinkPredictor.load(path)


@pytest.mark.parametrize(
    ("answer", "error", "cause"),
    [
        (lambda src: 1.0, ValueError, "one number for each of its .* rows, not 1.0"),
        (lambda src: np.ones((len(src), 2)), ValueError, "not the shape"),
        (lambda src: ["1"] * len(src), ValueError, "flaky must return numbers"),
        (lambda src: [None] * len(src), ValueError, "flaky gave nan from"),
        (lambda src: [1e30] * len(src), ValueError, "within ±1e25"),
        (lambda src: {}[0], KeyError, "In the feature flaky"),
    ],
)
def test_a_bad_answer_is_named_and_the_model_goes_on(answer, error, cause):
    def flaky(src, dst, time):
        return answer(src) if is_broken else same_team(src, dst, time)

    model, messages, is_broken = LinkPredictor(features=["default", flaky]), teams(2000), True
    with pytest.raises(error, match=cause):
        model.learn_many(*messages)
    is_broken = False
    model.learn_many(*(column[model.n_messages :] for column in messages))
    plain = LinkPredictor()
    plain.learn_many(*messages)
    assert (model.n_messages, model.n_links) == (2000, plain.n_links)
    before, is_broken = model.recommend(0), True
    with pytest.raises(error, match=cause):
        model.recommend(0)
    is_broken = False
    assert model.recommend(0) == before


def test_a_function_cannot_ask_its_own_model():
    def circular(src, dst, time):
        return model.measures_many("a", "b")["cn"]

    model = LinkPredictor(features=circular)
    with pytest.raises(ValueError, match="cannot ask its own model"):
        model.learn_many(*teams(100))


def test_a_name_is_used_once():
    def degree(src, dst, time): ...

    for features in ([degree], [same_team, same_team]):
        with pytest.raises(ValueError, match="already called"):
            LinkPredictor(features=features)


def test_evaluation_and_sweeps_take_functions():
    table = dict(zip(("src", "dst", "time"), teams(1500), strict=True))
    choices = ["default", ["default", same_team]]
    assert repr(with_teams()) == "LinkPredictor(features=['default', same_team])"
    result = sweep(table, {"features": choices}, seeds=1, budget=0.05)
    assert result.best == {"features": choices[1]}
    alone = evaluate(table, with_teams(), part="validation", budget=0.05)
    assert alone.metrics["mrr"] == result.trials[0].mean["mrr"]


def test_nor_can_it_close_a_timestamp_by_asking():
    def circular(src, dst, time):
        return np.full(len(src), len(model.recommend("a")))

    model = LinkPredictor(features=circular)
    model.learn_many(["a", "b", "a"], ["b", "c", "c"], [1, 2, 3])
    with pytest.raises(ValueError, match="cannot ask its own model"):
        model.close_timestamp()
    assert model.n_messages == 3


def test_a_failure_on_a_query_costs_no_training():
    def picky(src, dst, time):
        if (time == 99).any():
            raise KeyError
        return np.zeros(len(src))

    asked, quiet = (LinkPredictor(features=["default", picky]) for _ in range(2))
    for model in (asked, quiet):
        model.learn_many(np.arange(300) % 9, np.arange(300) % 7, np.minimum(np.arange(300), 50))
    with pytest.raises(KeyError):
        asked.score_one(1, 2, 99)
    assert asked.score_one(1, 2, 100) == quiet.score_one(1, 2, 100)
