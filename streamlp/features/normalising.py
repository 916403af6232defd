"""The sample that estimates the softmax's sum over all nodes, and how large it needs to be.

The recent contacts and the newcomer are always summed exactly. The error of the sum is then the
error of the rest times the rest's share, so the sample grows with the square of that share: the
sender's own, times the stream's. It is smaller while the regression of `classifiers/softmax.py`
has lately seen the graph as it is.
"""

import math

import numpy as np

from streamlp.compiled import Record, inline, subroutine
from streamlp.compiled.arithmetic import decay, scramble
from streamlp.features.block import CALIBRATE, SAMPLE, Block
from streamlp.features.context import SenderContext, enter, recent_contacts
from streamlp.features.negatives import Sizes, draw, most_drawn, size_for_all
from streamlp.features.rows import add_group, write_destinations
from streamlp.graph import half_lives
from streamlp.graph.schema import CONTACTS, NONE, Graph
from streamlp.graph.update import age, destination_pool

MOST_EXACT = 95  # a pool of up to so many nodes is summed exactly
FULL_SIZE = 160.0  # enough for that
# The smallest that keep well over 95 sums in 100 within 20%, on streams of every kind.
_BASE_SIZE, _STRAYING_SIZE, _DORMANT_SIZE, _SIZE_SAVED = 4.0, 60.0, 60.0, 26.0
_LEAST_SIZE, _QUIET_SIZE = 1.5, 18.0
_CONTACTS_FACTOR = 2.5
_ALL_RECENT = float(CONTACTS)
SAMPLE_ROOM = most_drawn(_CONTACTS_FACTOR * FULL_SIZE) + 1

_CALIBRATING_SIZE = 28.0
_FIRST_CALIBRATIONS = 64
_FIRST_PERIOD, _PERIOD, STALE = 32, 128, 512  # messages
_LONG_GAP = 32  # times the usual one


@inline
def add_destinations_sample(graph: Graph, context: SenderContext, block: Block) -> Record:
    moment, totals = context.moment[0], graph.totals[0]
    strays, quiet, dormancy = 1.0, 0.0, 0.0
    if moment.sender != NONE:
        # The habits of a sender that seldom writes, or has long been silent, say little. It sends
        # few of a stream's messages, so a larger sample for it costs little.
        sender = graph.nodes[moment.sender]
        silence = age(moment.time, max(sender.sent.last, sender.received.last))
        lately = sender.sent.medium * decay(totals.messages - sender.sent.tick, half_lives.MEDIUM)
        strays, quiet = sender.strays, 1 / (1 + lately * graph.pools[0].size / 100)
        dormancy = quiet * math.sqrt(silence / (age(moment.time, sender.born) + 1))
    trust = 1 - dormancy if _is_calibrated(graph, moment.time) else 0.0
    size = _STRAYING_SIZE * strays * (1 - totals.recent_share) + _DORMANT_SIZE * dormancy
    size = _BASE_SIZE + size * (1 - totals.newcomer_share) ** 2
    size = max(size - _SIZE_SAVED * trust * (1 - strays) ** 2, _LEAST_SIZE + _QUIET_SIZE * quiet)
    if moment.sender == NONE and not trust:
        size = FULL_SIZE  # all unknown senders of a timestamp share it, and so share its error
    group = add_sample(graph, context, size, block)
    group.trust = trust
    return group


@inline
def calibrate(
    graph: Graph, context: SenderContext, message: Record, tick: int, block: Block
) -> None:
    """Now and then, write a sample for the regression to learn from."""
    totals = graph.totals[0]
    period = _FIRST_PERIOD if totals.calibrations < _FIRST_CALIBRATIONS else _PERIOD
    if tick % period == 0 and graph.pools[destination_pool(graph)].size > MOST_EXACT:
        enter(graph, context, np.int64(message.src), message.time)
        group = add_sample(graph, context, _CALIBRATING_SIZE, block)
        group.kind, group.trust = CALIBRATE, 1
        write_destinations(graph, context, group, block)
        totals.calibrations += 1
        totals.calibrated = totals.messages


@subroutine
def add_sample(graph: Graph, context: SenderContext, size: float, block: Block) -> Record:
    """Draw the next group of the block. It depends on the sender, the time and the graph alone."""
    moment, totals = context.moment[0], graph.totals[0]
    if graph.pools[moment.pool].size <= MOST_EXACT:
        size = size_for_all(graph.pools[moment.pool].size)
    sizes = Sizes(_ALL_RECENT, _CONTACTS_FACTOR * size, size)
    key = totals.seed if moment.sender == NONE else graph.nodes[moment.sender].key
    drawn = block.candidates[block.fill[0].rows :]
    count = draw(graph, context, sizes, scramble(key, ~totals.messages), drawn)
    group = add_group(block, context, SAMPLE, count)
    group.size, group.trust, group.rest = size, 0, group.start + 1
    if moment.sender != NONE:
        group.rest += recent_contacts(graph, moment.sender)
        group.rest += totals.self_links and not totals.bipartite
    return group


@inline
def _is_calibrated(graph: Graph, time: float) -> bool:
    """Not at first, nor after a forget, a freeze, a huge timestamp or a long pause."""
    totals = graph.totals[0]
    is_fresh = totals.messages - totals.calibrated <= STALE
    is_soon = (time - totals.last) * totals.pace_messages <= _LONG_GAP * totals.pace_seconds
    return totals.calibrations >= _FIRST_CALIBRATIONS and is_fresh and is_soon
