"""The `next` protocol: when someone sends a message, how high did its destination rank?

A run has three steps. `plan` decides which messages to rank, `rank_segment` ranks those of any
stretch of time, and `summarise` turns the concatenated ranks into figures.
"""

import math
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamlp.evaluation.feed import NOBODY, Watcher
from streamlp.evaluation.metrics import Estimate, Floats, mean, with_intervals
from streamlp.evaluation.parts import Part, find_part
from streamlp.evaluation.ranks import (
    Ranks,
    all_metrics,
    rank_metrics,
    ranking_cost,
    support,
    top_calibration,
)
from streamlp.evaluation.results import Evaluation, training_note
from streamlp.evaluation.threads import RankingThreads
from streamlp.evaluation.turns import RANKED, RANKERS
from streamlp.io.reading import MessageLog
from streamlp.model.predictor import LinkPredictor
from streamlp.stream.messages import whole_timestamps
from streamlp.utils.formatting import percent

# Work is counted in millions of candidates scored by the built-in classifier.
DEFAULT_BUDGET = 200.0
FEWEST_RANKED = 200
# Messages before the scored part only draw the learning curve, so fewer of them are ranked.
EARLIER_SHARE = 0.25
MOST_EARLIER_PER_MILLION = 15
CURVE_POINTS = 20
_FEWEST_FOR_A_SHARE = 100

WHOLE_STREAM = Part(-math.inf, math.inf)


class Plan(NamedTuple):
    part_name: str
    part: Part
    frozen: bool
    seed: int
    first_row: int  # of the part
    n_messages: int  # up to the end of the part
    n_rankable: int  # in the part
    share: float  # of the part's messages to rank
    earlier_share: float
    n_to_self: int = 0  # in the part


def plan(
    model: LinkPredictor,
    log: MessageLog,
    *,
    part: str = "test",
    frozen: bool = False,
    seed: int = 0,
    budget: float = DEFAULT_BUDGET,
) -> Plan:
    """Sizes the samples so that ranking the part scores about `budget` million candidates."""
    if not budget > 0:
        raise ValueError(f"the budget must be a positive number of millions, not {budget}")
    scored = find_part(part, log.time_quantile)
    candidates: set[Any] = set()
    first_row = n_messages = n_earlier = n_rankable = n_to_self = 0
    for batch in log.batches():
        rows = scored.rows(batch.time)
        candidates.update(batch.dst.tolist(), () if model.bipartite else batch.src.tolist())
        is_to_self = (batch.src == batch.dst) & (not model.bipartite)
        rankable = (batch.time >= model.clock) & ~is_to_self
        first_row += rows.start
        n_messages += rows.stop
        n_earlier += int(rankable[: rows.start].sum())
        n_rankable += int(rankable[rows].sum())
        n_to_self += int(is_to_self[rows].sum())

    affordable = budget * 1e6 / ranking_cost(model, max(len(candidates), model.n_nodes))
    earlier = min(affordable * EARLIER_SHARE, budget * MOST_EARLIER_PER_MILLION)
    shares = _share(affordable, n_rankable), _share(earlier, n_earlier)
    return Plan(part, scored, frozen, seed, first_row, n_messages, n_rankable, *shares, n_to_self)


def _share(affordable: float, available: int) -> float:
    return min(max(affordable, FEWEST_RANKED) / max(available, 1), 1.0)


def rank_segment(
    model: LinkPredictor,
    log: MessageLog,
    plan: Plan,
    segment: Part = WHOLE_STREAM,
    watcher: Watcher = NOBODY,
    threads: int = 1,
) -> Ranks:
    """Learns the log from its start to the segment's end, and ranks the segment's messages.

    Given equal models, consecutive segments concatenate to exactly the whole stream's result.
    """
    end = min(segment.until, plan.part.until)
    found, position = [np.empty(0, RANKED)], 0
    ranking = RankingThreads(model, plan.n_messages, threads, watcher)
    for batch in whole_timestamps(log.batches()):
        for stretch, share, freeze in (
            (Part(-math.inf, min(plan.part.after, end)), plan.earlier_share, False),
            (Part(plan.part.after, end), plan.share, plan.frozen),
        ):
            piece = batch.take(stretch.rows(batch.time))
            if freeze and piece.size:
                ranking.freeze()
            picks, draws = _draws(plan.seed, position, piece.size)
            wanted = (picks < share) & (piece.time > segment.after)
            found.append(ranking.rank(piece, wanted, draws))
            found[-1]["position"] += position
            position += piece.size
        if batch.time[-1] >= end:
            break
    return np.concatenate(found)


