"""The sample that estimates the softmax's sum over all nodes, and how large it needs to be.

The recent contacts and the newcomer are always summed exactly. The error of the sum is then the
error of the rest times the rest's share, so the sample grows with the square of that share.
"""

import math

from streamlp.compiled import Record, inline, subroutine
from streamlp.compiled.arithmetic import decay, scramble
from streamlp.features.block import SAMPLE, Block
from streamlp.features.context import SenderContext
from streamlp.features.negatives import Sizes, draw, most_drawn, size_for_all
from streamlp.features.rows import add_group
from streamlp.graph import half_lives
from streamlp.graph.schema import CONTACTS, NONE, Graph
from streamlp.graph.update import age

_LEAST_SIZE, _STRAYING_SIZE, _DORMANT_SIZE = 4.0, 50.0, 40.0
_CONTACTS_FACTOR = 2.5
_ALL_RECENT = float(CONTACTS)
FULL_SIZE = 160.0
SAMPLE_ROOM = most_drawn(_CONTACTS_FACTOR * FULL_SIZE) + 1


@subroutine
def add_sample(graph: Graph, context: SenderContext, size: float, block: Block) -> Record:
    """Draw the next group of the block. It depends on the sender, the time and the graph alone."""
    moment, totals = context.moment[0], graph.totals[0]
    for_all = size_for_all(graph.pools[moment.pool].size)
    if for_all <= FULL_SIZE:
        size = for_all  # a small graph is summed exactly
    sizes = Sizes(_ALL_RECENT, _CONTACTS_FACTOR * size, size)
    key = totals.seed if moment.sender == NONE else graph.nodes[moment.sender].key
    drawn = block.candidates[block.fill[0].rows :]
    count = draw(graph, context, sizes, scramble(key, ~totals.messages), drawn)
    return add_group(block, context, SAMPLE, count)


@inline
def size_needed(graph: Graph, moment: Record) -> float:
    strays, dormancy, totals = 1.0, 0.0, graph.totals[0]
    if moment.sender != NONE:
        # After a long silence a sender's habits say little. That is rare among real messages, so
        # a large sample then costs a stream next to nothing.
        sender = graph.nodes[moment.sender]
        silence = age(moment.time, max(sender.sent.last, sender.received.last))
        lately = sender.sent.medium * decay(totals.messages - sender.sent.tick, half_lives.MEDIUM)
        dormancy = math.sqrt(silence / (age(moment.time, sender.born) + 1)) / (1 + 20 * lately)
        strays = sender.strays
    size = _STRAYING_SIZE * strays**2 + _DORMANT_SIZE * dormancy
    return _LEAST_SIZE + size * (1 - totals.newcomer_share) ** 2
