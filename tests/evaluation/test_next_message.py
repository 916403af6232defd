import math
from collections import defaultdict
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from river import linear_model

from streamlp import LinkPredictor, evaluate
from streamlp.evaluation import Watcher, next_message
from streamlp.evaluation.parts import Part
from streamlp.evaluation.ranks import RANKERS
from streamlp.io.reading import MessageLog, read_log
from streamlp.simulation import simulate


def every_rank(source, **settings):
    return evaluate(source, LinkPredictor(**settings), budget=math.inf).ranks


def of(ranks, ranker, field="rank"):
    return ranks[field][:, RANKERS.index(ranker)].tolist()


def naive_ranks(messages, bipartite, directed):
    """{ranker: [(rank, rank among strangers or None)]}, recomputed from the history each time."""
    model, found = LinkPredictor(bipartite=bipartite, directed=directed), defaultdict(list)
    side = "to " if bipartite else ""
    rows = [(s, side + d, t) for s, d, t in zip(*messages[:3], strict=True)]
    for now in np.unique(messages.time):
        past, present = [r for r in rows if r[2] < now], [r for r in rows if r[2] == now]
        partners = present
        if not (directed or bipartite):
            past, partners = (some + [(d, s, t) for s, d, t in some] for some in (past, present))
            past.sort(key=lambda row: row[2])
        known = sorted({d for _, d, _ in past} | {s for s, _, _ in past if not bipartite})
        graph = nx.Graph((s, d) for s, d, _ in past if s != d)
        last_received = {d: t for _, d, t in past}
        for src, dst, _ in (row for row in present if row[0] != row[1]):
            contact = {d if s == src else s: t for s, d, t in past if src in (s, d) and s != d}
            asked = [node.removeprefix(side) for node in known]
            tail = {node: (0, last_received.get(node, -math.inf)) for node in known}
            shared = {
                node: sum(1 / math.log(graph.degree(z)) for z in set(contact) & set(graph[node]))
                for node in graph
                if node != src
            }
            scores = {
                "streamlp": dict(zip(known, model.score_many(src, asked, now), strict=True)),
                "edgebank": {n: any((s, d) == (src, n) for s, d, _ in past) for n in known},
                "recent_contact": tail | {node: (1, t) for node, t in contact.items()},
                "adamic_adar": tail | {n: (1, round(x, 9)) for n, x in shared.items() if x},
            }
            others = set(known) - {src} - {d for s, d, _ in partners if s == src}
            for ranker, score in scores.items():
                strangers = naive_rank(score, dst, others - set(contact))
                found[ranker].append(
                    (naive_rank(score, dst, others), None if dst in contact else strangers)
                )
        model.learn_many(*messages.take(messages.time == now))
    return found


def naive_rank(score, real, others):
    if real not in score:
        return math.inf
    return 1 + sum((score[o] > score[real]) + (score[o] == score[real]) / 2 for o in others)


@pytest.mark.parametrize(("bipartite", "directed"), [(False, True), (False, False), (True, False)])
def test_ranks_match_a_naive_recomputation(tying_stream, bipartite, directed):
    messages = tying_stream.take(slice(300))
    ranks = every_rank(messages, bipartite=bipartite, directed=directed)
    for ranker, expected in naive_ranks(messages, bipartite, directed).items():
        new = np.where(ranks["is_new_link"], of(ranks, ranker, "new_link_rank"), None)
        agree = [
            a == b for a, b in zip(zip(of(ranks, ranker), new, strict=True), expected, strict=True)
        ]
        # Sums of floats can split a tie differently.
        assert np.mean(agree) >= (0.99 if ranker in ("streamlp", "adamic_adar") else 1), ranker


def test_popularity_prefers_whoever_has_received_most_lately():
    past = [("a", "busy", 1), ("b", "busy", 2), ("a", "quiet", 3)]
    assert of(every_rank([*past, ("c", "busy", 4)]), "popularity")[-1] == 1
    assert of(every_rank([*past, ("c", "quiet", 4)]), "popularity")[-1] == 2


