"""Whether a message has the ends of one that waits: the graph does not hold those yet.

A hash table holds 1 + the tick of each, so that all go stale at once when they are applied. Its
last place has the tick to file next: messages are filed only once a repeat is possible.
"""

import numpy as np

from streamlp.compiled import Array, inline
from streamlp.graph.links import pair_hash


def empty_index(capacity: int) -> Array:
    return np.zeros((2 << capacity.bit_length()) + 1, np.int64)


@inline
def repeats_another(index: Array, waiting: Array, first_tick: int) -> bool:
    """Of the last waiting message."""
    is_repeat = False
    for unfiled in range(max(index[-1] - first_tick, 0), len(waiting)):
        is_repeat = _file(index, waiting, unfiled, first_tick)
    index[-1] = first_tick + len(waiting)
    return is_repeat


@inline
def _file(index: Array, waiting: Array, position: int, first_tick: int) -> bool:
    """Was it there already?"""
    message, mask = waiting[position], len(index) - 2
    slot = pair_hash(message.src, message.dst) & mask
    while index[slot] > first_tick:
        other = waiting[index[slot] - first_tick - 1]
        if other.src == message.src and other.dst == message.dst:
            return True
        slot = (slot + 1) & mask
    index[slot] = first_tick + position + 1
    return False
