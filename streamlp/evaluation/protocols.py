"""One entrance to every protocol."""

import os
from typing import Any

from streamlp.evaluation.feed import NOBODY, Watcher
from streamlp.evaluation.horizon import within_horizon
from streamlp.evaluation.next_message import DEFAULT_BUDGET, plan, rank_segment, summarise
from streamlp.evaluation.published.benchmark import Benchmark
from streamlp.evaluation.published.dyglib import dyglib
from streamlp.evaluation.published.tgb import tgb
from streamlp.evaluation.results import Evaluation
from streamlp.evaluation.segments import rank_in_segments
from streamlp.horizon import HorizonPredictor
from streamlp.io.reading import MessageLog, read_log
from streamlp.model.predictor import LinkPredictor
from streamlp.parallel.jobs import Mapper
from streamlp.stream.times import Duration, duration

PUBLISHED = {"dyglib": dyglib, "tgb": tgb}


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
    may spend on the part, in millions of candidates. `horizon` is how long the "horizon" protocol
    gives a pair to link: a `HorizonPredictor`'s own, or else 7 days. With a `mapper`, which works
    as `map` does, "next" shares out its ranking as so many time `segments`, with the same result.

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
    if protocol == "horizon" or isinstance(model, HorizonPredictor):
        length = "7d" if horizon is None else horizon
        return within_horizon(model, log, length, part, frozen, watcher)
    if protocol in PUBLISHED:
        return PUBLISHED[protocol](model, Benchmark(log.messages(), part, seed), frozen, watcher)
    chosen = plan(model, log, part=part, frozen=frozen, seed=seed, budget=budget)
    if mapper:
        return summarise(rank_in_segments(model, log, chosen, mapper, segments, watcher), chosen)
    ranks = rank_segment(model, log, chosen, watcher=watcher, threads=os.cpu_count() or 1)
    return summarise(ranks, chosen)


def freezes(protocol: str, frozen: bool | None) -> bool:
    return protocol in PUBLISHED if frozen is None else bool(frozen)


def needs_self_links(protocol: str, log: MessageLog) -> bool:
    """The published protocols score messages to oneself, where a log has any."""
    return protocol in PUBLISHED and any((batch.src == batch.dst).any() for batch in log.batches())


def protocol_for(model: LinkPredictor | HorizonPredictor | None, protocol: str | None) -> str:
    """The one that was asked for, if it applies to this model, or else the model's default."""
    if protocol not in (None, "next", "horizon", *PUBLISHED):
        raise ValueError(f"protocol must be next, horizon, dyglib or tgb, not {protocol!r}")
    if not isinstance(model, HorizonPredictor):
        return protocol or "next"
    if protocol not in (None, "horizon"):
        raise ValueError(
            f"the {protocol} protocol scores messages' destinations, which takes a LinkPredictor; "
            'a HorizonPredictor is evaluated with protocol="horizon"'
        )
    return "horizon"
