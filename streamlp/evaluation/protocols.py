"""One entrance to every protocol."""

from typing import Any

from streamlp.evaluation.feed import NOBODY, Watcher
from streamlp.evaluation.horizon import within_horizon
from streamlp.evaluation.next_message import DEFAULT_BUDGET, next_message
from streamlp.evaluation.published.dyglib import dyglib
from streamlp.evaluation.published.tgb import tgb
from streamlp.evaluation.results import Evaluation
from streamlp.evaluation.segments import in_segments
from streamlp.horizon import HorizonPredictor
from streamlp.io.reading import read_log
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
    options: dict[str, Any] = {"part": part, "watcher": watcher}
    if model.frozen and frozen is False:
        raise ValueError("the model is frozen, so it cannot go on learning")
    if model.frozen or frozen is not None:
        options["frozen"] = model.frozen or frozen
    if protocol == "horizon" or isinstance(model, HorizonPredictor):
        return within_horizon(model, log, "7d" if horizon is None else horizon, **options)
    options["seed"] = model.seed % 2**64
    if mapper:
        return in_segments(model, log, mapper, segments, budget=budget, **options)
    if protocol == "next":
        return next_message(model, log, budget=budget, **options)
    return PUBLISHED[protocol](model, log.messages(), **options)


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
