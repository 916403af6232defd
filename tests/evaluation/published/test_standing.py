import numpy as np
import pytest

from streamlp import read_log
from streamlp.evaluation import Estimate, Evaluation
from streamlp.evaluation.published import streams
from streamlp.evaluation.published.standing import standing_of
from streamlp.evaluation.published.streams import fingerprint, known_stream
from streamlp.evaluation.verdict import verdict_of
from streamlp.simulation import simulate

MESSAGES = simulate(300, 20)
MESSAGES = MESSAGES._replace(time=MESSAGES.time // 3600 * 3600)
LOG = read_log(MESSAGES)


@pytest.fixture
def standing(monkeypatch):
    """Takes the log for Enron, whose record under tgb is 0.591."""
    monkeypatch.setitem(streams.KNOWN, "Enron", (LOG.size, fingerprint(LOG)))

    def of(mrr, part="test", frozen=True, bipartite=True, was_trained=False):
        metrics = ("mrr", "hits_at_1", "hits_at_3", "hits_at_10")
        estimates = {
            ranker: dict.fromkeys(metrics, Estimate(value, value - 0.04, value + 0.04))
            for ranker, value in (("streamlp", mrr), ("edgebank", 0.1))
        }
        result = Evaluation("tgb", part, estimates, {"scored": 500, "frozen": frozen}, [])
        found = standing_of(result, LOG, bipartite=bipartite, was_trained=was_trained)
        return found, verdict_of(result, found).summary

    return of


def test_a_stream_is_known_by_its_content_alone():
    src, dst, time, _ = MESSAGES
    disguised = {"src": src + 500, "dst": [f"p{id}" for id in dst], "time": time - time[0]}
    backwards = {name: column[::-1] for name, column in disguised.items()}
    assert fingerprint(read_log(backwards)) == fingerprint(LOG)
    for changed in ({"dst": np.roll(dst, 1)}, {"time": np.roll(time, 50)}):
        assert fingerprint(read_log(MESSAGES._replace(**changed))) != fingerprint(LOG)
    assert known_stream(LOG) is None


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("CollegeMsg.txt.gz", "CollegeMsg"),
        ("ml_uci.csv.gz", "CollegeMsg"),
        ("ml_enron.csv.gz", "Enron"),
        ("canparl.csv.gz", "CanParl"),
        ("collegemsg-minutes.csv.gz", None),
    ],
)
def test_real_streams_are_recognised(data_file, file, name):
    assert known_stream(read_log(data_file(file))) == name


@pytest.mark.parametrize(("mrr", "place"), [(0.7, "ahead"), (0.62, "level"), (0.5, "behind")])
def test_the_verdict_places_a_fair_run_beside_the_record(standing, mrr, place):
    found, summary = standing(mrr)
    assert found.records == {"mrr": ("Neural model", 0.591, place)} and place in summary


@pytest.mark.parametrize("advantage", ["frozen", "bipartite"])
def test_a_run_with_an_advantage_claims_no_lead(standing, advantage):
    found, summary = standing(0.9, **{advantage: False})
    assert found.records["mrr"].place is None and "ahead" not in summary
    assert [advantage in obstacle for obstacle in found.obstacles] == [True]
    assert "level with" in standing(0.62, **{advantage: False})[1]


@pytest.mark.parametrize("run", [{"part": "validation"}, {"was_trained": True}])
def test_another_question_gets_no_figures(standing, run):
    found, _ = standing(0.9, **run)
    assert found.obstacles and not found.figures and not found.records
