"""Which nodes are worth scoring for a recommendation."""

import numpy as np

from streamlp.compiled import Array, kernel
from streamlp.features.block import CANDIDATE
from streamlp.features.context import SenderContext, enter, leave
from streamlp.features.negatives import Sizes, draw, most_drawn
from streamlp.graph.links import find_pair, is_known
from streamlp.graph.schema import NONE, Graph

_FEW = 256  # among so few, every node is scored
_SAMPLE_SIZE = 30.0
_SIZE_PER_PLACE = 4.0
_NEW_ONLY_FACTOR = 5  # times as much, since the best strangers stand out less than contacts do


def all_destinations(graph: Graph) -> Array:
    """The known nodes that a message could go to, in order of arrival."""
    pool = int(graph.totals["bipartite"][0])
    return graph.members[: graph.pools["size"][pool], pool].copy()


def shortlist(graph: Graph, context: SenderContext, sender: int, k: int, new_only: bool) -> Array:
    """The nodes of highest density and a sample of the rest. At least k, if there are that many."""
    known = int(graph.pools["size"][int(graph.totals["bipartite"][0])])
    size = _SAMPLE_SIZE + _SIZE_PER_PLACE * min(int(k), known)
    size *= _NEW_ONLY_FACTOR if new_only else 1
    if known <= _FEW:
        size = max(size, 2.0 * known)
    while True:
        drawn = np.empty(most_drawn(size) + len(context.nearby), CANDIDATE)
        count = _gather(graph, context, int(sender), size, bool(new_only), drawn)
        nodes = np.unique(drawn["node"][:count])
        if len(nodes) >= k or size >= 2 * known:  # at that sample size, every node is drawn
            return nodes
        size *= 4


@kernel
def _gather(
    graph: Graph, context: SenderContext, src: int, size: float, new_only: bool, drawn: Array
) -> int:
    enter(graph, context, src, 0.0)  # who is drawn does not depend on the time
    sender = context.moment[0].sender
    count = draw(graph, context, Sizes(size, size, size), graph.totals[0].seed, drawn)
    for position in range(min(context.moment[0].nearby, int(2 * size))):
        drawn[count].node = context.nearby[position]
        count += graph.nodes[context.nearby[position]].pool == context.moment[0].pool
    leave(graph, context)

    kept = 0
    for position in range(count):
        node = np.int64(drawn[position].node)
        if not is_known(graph, node):
            continue
        if node == sender:
            is_wanted = graph.totals[0].self_links and not new_only
        else:
            is_wanted = not new_only or sender == NONE or find_pair(graph, sender, node) == NONE
        drawn[kept].node = node
        kept += is_wanted
    return kept
