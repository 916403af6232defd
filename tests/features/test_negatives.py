"""Learning and normalising are unbiased only if each node is drawn as often as is stated."""

import numpy as np
import pytest

from streamlp.compiled import kernel
from streamlp.compiled.arithmetic import scramble
from streamlp.features.block import CANDIDATE
from streamlp.features.context import enter, leave
from streamlp.features.negatives import Sizes, assess, draw, most_drawn
from streamlp.features.shortlist import all_destinations
from streamlp.graph.schema import NONE
from tests.streams import new_model

DRAWS = 20_000


@kernel
def tally(graph, context, sender, sizes, drawn, counts, last_drawn, stated):
    """Fill in `counts` and `stated` by node, the newcomer last. Returns the largest draw's size."""
    enter(graph, context, sender, graph.totals[0].last)
    for node in range(-1, len(stated) - 1):
        assess(graph, context, node, sizes, drawn[0])
        stated[node] = drawn[0].chance
    largest = 0
    for trial in range(1, DRAWS + 1):
        size = draw(graph, context, sizes, scramble(np.uint64(1), trial), drawn)
        largest = max(largest, size)
        for candidate in drawn[:size]:
            if last_drawn[candidate.node] == trial:
                raise AssertionError("drawn twice")
            if candidate.chance != stated[candidate.node]:
                raise AssertionError("drawn with another chance")
            last_drawn[candidate.node] = trial
            counts[candidate.node] += 1
    leave(graph, context)
    return largest


@pytest.mark.parametrize("kind", ["directed", "bipartite", "self_links"])
@pytest.mark.parametrize("sizes", [[0.5] * 3, [1.0] * 3, [16.0, 30.0, 12.0], [96.0] * 3], ids=str)
@pytest.mark.parametrize("sender", [0, 150, "stranger"], ids=["hub", "quiet", "stranger"])
def test_nodes_are_drawn_with_their_stated_chances(kind, sizes, sender):
    random, model = np.random.default_rng(0), new_model(kind)
    src, dst = (random.random((2, 4000)) ** 3 * 400).astype(int)
    model.learn_many(src, dst, np.arange(4000))
    model.close_timestamp()
    model.forget(7, "dst")
    graph, context = model.inspect().graph, model._caught_up().state.context
    number = model.ids.number(sender)
    drawn = np.zeros(2 * most_drawn(max(sizes)), CANDIDATE)
    counts, last_drawn, stated = np.zeros((3, model.n_nodes + 1))
    largest = tally(graph, context, number, Sizes(*sizes), drawn, counts, last_drawn, stated)
    assert largest <= len(drawn) / 2

    legal = [n for n in all_destinations(graph) if n != number or kind == "self_links"] + [NONE]
    assert counts[legal].sum() == counts.sum()
    shares, stated = counts[legal] / DRAWS, stated[legal]
    noise = np.sqrt(stated * (1 - stated) / DRAWS)
    assert (abs(shares - stated) <= 5 * noise + 0.02 * stated).all()
    assert (shares / stated).mean() == pytest.approx(1, abs=0.03)
