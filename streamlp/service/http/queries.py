"""The routes that ask a graph about a message."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from streamlp.model.explanation import Reason
from streamlp.model.predictor import LinkPredictor
from streamlp.service.http.backend import Backend
from streamlp.service.kafka.parsing import LONGEST_ID
from streamlp.service.state.messages import ONLY_GRAPH

MOST_RECOMMENDATIONS = 100
MOST_LISTED = 1000  # ids in one parameter
_PRESENT_SECONDS = 60

AnId = Annotated[str, Query(min_length=1, max_length=LONGEST_ID)]
Ids = list[Annotated[str, Field(min_length=1, max_length=LONGEST_ID)]]
Alongside = Annotated[
    Ids | None,
    Query(max_length=MOST_LISTED, description="Recipients that the message already has."),
]
Among = Annotated[Ids | None, Query(max_length=MOST_LISTED, description="The only ids to offer.")]
Exclude = Annotated[Ids | None, Query(max_length=MOST_LISTED, description="Ids not to offer.")]
HowMany = Annotated[int, Query(ge=1, le=MOST_RECOMMENDATIONS)]
Part = Annotated[str, Query(max_length=LONGEST_ID, description="Text to look for, in any case.")]
GraphKey = Annotated[str, Query(description="With a graph key: which graph.")]
Moment = Annotated[
    float | None,
    Query(
        description="In seconds. By default, just after the newest message or, where timestamps"
        " are months or years apart, the next of them."
    ),
]


class Score(BaseModel):
    src: str
    dst: str
    time: float
    score: float = Field(description="The probability that a message from `src` goes to `dst`.")


class Explained(Score):
    reasons: list[Reason]
    common_contacts: list[str | int]


class Recommendation(BaseModel):
    dst: str | int
    score: float
    reasons: list[Reason] | None = None


class Recommendations(BaseModel):
    src: str
    time: float
    known: bool = Field(description="An unknown sender is offered what is popular now.")
    recommendations: list[Recommendation]


class Recipients(BaseModel):
    src: str
    time: float
    recipients: list[Recommendation]


def asking_routes(backend: Backend) -> APIRouter:
    router = APIRouter()

    @router.get("/recommend", response_model_exclude_none=True)
    def recommend(
        src: AnId,
        k: HowMany = 10,
        new_only: Annotated[bool, Query(description="Leave out existing contacts.")] = False,
        among: Among = None,
        exclude: Exclude = None,
        alongside: Alongside = None,
        reasons: bool = False,
        time: Moment = None,
        graph: GraphKey = ONLY_GRAPH,
    ) -> Recommendations:
        """The likeliest destinations of the sender's next message, best first."""
        with backend.graph(graph).asking() as model:
            time = _moment(model, time)
            best = [
                Recommendation(dst=dst, score=score)
                for dst, score in model.recommend(src, k, time, new_only, among, exclude, alongside)
            ]
            for one in best if reasons else []:
                one.reasons = _explain(model, src, str(one.dst), time, alongside).reasons
            known = model.knows(src)
        return Recommendations(src=src, time=time, known=known, recommendations=best)

    @router.get("/score")
    def score(
        src: AnId,
        dst: AnId,
        alongside: Alongside = None,
        time: Moment = None,
        graph: GraphKey = ONLY_GRAPH,
    ) -> Score:
        """The probability that a message from `src` goes to `dst`."""
        with backend.graph(graph).asking() as model:
            time = _moment(model, time)
            return Score(
                src=src, dst=dst, time=time, score=model.score_one(src, dst, time, alongside)
            )

    @router.get("/explain")
    def explain(
        src: AnId,
        dst: AnId,
        alongside: Alongside = None,
        time: Moment = None,
        graph: GraphKey = ONLY_GRAPH,
    ) -> Explained:
        """A score, with what drove it in plain words."""
        with backend.graph(graph).asking() as model:
            return _explain(model, src, dst, _moment(model, time), alongside)

    @router.get("/recipients", response_model_exclude_none=True)
    def recipients(
        src: AnId,
        dst: Annotated[Ids, Query(max_length=MOST_RECOMMENDATIONS)],
        time: Moment = None,
        graph: GraphKey = ONLY_GRAPH,
    ) -> Recipients:
        """Each recipient of a message, scored alongside the others, least likely first."""
        with backend.graph(graph).asking() as model:
            time = _moment(model, time)
            checked = model.check_recipients(src, dst, time).rows()
        scored = [Recommendation(dst=id, score=score) for id, score in checked]
        return Recipients(src=src, time=time, recipients=scored)

    return router


def _moment(model: LinkPredictor, time: float | None) -> float:
    """The present is never the past, even while a producer's fast clock has the last word."""
    now = datetime.now(UTC).timestamp()
    is_now = time is not None and now - _PRESENT_SECONDS <= time < model.clock and now < model.clock
    return model.moment(None if is_now else time)


def _explain(
    model: LinkPredictor, src: str, dst: str, time: float, alongside: Ids | None
) -> Explained:
    return Explained(src=src, dst=dst, time=time, **vars(model.explain(src, dst, time, alongside)))
