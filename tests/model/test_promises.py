"""The nine rules that every kind of model keeps."""

import copy
import math
import os
import subprocess
import sys
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from streamlp import LinkPredictor
from streamlp.model.loop import MOST_WAITING
from streamlp.simulation import simulate
from tests.streams import (
    Recorder,
    behaviour,
    chatter,
    columns,
    every_kind,
    learned,
    new_model,
    streams,
)

a_few = settings(max_examples=10, phases=[Phase.generate, Phase.shrink])


class TestNoLeakage:
    @every_kind
    @a_few
    @given(rows=streams(), others=streams(most=8))
    def test_a_score_ignores_messages_at_its_own_time_and_later(self, kind, rows, others):
        past = chatter(30) + [(a, b, 100 + t - rows[0][2], w) for a, b, t, w in rows]
        now = max(row[2] for row in past) + 1
        asked = ("n1", "n2", now, 1.0)
        tied = [(src, dst, now, weight) for src, dst, _, weight in others]
        later = [(src, dst, now + 1, weight) for src, dst, _, weight in others]
        alone = new_model(kind).process_many(*columns([*past, asked]))[-1]
        crowded = new_model(kind).process_many(*columns([*past, *tied, asked, *tied, *later]))
        assert crowded[len(past) + len(tied)] == alone
        assert learned(past + tied + [asked], kind).score_one(*asked[:3]) == alone

    def test_training_rows_ignore_messages_at_their_own_time(self):
        past = [("a", "b", 1), ("c", "d", 2), ("b", "d", 3), ("d", "a", 4)]
        model = learned(past, classifier=Recorder())
        model.close_timestamp()
        model.classifier.examples.clear()
        model.learn_many(["a"] * 20, "c", 5)
        model.close_timestamp()
        real = [x for x, is_real in model.classifier.examples if is_real]
        assert len(real) > 10
        assert all(x == real[0] for x in real)


class TestAskingChangesNothing:
    @every_kind
    @a_few
    @given(rows=streams(most=20))
    def test_queries_between_messages(self, kind, rows):
        model = new_model(kind)
        for src, dst, time, weight in rows:
            model.score_many([src, "ghost"], ["ghost", dst], time)
            model.rate_one(src, dst, time)
            model.recommend(dst, time=time)
            model.standings(src, time)
            model.to_networkx()
            model.learn_one(src, dst, time, weight)
        assert behaviour(model) == behaviour(learned(rows, kind))

    @every_kind
    def test_queries_about_the_future_and_explanations(self, kind):
        rows = chatter(60)
        asked, quiet = learned(rows, kind), learned(rows, kind)
        asked.score_one("n1", "n2", 1e9)
        asked.explain("n1", "n2")
        for model in (asked, quiet):
            model.learn_one("n2", "n1", model.clock + 1)
        assert behaviour(asked) == behaviour(quiet)

    def test_a_query_before_a_freeze(self):
        asked, quiet = learned(chatter(40)), learned(chatter(40))
        for model in (asked, quiet):
            model.learn_many(["n1"] * 50, "n7", 500)
        asked.recommend("n1")
        for model in (asked, quiet):
            model.freeze()
            model.learn_one("n2", "n1", 501)
        assert behaviour(asked) == behaviour(quiet)

    @every_kind
    def test_the_past_is_refused(self, kind):
        model = learned([("a", "b", 10)], kind)
        for ask in (model.score_one, model.rate_one, model.explain):
            with pytest.raises(ValueError, match="before the model's clock"):
                ask("a", "b", 9)
        with pytest.raises(ValueError, match="before the model's clock"):
            model.recommend("a", time=9)

    def test_a_later_query_closes_the_timestamp(self):
        model = learned([("a", "b", 1), ("c", "d", 1), ("a", "c", 5)])
        before = model.score_one("a", "c", 5)
        model.score_one("a", "c", 6)
        assert model.process_many(["a"], ["c"], [5])[0] > before

    def test_so_does_the_cap(self):
        model = LinkPredictor()
        model.learn_many(np.arange(MOST_WAITING) % 50, np.arange(MOST_WAITING) % 49, 5)
        assert model.recommend(1, time=5) == []
        model.learn_one(1, 2, 5)
        assert len(model.recommend(1, time=5)) == 10
        assert model.n_messages == MOST_WAITING + 1


