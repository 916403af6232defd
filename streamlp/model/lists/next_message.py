"""What a `LinkPredictor` makes its lists from."""

from functools import partial

import numpy as np

from streamlp.features.shortlist import shortlists
from streamlp.model.alongside import Alongside
from streamlp.model.engine import Engine, numbered
from streamlp.model.ids import Id, Ids
from streamlp.model.inspector import Inspector
from streamlp.model.lists import Recommender
from streamlp.model.loop import DESCRIBE, NORMALISE


def recommender(
    engine: Engine, ids: Ids, time: float, new_only: bool, typed: list[Id]
) -> Recommender:
    """Of the next message's destinations or, with recipients `typed`, of further ones."""

    def fork() -> Recommender:
        return recommender(engine.reader(), ids, time, new_only, typed)

    of_many = partial(shortlists, engine.graph, engine.state.context, new_only=new_only)
    plain = Recommender(
        Inspector(engine, ids),
        shortlist=lambda sender, count: of_many(np.array([sender], np.int32), count)[1],
        score=lambda src, dst: engine.answer(numbered(src, dst, time), DESCRIBE | NORMALISE),
        new_only=new_only,
        shortlists=of_many,
        fork=fork if engine.suits_threads else None,
    )
    if not typed:
        return plain
    given = Alongside(engine, ids, typed)
    return Recommender(
        plain.view,
        shortlist=given.widened(plain.shortlist, time, new_only),
        score=lambda src, dst: given.scores(numbered(src, dst, time)),
        new_only=new_only,
        typed=typed,
    )
