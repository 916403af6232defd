"""The `new-contacts` and `in-touch` protocols: stop the stream, forecast, and see what follows."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamlp.evaluation.horizon.links import weighted_auc_and_ap
from streamlp.evaluation.horizon.setting import Setting
from streamlp.evaluation.metrics import Estimate, Metrics, calibration, mean, with_intervals
from streamlp.evaluation.results import MODEL, Evaluation, training_note
from streamlp.features.shortlist import all_destinations
from streamlp.graph import half_lives
from streamlp.graph.schema import NONE
from streamlp.horizon.drawing import pair_numbers
from streamlp.horizon.lists import new_contacts
from streamlp.measures.rivals import RIVALS
from streamlp.model.engine import numbered
from streamlp.utils.formatting import counted, percent

STOPS = {"test": (0.7, 0.8, 0.9), "validation": (0.4, 0.5, 0.6)}  # quantiles of the times
MOST_LISTS, MOST_PAIRS = 2000, 100_000  # at one stop; of more, a sample is judged
_K = 10
_LIST_RANKERS = (MODEL, "adamic_adar", "popularity", "preferential_attachment")
_PAIR_RANKERS = (MODEL, "recent_messages", "last_contact", "all_messages")
# A row's `stretch` is the same at every stop, so that an interval allows for that likeness.
_ROW = [("stop", "i4"), ("stretch", "u8")]
_LIST = np.dtype(
    [*_ROW, ("wanted", "i4"), ("strangers", "i4"), *((name, "i4") for name in _LIST_RANKERS)]
)
_PAIR = np.dtype([*_ROW, ("label", "?"), *((name, "f8") for name in _PAIR_RANKERS)])

Rows = NDArray[Any]


class _Stop(NamedTuple):
    time: float  # to ask at
    talks: Rows  # [pair, end]: the known nodes that are in touch within the horizon, each pair once
    random: np.random.Generator


def judge_new_contacts(setting: Setting) -> Evaluation:
    """Of the known strangers that a node goes on to link to, how many are in its top ten?"""
    lists, facts = _at_stops(setting, _lists, _LIST)
    facts["new_contacts"] = int(lists["wanted"].sum())
    facts["chance"] = _chance_of_lists(lists)
    told = (
        f"Each of {counted(len(lists), 'list')} has ten strangers for a node that went on to link "
        f"to a known one within {setting.within}."
    )
    estimates = _estimates(lists, _LIST_RANKERS, _list_metrics)
    return Evaluation("new-contacts", setting.part, estimates, facts, _notes(setting, facts, told))


def judge_in_touch(setting: Setting) -> Evaluation:
    """Which linked pairs exchange another message within the horizon?"""
    pairs, facts = _at_stops(setting, _pairs, _PAIR)
    facts |= {"talked_share": mean(pairs["label"]), "predicted_share": mean(pairs[MODEL])}
    facts |= {"talked": int(pairs["label"].sum()), "chance": {"ap": facts["talked_share"]}}
    told = (
        f"Of {counted(len(pairs), 'linked pair')}, {percent(facts['talked_share'])} were in touch "
        f"within {setting.within}; the model expected {percent(facts['predicted_share'])}."
    )
    rarer = min(pairs["label"], ~pairs["label"], key=np.count_nonzero)
    estimates = _estimates(pairs, _PAIR_RANKERS, _pair_metrics, {"auc": rarer, "ap": rarer})
    return Evaluation("in-touch", setting.part, estimates, facts, _notes(setting, facts, told))


def _at_stops(
    setting: Setting, judge: Callable[[Setting, _Stop], Rows], row: np.dtype[Any]
) -> tuple[Rows, dict[str, Any]]:
    """Teach the stream up to the end of the part, judging at each stop that has a whole horizon."""
    horizon = setting.forecaster.horizon
    planned = sorted(set(map(setting.log.time_quantile, STOPS[setting.part])))
    times = [time for time in planned if time + horizon <= setting.end]
    judged = [np.empty(0, row)]
    for place, stop in enumerate(_stops(setting, times)):
        judged.append(judge(setting, stop))
        judged[-1]["stop"] = place
    rows = np.concatenate(judged)
    return rows[np.argsort(rows["stretch"], kind="stable")], {
        "horizon": horizon,
        "stops": times,
        "open_stops": len(planned) - len(times),
        "scored": len(rows),
        "scored_from": setting.count_until(planned[0]),
        "frozen": setting.frozen,
    }


def _stops(setting: Setting, times: list[float]) -> Iterator[_Stop]:
    forecaster, model = setting.forecaster, setting.forecaster.model
    random, reached = np.random.default_rng(setting.seed), -math.inf
    for time in times:
        setting.learn(reached, reached := time)
        setting.begin_scoring()
        asked = model.moment(math.nextafter(max(time, model.clock), math.inf))
        forecaster.close_timestamp()
        view, talks = model.inspect(), np.empty((0, 2), np.int32)
        for batch in setting.batches(time, time + forecaster.horizon):
            src, dst = (
                view.numbers(batch.src.tolist(), "src"),
                view.numbers(batch.dst.tolist(), "dst"),
            )
            ends = np.column_stack([src, dst])[(src != NONE) & (dst != NONE) & (src != dst)]
            ends = ends if model.bipartite else np.sort(ends, axis=1)
            talks = np.unique(np.concatenate([talks, ends]), axis=0)
        yield _Stop(asked, talks, random)
    setting.learn(reached)
    setting.begin_scoring()


def _lists(setting: Setting, stop: _Stop) -> Rows:
    view = setting.forecaster.model.inspect()
    graph, everyone = view.graph, all_destinations(view.graph)
    links = stop.talks[pair_numbers(graph, *stop.talks.T) == NONE]
    if not setting.forecaster.model.bipartite:
        links = np.concatenate([links, links[:, ::-1]])
    askers = _sample(np.unique(links[:, 0]), MOST_LISTS, stop.random)
    recommender, degrees = new_contacts(setting.forecaster, stop.time), graph.nodes["degree"]
    table = recommender.many(list(map(view.name, askers.tolist())), _K)
    src, dst = (
        view.numbers(table["src"].tolist(), "src"),
        view.numbers(table["dst"].tolist(), "dst"),
    )

    rows = np.zeros(len(askers), _LIST)
    rows["stretch"] = graph.nodes["key"][askers]
    for row, asker in zip(rows, askers.tolist(), strict=True):
        wanted = links[links[:, 0] == asker, 1]
        scores, is_contact = view.rival_scores(asker, stop.time, everyone)
        rivals = dict(zip(RIVALS, scores, strict=True), preferential_attachment=degrees[everyone])
        strangers = np.flatnonzero(~is_contact & (everyone != asker))
        row["wanted"], row[MODEL] = len(wanted), np.isin(dst[src == asker], wanted).sum()
        row["strangers"] = len(strangers)
        for name in _LIST_RANKERS[1:]:
            best = np.argpartition(-rivals[name][strangers], min(_K, len(strangers)) - 1)[:_K]
            row[name] = np.isin(everyone[strangers[best]], wanted).sum()
    return rows


def _pairs(setting: Setting, stop: _Stop) -> Rows:
    graph = setting.forecaster.model.inspect().graph
    pairs = graph.pairs[: graph.totals["pairs"][0]]
    numbers = _sample(np.flatnonzero(pairs["low"] != pairs["high"]), MOST_PAIRS, stop.random)
    pairs = pairs[numbers]
    is_up = graph.nodes["pool"][pairs["low"]] == 0
    src, dst = np.where(is_up, [pairs["low"], pairs["high"]], [pairs["high"], pairs["low"]])

    rows = np.zeros(len(pairs), _PAIR)
    rows["stretch"] = graph.nodes["key"][src]
    rows["label"] = np.isin(numbers, pair_numbers(graph, *stop.talks.T))
    rows[MODEL] = setting.forecaster.chances(numbered(src, dst, stop.time))
    rows["last_contact"] = np.maximum(pairs["up"]["last"], pairs["down"]["last"])
    for flow in (pairs["up"], pairs["down"]):
        fading = 0.5 ** ((stop.time - flow["last"]) / half_lives.FLOW_SECONDS)
        rows["recent_messages"] += flow["timed"] * fading
        rows["all_messages"] += flow["count"]
    return rows


def _sample(items: Rows, most: int, random: np.random.Generator) -> Rows:
    return items if len(items) <= most else np.sort(random.choice(items, most, replace=False))


def _list_metrics(lists: Rows, ranker: str) -> Metrics:
    return {
        f"recall_at_{_K}": mean(lists[ranker] / lists["wanted"]),
        f"precision_at_{_K}": mean(lists[ranker] / _K),
        f"hit_rate_at_{_K}": mean(lists[ranker] > 0),
    }


def _chance_of_lists(lists: Rows) -> Metrics:
    """What ten strangers drawn at random would get, on average."""
    listed = np.minimum(_K / lists["strangers"], 1)
    left = np.maximum(lists["strangers"][:, None] - np.arange(_K), 1)  # before each draw
    all_miss = np.maximum(1 - lists["wanted"][:, None] / left, 0).prod(axis=1)
    return {
        f"recall_at_{_K}": mean(listed),
        f"precision_at_{_K}": mean(listed * lists["wanted"] / _K),
        f"hit_rate_at_{_K}": mean(1 - all_miss),
    }


def _pair_metrics(pairs: Rows, ranker: str) -> Metrics:
    """AUC and AP set a pair only against those of its own stop, and are averaged over the stops."""
    stops = (pairs[pairs["stop"] == stop] for stop in np.unique(pairs["stop"]))
    figures = [weighted_auc_and_ap(own[ranker], own["label"], np.ones(len(own))) for own in stops]
    auc, ap = np.array([both for both in figures if not math.isnan(both[0])]).reshape(-1, 2).T
    metrics = {"auc": mean(auc), "ap": mean(ap)}
    if ranker == MODEL:
        metrics["ece"] = calibration(pairs[MODEL], pairs["label"]).error
    return metrics


def _estimates(
    rows: Rows,
    rankers: tuple[str, ...],
    measure: Callable[[Rows, str], Metrics],
    support: dict[str, Rows] | None = None,
) -> dict[str, dict[str, Estimate]]:
    def of(ranker: str, picked: Rows) -> Metrics:
        return measure(rows[picked], ranker)

    return {name: with_intervals(partial(of, name), len(rows), support=support) for name in rankers}


def _notes(setting: Setting, facts: dict[str, Any], told: str) -> list[str]:
    shares = [f"{share:.0%}" for share in STOPS[setting.part]]
    where = f"{', '.join(shares[:-1])} and {shares[-1]} of the messages"
    if not facts["stops"]:
        return [f"The stream ends within {setting.within} of {where}: try a shorter horizon."]
    notes = [f"The stream was stopped at {where}. {told} {training_note(setting.frozen)}"]
    if facts["open_stops"]:
        notes.append(f"Left out: {counted(facts['open_stops'], 'stop')} too near the end.")
    return notes
