"""The `horizon` protocol: will this unlinked pair link within the next H?"""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamlp.evaluation.feed import Watcher, timestamps
from streamlp.evaluation.metrics import Floats, Metrics, with_intervals
from streamlp.evaluation.parts import Part, find_part
from streamlp.evaluation.results import MODEL, Evaluation, training_note
from streamlp.features.selection import REACH
from streamlp.horizon import HorizonPredictor
from streamlp.horizon.forecaster import Forecaster
from streamlp.io.reading import MessageLog
from streamlp.measures import Measures
from streamlp.model.predictor import LinkPredictor
from streamlp.stream.messages import whole_timestamps
from streamlp.stream.times import Duration

# Each simple rival, and the measure that it ranks by.
_RIVALS = {"adamic_adar": "aa", "preferential_attachment": "pa", "recency": "recency_receiver"}
_FEW_LINKS = 100
_RANKERS = (MODEL, *_RIVALS)
_FORECAST = np.dtype(
    [("is_sender", "?"), ("label", "?"), ("weight", "f8"), *((name, "f8") for name in _RANKERS)]
)


def within_horizon(
    predictor: LinkPredictor | HorizonPredictor,
    log: MessageLog,
    length: Duration,
    part: str,
    frozen: bool,
    watcher: Watcher,
) -> Evaluation:
    """Teaches the predictor the stream up to the end of `part`, forecasting that part's pairs."""
    if isinstance(predictor, HorizonPredictor):
        forecaster = predictor.forecaster
    else:
        forecaster = Forecaster(predictor, length)
    scored = find_part(part, log.time_quantile)
    model, judge, n_before = forecaster.model, _Judge(forecaster, scored), 0
    with forecaster.observed(judge.forecast, judge.settle):
        for batch in whole_timestamps(log.batches()):
            rows = scored.rows(batch.time)
            n_before += rows.start
            for time, _ in timestamps(model, batch.take(slice(rows.stop)), watcher=watcher):
                forecaster.reach(time)
                if frozen and time > scored.after:
                    forecaster.frozen = True
                    model.freeze()
            if rows.stop < batch.size:
                break
        forecaster.close_timestamp()

    forecasts = np.concatenate(judge.settled)
    support = _support(forecasts)
    estimates = {
        name: with_intervals(partial(_metrics, forecasts, name), len(forecasts), support=support)
        for name in _RANKERS
    }
    facts = {
        "horizon": forecaster.horizon,
        "scored": len(forecasts),
        "scored_from": n_before,
        "linked": int(forecasts["label"].sum()),
        "open": judge.n_drawn - len(forecasts),
        "frozen": frozen,
        "linked_share": _weighted_mean(forecasts["label"], forecasts["weight"]),
        "predicted_share": _weighted_mean(forecasts[MODEL], forecasts["weight"]),
    }
    within = length if isinstance(length, str) else f"{forecaster.horizon:g} s"
    return Evaluation("horizon", part, estimates, facts, _notes(facts, part, within))


class _Judge:
    """Notes every ranker's forecast when a pair is drawn, and keeps it once its label is out."""

    def __init__(self, forecaster: Forecaster, scored: Part) -> None:
        self.forecaster = forecaster
        self.settled, self.n_drawn = [np.empty(0, _FORECAST)], 0
        self._scored, self._rivals = scored, Measures(_RIVALS.values(), {}, REACH)

    def forecast(self, time: float, drawn: NDArray[Any], rows: NDArray[Any]) -> Any:
        if time <= self._scored.after:
            return None
        queries, forecasts = self.forecaster.just_after(drawn), np.zeros(len(drawn), _FORECAST)
        forecasts["is_sender"], forecasts["weight"] = drawn["is_sender"], drawn["weight"]
        forecasts[MODEL] = self.forecaster.chances(queries, rows)
        measured = self.forecaster.model.inspect().measure(self._rivals, queries)
        for rival, values in zip(_RIVALS, measured, strict=True):
            forecasts[rival] = values
        self.n_drawn += int(drawn["is_sender"].sum())
        return forecasts

    def settle(self, forecasts: NDArray[Any], labels: NDArray[np.bool_]) -> None:
        forecasts["label"] = labels
        self.settled.append(forecasts[forecasts["is_sender"]])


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
