"""One entrance to every protocol."""

from typing import Any

from streamlp.evaluation.dyglib import dyglib
from streamlp.evaluation.feed import NOBODY, Watcher
from streamlp.evaluation.horizon import within_horizon
from streamlp.evaluation.next_message import DEFAULT_BUDGET, next_message
from streamlp.evaluation.results import Evaluation
from streamlp.evaluation.segments import in_segments
from streamlp.evaluation.tgb import tgb
from streamlp.jobs import Mapper
from streamlp.predictor import LinkPredictor
from streamlp.reading import read_log
from streamlp.times import Duration

_PUBLISHED = {"dyglib": dyglib, "tgb": tgb}


def evaluate(
    source: Any,
    model: LinkPredictor | None = None,
    *,
    protocol: str = "next",
    part: str = "test",
    frozen: bool | None = None,
    budget: float = DEFAULT_BUDGET,
    horizon: Duration = "7d",
    watcher: Watcher = NOBODY,
    mapper: Mapper | None = None,
    segments: int = 8,
) -> Evaluation:
    """Replays a message log through a model, scoring each message before it is learned.

    `source` is anything that `streamlp.reading.read_log` takes or returns. `model` is left
    trained on the stream up to the end of `part` ("test" or "validation"); its seed also draws
    the samples. `frozen` stops the classifier's learning for that part, which by default the
    "dyglib" and "tgb" protocols do and "next" does not. `budget` is the ranking work that "next"
    may spend on the part, in millions of candidates. `horizon` is how long the "horizon" protocol
    gives a pair to link. With a `mapper`, which works as `map` does, "next" shares out its ranking
    as so many time `segments`, and gives the same result.

    >>> from streamlp.simulation import simulate
    >>> result = evaluate(simulate(3000))
    >>> result.metrics["mrr"] > result.rivals["popularity"]["mrr"]
    True
    """
    if protocol not in ("next", "horizon", *_PUBLISHED):
        raise ValueError(f"protocol must be next, horizon, dyglib or tgb, not {protocol!r}")
    if mapper and protocol != "next":
        raise ValueError(f"only the next protocol can be cut into segments, not {protocol}")
    log = read_log(source)
    if model is None:
        model = LinkPredictor(self_links=protocol in _PUBLISHED)
    options: dict[str, Any] = {"part": part, "watcher": watcher}
    if model.frozen and frozen is False:
        raise ValueError("the model is frozen, so it cannot go on learning")
    if model.frozen or frozen is not None:
        options["frozen"] = model.frozen or frozen
    if protocol == "horizon":
        return within_horizon(model, log, horizon, **options)
    options["seed"] = model.seed % 2**64
    if mapper:
        return in_segments(model, log, mapper, segments, budget=budget, **options)
    if protocol == "next":
        return next_message(model, log, budget=budget, **options)
    return _PUBLISHED[protocol](model, log.messages(), **options)
