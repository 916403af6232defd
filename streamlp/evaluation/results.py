"""What an evaluation returns, under any protocol."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from streamlp.evaluation.metrics import Estimate, Estimates, Metrics
from streamlp.evaluation.parts import TRAINING_ENDS
from streamlp.utils.table import Shown, Table

MODEL = "streamlp"

_TITLES = {
    MODEL: MODEL,
    "edgebank": "EdgeBank",
    "recent_contact": "Recent contact",
    "popularity": "Popularity",
    "adamic_adar": "Adamic-Adar",
    "co_recipients": "Co-recipients",
    "mrr": "MRR",
    "new_link_mrr": "New-link MRR",
    "repeat_mrr": "Repeat-link MRR",
    "auc": "AUC",
    "ap": "AP",
    "historical_auc": "AUC, historical",
    "historical_ap": "AP, historical",
    "inductive_auc": "AUC, inductive",
    "inductive_ap": "AP, inductive",
    "historical_ap_new_first": "AP, historical, new first",
    "inductive_ap_new_first": "AP, inductive, new first",
    "two_step_auc": "AUC, two steps",
    "two_step_ap": "AP, two steps",
    "ece": "Calibration error",
}


def title(name: str) -> str:
    """How a metric or a ranker is called in a table.

    >>> title("hits_at_10"), title("adamic_adar"), title("historical_ap_by_score")
    ('Hits@10', 'Adamic-Adar', 'AP, historical, by score')
    """
    metric, _, answer = name.partition("_by_")
    if answer:
        return f"{title(metric)}, by {answer.replace('_', ' ')}"
    return _TITLES.get(name, name.replace("_at_", "@").replace("_", " ").capitalize())


@dataclass(frozen=True, repr=False)
class Evaluation(Shown):
    """The model's figures beside those of the simple rivals, on the same messages.

    `estimates[ranker][metric]` has the confidence intervals; the model is the ranker "streamlp".
    `facts` are counts and shares that describe the run, and `notes` say them in words.
    Under the `next` protocol, `ranks` holds one record per ranked message of the whole stream,
    and `scored_ranks` those of the scored part.
    """

    protocol: str
    part: str
    estimates: Mapping[str, dict[str, Estimate]]
    facts: dict[str, Any]
    notes: list[str]
    ranks: NDArray[Any] | None = field(default=None, repr=False, compare=False)
    scored_ranks: NDArray[Any] | None = field(default=None, repr=False, compare=False)

    _most_rows = 20

    @property
    def metrics(self) -> Metrics:
        """The model's figures."""
        return {name: estimate.value for name, estimate in self.estimates[MODEL].items()}

    @property
    def rivals(self) -> dict[str, Metrics]:
        """Each simple rival's figures."""
        return {
            ranker: {name: estimate.value for name, estimate in estimates.items()}
            for ranker, estimates in self.estimates.items()
            if ranker != MODEL
        }

    def best_rival(self, metric: str, among: Iterable[str] | None = None) -> str:
        """The name of the simple rival that is highest on this metric."""
        rivals = self.rivals
        return max(among or rivals, key=lambda name: rivals[name][metric])

    def lead(self, rival: str, metric: str) -> Estimate:
        """How far the model is ahead of a rival, with the interval of that difference."""
        ours, theirs = self.estimates[MODEL], self.estimates[rival]
        if isinstance(ours, Estimates) and isinstance(theirs, Estimates):
            return ours.lead_over(theirs, metric)
        own, other = ours[metric], theirs[metric]  # with no pairing, the cautious interval
        return Estimate(own.value - other.value, own.low - other.high, own.high - other.low)

    def leaders(self, metric: str) -> list[str]:
        """The rankers that are highest on this metric, if more than one has it."""
        values = {name: own[metric].value for name, own in self.estimates.items() if metric in own}
        best = max((value for value in values.values() if not math.isnan(value)), default=None)
        return [name for name, value in values.items() if value == best and len(values) > 1]

    def table(self) -> Table:
        """A row for each metric: the model's figure with its 95% interval, then each rival's."""
        own = self.estimates[MODEL]
        figures = {MODEL: self.metrics}
        figures |= {end: {name: getattr(own[name], end) for name in own} for end in ("low", "high")}
        columns = {
            heading: [float(values.get(name, math.nan)) for name in own]
            for heading, values in (figures | self.rivals).items()
        }
        return Table({"metric": list(own), **columns})

    def _view(self) -> tuple[str, Table]:
        return f"Evaluation of the {self.part} part, by the {self.protocol} protocol", self.table()

    def as_dict(self) -> dict[str, Any]:
        """Plain data for JSON, in which a figure that does not exist is None."""
        intervals = {name: [low, high] for name, (_, low, high) in self.estimates[MODEL].items()}
        return json_ready(
            {"protocol": self.protocol, "part": self.part}
            | self.facts
            | {"metrics": self.metrics, "intervals": intervals, "rivals": self.rivals}
        )


def json_ready(data: Any) -> Any:
    """The data with None for each NaN and infinity, which JSON lacks."""
    if isinstance(data, dict):
        return {key: json_ready(value) for key, value in data.items()}
    if isinstance(data, list):
        return [json_ready(item) for item in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data


def training_note(frozen: bool, as_published: bool = False) -> str:
    if not frozen:
        return "The classifier kept learning."
    where = f" at {TRAINING_ENDS:.0%} of the stream" if as_published else ""
    return f"The classifier was frozen{where}, while the graph kept updating."
