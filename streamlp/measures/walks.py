"""The global measures that count walks. One sparse computation serves all of a sender's pairs."""

from collections.abc import Callable

import numpy as np

from streamlp.compiled import Array
from streamlp.measures.matrices import Matrices
from streamlp.measures.pairs import Pairs
from streamlp.measures.parameters import Diverges, OverBudget

Row = Callable[[int], Array]  # from a sender to its measure with every node


def katz(pairs: Pairs) -> Array:
    """Σ β^l × the number of walks of length l from x to y, up to `max_length`. Katz (1953).

    With `max_length=None` it is the whole series, which needs β < 1 / ρ(A).

    >>> from streamlp.model.examples import measured
    >>> measured("katz", "B", "E", beta=0.1)
    0.021
    """
    beta, max_length = pairs.parameters.beta, pairs.parameters.max_length

    def prepare(matrices: Matrices) -> Row:
        def hop(vector: Array) -> Array:
            return matrices.adjacency @ vector

        def first_terms(sender: int) -> Array:
            multiply, walks, total = matrices.metered(hop), matrices.unit(sender), np.zeros(1)
            for _ in range(max_length or 0):
                walks = beta * multiply(walks)
                total = total + walks
            return total

        if max_length is not None:
            return first_terms
        _refuse_divergence("beta", beta, matrices.radius(hop))
        return lambda sender: matrices.series(hop, beta, beta * hop(matrices.unit(sender)))

    return _by_sender(pairs, prepare)


def rwr(pairs: Pairs) -> Array:
    """Random walk with restart: q(x→y) + q(y→x). Tong, Faloutsos and Pan (2006).

    q(x→y) is the share of its time that a walk spends at y, if at each hop it goes back to x with
    probability `restart`, and otherwise to any neighbour alike.

    >>> from streamlp.model.examples import measured
    >>> measured("rwr", "B", "E")
    0.37
    """
    restart = pairs.parameters.restart

    def prepare(matrices: Matrices) -> Row:
        # Scaled by √k on both sides, a hop is symmetric; and q(y→x) · k(y) = q(x→y) · k(x).
        roots = np.sqrt(np.maximum(matrices.degrees, 1))

        def hop(vector: Array) -> Array:
            return matrices.adjacency @ (vector / roots) / roots

        def row(sender: int) -> Array:
            visits = matrices.series(hop, 1 - restart, restart * matrices.unit(sender))
            return visits * (roots / roots[sender] + roots[sender] / roots)

        return row

    return _by_sender(pairs, prepare)


def neumann(pairs: Pairs) -> Array:
    """The Neumann kernel: K̂[x, y] + M̂[x, y]. Kandola, Shawe-Taylor and Cristianini (2002).

    X holds the message counts, K = XᵀX, M = XXᵀ, K̂ = K(I − γK)⁻¹, and M̂ likewise. It needs
    γ < 1 / ρ(K), and by default takes half of that.

    >>> from streamlp.model.examples import measured
    >>> measured("neumann", "B", "E")
    2.157
    """

    def prepare(matrices: Matrices) -> Row:
        counts, transposed = matrices.counts, matrices.counts.T
        products = (lambda v: transposed @ (counts @ v), lambda v: counts @ (transposed @ v))
        radius = matrices.radius(products[0])
        gamma = 0.5 / radius if pairs.parameters.gamma is None else pairs.parameters.gamma
        _refuse_divergence("gamma", gamma, radius)

        def row(sender: int) -> Array:
            unit = matrices.unit(sender)
            by_senders, by_destinations = (matrices.series(p, gamma, p(unit)) for p in products)
            return by_senders + by_destinations

        return row

    return _by_sender(pairs, prepare)


def _by_sender(pairs: Pairs, prepare: Callable[[Matrices], Row]) -> Array:
    """Look each pair up in its sender's row. What is over budget is NaN."""
    values = np.zeros(len(pairs.x))
    asked = np.flatnonzero((pairs.x != pairs.y) & (pairs.x_degree > 0) & (pairs.y_degree > 0))
    if not len(asked):
        return values
    values[asked] = np.nan
    try:
        row = prepare(Matrices(pairs.graph, pairs.parameters.budget))
    except OverBudget:
        return values
    asked = asked[np.argsort(pairs.x[asked], kind="stable")]
    for places in np.split(asked, np.flatnonzero(np.diff(pairs.x[asked])) + 1):
        try:
            values[places] = row(pairs.x[places[0]])[pairs.y[places]]
        except OverBudget:
            if pairs.is_exact:
                break
    return values


def _refuse_divergence(name: str, decay: float, radius: float) -> None:
    if decay * radius >= 1 - 1e-9:
        limit = 1 / radius
        raise Diverges(f"{name}={decay:g} diverges: on this graph it must be below {limit:.6g}")
