"""The HTTP API and the live page, over any backend."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib.resources import files
from threading import Thread
from typing import Annotated

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from streamlp import __version__
from streamlp.service.http.access import Access
from streamlp.service.http.backend import Backend, Elsewhere, NotReady, UnknownGraph
from streamlp.service.http.changes import changing_routes
from streamlp.service.http.metrics import MetricsCollector
from streamlp.service.http.people import people_routes
from streamlp.service.http.queries import asking_routes
from streamlp.service.http.watching import Edition, watching_routes
from streamlp.snapshot import SnapshotError

log = logging.getLogger(__name__)

LARGEST_BODY = 16_384  # bytes
_POLICY = (
    *("default-src 'none'", "script-src 'self'", "style-src 'self'", "connect-src 'self'"),
    *("img-src data:", "base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'"),
    "require-trusted-types-for 'script'",  # so the browser itself refuses to parse text as HTML
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "; ".join(_POLICY),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def make_app(backend: Backend, access: Access) -> FastAPI:
    collector, edition = MetricsCollector(backend), Edition()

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
    watching = watching_routes(backend, collector, edition, is_writable=access.token is not None)
    for routes in (asking_routes(backend), people_routes(backend), watching):
        app.include_router(routes, dependencies=readers)
    app.include_router(changing_routes(backend, edition), dependencies=[Depends(token)])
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

    for file in (files(__package__) / "page").iterdir():
        if media_type := _MEDIA_TYPES.get(file.name.rpartition(".")[2]):
            path = "/" if file.name == "live.html" else f"/page/{file.name}"
            content = _constant(file.read_text("utf-8"), media_type)
            router.add_api_route(path, content, include_in_schema=False)
    return router


def _constant(content: str, media_type: str) -> Callable[[], Response]:
    return lambda: Response(content, media_type=media_type)
