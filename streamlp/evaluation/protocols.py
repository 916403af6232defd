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
    """To add one, give it a line in PROTOCOLS, and its name to `cli/options/scoring.py`."""

    run: Callable[[Request], Evaluation]
    criteria: tuple[str, ...]  # the metrics that a sweep may choose by; the first is the default
    headlines: tuple[str, ...]  # those at the top of the report
    rivals: str  # what the report says of them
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
    within = horizon if isinstance(horizon, str) else f"{forecaster.horizon:g} s"
    return judge(Setting(forecaster, within, log, part, frozen, seed, watcher))


_EDGEBANK = "EdgeBank picks anyone the sender has written to."
PROTOCOLS = {
    "next": Protocol(
        _next,
        criteria=("mrr", "hits_at_10", "new_link_mrr", "auc", "ap"),
        headlines=("mrr", "hits_at_10", "new_link_mrr", "auc"),
        rivals=_EDGEBANK,
    ),
    "who-else": Protocol(
        _who_else,
        criteria=("mrr", "hits_at_1", "hits_at_3", "wrong_found"),
        headlines=("mrr", "hits_at_1", "hits_at_3", "wrong_found"),
        rivals="Co-recipients counts who has lately shared the sender's group messages with the "
        "typed recipients. Next message is the model without them.",
    ),
    "horizon": Protocol(
        partial(_forecasts, judge_links),
        criteria=("ap", "auc", "two_step_ap", "two_step_auc"),
        headlines=("auc", "ap", "two_step_auc", "two_step_ap"),
        rivals="Adamic-Adar picks the pairs that share the most contacts, Preferential attachment "
        "those that have the most, and Recency whoever last received a message.",
        horizon="7d",
    ),
    "new-contacts": Protocol(
        partial(_forecasts, judge_new_contacts),
        criteria=("recall_at_10", "precision_at_10", "hit_rate_at_10"),
        headlines=("recall_at_10", "precision_at_10", "hit_rate_at_10"),
        rivals="Adamic-Adar picks whoever shares the most contacts, Popularity whoever has "
        "received most lately, and Preferential attachment whoever has the most contacts.",
        horizon="14d",
    ),
    "in-touch": Protocol(
        partial(_forecasts, judge_in_touch),
        criteria=("auc", "ap"),
        headlines=("auc", "ap"),
        rivals="Recent messages counts a pair's messages, halving each week. Last contact goes by "
        "the latest one, and All messages by their number.",
        horizon="7d",
    ),
    "dyglib": Protocol(
        partial(_published, "dyglib"),
        criteria=("ap", "auc", "historical_ap", "inductive_ap"),
        headlines=("ap", "historical_ap", "inductive_ap", "auc"),
        rivals=_EDGEBANK,
    ),
    "tgb": Protocol(
        partial(_published, "tgb"),
        criteria=("mrr", "hits_at_10"),
        headlines=("mrr", "hits_at_1", "hits_at_3", "hits_at_10"),
        rivals=_EDGEBANK,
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