def test_tied_messages_are_scored_with_no_history():
    ranks = every_rank([("a", "b", 5), ("a", "b", 5)])
    assert np.isinf(ranks["rank"]).all()
    assert ranks["is_new_link"].tolist() == [True, True]


def test_the_senders_other_destinations_are_no_rivals():
    ranks = every_rank([("b", "c", 1), ("a", "d", 2), ("a", "b", 5), ("a", "c", 5)])[-2:]
    assert of(ranks, "edgebank") == [2, 2]  # behind d alone
    assert of(ranks, "edgebank", "other") == [1, 1]  # the random rival is d


@pytest.mark.parametrize(("directed", "rank"), [(True, 2.5), (False, 1.5)])
def test_an_undirected_partner_is_no_rival_whichever_way_its_row_is_listed(directed, rank):
    past = [("a", "c", 1), ("b", "d", 2)]
    ranks = every_rank([*past, ("a", "b", 5), ("c", "a", 5)], directed=directed)
    assert of(ranks, "edgebank")[-2] == rank  # level with d, and behind c if that counts


def test_a_tie_with_three_rivals_is_rank_two_and_a_half():
    ranks = every_rank([("b", "c", 1), ("d", "e", 2), ("a", "b", 3)])
    assert of(ranks, "edgebank")[-1] == 2.5


def test_senders_are_not_offered_in_a_bipartite_graph():
    ranks = every_rank([("u1", "i1", 1), ("u2", "i2", 2), ("u1", "i2", 3)], bipartite=True)
    assert of(ranks, "edgebank")[-1] == 2
    assert of(ranks, "edgebank", "new_link_rank")[-1] == 1


@pytest.mark.parametrize("self_links", [False, True])
def test_self_messages_are_learned_but_not_ranked(self_links):
    model = LinkPredictor(self_links=self_links)
    ranks = evaluate([("a", "b", 1), ("b", "b", 2), ("b", "c", 3), ("b", "a", 4)], model).ranks
    assert ranks["position"].tolist() == [0, 2, 3]
    assert model.n_messages == 4


def test_the_calibrated_probability_is_the_top_recommendations(tying_stream):
    last = every_rank(tying_stream)[-1]
    model = LinkPredictor()
    model.learn_many(*tying_stream.take(tying_stream.time < last["time"]))
    [(top, probability)] = model.recommend(tying_stream.src[last["position"]], 1, last["time"])
    assert last["top_probability"] == pytest.approx(probability)
    assert last["top_was_right"] == (top == tying_stream.dst[last["position"]])


def test_evaluating_twice_gives_identical_numbers(tying_stream):
    assert evaluate(tying_stream).as_dict() == evaluate(tying_stream).as_dict()


@pytest.mark.parametrize("retention", [None, 30])
def test_ranking_changes_nothing_that_the_model_learns(tying_stream, retention):
    seen, progress = [], []
    watcher = Watcher(lambda _, rows: seen.extend(rows["score"]), progress.append)
    evaluate(tying_stream, LinkPredictor(retention=retention), watcher=watcher)
    assert seen == LinkPredictor(retention=retention).process_many(*tying_stream).tolist()
    assert sum(progress) == tying_stream.size


def same(a, b):
    return all(np.array_equal(a[field], b[field], equal_nan=True) for field in a.dtype.names)


@pytest.mark.parametrize("frozen", [False, True])
def test_segments_concatenate_to_the_whole_run(tying_stream, frozen):
    log = read_log(tying_stream)
    plan = next_message.plan(LinkPredictor(), log, frozen=frozen)
    plan = plan._replace(share=0.7, earlier_share=0.3)
    cuts = [-math.inf, *np.quantile(tying_stream.time, [0.3, 0.8, 0.93]), math.inf]
    segments = [
        next_message.rank_segment(LinkPredictor(), log, plan, Part(*ends))
        for ends in pairwise(cuts)
    ]
    assert all(map(len, segments))
    assert same(np.concatenate(segments), next_message.rank_segment(LinkPredictor(), log, plan))


