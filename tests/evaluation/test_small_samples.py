"""A few messages give wide intervals, under every protocol."""

import math

import numpy as np
import pytest

from streamlp import evaluate
from streamlp.evaluation import next_message
from streamlp.evaluation.parts import Part
from streamlp.evaluation.turns import RANKED
from streamlp.simulation import simulate


def one_habit(size):
    return [("c", "d", 0), ("e", "f", 1), *(("a", "b", time) for time in range(2, size))]


@pytest.mark.parametrize("protocol", ["next", "dyglib", "tgb"])
@pytest.mark.parametrize(("size", "scored"), [(6, 1), (10, 2)])
def test_one_or_two_scored_messages_say_next_to_nothing(protocol, size, scored):
    result = evaluate(one_habit(size), protocol=protocol)
    assert result.facts["scored"] == scored
    estimates = [each for own in result.estimates.values() for each in own.values()]
    widths = [high - low for value, low, high in estimates if not math.isnan(value)]
    assert widths and all(width > 0.8 for width in widths)


def test_a_short_last_batch_counts_as_the_few_messages_that_it_is():
    whole, with_one_more = (evaluate(one_habit(n), protocol="dyglib") for n in (1331, 1337))
    assert (whole.facts["scored"], with_one_more.facts["scored"]) == (200, 201)
    value, low, _ = whole.estimates["edgebank"]["historical_auc"]
    assert 0 < value - low < 0.1
    value, low, _ = with_one_more.estimates["edgebank"]["historical_auc"]
    assert value - low > 0.25


def test_many_pairs_with_few_links_say_little():
    result = evaluate(simulate(600, 60), protocol="horizon", horizon="6h")
    assert result.facts["scored"] > 100 and 0 < result.facts["linked"] <= 5
    _, low, high = result.estimates["streamlp"]["auc"]
    assert high - low > 0.5


def summarised(ranks):
    plan = next_message.Plan("test", Part(-1, np.inf), False, 0, 0, 0, len(ranks), 1, 1)
    return next_message.summarise(ranks, plan)


def first_ranked(size):
    ranks = np.zeros(size, RANKED)
    ranks["rank"] = ranks["new_link_rank"] = 1
    return ranks


@pytest.mark.parametrize("new_links", [[7], [7, 8, 9], [7, 700, 1400]])
def test_a_metric_of_a_few_of_the_rows_is_as_unsure_as_they_are_few(new_links):
    ranks = first_ranked(2000)
    ranks["is_new_link"][new_links] = True
    estimates = summarised(ranks).estimates["streamlp"]
    assert estimates["repeat_mrr"].low > 0.99
    assert estimates["new_link_mrr"].low < 0.3
    assert summarised(ranks).lead("edgebank", "new_link_mrr").high > 0.7


def test_chance_is_not_taken_for_a_calibration_error():
    random, ranks, lows = np.random.default_rng(0), first_ranked(12), []
    for _ in range(20):
        ranks["top_probability"] = random.random(len(ranks))
        ranks["top_was_right"] = random.random(len(ranks)) < ranks["top_probability"]
        lows.append(summarised(ranks).estimates["streamlp"]["ece"].low)
    assert np.count_nonzero(lows) <= 1
