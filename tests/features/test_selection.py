import numpy as np
import pytest

from streamlp import LinkPredictor
from streamlp.features.catalogue import FEATURES
from streamlp.features.selection import REACH, FeatureSet
from streamlp.measures.catalogue import MEASURES, SETS
from streamlp.model.engine import numbered
from streamlp.simulation import simulate


@pytest.fixture(scope="module")
def messages():
    messages = simulate(240)
    return messages._replace(time=messages.time // 600 * 600)  # with ties


def row_of(model, src, dst):
    ends = model.ids.number(src), model.ids.number(dst, "dst")
    [row] = model.inspect().feature_rows(numbered(*ends, model.moment(None)))
    return dict(zip(model.inspect().features, row.tolist(), strict=True))


def test_sets_measures_and_activity_features_mix():
    activity = next(iter(FEATURES))
    assert list(FeatureSet("default,katz").features) == [*FEATURES, "katz"]
    assert list(FeatureSet(["cn", activity, "cn"]).features) == [activity, "cn"]
    left_out = set(FeatureSet("all").features) - set(FeatureSet("all-but-recency").features)
    assert left_out == {"tcn", "taa", "tra", "wtcn", "wtaa", "wtra", *SETS["recencies"]}
    assert not (set(MEASURES) | set(SETS)) & set(FEATURES)


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ("defualt", "Did you mean 'default'"),
        ("", "at least one"),
        ("wcn,alpha=high", "alpha must be"),
        ("wcn,power=2", "parameter 'power'"),
        ("default,alpha=0", "need a measure"),
    ],
)
def test_a_bad_choice_is_named(choice, cause):
    with pytest.raises(ValueError, match=cause):
        LinkPredictor(features=choice)


def test_features_are_the_measures(messages):
    model = LinkPredictor(features="local,global,alpha=-0.5,recency_unit=1d,gamma=None")
    model.freeze()
    model.learn_many(*messages)
    for dst in (*messages.dst[-4:], "a stranger"):
        exact = model.measures(
            messages.src[-1], dst, names="local,global", alpha=-0.5, recency_unit="1d"
        )
        assert row_of(model, messages.src[-1], dst) == pytest.approx(exact, rel=1e-6)


def test_training_rows_do_not_see_their_own_message():
    model, seen = LinkPredictor(features="degree_receiver"), []
    consume = model._caught_up().classifier.consume

    def spy(rows):
        seen.extend(rows.values[rows.groups["start"], 0].tolist())
        return consume(rows)

    model._caught_up().classifier.consume = spy
    model.learn_many([*"xabcde"], [*"zzzzzz"], [0, 1, 2, 2, 3, 4])
    model.inspect()  # a batch this small waits in the inbox until then
    assert seen == [1, 2, 2, 4]


def test_batches_and_snapshots_change_no_score(messages, tmp_path):
    whole = LinkPredictor(features="default,all,cngf_t,alpha=-0.3")
    pieces, scores = whole.clone(), []
    for start in range(0, messages.size, 53):
        scores.extend(pieces.process_many(*messages.take(slice(start, start + 53))))
        pieces.save(tmp_path / "model")
        pieces = LinkPredictor.load(tmp_path / "model")
    assert whole.process_many(*messages).tolist() == scores


def test_two_hubs_are_compared_by_their_newest_neighbours():
    model, leaves = LinkPredictor(features="cn"), 4 * REACH
    model.freeze()
    model.learn_many(np.repeat([-1, -2], leaves), np.tile(np.arange(leaves), 2), 0)
    assert row_of(model, -1, -2) == {"cn": REACH}
    assert model.measures(-1, -2, names="cn") == {"cn": leaves}


@pytest.mark.parametrize("choice", ["katz_gf,budget=50", "rwr,budget=50", "neumann,gamma=0.5"])
def test_a_refused_measure_does_not_end_a_replay(messages, choice):
    with pytest.warns(UserWarning, match="is 0 wherever"):
        scores = LinkPredictor(features=choice).process_many(*messages)
    assert np.isfinite(scores).all()


def test_extreme_weights_give_finite_scores(messages):
    weights = np.resize([1e100, 1e-100, 1], messages.size)
    model = LinkPredictor(features="local,alpha=2")
    assert np.isfinite(model.process_many(*messages._replace(weight=weights))).all()
