"""Counts that take in the messages that still wait."""

import numpy as np

from streamlp.compiled import Array, kernel
from streamlp.graph.links import find_pair, is_known
from streamlp.graph.schema import NONE, Graph


def count_links(graph: Graph, waiting: Array) -> int:
    """Linked pairs, whatever the direction, as they will be once `waiting` is applied."""
    links = int(graph.totals["links"][0])
    if len(waiting):
        low, high = np.sort([waiting["src"], waiting["dst"]], axis=0).astype(np.int64)
        links += _count_new(graph, np.unique((low << 32 | high)[low != high]))
    return links


@kernel
def _count_new(graph: Graph, pairs: Array) -> int:
    count = 0
    for ends in pairs:
        a, b = ends >> 32, ends & 0xFFFFFFFF
        count += not (is_known(graph, a) and is_known(graph, b)) or find_pair(graph, a, b) == NONE
    return count