def _draws(seed: int, position: int, size: int) -> Floats:
    """Two random numbers per message, which depend only on the seed and its position."""
    generator = np.random.PCG64(seed)
    generator.advance(2 * position)
    return np.random.Generator(generator).random((size, 2)).T


def summarise(ranks: Ranks, plan: Plan) -> Evaluation:
    scored = ranks[plan.part.rows(ranks["time"])]
    estimates = {ranker: _estimates(scored, ranker) for ranker in RANKERS}
    is_new, is_unseen = scored["is_new_link"], np.isinf(scored["rank"][:, 0])
    facts = {
        "scored": len(scored),
        "scored_of": plan.n_rankable,
        "scored_from": plan.first_row,
        "frozen": plan.frozen,
        "new_link_share": mean(is_new),
        "unseen_destination_share": mean(is_unseen),
        "rolling": [
            {"messages": stop, "scored": len(stretch)}
            | {ranker: rank_metrics(stretch, ranker) for ranker in RANKERS}
            for stop, stretch in stretches(ranks, plan.n_messages)
        ],
    }
    notes = _notes(plan, is_new, is_unseen) if len(scored) else [_why_nothing_was_ranked(plan)]
    return Evaluation("next", plan.part_name, estimates, facts, notes, ranks, scored)


def _notes(plan: Plan, is_new: NDArray[np.bool_], is_unseen: NDArray[np.bool_]) -> list[str]:
    sample = "all" if plan.share == 1 else f"a seeded sample of {len(is_new):,} of the"
    new_links, unseen = (
        percent(mean(flags)) if len(flags) >= _FEWEST_FOR_A_SHARE else flags.sum()
        for flags in (is_new, is_unseen)
    )
    return [
        f"Ranked {sample} {plan.n_rankable:,} {plan.part_name} messages among all known "
        f"destinations. {training_note(plan.frozen)}",
        f"{new_links} of them made a new link; {unseen} went to someone never seen before, which "
        "counts as a miss for everyone.",
    ]


def _why_nothing_was_ranked(plan: Plan) -> str:
    part, size = f"the {plan.part_name} part", plan.n_messages - plan.first_row
    if not size:
        return f"Nothing was ranked: {part} is empty. The log needs more distinct times."
    if plan.n_to_self < size:
        return f"Nothing was ranked: the model had already learned later messages than {part}'s."
    return (
        f"Nothing was ranked: every message of {part} is to its own sender. Check that src and "
        "dst are read from the right columns."
    )


def _estimates(ranks: Ranks, ranker: str) -> dict[str, Estimate]:
    estimates = with_intervals(
        lambda rows: all_metrics(ranks[rows], ranker), len(ranks), support=support(ranks, ranker)
    )
    if ece := estimates.get("ece"):  # chance only ever adds to it, which a jackknife cannot see
        margin = math.hypot(ece.value - ece.low, top_calibration(ranks).chance_error)
        estimates["ece"] = ece._replace(low=float(np.maximum(ece.value - margin, 0)))
    return estimates


def stretches(ranks: Ranks, n_messages: int) -> list[tuple[int, Ranks]]:
    """The stream in 20 equal stretches: where each one ends, and its ranks, if it has any."""
    ends = np.linspace(0, n_messages, CURVE_POINTS + 1).round().astype(int).tolist()
    rows = partial(np.searchsorted, np.ascontiguousarray(ranks["position"]))
    pieces = [(stop, ranks[rows(start) : rows(stop)]) for start, stop in pairwise(ends)]
    return [(stop, piece) for stop, piece in pieces if len(piece)]
