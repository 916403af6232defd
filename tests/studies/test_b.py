import json
from collections import Counter
from datetime import datetime
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from streamlp import read_log
from streamlp.evaluation.metrics import Estimate
from streamlp.simulation import simulate
from streamlp.stream.times import DAY, YEAR
from streamlp.studies import b, b_split
from streamlp.studies.b_split import calendar_of, draw_negatives, ends_of, split_of
from streamlp.studies.findings import Claim


def prepared(rows, largest_clique=10):
    messages = read_log(rows, time_unit="y").messages()
    return split_of(messages, calendar_of(messages.time, 2005, None, 5, 2), largest_clique)


@pytest.mark.parametrize(
    ("years", "split", "told"),
    [
        ((1971, 2019), None, "2000–2004 known, 2005–2006 to predict"),
        ((2010, 2019), None, "2013–2017 known, 2018–2019 to predict"),
        ((1971, 2019), 1990, "1985–1989 known, 1990–1991 to predict"),
    ],
)
def test_calendars_in_years(years, split, told):
    assert str(calendar_of(np.array(years) * YEAR, split, None, 5, 2)) == told


@pytest.mark.parametrize("split", [None, datetime(2023, 12, 1)])
def test_other_logs_are_cut_evenly_from_their_first_message(split):
    times = np.linspace(1.7e9, 1.7e9 + 21 * DAY, 99)
    calendar = calendar_of(times, split, None, 5, 2)
    assert set(np.floor((times - calendar.split) / calendar.step)) == set(range(-5, 2))


def test_preprocessing():
    crowd = [(x, y, 2001) for x, y in combinations("pqrs", 2)]
    known = [("a", "b", 2000), ("b", "c", 2004), ("c", "d", 2004), ("z", "z", 2002)]
    later = [("a", "c", 2005), ("b", "a", 2005), ("a", "new", 2006), ("a", "p", 2006)]
    outside = [("a", "c", 1999), ("a", "d", 2007)]
    split = prepared(crowd + known + later + outside, largest_clique=3)
    assert (split.adjacency.shape, split.adjacency.nnz, split.n_crowded) == ((4, 4), 6, 6)
    assert np.column_stack(ends_of(split.new_links)).tolist() == [[0, 2]]
    assert len(prepared(crowd + known + later + outside, largest_clique=4).new_links) == 2


@pytest.mark.parametrize("two_steps", [False, True])
def test_negatives_are_uniform_among_pairs_that_never_link(two_steps):
    links = nx.florentine_families_graph().edges
    split = prepared([*((x, y, 2000) for x, y in links), ("Medici", "Strozzi", 2005)])
    graph = nx.Graph(split.adjacency)
    expected = {
        (x, y)
        for x, y in combinations(graph, 2)
        if y not in graph[x] and (not two_steps or nx.common_neighbors(graph, x, y))
    } - set(zip(*ends_of(split.new_links), strict=True))
    drawn = draw_negatives(split, two_steps, np.random.default_rng(0))
    even = dict.fromkeys(expected, len(drawn) / len(expected))
    assert Counter(zip(*ends_of(drawn), strict=True)) == pytest.approx(even, rel=0.25)


def test_how_jobs_are_cut_changes_nothing(monkeypatch):
    monkeypatch.setattr(b_split, "MOST_PAIRS", 300)
    messages = simulate(4000)
    whole = b.study_b(messages).as_dict()
    monkeypatch.setattr(b, "_PAIRS_PER_JOB", 170)
    assert b.study_b(messages).as_dict() == whole


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(0.01, 0.03, "holds"), (-0.01, 0.03, "not shown"), (-0.2, -0.1, "reversed"), (0, 0, "a tie")],
)
def test_verdicts(low, high, verdict):
    assert Claim("", "AUC", Estimate((low + high) / 2, low, high)).verdict == verdict


def test_the_paper_s_split_in_two_processes(streamlp, data_file):
    arguments = (data_file("dblp-coauthors.tsv.gz"), "--largest-clique", 0, "--workers", 2)
    code, out, err = streamlp("study", "b", *arguments, "--json")
    assert code == 0, err
    result = json.loads(out)
    assert (result["nodes"], result["new_links"]) == (5797, 1347)
    assert result["auc"]["uniform"]["cn"]["value"] == pytest.approx(0.625, abs=0.002)
    assert result["auc"]["uniform"]["pa"]["value"] == pytest.approx(0.773, abs=0.005)


def test_tables_a_page_and_refusals(streamlp, monkeypatch, tmp_path):
    monkeypatch.setattr(b_split, "MOST_PAIRS", 300)
    streamlp("simulate", "log.csv", "--messages", 4000)
    code, out, _ = streamlp("study", "b", "log.csv", "--workers", 1, "--report", "b.html")
    assert code == 0 and "katz_gf_t beats katz_gf, two steps" in out
    assert "katz_gf_t beats katz_gf, two steps" in (tmp_path / "b.html").read_text()
    for options, cause in (
        (("--split", "1980-01-01"), "needs 20 new links"),
        (("--split", "soon"), "--split must be"),
        (("--report", "log.csv"), "a file of its own"),
    ):
        code, _, err = streamlp("study", "b", "log.csv", "--workers", 1, *options)
        assert code == 1 and cause in err
