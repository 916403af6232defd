import copy

import numpy as np
import pandas as pd
import pytest

from streamlp import LinkPredictor, evaluate
from streamlp.evaluation import metrics
from streamlp.evaluation.published import dyglib, tgb
from streamlp.evaluation.published.benchmark import Benchmark
from streamlp.io.reading import read_log
from streamlp.simulation import simulate


class Clueless:
    """Scores everything alike, and at once, for the tests that are about EdgeBank."""

    clock, frozen = -np.inf, False

    def learn_many(self, *messages):
        pass

    learn_one = close_timestamp = freeze = learn_many

    def score_many(self, src, dst, time):
        return np.zeros(len(dst))

    rate_many = score_many

    def inspect(self):
        return self

    def messages_per_day(self, times):
        return 0


def hide_from_edgebank(benchmark, share):
    """DyGLib holds out a share of the nodes, whose training messages no ranker sees."""
    ends, nodes = pd.factorize(np.concatenate(benchmark.messages[:2]))
    ends, n_training = ends.reshape(2, -1), benchmark.n_training
    active_later = np.unique(ends[:, n_training:])
    held_out = benchmark.random.permutation(active_later)[: int(share * len(nodes))]
    is_shown = ~np.isin(ends, held_out).any(axis=0)
    is_shown[n_training:] = True
    shown, memory = np.flatnonzero(is_shown), copy.copy(benchmark)
    memory.distinct_pairs, first = np.unique(benchmark.pairs[shown], return_index=True)
    memory.first_rows = shown[first]
    benchmark.edgebank = memory.edgebank


@pytest.mark.parametrize(("hold_out", "ap", "auc"), [(0.1, 0.7620, 0.7730), (0.0, 0.7650, 0.7765)])
def test_dyglib_reproduces_edgebank_on_collegemsg(data_file, hold_out, ap, auc):
    messages = read_log(data_file("CollegeMsg.txt.gz")).messages()
    benchmark = Benchmark(messages, "test", seed=0)
    if hold_out:
        hide_from_edgebank(benchmark, hold_out)
    edgebank = dyglib.dyglib(Clueless(), benchmark).rivals["edgebank"]
    assert (edgebank["ap"], edgebank["auc"]) == pytest.approx((ap, auc), abs=0.003)


def test_tgb_reproduces_edgebank_on_wikipedia(data_file):
    log = read_log(data_file("wikipedia.csv.gz"), columns="src,dst,time", time_unit="s")
    result = tgb.tgb(Clueless(), Benchmark(log.messages(), "test", seed=0))
    assert result.rivals["edgebank"]["mrr"] == pytest.approx(0.495, abs=0.001)


@pytest.mark.parametrize("inductive", [False, True])
def test_negatives_come_from_the_right_pool_or_are_counted_as_fallback(inductive):
    messages = simulate(6000, 300)
    benchmark = Benchmark(messages, "test", seed=0)
    first_row = benchmark.rows.start if inductive else 0
    negatives = dyglib.earlier_pairs(benchmark, first_row)

    pairs, time, n_short = benchmark.pairs, messages.time, 0
    for start in range(0, benchmark.scored.size, 200):
        span, drawn = (
            benchmark.scored.time[start : start + 200],
            negatives.pairs[start : start + 200],
        )
        active = set(pairs[(span[0] <= time) & (time <= span[-1])])
        pool = set(pairs[time <= span[0]]) - active - set(pairs[:first_row])
        assert len(set(drawn) & pool) == min(len(pool), len(span))
        assert not set(drawn) & set(pairs[benchmark.rows][start : start + 200])
        n_short += max(len(span) - len(pool), 0)
    assert negatives.fallback_share == n_short / benchmark.scored.size
    assert (n_short > 0) == inductive


def test_the_fallback_share_is_reported(tying_stream):
    result = evaluate(tying_stream, protocol="dyglib")
    assert result.as_dict()["inductive_fallback_share"] == 1
    assert "100.0% of the inductive" in result.notes[1]


