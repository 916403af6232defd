"""One entrance to every protocol."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from streamlp.evaluation.feed import NOBODY, Watcher
from streamlp.evaluation.horizon.links import judge_links
from streamlp.evaluation.horizon.setting import Setting
from streamlp.evaluation.horizon.stops import judge_in_touch, judge_new_contacts
from streamlp.evaluation.next_message import DEFAULT_BUDGET, plan, rank_segment, summarise
from streamlp.evaluation.published.benchmark import Benchmark
from streamlp.evaluation.published.dyglib import dyglib
from streamlp.evaluation.published.tgb import tgb
from streamlp.evaluation.results import Evaluation
from streamlp.evaluation.segments import rank_in_segments
from streamlp.evaluation.who_else import who_else
from streamlp.horizon import HorizonPredictor
from streamlp.horizon.forecaster import Forecaster
from streamlp.io.reading import MessageLog, read_log
from streamlp.model.predictor import LinkPredictor
from streamlp.parallel.jobs import Mapper
from streamlp.stream.times import Duration, duration
from streamlp.utils import formatting
from streamlp.utils.estimator import untrained

PUBLISHED = {"dyglib": dyglib, "tgb": tgb}


class Request(NamedTuple):
    """`evaluate`'s arguments, checked and with their defaults settled."""

    model: Any  # a HorizonPredictor only under a protocol that has a horizon
    log: MessageLog
    part: str
    frozen: bool
    seed: int
    budget: float
    horizon: Any
    watcher: Watcher
    mapper: Mapper | None
    segments: int


class Protocol(NamedTuple):
    """To add one, name it in PROTOCOLS, `verdict/questions.py` and `cli/options/scoring.py`."""

    run: Callable[[Request], Evaluation]
    criteria: tuple[str, ...]  # the metrics that a sweep may choose by; the first is the default
    horizon: str | None = None  # the default, if it judges forecasts over one


def _next(request: Request) -> Evaluation:
    model, log, part, frozen, seed, budget, _, watcher, mapper, segments = request
    chosen = plan(model, log, part=part, frozen=frozen, seed=seed, budget=budget)
    if mapper:
        return summarise(rank_in_segments(model, log, chosen, mapper, segments, watcher), chosen)
    ranks = rank_segment(model, log, chosen, watcher=watcher, threads=os.cpu_count() or 1)
    return summarise(ranks, chosen)


def _who_else(request: Request) -> Evaluation:
    model, log, part, frozen, seed, budget, _, watcher, *_ = request
    return who_else(model, log, part, frozen, seed, budget, watcher)


def _published(name: str, request: Request) -> Evaluation:
    benchmark = Benchmark(request.log.messages(), request.part, request.seed)
    return PUBLISHED[name](request.model, benchmark, request.frozen, request.watcher)


def _forecasts(judge: Callable[[Setting], Evaluation], request: Request) -> Evaluation:
    model, log, part, frozen, seed, _, horizon, watcher, *_ = request
    if isinstance(model, HorizonPredictor):
        forecaster = model.forecaster
    else:
        forecaster = Forecaster(model, horizon, untrained(model.classifier, model.n_messages > 0))
    within = formatting.duration(forecaster.horizon)
    return judge(Setting(forecaster, within, log, part, frozen, seed, watcher))


PROTOCOLS = {
    "next": Protocol(
        _next,
        criteria=("mrr", "hits_at_10", "new_link_mrr", "auc", "ap"),
    ),
    "who-else": Protocol(
        _who_else,
        criteria=("mrr", "hits_at_1", "hits_at_3", "wrong_found"),
    ),
    "horizon": Protocol(
        partial(_forecasts, judge_links),
        criteria=("ap", "auc", "two_step_ap", "two_step_auc"),
        horizon="7d",
    ),
    "new-contacts": Protocol(
        partial(_forecasts, judge_new_contacts),
        criteria=("recall_at_10", "precision_at_10", "hit_rate_at_10"),
        horizon="14d",
    ),
    "in-touch": Protocol(
        partial(_forecasts, judge_in_touch),
        criteria=("auc", "ap"),
        horizon="7d",
    ),
    "dyglib": Protocol(
        partial(_published, "dyglib"),
        criteria=("ap", "auc", "historical_ap", "inductive_ap"),
    ),
    "tgb": Protocol(
        partial(_published, "tgb"),
        criteria=("mrr", "hits_at_10"),
    ),
}
WITH_HORIZON = [name for name, protocol in PROTOCOLS.items() if protocol.horizon]


