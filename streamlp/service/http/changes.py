"""The routes that change something, and so always need the token."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt

from streamlp.model.ids import text_of
from streamlp.service.http.backend import Backend, Playback, Steerable
from streamlp.service.http.queries import AnId, GraphKey
from streamlp.service.http.watching import Edition
from streamlp.service.kafka.parsing import LONGEST_ID
from streamlp.service.state.messages import ONLY_GRAPH


class Forgetting(BaseModel):
    id: Annotated[str, Field(max_length=LONGEST_ID)] | StrictInt
    side: Literal["src", "dst"] | None = Field(None, description="Needed in a bipartite graph.")


class Forgotten(BaseModel):
    forgotten: str | None = Field(description="The id, or null if it was not there.")
    known: bool = Field(description="Whether it was in the model or in a waiting message.")


class Deleted(BaseModel):
    deleted: str | None = Field(description="The key, or null if there was no such graph.")
    known: bool = Field(description="Whether the service or its backfill had the graph.")


class Steering(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    paused: StrictBool = False
    speed: float | None = Field(None, description="Seconds of the log to a second; null for all.")


def changing_routes(backend: Backend, edition: Edition) -> APIRouter:
    router = APIRouter()

    @contextmanager
    def removing() -> Iterator[None]:
        try:
            yield
        finally:  # one that fails may have been done in part
            edition.renew()

    @router.post("/forget")
    def forget(request: Forgetting, graph: GraphKey = ONLY_GRAPH) -> Forgotten:
        """Answers once the id is gone from memory, and from the state folder or the saved model."""
        with removing():
            known = backend.forget(graph, text_of(request.id), request.side)
        return Forgotten(forgotten=str(request.id) if known else None, known=known)

    @router.delete("/graph")
    def delete_graph(graph: AnId) -> Deleted:
        """With a graph key. Answers once the graph is gone from memory and the state folder."""
        text_of(graph)  # refuses a key of blanks
        with removing():
            known = backend.delete(graph)
        return Deleted(deleted=graph if known else None, known=known)

    @router.post("/replay")
    def steer(request: Steering) -> Playback:
        """Pauses a live replay, lets it go on, or changes its speed."""
        if not isinstance(backend, Steerable):
            raise ValueError("only a live replay can be paused or sped up")
        return backend.steer(**request.model_dump(exclude_unset=True))

    return router
