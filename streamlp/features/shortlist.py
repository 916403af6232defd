"""Which nodes are worth scoring for a recommendation."""

import numpy as np

from streamlp.compiled import Array, inline, kernel
from streamlp.features.block import CANDIDATE
from streamlp.features.context import SenderContext, enter, leave, pair_with
from streamlp.features.negatives import Sizes, draw, most_drawn
from streamlp.graph.links import is_known
from streamlp.graph.schema import NONE, Graph

_FEW = 256  # among so few, every node is scored
_SAMPLE_SIZE = 30.0
_SIZE_PER_PLACE = 4.0
_LEAST_CHANCE = 0.2  # a node that is drawn against longer odds is hardly ever among the best
_NEW_ONLY_FACTOR = 5  # times as much, since the best strangers stand out less than contacts do


def all_destinations(graph: Graph) -> Array:
    """The known nodes that a message could go to, in order of arrival."""
    pool = int(graph.totals["bipartite"][0])
    return graph.members[: graph.pools["size"][pool], pool].copy()


def shortlists(
    graph: Graph, context: SenderContext, senders: Array, k: int, new_only: bool
) -> tuple[Array, Array]:
    """For each sender, the nodes of highest proposal density.

    Each list has at least k, if there are that many. Returns their sizes, and all their nodes.
    """
    known = int(graph.pools["size"][int(graph.totals["bipartite"][0])])
    size = _SAMPLE_SIZE + _SIZE_PER_PLACE * min(int(k), known)
    size *= _NEW_ONLY_FACTOR if new_only else 1
    if known <= _FEW:
        size = max(size, 2.0 * known)
    return _at_least(graph, context, senders, min(k, known), bool(new_only), size, known)


def _at_least(
    graph: Graph,
    context: SenderContext,
    senders: Array,
    k: int,
    new_only: bool,
    size: float,
    known: int,
) -> tuple[Array, Array]:
    drawn = np.empty(most_drawn(size) + len(context.nearby), CANDIDATE)
    sizes = np.empty(len(senders), np.int64)
    nodes = np.empty(len(senders) * min(len(drawn), known), np.int32)
    total, least = _gather_all(graph, context, senders, size, new_only, drawn, sizes, nodes)
    if least >= k or size >= 2 * known:  # at that sample size, every node is drawn
        return sizes, nodes[:total]
    lists = np.split(nodes[:total], sizes.cumsum()[:-1])
    for i in np.flatnonzero(sizes < k).tolist():
        [sizes[i]], lists[i] = _at_least(
            graph, context, senders[i : i + 1], k, new_only, 4 * size, known
        )
    return sizes, np.concatenate(lists)


@kernel
def _gather_all(
    graph: Graph,
    context: SenderContext,
    senders: Array,
    size: float,
    new_only: bool,
    drawn: Array,
    sizes: Array,
    nodes: Array,
) -> tuple[int, int]:
    """Fills `sizes` and `nodes`, and returns the sum and the least of the sizes."""
    total, least = 0, len(drawn)
    for i in range(len(senders)):
        enter(graph, context, np.int64(senders[i]), 0.0)  # who is drawn does not depend on the time
        sizes[i] = 0
        for position in range(_gather(graph, context, size, drawn)):
            if _is_wanted(graph, context, np.int64(drawn[position].node), new_only):
                nodes[total + sizes[i]] = drawn[position].node
                sizes[i] += 1
        total, least = total + sizes[i], min(least, sizes[i])
    leave(graph, context)
    return total, least


@inline
def _gather(graph: Graph, context: SenderContext, size: float, drawn: Array) -> int:
    """The likely part of a sample, and the first nearby nodes, each once."""
    moment, count = context.moment[0], 0
    nearest = min(moment.nearby, int(2 * size))
    for position in range(
        draw(graph, context, Sizes(size, size, size), graph.totals[0].seed, drawn)
    ):
        node, chance = drawn[position].node, drawn[position].chance
        drawn[count].node = node
        count += chance >= _LEAST_CHANCE and not 0 < context.marks[node].nearby <= nearest
    for position in range(nearest):
        drawn[count].node = context.nearby[position]
        count += graph.nodes[context.nearby[position]].pool == moment.pool
    return count


@inline
def _is_wanted(graph: Graph, context: SenderContext, node: int, new_only: bool) -> bool:
    if not is_known(graph, node):
        return False
    if node == context.moment[0].sender:
        return bool(graph.totals[0].self_links) and not new_only
    return not new_only or pair_with(graph, context, node) == NONE
