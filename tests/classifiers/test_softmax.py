"""The estimated sum of the softmax against the sum over every node."""

import copy
import math

import numpy as np
import pytest

from streamlp import LinkPredictor
from streamlp.features.block import SAMPLE
from streamlp.model.engine import numbered
from streamlp.model.loop import DESCRIBE, NORMALISE
from streamlp.simulation import simulate
from tests.snapshot.test_files import rewrite

STREAM, LEARNED = simulate(14_000, 800, seed=3), 12_000


@pytest.fixture(scope="module")
def trained():
    model = LinkPredictor()
    model.learn_many(*STREAM.take(slice(LEARNED)))
    return model


def sums_before_messages(model, count=300):
    """Each sender's scores summed, and how far the sample relied on the regression."""
    sums, trusts = [], []
    for row in range(LEARNED, LEARNED + count):
        src, time = STREAM.src[row], model.moment(STREAM.time[row])
        known = [model.ids.name(node) for node in model.standings(src, time).nodes]
        scores = model.score_many(src, [*known, "new"], time)
        sums.append(scores[:-1].sum() + scores[-1] * (20 + math.sqrt(len(known))))
        trusts.append(trust(model, src, time))
        model.learn_one(src, STREAM.dst[row], time)
    return np.array(sums), np.array(trusts)


def trust(model, src, time):
    query = numbered(model.ids.number(src), 0, model.moment(time))
    [sample] = [
        rows.groups[rows.groups["kind"] == SAMPLE].copy()
        for rows, _ in model._caught_up().rows(query, DESCRIBE | NORMALISE)
    ]
    return sample["trust"].item()


def assert_probabilities(sums):
    assert np.mean(abs(sums - 1) <= 0.2) >= 0.95
    assert abs(np.log2(sums).mean()) < 0.04


def test_scores_sum_to_about_one_with_the_regression(trained):
    sums, trusts = sums_before_messages(copy.deepcopy(trained))
    assert trusts.mean() > 0.7
    assert_probabilities(sums)


def test_and_from_the_first_message_after_a_snapshot_that_has_none(trained, tmp_path):
    trained.save(path := tmp_path / "model")
    rewrite(path, "regression.npy", lambda _: np.zeros(1))
    sums, trusts = sums_before_messages(LinkPredictor.load(path))
    assert not trusts.any()
    assert_probabilities(sums)


def test_it_resumes_exactly_and_learns_the_same_with_or_without_scores(trained, tmp_path):
    trained.save(tmp_path / "model")
    resumed = LinkPredictor.load(tmp_path / "model").process_many(
        *STREAM.take(slice(LEARNED, None))
    )
    assert resumed.tolist() == LinkPredictor().process_many(*STREAM)[LEARNED:].tolist()


@pytest.mark.parametrize("change", ["forget", "freeze", "huge timestamp", "pause"])
def test_it_is_not_relied_on_for_a_graph_that_it_has_not_seen(trained, change):
    model, rest, src = (
        copy.deepcopy(trained),
        STREAM.take(slice(LEARNED, None)),
        STREAM.src[LEARNED - 1],
    )
    assert trust(model, src, None) > 0.9
    if change == "forget":
        model.forget(STREAM.dst[LEARNED - 1])
    elif change == "freeze":
        model.freeze()
        model.learn_many(*rest)
    elif change == "huge timestamp":
        model.learn_many(rest.src, rest.dst, rest.time[0])
    assert trust(model, src, model.clock + 1e7 if change == "pause" else None) == 0


def test_unknown_senders_that_share_a_sample_score_as_each_would_alone(trained):
    src = [sender for i in range(40) for sender in (f"new {i}", STREAM.src[i])]
    times = trained.clock + 1 + np.arange(80) // 30
    together, alone = copy.deepcopy(trained), copy.deepcopy(trained)
    expected = [alone.process_one(one, 3, time) for one, time in zip(src, times, strict=True)]
    assert together.process_many(src, 3, times).tolist() == expected