class TestRepeatable:
    @every_kind
    @a_few
    @given(rows=streams(), cuts=st.lists(st.integers(0, 40), max_size=5))
    def test_whatever_the_batch_sizes(self, kind, rows, cuts):
        whole, in_parts, one_by_one = (new_model(kind) for _ in range(3))
        scores, edges = whole.process_many(*columns(rows)), [0, *sorted(cuts), len(rows)]
        parts = [rows[start:stop] for start, stop in pairwise(edges)]
        assert [s for part in parts for s in in_parts.process_many(*columns(part))] == list(scores)
        for row in rows:
            one_by_one.learn_one(*row)
        assert behaviour(whole) == behaviour(in_parts) == behaviour(one_by_one)
        scoring = new_model(kind)
        assert [scoring.process_one(*row) for row in rows] == list(scores)
        assert behaviour(scoring) == behaviour(whole)

    def test_whatever_the_hash_seed(self):
        script = "from tests.streams import *; print(behaviour(learned(chatter(), 'retention')))"
        environment = os.environ | {"PYTHONHASHSEED": "7"}
        printed = subprocess.check_output([sys.executable, "-c", script], env=environment)
        assert printed.decode().strip() == str(behaviour(learned(chatter(), "retention")))

    def test_but_the_seed_matters(self):
        assert behaviour(learned(chatter(), seed=1)) != behaviour(learned(chatter(), seed=2))


class TestIdsAreText:
    @every_kind
    def test_a_number_and_its_text_are_one_node(self, kind):
        rows = [(int(src[1:]), int(dst[1:]), time) for src, dst, time, _ in chatter(60)]
        mixed = [(str(a), b, t) if i % 2 else (a, str(b), t) for i, (a, b, t) in enumerate(rows)]
        scores = [new_model(kind).process_many(*columns(some)) for some in (rows, mixed)]
        assert scores[0].tolist() == scores[1].tolist()

    def test_ids_come_back_as_first_given(self):
        model = learned([("x", 1, 0), ("x", "1", 1), ("x", "01", 2), ("x", "001", 3), (2, "NA", 4)])
        assert {who for who, _ in model.recommend("2")} == {"x", 1, "01", "001", "NA"}

    def test_bipartite_sides_are_separate(self):
        model = learned([(1, 1, 0), (2, 1, 1)], "bipartite")
        assert (model.n_nodes, model.n_links) == (3, 2)
        assert model.score_one(1, 1, 2) > 0


