"""The service's figures, for Prometheus and for the live page."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from streamlp.evaluation.results import MODEL
from streamlp.service.http.backend import Backend
from streamlp.service.state.live_graph import LiveGraph

HISTORY_SECONDS = 180
_COUNTS = {
    "messages": (CounterMetricFamily, "Messages learned."),
    "late": (CounterMetricFamily, "Messages that came after a later one was learned."),
    "early": (CounterMetricFamily, "Messages dated ahead of the stream, and moved back."),
    "alerts": (CounterMetricFamily, "Messages flagged as surprising."),
    "nodes": (GaugeMetricFamily, "Ids in the graph."),
    "links": (GaugeMetricFamily, "Linked pairs in the graph."),
}
_QUALITIES = {
    "mrr": "Mean reciprocal rank of the real destination, over recent messages.",
    "hits_at_10": "Share of recent messages whose destination was in the top 10.",
    "new_link_mrr": "Mean reciprocal rank over recent messages that made a new link.",
}


class MetricsCollector(Collector):
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.history: deque[dict[str, float]] = deque(maxlen=HISTORY_SECONDS)

    async def watch(self) -> None:
        """Notes the throughput and the lag each second."""
        before, then = self._learned(), time.monotonic()
        while True:
            await asyncio.sleep(1)
            after, now = self._learned(), time.monotonic()
            # A graph that has just been recovered or handed over brings its past with it.
            learned = sum(after[graph] - before[graph] for graph in after.keys() & before.keys())
            lag = self._backend.progress().lag
            self.history.append({"messages_per_second": learned / (now - then), "lag": lag})
            before, then = after, now

    def collect(self) -> Iterator[Metric]:
        progress, graphs = self._backend.progress(), self._backend.graphs()
        rate = self.history[-1]["messages_per_second"] if self.history else 0
        yield GaugeMetricFamily("streamlp_ready", "Whether queries are answered.", progress.ready)
        yield GaugeMetricFamily("streamlp_messages_per_second", "In the last second.", rate)
        yield GaugeMetricFamily("streamlp_lag", "Input offsets not yet read.", progress.lag)
        yield GaugeMetricFamily("streamlp_held", "Messages in reorder buffers.", progress.held)
        skew = progress.skew.seconds if progress.skew else 0
        yield GaugeMetricFamily("streamlp_skew_seconds", "Of the partition waited for.", skew)
        # Labelled, so that a count that moves to another replica is not taken for a rise or reset.
        rejected = CounterMetricFamily("streamlp_rejected", "Dead letters.", labels=["shard"])
        for shard, count in progress.rejected.items():
            rejected.add_metric([str(shard)], count)
        yield rejected
        for name, (kind, meaning) in _COUNTS.items():
            counts = kind(f"streamlp_{name}", meaning, labels=["graph"])
            for key, graph in graphs.items():
                counts.add_metric([key], getattr(graph.counts, name))
            yield counts

        qualities = {key: quality_by_ranker(graph) for key, graph in graphs.items()}
        for name, meaning in _QUALITIES.items():
            gauge = GaugeMetricFamily(f"streamlp_{name}", meaning, labels=["graph", "ranker"])
            for key, rankers in qualities.items():
                for ranker, figures in rankers.items():
                    if figures[name] is not None:
                        gauge.add_metric([key, ranker], figures[name])
            yield gauge

    def _learned(self) -> dict[LiveGraph, int]:
        return {graph: graph.counts.messages for graph in self._backend.graphs().values()}


def quality_by_ranker(graph: LiveGraph) -> dict[str, dict[str, Any]]:
    summary = graph.quality.summary()
    return {MODEL: summary["metrics"]} | summary["rivals"]
