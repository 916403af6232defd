"""The graph as sparse matrices, and linear algebra on them within a budget of work."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import scipy  # which loads its sparse parts, a slow import, only when they are first used

from streamlp.compiled import Array
from streamlp.graph.schema import Graph
from streamlp.measures.parameters import OverBudget

Product = Callable[[Array], Array]  # a symmetric matrix, as what it does to a vector

_TOLERANCE = 1e-12
_NO_LIMIT = 2**31 - 1  # on iterations: the budget ends them


class Matrices:
    """Sized by the highest linked node, so that rounding never depends on spare capacity."""

    def __init__(self, graph: Graph, budget: float) -> None:
        self._budget, self._entries = budget, 2 * int(graph.totals["links"][0])
        if self._entries > budget:
            raise OverBudget
        self._pairs = graph.pairs[: graph.totals["pairs"][0]]
        self._is_link = self._pairs["low"] != self._pairs["high"]
        low, high = self._pairs["low"][self._is_link], self._pairs["high"][self._is_link]
        self._rows, self._columns = np.concatenate([low, high]), np.concatenate([high, low])
        self.size = int(high.max(initial=-1)) + 1
        self._shape = (self.size, self.size)
        self.degrees = graph.nodes["degree"][: self.size]

    @cached_property
    def adjacency(self) -> Any:
        """A: 1 for each link, both ways round."""
        places = (self._rows, self._columns)
        return scipy.sparse.coo_array((np.ones(self._entries), places), self._shape)

    @cached_property
    def counts(self) -> Any:
        """X: the number of messages from each row's node to each column's."""
        up, down = (self._pairs[way]["count"][self._is_link] for way in ("up", "down"))
        counts = np.concatenate([up, down])
        sent = np.flatnonzero(counts)
        places = (self._rows[sent], self._columns[sent])
        return scipy.sparse.coo_array((counts[sent].astype(np.float64), places), self._shape)

    def unit(self, node: int) -> Array:
        vector = np.zeros(self.size)
        vector[node] = 1
        return vector

    def metered(self, product: Product) -> Product:
        """The product, refusing once it has visited more links than the budget allows."""
        spent = 0

        def multiply(vector: Array) -> Array:
            nonlocal spent
            spent += self._entries
            if spent > self._budget:
                raise OverBudget
            return product(vector)

        return multiply

    def series(self, product: Product, decay: float, start: Array) -> Array:
        """Σ (decay · P)^l · start over all l ≥ 0, by conjugate gradients. It must converge."""
        system = self._operator(lambda vector: vector - decay * product(vector))
        total, _ = scipy.sparse.linalg.cg(system, start, rtol=_TOLERANCE, maxiter=_NO_LIMIT)
        return np.maximum(total, 0)

    def radius(self, product: Product) -> float:
        """ρ: the largest eigenvalue."""
        [radius] = scipy.sparse.linalg.eigsh(
            self._operator(product),
            k=1,
            which="LA",
            v0=np.ones(self.size),
            ncv=min(self.size, 12),
            tol=_TOLERANCE**0.5,  # an eigenvalue's error is the square of its vector's
            maxiter=_NO_LIMIT,
            return_eigenvectors=False,
            rng=0,
        )
        return float(radius)

    def _operator(self, product: Product) -> Any:
        return scipy.sparse.linalg.LinearOperator(self._shape, self.metered(product), dtype=float)