class TestTime:
    @every_kind
    def test_a_late_message_is_learned_at_the_clock(self, kind):
        late, punctual = learned(chatter(30), kind), learned(chatter(30), kind)
        now = late.clock
        late.learn_one("n1", "n2", now - 10)
        late.learn_many(["n2", "n3", "n4"], "n1", [now - 1, now + 5, now + 2])
        punctual.learn_many(["n1", "n2"], ["n2", "n1"], now)
        punctual.learn_many(["n3", "n4"], "n1", now + 5)
        assert (late.n_late, punctual.n_late) == (3, 0)
        assert behaviour(late)[1:] == behaviour(punctual)[1:]

    def test_datetimes_are_seconds_since_1970(self):
        rows = [(src, dst, 1.7e9 + time) for src, dst, time, _ in chatter(40)]
        dated = [(src, dst, datetime.fromtimestamp(time, UTC)) for src, dst, time in rows]
        assert behaviour(learned(dated)) == behaviour(learned(rows))

    @every_kind
    @pytest.mark.parametrize(
        "times", [(-9e15, -1, 0, 9e15), (0, 5e-324, 1e-300, 1e-9), (-8, -7, -7, -3)]
    )
    def test_extreme_times_give_probabilities(self, kind, times):
        model = new_model(kind)
        rows = [(src, dst, times[i // 10]) for i, (src, dst, _, _) in enumerate(chatter(40))]
        scores = [*model.process_many(*columns(rows)), *dict(model.recommend("n3")).values()]
        assert all(0 <= score <= 1 for score in scores)
        assert 0 <= model.rate_one("n3", "n4", times[-1]) < math.inf


class TestMessagesToOneself:
    def test_one_is_a_message_but_no_link(self):
        model = learned([("a", "b", 1), ("b", "b", 2), ("c", "c", 3)])
        assert (model.n_messages, model.n_nodes, model.n_links) == (3, 3, 1)
        assert list(model.to_networkx().edges) == [("a", "b")]

    @pytest.mark.parametrize("self_links", [False, True])
    def test_one_is_a_target_only_on_request(self, self_links):
        rows = [("a", "b", 0)] + [("a", "a", time) for time in range(1, 30)]
        model = LinkPredictor(self_links=self_links, classifier=Recorder())
        assert (model.process_many(*columns(rows))[-1] > 0) == self_links
        assert (model.score_one("a", "a", 30) > 0) == self_links
        assert ("a" in dict(model.recommend("a"))) == self_links
        assert bool(model.classifier.examples) == self_links


@every_kind
def test_a_repeated_row_is_another_message(kind):
    model = learned([("a", "b", 5, 2.0)] * 3, kind)
    assert model.n_messages == 3
    assert model.to_networkx().edges["a", "b"] == {"weight": 6.0, "count": 3, "time": 5.0}


class TestScoresAreProbabilities:
    @every_kind
    @pytest.mark.parametrize(("size", "nodes"), [(3, 4), (100, 12), (1500, 300)])
    def test_they_sum_to_about_one(self, kind, size, nodes):
        model = learned(chatter(size, nodes), kind)
        time = model.clock + 1
        known = [model.ids.name(node) for node in model.standings("n1", time).nodes]
        tolerance = 1e-6 if len(known) <= 95 else 0.2
        for sender in [*known[:: len(known) // 8 + 1], "stranger"]:
            scores = model.score_many(sender, [*known, "newcomer"], time)
            assert ((scores >= 0) & (scores <= 1)).all()
            any_newcomer = scores[-1] * (20 + math.sqrt(len(known)))
            assert scores[:-1].sum() + any_newcomer == pytest.approx(1, abs=tolerance)

    def test_and_so_they_do_in_a_large_graph_of_small_circles(self):
        model = LinkPredictor()
        model.learn_many(*simulate(100_000, 10_000))
        time, known = model.clock + 1, model.ids.names
        scores = np.array([model.score_many(src, [*known, "new"], time) for src in known[::250]])
        sums = scores[:, :-1].sum(axis=1) + scores[:, -1] * (20 + math.sqrt(len(known)))
        assert np.mean(abs(sums - 1) < 0.2) >= 0.95  # the normaliser is an estimate

    @every_kind
    def test_a_score_is_the_same_in_any_company(self, kind):
        model = learned(chatter(), kind)
        queries = [(a, b, model.clock + i % 3) for i, (a, b, *_) in enumerate(chatter(40, 20, 1))]
        for many, one in (("score_many", "score_one"), ("rate_many", "rate_one")):
            alone = [getattr(copy.deepcopy(model), one)(*query) for query in queries]
            assert getattr(copy.deepcopy(model), many)(*columns(queries)).tolist() == alone

    @pytest.mark.parametrize("weight", [1e-100, 1e100])
    def test_extreme_weights(self, weight):
        scores = LinkPredictor().process_many(*columns(chatter())[:3], weight)
        assert ((scores >= 0) & (scores <= 1)).all()


BAD_MESSAGES = [
    (("new", "n1", math.nan, 1), "time"),
    (("new", "n1", math.inf, 1), "time"),
    (("new", "n1", 10**400, 1), "time"),
    (("new", "n1", "2000", 1), "time"),
    (("new", "n1", None, 1), "time"),
    (("new", "", 2000, 1), "id is empty"),
    ((" ", "new", 2000, 1), "id is empty"),
    (("new", None, 2000, 1), "id is missing"),
    (("new", math.nan, 2000, 1), "id is missing"),
    (("new", ["n1"], 2000, 1), "id must be"),
    (("new", "n1", 2000, 0), "weight"),
    (("new", "n1", 2000, -1), "weight"),
    (("new", "n1", 2000, math.nan), "weight"),
    (("new", "n1", 2000, 10**400), "weight"),
    (("new", "n1", 2000, "1"), "weight"),
]


@every_kind
def test_bad_input_names_its_cause_and_changes_nothing(kind):
    model = learned(chatter(40), kind)
    before = behaviour(model)
    waiting = len(model.inspect().waiting)
    for message, cause in BAD_MESSAGES:
        batch = columns([("first", "n1", 1999, 1), message])
        calls = [(model.learn_one, message), (model.learn_many, batch), (model.process_many, batch)]
        calls += [(model.process_one, message)]
        if cause != "weight":
            calls += [(model.score_many, batch[:3])]
            calls += [(model.rate_one, message[:3])] * (message[2] is not None)  # None means now
        if "id" in cause:
            calls += [(model.explain, message[:3]), (model.forget_many, (["n1", *message], "src"))]
        for method, arguments in calls:
            with pytest.raises(ValueError, match=cause):
                method(*arguments)
    for bad in ({"k": -1}, {"src": ""}, {"among": [""]}, {"exclude": [None]}):
        for method in (model.recommend, model.recommend_many):
            with pytest.raises(ValueError, match=r"k must|id is"):
                method(**{"src": "n1"} | bad)
    with pytest.raises(ValueError, match="src has 2, dst has 1, time has 2"):
        model.learn_many(["a", "b"], ["c"], [2000, 2001])
    assert len(model.inspect().waiting) == waiting > 0
    assert behaviour(model) == before
