"""The routes that find people, say what is known of one, and list their incidents."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from streamlp.graph.schema import NONE
from streamlp.model.ids import Side
from streamlp.model.people import Contact, profile
from streamlp.model.people.finding import Directory, Entry, as_text, busiest, entry, id_of
from streamlp.model.people.habits import Habits
from streamlp.model.people.prospects import Prospect, next_message_time, reasons_for
from streamlp.service.http.backend import Backend
from streamlp.service.http.picture import Picture, picture_of
from streamlp.service.http.queries import AnId, GraphKey, HowMany, Part
from streamlp.service.kafka.parsing import LONGEST_ID
from streamlp.service.state.messages import ONLY_GRAPH

ItsSide = Annotated[Side | None, Query(description="In a bipartite graph. By default, either.")]


class Found(BaseModel):
    bipartite: bool
    total: int = Field(description="How many ids match.")
    ids: list[Entry]


class Person(BaseModel):
    id: str
    side: Side
    known: bool
    bipartite: bool
    directed: bool
    time: float
    predicted_for: float = Field(description="`time`, or in a coarse stream its next timestamp.")
    habits: Habits | None = None
    contacts: list[Contact] = Field(default=[], description="Those with the most messages first.")
    likely_next: list[Prospect] = []
    likely_new: list[Prospect] = []
    picture: Picture | None = None


class Incident(BaseModel):
    incident: int
    account: str
    side: Side = Field(description="The end of the messages at which the account is.")
    cause: str
    reason: str
    anomaly: float = Field(description="Of its oddest message. Higher is odder.")
    alerts: int
    start: float
    end: float
    partner: str | None = Field(description="The other end of its oddest message.")


class Incidents(BaseModel):
    bipartite: bool
    incidents: list[Incident]


def people_routes(backend: Backend) -> APIRouter:
    router = APIRouter()

    @router.get("/ids")
    def ids(q: Part = "", k: HowMany = 10, graph: GraphKey = ONLY_GRAPH) -> Found:
        """The ids that hold `q`, best first. Without it, those that are busiest lately."""
        live = backend.graph(graph)
        with live.asking() as model:
            view, bipartite = model.inspect(), model.bipartite
            if not q.strip():
                entries = [entry(view, node) for node in busiest(view, k).tolist()]
                return Found(bipartite=bipartite, total=model.n_nodes, ids=entries)
            directory = Directory(view)
        best, total = directory.search(q, k)
        with live.asking() as model:  # which may have forgotten some of them meanwhile
            view = model.inspect()
            nodes = [view.number(id, side) for id, side in best]
            entries = [entry(view, node) for node in nodes if node != NONE]
        return Found(bipartite=bipartite, total=total, ids=entries)

    @router.get("/person")
    def person(
        id: AnId, side: ItsSide = None, k: HowMany = 10, graph: GraphKey = ONLY_GRAPH
    ) -> Person:
        """Someone's habits, `k` closest contacts, likely next and new ones, and neighbourhood."""
        live = backend.graph(graph)
        with live.asking() as model:
            if side is None or not model.bipartite:
                side = "dst" if model.knows(id, "dst") and not model.knows(id, "src") else "src"
            view = model.inspect()
            node, found = view.number(id, side), profile(model, id, side, k)
            answer = Person(
                id=id if node == NONE else id_of(view, node),
                side=side,
                known=node != NONE,
                bipartite=model.bipartite,
                directed=model.directed or model.bipartite,
                time=model.moment(model.just_after()),
                predicted_for=next_message_time(model),
            )
        if found is None:
            return answer
        for prospect in found.likely_next + found.likely_new:
            with live.asking() as model:  # one at a time, so that learning goes on in between
                prospect.reasons = reasons_for(model, id, side, prospect.id)
        answer.habits, answer.contacts = found.habits, found.contacts
        answer.likely_next, answer.likely_new = found.likely_next, found.likely_new
        answer.picture = picture_of(found.surroundings)
        return answer

    @router.get("/incidents")
    def incidents(
        account: Annotated[str | None, Query(min_length=1, max_length=LONGEST_ID)] = None,
        side: Annotated[Side | None, Query(description="The account's end of them.")] = None,
        since: Annotated[float | None, Query(description="The earliest `end`, in seconds.")] = None,
        k: HowMany = 10,
        graph: GraphKey = ONLY_GRAPH,
    ) -> Incidents:
        """Alerts grouped by account and episode, oddest first."""
        with backend.graph(graph).asking() as model:
            found, bipartite = model.incidents(account, side, k, since=since), model.bipartite
        return Incidents(bipartite=bipartite, incidents=list(map(_incident, found.records())))

    return router


def _incident(row: dict[str, Any]) -> Incident:
    ids = {end: as_text(row[end]) for end in ("account", "partner") if row[end] is not None}
    return Incident.model_validate(row | ids)
