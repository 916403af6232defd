import networkx as nx
import numpy as np
import pytest

from streamlp import LinkPredictor
from tests.streams import behaviour, chatter, every_kind, learned, new_model


@every_kind
def test_an_explanation_has_the_score_and_its_reasons_strongest_first(kind):
    model = learned(chatter(), kind)
    time = model.clock + 1
    for dst, score in model.recommend("n9", k=2, time=time):
        explanation = model.explain("n9", dst, time)
        strengths = [abs(reason.effect) for reason in explanation.reasons]
        assert explanation.score == score
        assert strengths == sorted(strengths, reverse=True)
        assert explanation.reasons[0].text in str(explanation)
        assert explanation == model.explain("n9", dst, time)


def test_effects_add_up_to_the_lead_over_the_other_destination():
    model = learned([("a", "b", time) for time in range(50)] + [("b", "c", 50)])
    _, b, c = model.standings("a").logits
    effects = [reason.effect for reason in model.explain("a", "b").reasons]
    assert sum(effects) == pytest.approx(b - c, abs=0.4)  # the smallest are left out


def test_common_contacts_are_exact():
    model = learned(chatter(600, 20))
    graph = model.to_networkx().to_undirected()
    for other in ["n6", "n7", "n12", "n25"]:
        common = model.explain("n5", other).common_contacts
        assert sorted(common) == sorted(nx.common_neighbors(graph, "n5", other))


def test_strangers_and_messages_to_oneself_are_explained():
    model = learned(chatter())
    assert "zoe has never been seen" in str(model.explain("n1", "zoe"))
    assert "zoe has never been seen" in str(model.explain("zoe", "n1"))
    assert "from n1 to itself is not predicted" in str(model.explain("n1", "n1"))
    assert "neither a nor b has been seen" in str(LinkPredictor().explain("a", "b"))


def test_no_contact_counts_against_even_where_most_are_strangers():
    model = LinkPredictor()
    senders = np.random.default_rng(0).integers(0, 300, 3000)
    model.learn_many(senders, (senders + 1) % 300, np.arange(3000))
    strongest = model.explain(5, 100).reasons[0]
    assert (strongest.text, strongest.effect < -2) == ("5 and 100 have had no contact", True)


def test_coarse_times_are_told_no_finer_than_they_are():
    model, years = LinkPredictor(directed=False), np.arange("2017", "2020", dtype="datetime64[Y]")
    model.learn_many(["a", "a", "a"], ["b", "c", "b"], years)
    assert "twice, most recently within the last year" in str(model.explain("a", "b"))


def test_importance_goes_to_the_feature_that_decides():
    random, model = np.random.default_rng(0), LinkPredictor(features=["degree", "out_count"])
    senders = random.integers(0, 30, 2000)
    model.learn_many(senders, (senders + 1) % 30, np.arange(2000))
    before, importance = behaviour(model), model.feature_importance()
    assert list(importance) == ["out_count", "degree"]
    assert sum(importance.values()) == pytest.approx(1)
    assert behaviour(model) == before


def test_nothing_is_important_to_an_empty_model():
    assert set(new_model().feature_importance().values()) == {0}