@pytest.mark.parametrize("size", [1, 7])
def test_the_log_is_streamed_and_batch_sizes_make_no_difference(tying_stream, monkeypatch, size):
    expected, batches = evaluate(tying_stream, budget=1e-9).ranks, MessageLog.batches
    monkeypatch.setattr(MessageLog, "batches", lambda log: batches(log, size))
    monkeypatch.delattr(MessageLog, "messages")
    assert same(evaluate(tying_stream, budget=1e-9).ranks, expected)


def test_validation_stops_before_the_test_part(tying_stream):
    model = LinkPredictor()
    times = evaluate(tying_stream, model, part="validation").scored_ranks["time"]
    low, high = np.quantile(tying_stream.time, [0.70, 0.85])
    assert low < times.min() and times.max() == model.clock <= high


def test_frozen_changes_only_the_scored_part(tying_stream):
    learning, frozen = evaluate(tying_stream), evaluate(tying_stream, frozen=True)
    earlier = slice(len(frozen.ranks) - len(frozen.scored_ranks))
    assert same(learning.ranks[earlier], frozen.ranks[earlier])
    assert not same(learning.scored_ranks, frozen.scored_ranks)


def test_a_model_that_is_already_frozen_is_reported_as_such(tying_stream):
    model = LinkPredictor()
    model.freeze()
    with pytest.raises(ValueError, match="is frozen"):
        evaluate(tying_stream, model, frozen=False)
    assert evaluate(tying_stream, model).facts["frozen"]


def test_the_budget_sizes_the_sample():
    log = read_log(simulate(40_000, 8000))

    def share(model, **options):
        return next_message.plan(model, log, **options).share

    assert share(LinkPredictor()) == 1
    assert share(LinkPredictor(), budget=30) == pytest.approx(0.5, rel=0.01)
    assert share(LinkPredictor(classifier=linear_model.LogisticRegression())) < 0.1
    with pytest.raises(ValueError, match="budget must be a positive"):
        share(LinkPredictor(), budget=0)


def test_a_sample_is_seeded_and_says_its_size():
    messages = simulate(3000, 50)
    first, second = (evaluate(messages, LinkPredictor(seed=s), budget=1e-9) for s in (1, 2))
    assert 160 < first.facts["scored"] < 240
    assert f"sample of {first.facts['scored']} of the 450 test messages" in first.notes[0]
    assert first.ranks["position"].tolist() != second.ranks["position"].tolist()


def test_messages_older_than_the_model_are_not_ranked():
    model = LinkPredictor()
    model.learn_one("a", "b", 10)
    assert evaluate([("a", "b", 5), ("b", "a", 11)], model).ranks["time"].tolist() == [11]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("a", "b", 15), ("b", "c", 15)], "more distinct times"),
        ([("a", "a", 15), ("b", "b", 16)], "to its own sender"),
        ([("a", "b", 5), ("b", "c", 6)], "already learned later messages"),
    ],
)
def test_a_log_with_nothing_to_rank_has_no_figures_and_is_told_why(rows, cause):
    model = LinkPredictor()
    model.learn_one("a", "b", 10)
    result = evaluate(rows, model)
    assert set(result.as_dict()["metrics"].values()) == {None}
    assert cause in result.notes[0]


def test_collegemsg(data_file):
    result = evaluate(data_file("CollegeMsg.txt.gz"))
    assert result.facts["scored"] == 8976
    assert result.rivals["recent_contact"]["mrr"] == pytest.approx(0.644, abs=0.001)
    assert result.metrics["mrr"] >= 0.66
    assert result.metrics["new_link_mrr"] > max(r["new_link_mrr"] for r in result.rivals.values())
