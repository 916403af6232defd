"""The service's figures, for Prometheus and for the live page."""

import asyncio
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from streamlp.evaluation.results import MODEL
from streamlp.service.http.backend import Backend
from streamlp.service.state.live_graph import LiveGraph

HISTORY_SECONDS = 180
_COUNTS = {
    "messages": ("counter", "Messages learned."),
    "late": ("counter", "Messages that came after a later one was learned."),
    "early": ("counter", "Messages dated ahead of the stream, and moved back."),
    "alerts": ("counter", "Messages flagged as surprising."),
    "nodes": ("gauge", "Ids in the graph."),
    "links": ("gauge", "Linked pairs in the graph."),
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

    def text(self) -> bytes:
        """In Prometheus's text format."""
        return generate_latest(self) + "".join(_graph_lines(self._backend.graphs())).encode()

    def collect(self) -> Iterator[Metric]:
        progress = self._backend.progress()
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

    def _learned(self) -> dict[LiveGraph, int]:
        return {graph: graph.counts.messages for graph in self._backend.graphs().values()}


def _graph_lines(graphs: dict[str, LiveGraph]) -> Iterator[str]:
    """Written here: the library takes 8 µs a line, and each of thousands of graphs has twenty."""
    labelled = [(f'graph="{_escaped(key)}"', graph) for key, graph in graphs.items()]
    for field, (kind, meaning) in _COUNTS.items():
        counts = ((label, float(getattr(graph.counts, field))) for label, graph in labelled)
        yield _family(f"{field}_total" if kind == "counter" else field, kind, meaning, counts)
    rankers = [
        (f'{label},ranker="{ranker}"', figures)
        for label, graph in labelled
        if graph.quality.n_ranked
        for ranker, figures in quality_by_ranker(graph).items()
    ]
    for name, meaning in _QUALITIES.items():
        values = ((labels, one[name]) for labels, one in rankers if one[name] is not None)
        yield _family(name, "gauge", meaning, values)


def _family(name: str, kind: str, meaning: str, samples: Iterable[tuple[str, float]]) -> str:
    lines = "".join([f"streamlp_{name}{{{labels}}} {value}\n" for labels, value in samples])
    return f"# HELP streamlp_{name} {meaning}\n# TYPE streamlp_{name} {kind}\n{lines}"


def _escaped(label: str) -> str:
    return label.replace("\\", r"\\").replace("\n", r"\n").replace('"', r"\"")


def quality_by_ranker(graph: LiveGraph) -> dict[str, dict[str, Any]]:
    summary = graph.quality.summary()
    return {MODEL: summary["metrics"]} | summary["rivals"]
