"""The local measures of a sender x and a destination y.

N(x) is the set of x's neighbours in either direction and k(x) its size. Sums run over the common
neighbours z in C = N(x) ∩ N(y). w(x, z) is a link's weight in both directions, to the power of
`alpha`; m = (w(x, z) + w(z, y)) / 2; S(z) is the sum of w over z's links; and r is the sum of the
two recencies. [A] and [B] are the two papers of docs/papers.md.
"""

import numpy as np

from streamlp.compiled import Array
from streamlp.measures.pairs import Pairs


def degree_sender(pairs: Pairs) -> Array:
    """k(x): the number of the sender's neighbours, in either direction.

    >>> from streamlp.model.examples import measured
    >>> measured("degree_sender", "B", "E")
    3.0
    """
    return pairs.x_degree


def degree_receiver(pairs: Pairs) -> Array:
    """k(y): the number of the destination's neighbours, in either direction.

    >>> from streamlp.model.examples import measured
    >>> measured("degree_receiver", "B", "E")
    2.0
    """
    return pairs.y_degree


def mean_degree_sender(pairs: Pairs) -> Array:
    """k̄(x): the mean of the sender's degree in each step of the window. From [B].

    >>> from streamlp.model.examples import measured
    >>> measured("mean_degree_sender", "B", "E")
    1.5
    """
    return pairs.mean_degrees(pairs.x)


def mean_degree_receiver(pairs: Pairs) -> Array:
    """k̄(y): the mean of the destination's degree in each step of the window. From [B].

    >>> from streamlp.model.examples import measured
    >>> measured("mean_degree_receiver", "B", "E")
    1.0
    """
    return pairs.mean_degrees(pairs.y)


def cn(pairs: Pairs) -> Array:
    """Common neighbours: |C|. Newman (2001).

    >>> from streamlp.model.examples import measured
    >>> measured("cn", "B", "E")
    2.0
    """
    return pairs.counts


def jc(pairs: Pairs) -> Array:
    """Jaccard's coefficient: |C| / |N(x) ∪ N(y)|. Liben-Nowell and Kleinberg (2007).

    >>> from streamlp.model.examples import measured
    >>> measured("jc", "B", "E")
    0.6667
    """
    return pairs.counts / np.maximum(pairs.x_degree + pairs.y_degree - pairs.counts, 1)


def pa(pairs: Pairs) -> Array:
    """Preferential attachment: k(x) · k(y). Liben-Nowell and Kleinberg (2007).

    >>> from streamlp.model.examples import measured
    >>> measured("pa", "B", "E")
    6.0
    """
    return pairs.x_degree * pairs.y_degree


def aa(pairs: Pairs) -> Array:
    """Adamic-Adar: Σ 1 / ln k(z). Adamic and Adar (2003).

    >>> from streamlp.model.examples import measured
    >>> measured("aa", "B", "E")
    2.885
    """
    return pairs.sum(1 / np.log(pairs.k))


def ra(pairs: Pairs) -> Array:
    """Resource allocation: Σ 1 / k(z). Zhou, Lü and Zhang (2009).

    >>> from streamlp.model.examples import measured
    >>> measured("ra", "B", "E")
    1.0
    """
    return pairs.sum(1 / pairs.k)


def recency_sender(pairs: Pairs) -> Array:
    """√(24 / (i + 1)), i being the hours since x last sent; 0 if it never has. From [A].

    >>> from streamlp.model.examples import measured
    >>> measured("recency_sender", "B", "E")
    2.828
    """
    return pairs.recency(pairs.x, "sent")


def recency_receiver(pairs: Pairs) -> Array:
    """√(24 / (j + 1)), j being the hours since y last received; 0 if it never has. From [A].

    >>> from streamlp.model.examples import measured
    >>> measured("recency_receiver", "B", "E")
    3.464
    """
    return pairs.recency(pairs.y, "received")


def tcn(pairs: Pairs) -> Array:
    """Temporal common neighbours: Σ (1 + r). From [A].

    >>> from streamlp.model.examples import measured
    >>> measured("tcn", "B", "E")
    14.59
    """
    return pairs.sum(1 + pairs.r)


def taa(pairs: Pairs) -> Array:
    """Temporal Adamic-Adar: Σ (1 + r) / ln k(z). From [A].

    >>> from streamlp.model.examples import measured
    >>> measured("taa", "B", "E")
    21.04
    """
    return pairs.sum((1 + pairs.r) / np.log(pairs.k))


def tra(pairs: Pairs) -> Array:
    """Temporal resource allocation: Σ (1 + r) / k(z). From [A].

    >>> from streamlp.model.examples import measured
    >>> measured("tra", "B", "E")
    7.293
    """
    return pairs.sum((1 + pairs.r) / pairs.k)


def wcn(pairs: Pairs) -> Array:
    """Weighted common neighbours: Σ m. From [A].

    >>> from streamlp.model.examples import measured
    >>> measured("wcn", "B", "E")
    3.0
    """
    return pairs.sum(pairs.m)


def waa(pairs: Pairs) -> Array:
    """Weighted Adamic-Adar: Σ m / ln(1 + S(z)). From [A].

    >>> from streamlp.model.examples import measured
    >>> measured("waa", "B", "E")
    2.153
    """
    return pairs.sum(pairs.m / np.log1p(pairs.strength))


def wra(pairs: Pairs) -> Array:
    """Weighted resource allocation: Σ m / S(z). From [A].

    >>> from streamlp.model.examples import measured
    >>> measured("wra", "B", "E")
    1.0
    """
    return pairs.sum(pairs.m / pairs.strength)


def wtcn(pairs: Pairs) -> Array:
    """Weighted temporal common neighbours: Σ (m + r). From [A].

    >>> from streamlp.model.examples import measured
    >>> measured("wtcn", "B", "E")
    15.59
    """
    return pairs.sum(pairs.m + pairs.r)


def wtaa(pairs: Pairs) -> Array:
    """Weighted temporal Adamic-Adar: Σ (m + r) / ln(1 + S(z)). From [A].

    >>> from streamlp.model.examples import measured
    >>> measured("wtaa", "B", "E")
    11.79
    """
    return pairs.sum((pairs.m + pairs.r) / np.log1p(pairs.strength))


def wtra(pairs: Pairs) -> Array:
    """Weighted temporal resource allocation: Σ (m + r) / S(z). From [A].

    >>> from streamlp.model.examples import measured
    >>> measured("wtra", "B", "E")
    5.719
    """
    return pairs.sum((pairs.m + pairs.r) / pairs.strength)


def cngf(pairs: Pairs) -> Array:
    """Common neighbours' guidance: Σ φ(z) / ln k(z). From [B].

    φ(z) is z's degree in the subgraph induced by x, y and C.

    >>> from streamlp.model.examples import measured
    >>> measured("cngf", "B", "E")
    5.771
    """
    return pairs.sum(pairs.guidances(moving=False))


def cngf_t(pairs: Pairs) -> Array:
    """`cngf` with moving averages: Σ φ̄(z) / ln max(k̄(z), 2). From [B].

    The subgraph is taken from the links that were active within the window.

    >>> from streamlp.model.examples import measured
    >>> measured("cngf_t", "B", "E")
    2.885
    """
    return pairs.sum(pairs.guidances(moving=True))
