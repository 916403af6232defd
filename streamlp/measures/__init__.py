"""The similarity measures of two nodes, computed on the live graph when they are asked for."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from streamlp.compiled import Array
from streamlp.graph.schema import Graph
from streamlp.measures.catalogue import GLOBAL, MEASURES, SETS, expand, terms_of
from streamlp.measures.neighbourhood import as_known
from streamlp.measures.pairs import EVERY_NEIGHBOUR, Pairs
from streamlp.measures.parameters import Diverges, OverBudget, Parameters

Names = str | Iterable[str]

_NEIGHBOURS_AT_A_TIME = 2**20


class Measures:
    """A choice of measures, with their parameters.

    Args:
        reach: Look at only this many of a node's newest neighbours, and give NaN for a global
            measure that is over budget or diverges. By default all is exact, or refused.
    """

    def __init__(
        self, names: Names, parameters: dict[str, Any], reach: int = EVERY_NEIGHBOUR
    ) -> None:
        self.names = expand(terms_of(names), SETS, MEASURES)
        self.parameters = Parameters.of(parameters)
        self.reach = reach
        if self.parameters.max_length is None and {"katz_gf", "katz_gf_t"} & set(self.names):
            raise ValueError("katz_gf and katz_gf_t need a max_length")

    def of(self, graph: Graph, queries: Array) -> Array:
        """Values [measure, query] for MESSAGE records, none of them before the graph's time."""
        pairs = Pairs(graph, as_known(graph, queries), self.parameters, self.reach)
        values = np.empty((len(self.names), len(queries)))
        for place, part in _parts(pairs):
            for row, name in enumerate(self.names):
                if name not in GLOBAL:
                    values[row, place] = MEASURES[name](part)
        for row, name in enumerate(self.names):
            if name in GLOBAL:
                values[row] = _global_measure(name, pairs)
        return values


def _parts(pairs: Pairs) -> Iterator[tuple[slice, Pairs]]:
    """The pairs, in runs whose common neighbours take little memory."""
    if pairs.most_common.sum() <= _NEIGHBOURS_AT_A_TIME:
        yield slice(None), pairs
        return
    runs = np.cumsum(pairs.most_common) // _NEIGHBOURS_AT_A_TIME
    for start, stop in pairwise([0, *np.flatnonzero(np.diff(runs)) + 1, len(runs)]):
        place = slice(start, stop)
        yield place, Pairs(pairs.graph, pairs.queries[place], pairs.parameters, pairs.reach)


def _global_measure(name: str, pairs: Pairs) -> Array | float:
    try:
        values = MEASURES[name](pairs)
    except Diverges:
        if pairs.is_exact:
            raise
        return np.nan
    if pairs.is_exact and np.isnan(values).any():
        raise OverBudget(
            f"{name} takes more than its budget of {pairs.parameters.budget:,.0f} steps for one "
            "pair; raise `budget`, or ask for less, such as a smaller `max_length`"
        )
    return values
