"""The `next` protocol with its ranking cut into time segments, each a job of its own.

A model's state depends on every earlier message, so each job learns the stream from its start.
Only the ranking is shared out, and on a large graph that is nearly all of the work.
"""

import copy
import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from streamlp.evaluation.feed import Watcher
from streamlp.evaluation.next_message import Plan, rank_segment
from streamlp.evaluation.parts import Part
from streamlp.evaluation.ranks import Ranks
from streamlp.io.reading import MessageLog
from streamlp.model.predictor import LinkPredictor
from streamlp.parallel.jobs import Mapper, results_of

_NO_MESSAGES = Part(math.inf, math.inf)


@dataclass(frozen=True)
class _Rank:
    model: LinkPredictor
    log: MessageLog
    plan: Plan
    segment: Part
    work = "Ranking"

    def run(self) -> Ranks:
        return rank_segment(copy.deepcopy(self.model), self.log, self.plan, self.segment)


def rank_in_segments(
    model: LinkPredictor, log: MessageLog, plan: Plan, mapper: Mapper, most: int, watcher: Watcher
) -> Ranks:
    """Exactly the whole stream's ranks. While the jobs rank, `model` learns the stream here."""
    if most < 1:
        raise ValueError(f"there must be at least one segment, not {most}")
    start = copy.deepcopy(model)
    ranks = results_of([_Rank(start, log, plan, part) for part in cut(log, plan, most)], mapper)
    rank_segment(model, log, plan, _NO_MESSAGES, watcher)
    return np.concatenate(list(ranks))


def cut(log: MessageLog, plan: Plan, most: int) -> list[Part]:
    """Consecutive segments with about equally many messages to rank. No timestamp is split."""
    earlier = plan.first_row * plan.earlier_share
    total = earlier + (plan.n_messages - plan.first_row) * plan.share
    ranked = np.linspace(0, total, most + 1)[1:-1]
    rows = np.interp(ranked, [0, earlier, total], [0, plan.first_row, plan.n_messages])
    ends = sorted({log.time_quantile(row / log.size) for row in rows})
    return [Part(*segment) for segment in pairwise([-math.inf, *ends, math.inf])]
