"""The routes that say how the process and its graphs are doing. None brings a graph to memory."""

import heapq
import secrets
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from streamlp.evaluation.results import title
from streamlp.service.http.backend import Backend, Elsewhere, NotReady, UnknownGraph
from streamlp.service.http.metrics import MetricsCollector, quality_by_ranker
from streamlp.service.http.queries import GraphKey, HowMany, Part
from streamlp.service.state.live_graph import LiveGraph
from streamlp.stream.times import YEAR
from streamlp.utils.formatting import Calendar

LISTED_GRAPHS = 200


class Edition:
    """A value that is new after a start, a forget or a deletion: older answers must then go."""

    def __init__(self) -> None:
        self.renew()

    def renew(self) -> None:
        self.value = secrets.token_hex(8)


def watching_routes(
    backend: Backend, collector: MetricsCollector, edition: Edition, is_writable: bool
) -> APIRouter:
    router = APIRouter()

    @router.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """Throughput, lag, counts and rolling quality, for Prometheus."""
        return Response(collector.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @router.get("/status")
    def status(graph: GraphKey = "") -> dict[str, Any]:
        """What the live page shows: this replica, and one graph (by default its busiest)."""
        progress, graphs = backend.progress(), backend.graphs()
        keys = _busiest(graphs, LISTED_GRAPHS)
        shown = backend.graph(graph) if graph else graphs[keys[0]] if keys else None
        key = next((key for key in graphs if graphs[key] is shown), graph)  # in its own spelling
        calendar = backend.source.calendar or _guessed_calendar(shown)
        return {
            "source": backend.source.name,
            "kind": backend.source.kind,
            "file": backend.source.file and backend.source.file.name,
            "calendar": {"kind": calendar.kind, "zone": str(calendar.zone)},
            "edition": edition.value,
            "writable": is_writable,
            **progress._asdict(),
            "rejected": sum(progress.rejected.values()),
            "skew": progress.skew and progress.skew._asdict(),
            "history": list(collector.history),
            "n_graphs": len(graphs),
            "graphs": keys,
            "graph": None if shown is None else _describe(key, shown),
        }

    @router.get("/graphs")
    def graphs(q: Part = "", k: HowMany = 10) -> dict[str, Any]:
        """This replica's graphs whose key holds `q`, busiest first, with their counts.

        If `q` is the key of another replica's graph, `owner` is that replica's address.
        """
        wanted, owner = q.strip().casefold(), None
        found = {key: one for key, one in backend.graphs().items() if wanted in key.casefold()}
        try:
            with suppress(UnknownGraph, NotReady):
                backend.graph(q)
        except Elsewhere as elsewhere:
            owner = elsewhere.address
        listed = [{"key": key, **found[key].counts._asdict()} for key in _busiest(found, k)]
        return {"total": len(found), "graphs": listed, "owner": owner}

    return router


def _guessed_calendar(graph: LiveGraph | None) -> Calendar:
    clock = (graph and graph.counts.clock) or 0.0
    return Calendar.of(clock, "y" if clock >= 1000 * YEAR and not clock % YEAR else "s")


def _busiest(graphs: dict[str, LiveGraph], count: int) -> list[str]:
    return heapq.nlargest(count, graphs, key=lambda key: graphs[key].counts.messages)


def _describe(key: str, graph: LiveGraph) -> dict[str, Any]:
    return {
        "key": key,
        **graph.counts._asdict(),
        "ranked": min(graph.quality.n_ranked, graph.quality.window),
        "quality": [
            {"ranker": title(ranker), "name": ranker, **figures}
            for ranker, figures in quality_by_ranker(graph).items()
        ],
        "leads": graph.quality.leads(),
        "trend": graph.quality.trend.points(),
        "recent_alerts": [alert._asdict() for alert in graph.recent_alerts()],
    }
