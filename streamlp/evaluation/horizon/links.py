"""The `horizon` protocol: will this unlinked pair link within the next H?"""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.recfunctions import repack_fields
from numpy.typing import NDArray

from streamlp.evaluation.feed import timestamps
from streamlp.evaluation.horizon.setting import Setting
from streamlp.evaluation.metrics import Floats, Metrics, with_intervals
from streamlp.evaluation.results import MODEL, Evaluation, training_note
from streamlp.features.selection import REACH
from streamlp.horizon.drawing import WEIGHTED_TRIES, strangers_of
from streamlp.measures import Measures
from streamlp.model.engine import numbered
from streamlp.model.ids import Id, Ids

MOST_DRAWS = 1_000_000  # in a longer part, pairs are drawn for only a share of the senders
# Each simple rival, and the measure that it ranks by.
_RIVALS = {"adamic_adar": "aa", "preferential_attachment": "pa", "recency": "recency_receiver"}
_FEW_LINKS = 100
_RANKERS = (MODEL, *_RIVALS)
_CONTACT = [("pair", "i8"), ("time", "f8")]
_FORECAST = np.dtype(
    [*_CONTACT, ("label", "?"), ("weight", "f8"), *((name, "f8") for name in _RANKERS)]
)


def judge_links(setting: Setting) -> Evaluation:
    """Teaches the stream up to the end of the part, forecasting pairs of that part's senders."""
    forecaster, judge = setting.forecaster, _Judge(setting)
    setting.learn(until=setting.scored.after)
    setting.begin_scoring()
    for batch in setting.batches(setting.scored.after, setting.end):
        judge.note(batch.src.tolist(), batch.dst.tolist(), batch.time)
        for time, _ in timestamps(forecaster.model, batch, watcher=setting.watcher):
            judge.forecast()
            forecaster.reach(time)
    judge.forecast()

    forecasts = judge.labelled()
    support = _support(forecasts)
    estimates = {
        name: with_intervals(partial(_metrics, forecasts, name), len(forecasts), support=support)
        for name in _RANKERS
    }
    facts = {
        "horizon": forecaster.horizon,
        "scored": len(forecasts),
        "scored_from": setting.count_until(setting.scored.after),
        "linked": int(forecasts["label"].sum()),
        "open": judge.n_open,
        "frozen": setting.frozen,
        "linked_share": _weighted_mean(forecasts["label"], forecasts["weight"]),
        "predicted_share": _weighted_mean(forecasts[MODEL], forecasts["weight"]),
        "chance": {
            f"{prefix}ap": _weighted_mean(forecasts["label"][group], forecasts["weight"][group])
            for prefix, group in _groups(forecasts).items()
        },
    }
    notes = _notes(facts, setting.part, setting.within)
    return Evaluation("horizon", setting.part, estimates, facts, notes)


class _Judge:
    """Notes every ranker's forecasts, and who was in touch when."""

    def __init__(self, setting: Setting) -> None:
        self._setting, self._model = setting, setting.forecaster.model
        self._random = np.random.default_rng(setting.seed)
        self._rivals = Measures(_RIVALS.values(), {}, REACH)
        self._ids = Ids(self._model.bipartite)  # the model's own numbers change under retention
        self._ends = ["src"] if self._model.directed or self._model.bipartite else ["src", "dst"]
        messages = setting.count_until(setting.end) - setting.count_until(setting.scored.after)
        self._share = MOST_DRAWS / max(messages * len(self._ends) * WEIGHTED_TRIES, MOST_DRAWS)
        self._forecasts, self._contacts = [np.empty(0, _FORECAST)], [np.empty(0, _CONTACT)]
        self.n_open = 0

    def note(self, src: list[Id], dst: list[Id], times: Floats) -> None:
        contacts = np.empty(len(times), _CONTACT)
        contacts["pair"], contacts["time"] = self._pairs(src, dst), times
        self._contacts.append(contacts)

    def forecast(self) -> None:
        """Close the waiting timestamp, and draw pairs for its senders if it is in the part."""
        model, forecaster = self._model, self._setting.forecaster
        senders = np.concatenate([model.inspect().waiting[end] for end in self._ends])
        senders = senders[self._random.random(len(senders)) < self._share]
        if not len(senders) or model.clock <= self._setting.scored.after:
            return
        time = model.moment(math.nextafter(model.clock, math.inf))
        forecaster.close_timestamp()
        view = model.inspect()
        drawn = strangers_of(view.graph, senders, int(self._random.integers(2**63)))
        drawn = drawn[drawn["weight"] > 0]
        if model.clock + forecaster.horizon > self._setting.end:
            self.n_open += len(drawn)
            return
        queries, forecasts = (
            numbered(drawn["src"], drawn["dst"], time),
            np.zeros(len(drawn), _FORECAST),
        )
        src, dst = (list(map(view.name, drawn[end].tolist())) for end in ("src", "dst"))
        forecasts["pair"], forecasts["time"] = self._pairs(src, dst), time
        forecasts["weight"], forecasts[MODEL] = drawn["weight"], forecaster.chances(queries)
        for rival, values in zip(_RIVALS, view.measure(self._rivals, queries), strict=True):
            forecasts[rival] = values
        self._forecasts.append(forecasts)

    def labelled(self) -> NDArray[Any]:
        forecasts = np.concatenate(self._forecasts)
        last = np.array([(np.iinfo(np.int64).max, math.inf)], _CONTACT)
        contacts = np.sort(np.concatenate([*self._contacts, last]))
        following = contacts[contacts.searchsorted(repack_fields(forecasts[["pair", "time"]]))]
        due = np.nextafter(forecasts["time"], -math.inf) + self._setting.forecaster.horizon
        forecasts["label"] = (following["pair"] == forecasts["pair"]) & (following["time"] <= due)
        return forecasts

    def _pairs(self, src: list[Id], dst: list[Id]) -> NDArray[np.int64]:
        low, high = np.sort(self._ids.add_many(src, dst), axis=1).astype(np.int64).T
        return low << 32 | high


