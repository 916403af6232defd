"""The global measures that weigh each simple path by the guidance of its nodes."""

import numpy as np

from streamlp.compiled import Array
from streamlp.measures.pairs import Pairs
from streamlp.measures.paths import Terms, empty_search, guide_paths


def katz_gf(pairs: Pairs) -> Array:
    """Σ β^l × Σ φ(z) / ln k(z), over simple paths from x to y and their inner nodes z. From [B].

    l is a path's length, at most `max_length`, and φ(z) is z's degree in the subgraph induced by
    the nodes of all those paths.

    >>> from streamlp.model.examples import measured
    >>> measured("katz_gf", "B", "E", beta=0.1)
    0.05771
    """
    return _guided(pairs, moving=False)


def katz_gf_t(pairs: Pairs) -> Array:
    """`katz_gf` with φ̄ and k̄, on the links that were active within the window. From [B].

    >>> from streamlp.model.examples import measured
    >>> measured("katz_gf_t", "B", "E", beta=0.1)
    0.02885
    """
    return _guided(pairs, moving=True)


def _guided(pairs: Pairs, moving: bool) -> Array:
    given = pairs.parameters
    assert given.max_length is not None
    beta, length, budget = float(given.beta), int(given.max_length), float(given.budget)
    terms = Terms(moving, beta, length, budget, gives_up=pairs.is_exact)
    values = np.zeros(len(pairs.queries))
    guide_paths(pairs.graph, pairs.queries, terms, empty_search(len(pairs.graph.nodes)), values)
    return values
