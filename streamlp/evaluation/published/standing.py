"""How a run stands to the published figures for its stream."""

from typing import Any, Literal, NamedTuple

from streamlp.evaluation.metrics import Estimate
from streamlp.evaluation.published.records import METRICS, RECORDS, published, source
from streamlp.evaluation.published.streams import known_stream
from streamlp.evaluation.results import MODEL, Evaluation
from streamlp.io.reading import MessageLog
from streamlp.io.reading.options import option

Place = Literal["ahead", "level", "behind"]
BESIDE = {"ahead": "ahead of", "level": "level with", "behind": "behind", None: "beside"}

_ALWAYS = (
    "Published neural models train for many passes, with settings chosen for each stream. Here "
    "there is one pass.",
    "The negatives are drawn anew, by the same rules.",
)
_OF_PROTOCOL = {
    "dyglib": (
        "Published models train without a random tenth of the nodes. Here none are held out.",
        "Earlier messages of the same batch are seen here, as by models that look up neighbours, "
        "but not by EdgeBank or TGN's memory.",
        "Published EdgeBank has its memory rule chosen for each case. Ours never forgets.",
        "A published model uses one number against all three kinds of negative. Here it is the "
        "score against random ones, and against the others the rate, divided by the whole "
        "stream's. The figures “by raw rate” do not divide.",
    ),
    "tgb": ("Published runs that see messages with the same time are left out.",),
}
_REBUILT = "This file is the source of DyGLib's, whose row order and ids may differ."
_OF_STREAM = {
    "Wikipedia": ("The text of the edits is not used here.",),
    "CanParl": (_REBUILT,),
    "USLegis": (_REBUILT,),
}
_WITH_REPLIES = ("CollegeMsg", "Enron")


class Record(NamedTuple):
    """The best published figure. Level is inside the run's interval; None is an unfair lead."""

    model: str
    value: float
    place: Place | None


class Standing(NamedTuple):
    """`obstacles` keep the run from being like for like. If they are grave, it has no `figures`."""

    stream: str
    figures: dict[str, dict[str, float]]  # by model and metric
    records: dict[str, Record]  # by metric
    obstacles: list[str]
    differences: list[str]

    @property
    def sources(self) -> dict[str, list[str]]:
        """Each publication, with the models whose figures it gives."""
        models: dict[str, list[str]] = {}
        for model in self.figures:
            models.setdefault(source(self.stream, model), []).append(model)
        return models

    def as_dict(self) -> dict[str, Any]:
        return self._asdict() | {"records": {m: r._asdict() for m, r in self.records.items()}}


def standing_of(
    evaluation: Evaluation, log: MessageLog, *, bipartite: bool, was_trained: bool
) -> Standing | None:
    """None unless figures are published for this protocol and this very stream."""
    protocol = evaluation.protocol
    stream = known_stream(log) if protocol in RECORDS else None
    if stream is None or not (figures := published(protocol, stream)):
        return None
    if evaluation.part != "test":
        return Standing(stream, {}, {}, ["They are for the test part."], [])
    if was_trained:
        return Standing(stream, {}, {}, ["This model had learned other messages before."], [])

    obstacles = []
    if not evaluation.facts["frozen"]:
        obstacles.append(
            "This model kept learning, which published ones do not. For a fair contest, use "
            f"{option('frozen', True)}."
        )
    if protocol == "tgb" and stream in _WITH_REPLIES and not bipartite:
        obstacles.append(
            "This model saw who replies to whom, which published ones probably cannot. For a "
            f"fair contest, use {option('bipartite', True)}."
        )
    records = {}
    for metric in METRICS[protocol]:
        value, model = max((own[metric], name) for name, own in figures.items() if metric in own)
        place = _place(evaluation.estimates[MODEL][metric], value)
        records[metric] = Record(model, value, None if obstacles and place == "ahead" else place)
    differences = [*_ALWAYS, *_OF_PROTOCOL[protocol], *_OF_STREAM.get(stream, ())]
    return Standing(stream, figures, records, obstacles, differences)


def _place(own: Estimate, record: float) -> Place:
    return "ahead" if own.low > record else "behind" if own.high < record else "level"
