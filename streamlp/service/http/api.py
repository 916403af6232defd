"""The HTTP API and the live page, over any backend."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib.resources import files
from threading import Thread
from typing import Annotated, Any

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from streamlp import __version__
from streamlp.evaluation.results import title
from streamlp.report.page import stylesheet
from streamlp.service.http.access import Access
from streamlp.service.http.backend import Backend, Elsewhere, NotReady, UnknownGraph
from streamlp.service.http.metrics import MetricsCollector, quality_by_ranker
from streamlp.service.http.queries import GraphKey, asking_routes, removing_routes
from streamlp.service.state.live_graph import LiveGraph
from streamlp.snapshot import SnapshotError

log = logging.getLogger(__name__)

LISTED_GRAPHS = 200
LARGEST_BODY = 16_384  # bytes
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_PAGE = [
    ("/", "live.html", "text/html"),
    ("/live.js", "live.js", "text/javascript"),
    ("/live.css", "live.css", "text/css"),
]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def make_app(backend: Backend, access: Access) -> FastAPI:
    collector = MetricsCollector(backend)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        watching = asyncio.create_task(collector.watch())
        yield
        watching.cancel()

    async def token(bearer: Bearer) -> None:
        if access.token is None:
            raise HTTPException(403, "this needs a service started with STREAMLP_TOKEN set")
        if bearer is None:
            detail = "send the token, as Authorization: Bearer TOKEN"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        if not access.accepts(bearer.credentials):
            challenge = {"WWW-Authenticate": 'Bearer error="invalid_token"'}
            raise HTTPException(401, "the token is wrong", challenge)

    # FastAPI's own documentation pages would run scripts from other sites.
    app = FastAPI(
        title="streamlp", version=__version__, docs_url=None, redoc_url=None, lifespan=lifespan
    )
    readers = [] if access.token is None else [Depends(token)]
    app.include_router(asking_routes(backend), dependencies=readers)
    app.include_router(_watching_routes(backend, collector), dependencies=readers)
    app.include_router(removing_routes(backend), dependencies=[Depends(token)])
    app.include_router(_open_routes(backend))
    for kind in (ValueError, UnknownGraph, NotReady, Elsewhere, FileNotFoundError):
        app.add_exception_handler(kind, _refusal)

    app.add_middleware(_Guard, access=access)
    return app


class _Guard:
    """Plain ASGI, since FastAPI's `middleware` decorator would cost more than most answers do."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, headers: Headers) -> Response | None:
        if not self._access.expects(headers.get("host", "")):
            return JSONResponse({"detail": "unknown Host; see --advertise"}, 400)
        # FastAPI reads a body whole, before it looks at the token.
        if int(headers.get("content-length", 0)) > LARGEST_BODY or "transfer-encoding" in headers:
            detail = f"a body needs a Content-Length of at most {LARGEST_BODY:,}"
            return JSONResponse({"detail": detail}, 413)
        return None


@contextmanager
def serving(backend: Backend, access: Access) -> Iterator[str]:
    """Answers requests on a thread of its own, and gives the URL."""
    listener = access.listen()
    url = access.url(listener.getsockname()[1])
    # No access log: the ids in its lines could not be forgotten.
    config = uvicorn.Config(
        make_app(backend, access), log_level="error", access_log=False, timeout_graceful_shutdown=2
    )
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    log.info("The live page and the API are at %s", url)
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join(3)


async def _refusal(request: Request, error: Exception) -> Response:
    body = {"detail": str(error)}
    if isinstance(error, Elsewhere):
        there = f"{error.address}{request.url.path}?{request.url.query}"
        return JSONResponse(body | {"owner": error.address}, 307, {"Location": there})
    # An idle graph's snapshot is not where it was once another replica has taken the shard.
    if isinstance(error, NotReady | FileNotFoundError | SnapshotError):
        return JSONResponse(body, 503, {"Retry-After": "1"})
    return JSONResponse(body, 404 if isinstance(error, UnknownGraph) else 422)


def _watching_routes(backend: Backend, collector: MetricsCollector) -> APIRouter:
    router = APIRouter()

    @router.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """Throughput, lag, counts and rolling quality, for Prometheus."""
        return Response(collector.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @router.get("/status")
    def status(graph: GraphKey = "") -> dict[str, Any]:
        """What the live page shows: this replica, and one graph (by default its busiest)."""
        progress, graphs = backend.progress(), backend.graphs()
        keys = sorted(graphs, key=lambda key: -graphs[key].counts.messages)
        shown = backend.graph(graph) if graph else graphs[keys[0]] if keys else None
        key = next((key for key in keys if graphs[key] is shown), graph)  # in its own spelling
        return {
            "source": backend.source,
            **progress._asdict(),
            "rejected": sum(progress.rejected.values()),
            "skew": progress.skew and progress.skew._asdict(),
            "history": list(collector.history),
            "graphs": keys[:LISTED_GRAPHS],
            "graph": None if shown is None else _describe(key, shown),
        }

    return router


def _describe(key: str, graph: LiveGraph) -> dict[str, Any]:
    return {
        "key": key,
        **graph.counts._asdict(),
        "ranked": min(graph.quality.n_ranked, graph.quality.window),
        "quality": [
            {"ranker": title(ranker), **figures}
            for ranker, figures in quality_by_ranker(graph).items()
        ],
        "recent_alerts": [alert._asdict() for alert in graph.recent_alerts()],
    }


def _open_routes(backend: Backend) -> APIRouter:
    """These tell nothing about any graph."""
    router = APIRouter()

    @router.get("/health")
    async def health() -> dict[str, bool]:
        """The process is alive. It ends by itself on a fault that it cannot get over."""
        return {"alive": True}

    @router.get("/ready")
    async def ready() -> dict[str, bool]:
        """503 while a graph is being recovered, or the brokers do not answer."""
        if not backend.progress().ready:
            raise NotReady("starting, recovering, or waiting for the brokers")
        return {"ready": True}

    for path, name, media_type in _PAGE:
        content = (files(__package__) / "page" / name).read_text("utf-8")
        content = str(stylesheet()) + content if name.endswith(".css") else content
        router.add_api_route(path, _constant(content, media_type), include_in_schema=False)
    return router


def _constant(content: str, media_type: str) -> Callable[[], Response]:
    return lambda: Response(content, media_type=media_type)
