"""Messages in a form that is cheap to send to jobs."""

from typing import Any

import numpy as np

from streamlp.model.ids import Ids
from streamlp.stream.messages import Messages


def in_numbers(messages: Messages) -> Messages:
    """The messages with 0, 1, 2... for ids, in order of arrival."""
    ends = Ids(bipartite=False).add_many(messages.src.tolist(), messages.dst.tolist())
    src, dst = ends.T.astype(np.int64)
    return Messages(src, dst, messages.time, messages.weight)


def pair_codes(src: Any, dst: Any) -> Any:
    """One number for each pair of node numbers, whichever comes first."""
    return np.minimum(src, dst).astype(np.int64) << 32 | np.maximum(src, dst)
