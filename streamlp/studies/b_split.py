"""Paper B's preparation: the known steps, the links to predict, and their negatives."""

from typing import NamedTuple

import networkx as nx
import numpy as np
import scipy

from streamlp.compiled import Array
from streamlp.stream.messages import Messages
from streamlp.stream.times import YEAR, Duration, Time, duration, seconds
from streamlp.studies.numbering import in_numbers, pair_codes

PAPER_SPLIT = 2005
MOST_PAIRS = 20_000  # of each kind
_ROUNDS = 50


class Calendar(NamedTuple):
    """Steps count from the split: those below 0 are known, and the others are predicted."""

    split: float
    step: float
    known: int
    predicted: int
    in_years: bool

    def __str__(self) -> str:
        if self.in_years:
            split, step = self.split / YEAR, self.step / YEAR
            return (
                f"{split - self.known * step:g}–{split - 1:g} known, "
                f"{split:g}–{split + self.predicted * step - 1:g} to predict"
            )
        days = self.step / duration("1d")
        return f"{self.known} steps of {days:.3g} days known, {self.predicted} to predict"


class Split(NamedTuple):
    known: Messages  # their times are steps
    new_links: Array  # pair codes
    adjacency: "scipy.sparse.csr_array"
    n_crowded: int  # rows left out with large cliques


def calendar_of(
    times: Array, split: Time | None, step: Duration | None, known: int, predicted: int
) -> Calendar:
    """By default the paper's, if the times are years that cover it; else the log's last steps."""
    if known < 1 or predicted < 1:
        raise ValueError("at least one step must be known, and one predicted")
    first, last = float(times[0]), float(times[-1])
    in_years = first >= 1000 * YEAR and not (times % YEAR).any()
    end = last + (YEAR if in_years else max((last - first) * 1e-6, 1e-3))
    if in_years and isinstance(split, int | float):
        split *= YEAR
    if step is not None:
        length = duration(step, "step")
    elif in_years:
        length = YEAR
    elif split is not None and seconds(split) > first:
        length = (seconds(split) - first) / known * (1 + 1e-9)
    else:
        length = (end - first) / (known + predicted) * (1 + 1e-9)
    if split is None:
        is_covered = first + known * length <= PAPER_SPLIT * YEAR <= end - predicted * length
        split = PAPER_SPLIT * YEAR if in_years and is_covered else end - predicted * length
    return Calendar(seconds(split), length, known, predicted, in_years)


def split_of(messages: Messages, calendar: Calendar, largest_clique: int) -> Split:
    steps = np.floor((messages.time - calendar.split) / calendar.step)
    is_used = (-calendar.known <= steps) & (steps < calendar.predicted)
    messages = in_numbers(messages._replace(time=steps).take(is_used))
    messages = messages.take(messages.src != messages.dst)  # a lone author makes no link
    is_crowded = _in_large_cliques(messages, largest_clique)
    messages = in_numbers(messages.take(~is_crowded))

    known, later = messages.take(messages.time < 0), messages.take(messages.time >= 0)
    size = int(max(known.src.max(initial=-1), known.dst.max(initial=-1))) + 1
    later = later.take(np.maximum(later.src, later.dst) < size)
    links = np.unique(pair_codes(known.src, known.dst))
    upper = scipy.sparse.coo_array((np.ones(len(links)), ends_of(links)), (size, size))
    new_links = np.setdiff1d(pair_codes(later.src, later.dst), links)
    return Split(known, new_links, (upper + upper.T).tocsr(), int(is_crowded.sum()))


def _in_large_cliques(messages: Messages, largest: int) -> Array:
    """A log does not say who shared a paper. But n authors of one make an n-truss in its step."""
    is_crowded = np.zeros(messages.size, np.bool_)
    codes = pair_codes(messages.src, messages.dst)
    for step in np.unique(messages.time) if largest else ():
        rows = messages.time == step
        graph = nx.Graph(np.column_stack(ends_of(np.unique(codes[rows]))).tolist())
        crowd = nx.k_truss(nx.k_core(graph, largest), largest + 1)
        ends = np.array(crowd.edges, np.int64).reshape(-1, 2).T
        is_crowded[rows] = np.isin(codes[rows], pair_codes(*ends))
    return is_crowded


def ends_of(codes: Array) -> tuple[Array, Array]:
    return codes >> 32, codes & 0xFFFFFFFF


def common_counts(split: Split, codes: Array) -> Array:
    counts = [np.empty(0)]
    for start in range(0, len(codes), 256):  # a few at a time, in case they are hubs
        low, high = ends_of(codes[start : start + 256])
        counts.append(split.adjacency[low].multiply(split.adjacency[high]).sum(axis=1))
    return np.concatenate(counts)


def draw_negatives(split: Split, two_steps: bool, random: np.random.Generator) -> Array:
    """Pairs that never link, uniformly with replacement, of all or of those two steps apart."""
    adjacency, drawn = split.adjacency, np.empty(0, np.int64)
    degrees = np.diff(adjacency.indptr).astype(np.int64)
    wedges = degrees * (degrees - 1)
    linked = np.union1d(pair_codes(*adjacency.nonzero()), split.new_links)
    for _ in range(_ROUNDS if wedges.any() or not two_steps else 0):
        if two_steps:
            middles = random.choice(len(degrees), MOST_PAIRS, p=wedges / wedges.sum())
            first = random.integers(degrees[middles])
            second = (first + random.integers(1, degrees[middles])) % degrees[middles]
            x, y = adjacency.indices[adjacency.indptr[middles] + [first, second]]
        else:
            x, y = random.integers(len(degrees), size=(2, MOST_PAIRS))
        codes = pair_codes(x, y)[x != y]
        codes = codes[~np.isin(codes, linked)]
        if two_steps:  # a pair came up once for each of its common neighbours
            codes = codes[random.random(len(codes)) * common_counts(split, codes) < 1]
        drawn = np.append(drawn, codes)
        if len(drawn) >= MOST_PAIRS:
            break
    return drawn[:MOST_PAIRS]
