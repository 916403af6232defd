"""Coarse times: a year of votes is one timestamp."""

import numpy as np
import pytest

from streamlp import LinkPredictor, evaluate, training_rows
from streamlp.evaluation.ranks import RANKERS
from tests.streams import behaviour

YEAR, SEATS, BILLS = 365.25 * 86400, 120, 16


def parliament(seed, years=10):
    """Columns of votes for a member's bills, sorted by that member within each year.

    A few ministers often have bills, and several at once. Others get theirs by lot. Most of a
    member's own party votes for them, and each year a few seats change hands.
    """
    random, members, votes = np.random.default_rng(seed), np.arange(SEATS), []
    party, is_minister = members % 3, members < 8
    for year in range(years):
        members = np.where(random.random(SEATS) < 0.08, members + SEATS, members)
        for seat in np.flatnonzero(
            random.random(SEATS) < np.where(is_minister, 0.6, BILLS / SEATS)
        ):
            is_for = random.random(SEATS) < np.where(party == party[seat], 0.95, random.random())
            is_for[seat], weight = False, 1 + is_minister[seat] * random.poisson(4)
            votes += [(voter, members[seat], year * YEAR, weight) for voter in members[is_for]]
    return dict(zip(("src", "dst", "time", "weight"), np.array(votes).T, strict=True))


def test_a_year_of_votes_is_not_learned_by_heart():
    """The loss is against an even guess that knows who sits. Training on every vote gives 0.38."""
    losses = []
    for votes in map(parliament, range(4)):
        scores = LinkPredictor().process_many(votes)[votes["time"] >= 4 * YEAR]
        losses.append(-np.log(SEATS * scores).mean())
    assert np.mean(losses) < 0.27


def test_it_is_ahead_of_every_simple_rival():
    results = [evaluate(parliament(seed)) for seed in range(4)]
    for rival in results[0].rivals:
        assert np.mean([r.metrics["mrr"] - r.rivals[rival]["mrr"] for r in results]) > 0.02


@pytest.mark.parametrize(("destinations", "learned"), [(5, 256), (50, 800), (400, 3000)])
def test_sixteen_messages_are_learned_for_each_destination(destinations, learned):
    model, numbers = LinkPredictor(), np.arange(3000)
    model.learn_many(numbers % 500, (numbers + 1) % 500, numbers)
    crowd = {"src": 400 + numbers % 100, "dst": numbers % destinations, "time": 0 * numbers + 4000}
    [rows] = training_rows(crowd, model)
    assert rows["label"].sum() == pytest.approx(learned, rel=0.02)
    assert model.to_networkx().size(weight="count") == 6000


def test_popularity_does_not_go_by_the_order_of_a_crowd():
    crowd = [(voter, bill, 0) for bill, votes in (("a", 900), ("b", 600)) for voter in range(votes)]
    for rows in (crowd, crowd[::-1]):
        [ranked] = evaluate([*rows, (0, "a", 1)]).scored_ranks
        assert ranked["rank"][RANKERS.index("popularity")] == 1


def test_neither_batches_nor_a_snapshot_change_a_crowd(tmp_path):
    votes, whole, parts = parliament(0, years=3), LinkPredictor(), LinkPredictor()
    whole.learn_many(votes)
    for start in range(0, len(votes["src"]), 700):
        parts.learn_many(*(column[start : start + 700] for column in votes.values()))
        parts.save(tmp_path / "model")
        parts = LinkPredictor.load(tmp_path / "model")
    assert behaviour(parts) == behaviour(whole)
