import numpy as np
import pytest

from streamlp import LinkPredictor, evaluate, read_log
from streamlp.evaluation.next_message import plan
from streamlp.evaluation.segments import cut
from streamlp.simulation import simulate

STREAM = simulate(700, 40)
TIED = STREAM._replace(time=STREAM.time // 3600 * 3600)


@pytest.mark.parametrize(
    ("settings", "options", "known"),
    [
        ({}, {"segments": 3}, 0),
        ({"retention": "3d"}, {"segments": 4, "frozen": True, "part": "validation"}, 0),
        ({"directed": False}, {"segments": 3}, 200),
    ],
)
def test_segments_give_the_result_and_the_model_of_one_run(settings, options, known):
    def run(**more):
        model = LinkPredictor(**settings)
        model.learn_many(*TIED.take(slice(known)))
        result = evaluate(TIED.take(slice(known, None)), model, budget=0.1, **options, **more)
        return result.as_dict(), model.n_messages, model.frozen, model.recommend(1)

    assert run(mapper=map) == run()


def test_segments_hold_about_equally_many_ranked_messages():
    log = read_log(simulate(4000, 40))
    ranked = evaluate(log, budget=0.1).ranks["time"]
    parts = cut(log, plan(LinkPredictor(), log, budget=0.1), 4)
    shares = [len(ranked[part.rows(ranked)]) / len(ranked) for part in parts]
    np.testing.assert_allclose(shares, 0.25, atol=0.06)


def test_a_log_of_one_timestamp_can_be_cut():
    rows = [("a", "b", 1), ("b", "c", 1)]
    assert evaluate(rows, mapper=map, segments=50).as_dict() == evaluate(rows).as_dict()