@pytest.mark.parametrize("frozen", [True, False])
def test_scores_are_those_of_a_model_that_knows_only_the_past(tying_stream, frozen):
    benchmark = Benchmark(tying_stream, "test", seed=0)
    random = benchmark.ends(dyglib.random_negatives(benchmark))
    historical = benchmark.ends(dyglib.earlier_pairs(benchmark, 0).pairs)
    model, scored = LinkPredictor(self_links=True), benchmark.scored
    is_training = tying_stream.time <= np.quantile(tying_stream.time, 0.70)
    model.learn_many(*tying_stream.take(is_training))
    if frozen:
        model.freeze()
    model.learn_many(*tying_stream.take(slice(is_training.sum(), benchmark.rows.start)))

    scores, rates, shares, reciprocals, is_new = [], [], [], [], []
    for i, (src, dst, time, _) in enumerate(zip(*scored, strict=True)):
        asked = [src, src, historical[0][i]], [dst, random[1][i], historical[1][i]], time
        scores.append(model.score_many(*asked))
        past = set(zip(*tying_stream.take(tying_stream.time < time)[:2], strict=True))
        is_new.append([pair not in past for pair in zip(*asked[:2], strict=True)])
        rates.append(model.rate_many(*asked))
        shares.append(rates[-1] / model.inspect().messages_per_day([time]))
        others = set(tying_stream.dst) - set(
            scored.dst[(scored.src == src) & (scored.time == time)]
        )
        rank = metrics.tied_ranks(scores[-1][0], model.score_many(src, list(others), time))
        reciprocals.append(1 / rank)
        model.learn_one(src, dst, time)

    result = evaluate(tying_stream, protocol="dyglib", frozen=frozen).metrics
    for answers, against_random, against_historical in (
        (scores, "ap", "historical_auc_by_score"),
        (shares, "ap_by_rate", "historical_auc"),
    ):
        real, of_random, of_historical = np.transpose(answers)
        assert result[against_random] == pytest.approx(metrics.average_precision(real, of_random))
        assert result[against_historical] == pytest.approx(metrics.auc(real, of_historical))
    raw = metrics.auc(*np.transpose(rates)[[0, 2]])
    assert result["historical_auc_by_raw_rate"] == pytest.approx(raw)
    new_first = metrics.average_precision(*np.add(shares, is_new).T[[0, 2]])
    assert result["historical_ap_new_first"] == pytest.approx(new_first)
    assert new_first > result["historical_ap"]
    result = evaluate(tying_stream, protocol="tgb", frozen=frozen).metrics
    assert result["mrr"] == pytest.approx(np.mean(reciprocals))


@pytest.mark.parametrize("protocol", ["dyglib", "tgb"])
def test_validation_stops_before_the_test_part_and_repeats(tying_stream, protocol):
    models = [LinkPredictor(), LinkPredictor()]
    first, second = (
        evaluate(tying_stream, m, protocol=protocol, part="validation") for m in models
    )
    assert first.as_dict() == second.as_dict()
    assert models[0].frozen
    assert models[0].n_messages == np.sum(tying_stream.time <= np.quantile(tying_stream.time, 0.85))


@pytest.mark.parametrize("protocol", ["dyglib", "tgb"])
def test_the_notes_say_where_the_classifier_was_frozen(tying_stream, protocol):
    def note(model=None, **options):
        return evaluate(tying_stream, model, protocol=protocol, **options).notes[0]

    frozen_before = LinkPredictor()
    frozen_before.freeze()
    assert "frozen at 70% of the stream" in note()
    assert "kept learning" in note(frozen=False)
    assert "was frozen, while" in note(frozen_before)


def test_tgb_samples_a_thousand_negatives_with_the_senders_contacts_among_them():
    benchmark = Benchmark(simulate(30_000, 2000), "test", seed=0)
    sender = np.bincount(benchmark.src).argmax()
    training = slice(benchmark.n_training)
    real, *contacts = np.unique(benchmark.dst[training][benchmark.src[training] == sender])
    drawn = tgb.NegativeDestinations(benchmark).draw(sender, np.array([real]))
    assert len(set(drawn)) == 1000
    assert real not in drawn
    assert set(contacts) <= set(drawn)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"protocol": "best"}, "protocol must be"),
        ({"part": "train"}, "part must be"),
        ({"protocol": "tgb"}, "test part is empty"),
    ],
)
def test_bad_requests_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate([("a", "b", 1), ("b", "c", 1)], **options)