def evaluate(
    source: Any,
    model: LinkPredictor | HorizonPredictor | None = None,
    *,
    protocol: str | None = None,
    part: str = "test",
    frozen: bool | None = None,
    budget: float = DEFAULT_BUDGET,
    horizon: Duration | None = None,
    watcher: Watcher = NOBODY,
    mapper: Mapper | None = None,
    segments: int = 8,
) -> Evaluation:
    """Replays a message log through a model, scoring each message before it is learned.

    `source` is anything that `streamlp.io.reading.read_log` takes or returns. `model` is left
    trained on the stream up to the end of `part` ("test" or "validation"); its seed also draws
    the samples. `protocol` is "next" by default, and "horizon" for a `HorizonPredictor`.
    `frozen` stops the classifier's learning: under "dyglib" and "tgb", where it is the default, at
    70% of the stream, and otherwise where the part begins. `budget` is the ranking work that "next"
    or "who-else" may spend on the part, in millions of candidates. `horizon` is how far "horizon",
    "in-touch" and "new-contacts" look ahead: a `HorizonPredictor`'s own, or else 7, 7 and 14 days.
    With a `mapper`, which works as `map` does, "next" shares out its ranking as so many time
    `segments`, with the same result.

    >>> from streamlp.simulation import simulate
    >>> result = evaluate(simulate(3000))
    >>> result.metrics["mrr"] > result.rivals["popularity"]["mrr"]
    True
    """
    protocol = protocol_for(model, protocol)
    if isinstance(model, HorizonPredictor):
        if horizon is not None and duration(horizon, "horizon") != duration(model.horizon):
            raise ValueError(f"the model's own horizon is {model.horizon!r}, not {horizon!r}")
        if watcher.on_scores:
            raise ValueError("a HorizonPredictor does not score messages: leave out on_scores")
        horizon = model.horizon
    if mapper and protocol != "next":
        raise ValueError(f"only the next protocol can be cut into segments, not {protocol}")
    log = read_log(source)
    if model is None:
        model = LinkPredictor(self_links=protocol in PUBLISHED)
    log.check_kinds(model.bipartite)
    if model.frozen and frozen is False:
        raise ValueError("the model is frozen, so it cannot go on learning")
    frozen, seed = model.frozen or freezes(protocol, frozen), model.seed % 2**64
    chosen = PROTOCOLS[protocol]
    horizon = chosen.horizon if horizon is None else horizon
    return chosen.run(
        Request(model, log, part, frozen, seed, budget, horizon, watcher, mapper, segments)
    )


def freezes(protocol: str, frozen: bool | None) -> bool:
    return protocol in PUBLISHED if frozen is None else bool(frozen)


def needs_self_links(protocol: str, log: MessageLog) -> bool:
    """The published protocols score messages to oneself, where a log has any."""
    return protocol in PUBLISHED and any((batch.src == batch.dst).any() for batch in log.batches())


def protocol_for(model: LinkPredictor | HorizonPredictor | None, protocol: str | None) -> str:
    """The one that was asked for, if it applies to this model, or else the model's default."""
    if protocol not in (None, *PROTOCOLS):
        raise ValueError(f"protocol must be one of {', '.join(PROTOCOLS)}, not {protocol!r}")
    if not isinstance(model, HorizonPredictor):
        return protocol or "next"
    if protocol not in (None, *WITH_HORIZON):
        raise ValueError(
            f"the {protocol} protocol scores messages' destinations, which takes a LinkPredictor; "
            f"a HorizonPredictor is evaluated with one of {', '.join(WITH_HORIZON)}"
        )
    return protocol or "horizon"