def _groups(forecasts: NDArray[Any]) -> dict[str, NDArray[np.bool_]]:
    """The pairs of each group of metrics, by the prefix of their names."""
    return {"": np.ones(len(forecasts), np.bool_), "two_step_": forecasts["adamic_adar"] > 0}


def _support(forecasts: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """However many pairs there are, AUC and AP rest on those with the rarer outcome."""
    support, labels = {}, forecasts["label"]
    for prefix, group in _groups(forecasts).items():
        rarer = min(group & labels, group & ~labels, key=np.count_nonzero)
        # AP is decided by the pairs at the top, which are often drawn and so weigh little.
        support[f"{prefix}auc"], support[f"{prefix}ap"] = forecasts["weight"] * rarer, rarer
    return support


def _metrics(forecasts: NDArray[Any], ranker: str, rows: NDArray[np.bool_]) -> Metrics:
    metrics = {}
    for prefix, group in _groups(forecasts).items():
        columns = (forecasts[name][rows & group] for name in (ranker, "label", "weight"))
        metrics[f"{prefix}auc"], metrics[f"{prefix}ap"] = weighted_auc_and_ap(*columns)
    return metrics


def weighted_auc_and_ap(scores: Floats, labels: NDArray[Any], weights: Floats) -> tuple[float, ...]:
    """Exact AUC and average precision, where each pair stands for `weight` pairs."""
    _, levels = np.unique(-scores, return_inverse=True)
    yes, no = np.bincount(levels, weights * labels), np.bincount(levels, weights * ~labels)
    if not yes.sum() or not no.sum():
        return math.nan, math.nan
    auc = no @ (yes.cumsum() - yes / 2) / yes.sum() / no.sum()
    return float(auc), float(yes @ (yes.cumsum() / (yes + no).cumsum()) / yes.sum())


def _weighted_mean(values: NDArray[Any], weights: Floats) -> float:
    return float(np.average(values, weights=weights)) if len(values) else math.nan


def _notes(facts: dict[str, Any], part: str, within: str) -> list[str]:
    left_out = f"{facts['open']:,} pairs were still open at the end, and are left out."
    if not facts["scored"]:
        return [
            f"No pair of the {part} part had {within} to link: try a shorter horizon.",
            left_out,
        ]
    notes = [
        f"Forecast {facts['scored']:,} unlinked pairs of the {part} part's senders, of which "
        f"{facts['linked']:,} linked within {within}. {training_note(facts['frozen'])}",
        f"Figures are weighted to stand for all of the senders' non-neighbours. Of those, "
        f"{100 * facts['linked_share']:.3g}% linked; "
        f"the model expected {100 * facts['predicted_share']:.3g}%.",
        left_out,
    ]
    if facts["linked"] < _FEW_LINKS:
        notes.append(
            "That is few links. One between distant nodes weighs much and is seldom drawn, "
            "so these figures may be far off."
        )
    return notes
