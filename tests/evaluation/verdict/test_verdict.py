import json
import math

import numpy as np
import pytest

from streamlp import evaluate
from streamlp.evaluation import next_message
from streamlp.evaluation.horizon import stops
from streamlp.evaluation.metrics import mean, with_interval
from streamlp.evaluation.parts import Part
from streamlp.evaluation.protocols import PROTOCOLS
from streamlp.evaluation.turns import RANKED, RANKERS
from streamlp.evaluation.verdict import verdict_of
from streamlp.evaluation.verdict.questions import QUESTIONS
from streamlp.simulation import simulate

RULE = RANKERS.index("recent_contact")


def ranked(size, own_hits, rule_hits):
    """The model and the best rule rank these shares first and the rest 20th; the others none."""
    ranks, luck = np.zeros(size, RANKED), np.random.default_rng(0).random(size)
    ranks["time"], ranks["sent_before"], ranks["rank"] = np.arange(size), 50, 20
    ranks["rank"][luck < own_hits, 0] = ranks["rank"][luck < rule_hits, RULE] = 1
    ranks["new_link_rank"], ranks["top_probability"] = ranks["rank"], np.nan
    return ranks


def summarised(ranks):
    plan = next_message.Plan("test", Part(-1, np.inf), False, 0, 0, 0, len(ranks), 1, 1)
    return next_message.summarise(ranks, plan)


@pytest.mark.parametrize(
    ("size", "own", "rule", "outcome", "summary"),
    [
        (99, 1.0, 0.1, "too_little_data", "Too little data"),
        (100, 1.0, 0.1, "better", "Much better than"),
        (3000, 0.66, 0.6, "better", "Better than"),
        (3000, 0.62, 0.6, "better", "A little better than"),
        (150, 0.62, 0.6, "unclear", "No clear difference"),
        (3000, 0.6, 0.6, "unclear", "No clear difference"),
        (3000, 0.55, 0.6, "worse", "Worse than"),
    ],
)
def test_the_outcome_follows_the_lead_and_the_sample(size, own, rule, outcome, summary):
    verdict = verdict_of(summarised(ranked(size, own, rule)))
    assert verdict.outcome == outcome and verdict.summary.startswith(summary)
    assert verdict.as_dict()["rival"] == ("recent_contact" if size >= 100 else None)


def test_many_messages_in_a_few_long_conversations_are_too_little_data():
    ranks = ranked(2000, 0, 0)
    ranks["rank"][:1000] = 1
    verdict = verdict_of(summarised(ranks))
    assert verdict.outcome == "too_little_data" and "could be anywhere" in verdict.how_sure


def test_the_lead_has_the_interval_of_the_differences():
    ranks = ranked(500, 0.7, 0.6)
    gains = 1 / ranks["rank"][:, 0] - 1 / ranks["rank"][:, RULE]
    expected = with_interval(lambda rows: mean(gains[rows]), len(gains), signed=True)
    assert summarised(ranks).lead("recent_contact", "mrr") == pytest.approx(expected)


def test_weak_spots_are_named_with_their_figures():
    ranks = ranked(1000, 1, 0.5)
    assert verdict_of(summarised(ranks)).weaknesses == []
    ranks["is_new_link"][::5] = True
    ranks["rank"][::5, 0] = ranks["new_link_rank"][::5, 0] = np.inf
    lost, first_contacts, unseen = verdict_of(summarised(ranks)).weaknesses
    assert lost.startswith("Recent contact is better on New-link MRR")
    assert "(20% of the messages)" in first_contacts and "right 0% of" in first_contacts
    assert unseen.startswith("20% of the destinations")


def test_first_contacts_are_compared_with_the_rest_on_the_same_list():
    ranks = ranked(1000, 1, 0.5)
    ranks["is_new_link"][::5] = True
    ranks["rank"][::5, 0] = 11  # behind the sender's contacts, but the first of the strangers
    [weakness] = verdict_of(summarised(ranks)).weaknesses
    assert "right 0% of the time, against 100% for the rest" in weakness
    assert weakness.endswith("strangers alone got 100%.")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_sixty_messages_are_too_few_under_every_protocol(protocol):
    horizon = "1h" if PROTOCOLS[protocol].horizon else None
    result = evaluate(simulate(60, 8), protocol=protocol, horizon=horizon)
    verdict = verdict_of(result)
    assert verdict.outcome == "too_little_data" and not verdict.contests
    assert ("1 hour" in verdict.question) == bool(horizon)
    assert json.loads(json.dumps(verdict.as_dict(), allow_nan=False))["lead"] is None

    question = QUESTIONS[protocol]
    assert {*question.meanings} <= {*result.metrics} and {*question.rules} <= {*result.rivals}
    question.told.format_map(result.metrics), question.theirs.format_map(result.metrics)


def test_the_chance_level_of_a_list_is_that_of_drawing_one():
    lists = np.zeros(2, stops._LIST)
    lists["wanted"], lists["strangers"] = [3, 2], [40, 6]
    assert stops._chance_of_lists(lists) == pytest.approx(
        {
            "recall_at_10": (10 / 40 + 1) / 2,
            "precision_at_10": (3 / 40 + 2 / 10) / 2,
            "hit_rate_at_10": (1 - math.comb(37, 10) / math.comb(40, 10) + 1) / 2,
        }
    )


def test_the_terminal_gives_a_small_sample_as_intervals_alone(streamlp):
    streamlp("simulate", "log.csv", "--messages", 60, "--nodes", 8)
    out = streamlp("replay", "log.csv")[1]
    result = json.loads(streamlp("replay", "log.csv", "--json")[1])
    low, high = result["intervals"]["mrr"]
    assert result["verdict"]["outcome"] == "too_little_data"
    assert out.index("Too little data") < out.index(f"{low:.2f}–{high:.2f}")
    assert f"{result['metrics']['mrr']:.3f}" not in out
    assert out.count("%") == 1  # in "95% intervals"
