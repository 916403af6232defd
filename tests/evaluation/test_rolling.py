import json
import math
import pickle

import numpy as np
import pytest

from streamlp import LinkPredictor, evaluate
from streamlp.evaluation import RollingQuality, rolling
from streamlp.evaluation.ranks import rank_batch, rank_metrics
from streamlp.simulation import simulate
from streamlp.stream.messages import Messages


def process(quality, messages, size):
    model = LinkPredictor()
    batches = (messages.take(slice(i, i + size)) for i in range(0, messages.size, size))
    return np.concatenate([quality.process(model, batch)["score"] for batch in batches])


@pytest.mark.parametrize("size", [1, 7, 600])
def test_it_changes_no_score_even_with_ties_and_late_messages(tying_stream, size):
    late = tying_stream._replace(time=tying_stream.time - 3 * (np.arange(600) % 11 == 0))
    quality = RollingQuality(time_share=math.inf)
    assert process(quality, late, size).tolist() == LinkPredictor().process_many(*late).tolist()
    assert quality.n_ranked > 400


def test_its_figures_are_the_next_protocols_over_the_window(tying_stream):
    quality = RollingQuality(window=100, time_share=math.inf)
    process(quality, tying_stream, 600)
    latest, summary = evaluate(tying_stream).ranks[-100:], quality.summary()
    assert summary["scored"] == 100
    assert summary["metrics"] == rank_metrics(latest, "streamlp")
    assert summary["rivals"]["recent_contact"] == rank_metrics(latest, "recent_contact")


def test_ranking_keeps_to_its_share_of_the_time_however_slow_it_is(monkeypatch):
    def share(seconds_per_ranking):
        clock = [0.0]

        def slow_ranking(*arguments):
            ranks = rank_batch(*arguments)
            clock[0] += seconds_per_ranking * len(ranks)
            return ranks

        monkeypatch.setattr(rolling, "perf_counter", lambda: clock[0])
        monkeypatch.setattr(rolling, "rank_batch", slow_ranking)
        monkeypatch.setattr(rolling, "_random", np.random.default_rng(0))
        quality, model, messages = RollingQuality(), LinkPredictor(), simulate(20_000, 50)
        for start in range(0, messages.size, 100):
            clock[0] += 0.25
            quality.process(model, messages.take(slice(start, start + 100)))
        return quality.n_ranked * seconds_per_ranking / clock[0]

    assert 0.02 < share(0.003) < 0.045
    assert 0.02 < share(0.01) < 0.045


def test_quiet_hours_which_are_ranked_in_full_do_not_outweigh_busy_ones(monkeypatch):
    clock, random = [0.0], np.random.default_rng(0)

    def slow_ranking(*arguments):
        ranks = rank_batch(*arguments)
        clock[0] += 2e-4 * len(ranks)
        return ranks

    monkeypatch.setattr(rolling, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(rolling, "rank_batch", slow_ranking)
    monkeypatch.setattr(rolling, "_random", random)
    monkeypatch.setattr(rolling, "FIRST_STRIDE", 1000)
    quality, model = RollingQuality(), LinkPredictor()
    for hour in range(8):  # each takes a second; a quiet one's messages all go to newcomers
        size = 100 if hour % 2 else 1900
        times = model.n_messages + np.arange(size, dtype=float)
        dst = times.astype(int) if hour % 2 else np.ones(size, int)
        clock[0] += 1
        quality.process(model, Messages(np.full(size, hour % 2 * 2), dst, times, np.ones(size)))
    assert 500 < quality.n_ranked < 1000  # so about half of the sample are misses
    assert quality.summary()["metrics"]["hits_at_1"] == pytest.approx(0.95, abs=0.02)
    assert quality.trend.points()["hits_at_1"]["streamlp"] == pytest.approx([0.95], abs=0.02)


def test_it_holds_no_ids_and_starts_with_no_figures():
    quality = RollingQuality(time_share=math.inf)
    assert json.loads(json.dumps(quality.summary(), allow_nan=False))["metrics"]["mrr"] is None
    ids = np.array(["secret-a", "secret-b", "secret-c"] * 3, object)
    process(quality, Messages(ids, np.roll(ids, 1), np.arange(9.0), np.ones(9)), 3)
    assert quality.n_ranked == 9
    assert b"secret" not in pickle.dumps(quality)


@pytest.mark.parametrize("size", [7, 600])
def test_the_trend_covers_the_whole_run_in_a_few_even_points(tying_stream, size, monkeypatch):
    monkeypatch.setattr(rolling, "FIRST_STRIDE", 10)
    monkeypatch.setattr(rolling, "TREND_POINTS", 4)
    trend = rolling.Trend()
    ranks = rank_batch(LinkPredictor(), tying_stream, np.ones(600, bool), np.zeros(600))
    parts = [part for part in np.split(ranks, [160, 320, 480]) if len(part) >= 80]
    for start in range(0, len(ranks), size):
        trend.add(ranks[start : start + size])
    points = trend.points()
    assert points["messages"] == list(map(len, parts))
    assert points["time"] == [part["time"][-1] for part in parts]
    for metric, ranker in [("hits_at_1", "streamlp"), ("hits_at_10", "popularity")]:
        expected = [rank_metrics(part, ranker)[metric] for part in parts]
        assert points[metric][ranker] == pytest.approx(expected, abs=1e-4)


def test_the_lead_is_over_the_best_rival_and_has_an_interval(tying_stream):
    quality = RollingQuality(time_share=math.inf)
    assert quality.leads()["hits_at_1"]["lead"] is None
    process(quality, tying_stream, 600)
    summary = quality.summary()
    for metric, lead in quality.leads().items():
        best = max(figures[metric] for figures in summary["rivals"].values())
        assert summary["rivals"][lead["rival"]][metric] == best
        assert lead["low"] < lead["lead"] < lead["high"]
        assert lead["lead"] == pytest.approx(summary["metrics"][metric] - best)
