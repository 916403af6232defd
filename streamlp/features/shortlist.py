"""Which nodes are worth scoring for a recommendation."""

import numpy as np

from streamlp.block import CANDIDATE
from streamlp.compiled import Array, kernel
from streamlp.features.rivals import draw, most_drawn
from streamlp.features.stage import Stage
from streamlp.features.viewpoint import enter, leave
from streamlp.graph.links import find_pair, is_known
from streamlp.graph.records import NONE, Graph

_FEW = 256  # among so few, every node is scored
_EFFORT = 30.0
_EFFORT_PER_PLACE = 4.0
_NEW_ONLY_EFFORT = 5  # times as much, since the best strangers stand out less than contacts do


def all_destinations(graph: Graph) -> Array:
    """The known nodes that a message could go to, in order of arrival."""
    pool = int(graph.totals["bipartite"][0])
    return graph.members[: graph.pools["size"][pool], pool].copy()


def shortlist(stage: Stage, sender: int, time: float, k: int, new_only: bool) -> Array:
    """The most prominent nodes and a sample of the rest. At least k, if there are that many."""
    graph = stage.graph
    known = int(graph.pools["size"][int(graph.totals["bipartite"][0])])
    effort = _EFFORT + _EFFORT_PER_PLACE * min(k, known)
    effort *= _NEW_ONLY_EFFORT if new_only else 1
    if known <= _FEW:
        effort = max(effort, 2 * known)
    while True:
        drawn = np.empty(most_drawn(effort) + len(stage.viewpoint.nearby), CANDIDATE)
        nodes = np.unique(drawn["node"][: _gather(stage, sender, time, effort, new_only, drawn)])
        if len(nodes) >= k or effort >= 2 * known:  # at that effort, every node is drawn
            return nodes
        effort *= 4


@kernel
def _gather(
    stage: Stage, src: int, time: float, effort: float, new_only: bool, drawn: Array
) -> int:
    graph, view = stage.graph, stage.viewpoint
    enter(graph, view, src, time)
    sender = view.moment[0].sender
    count = draw(graph, view, effort, graph.totals[0].seed, drawn)
    for position in range(min(view.moment[0].nearby, int(2 * effort))):
        drawn[count].node = view.nearby[position]
        count += graph.nodes[view.nearby[position]].pool == view.moment[0].pool
    leave(graph, view)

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
