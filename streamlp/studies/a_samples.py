"""Paper A's samples: links and never-linked pairs, described just before each link was made."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from streamlp.compiled import Array
from streamlp.evaluation.metrics import mean
from streamlp.features.scaling import scaled, scaling_of
from streamlp.features.selection import FeatureSet
from streamlp.measures import Measures
from streamlp.measures.catalogue import MEASURES
from streamlp.model.predictor import LinkPredictor
from streamlp.parallel.jobs import Mapper, run_all
from streamlp.stream.messages import Messages
from streamlp.studies.numbering import pair_codes

EVERYTHING = "default,local,neumann"
WEIGHTED = ["wcn", "waa", "wra", "wtcn", "wtaa", "wtra"]
ALPHAS = [tenths / 10 for tenths in range(-10, 11)]

# Each sample is three pairs at one time.
LINK, ANY_PAIR, SAME_SENDER = range(3)

# `neumann` costs a few dozen passes over the links for each sample, so large graphs get fewer.
_FEWEST_SAMPLES, _MOST_LINK_VISITS = 500, 5e8
_TRIES = 40
_SEGMENTS = 24


class Samples(NamedTuple):
    """In time order. `src` and `dst` are [sample, kind of pair]."""

    src: Array
    dst: Array
    time: Array


class Population(NamedTuple):
    nodes: int
    links: int  # the paper's CE
    by_formula: int  # samples of each class
    newcomer_share: float  # of the links, those with an end that had never been seen


class Described(NamedTuple):
    """Features as a classifier sees them."""

    names: list[str]
    values: Array  # [sample, kind of pair, feature]
    weighted_by_alpha: Array  # [sample, kind of pair, alpha, weighted measure]

    def columns(self, choice: str) -> Array:
        return self.values[..., [self.names.index(name) for name in FeatureSet(choice).features]]


def draw_samples(
    messages: Messages, directed: bool, most: int | None, seed: int
) -> tuple[Samples, Population]:
    """CE·NE / (CE + NE) links, or `most`. Ids must be numbered in order of arrival."""
    random = np.random.default_rng(seed)
    # Those who have appeared before each message's timestamp are the numbers below this.
    newest = np.maximum.accumulate(np.maximum(messages.src, messages.dst))
    known = np.append(0, newest + 1)[messages.time.searchsorted(messages.time)]
    linked = pair_codes(messages.src, messages.dst)
    firsts = np.unique(messages.src << 32 | messages.dst if directed else linked, True)[1]
    firsts = firsts[messages.src[firsts] != messages.dst[firsts]]

    nodes, links = int(newest[-1]) + 1, len(firsts)
    pairs = max(nodes * (nodes - 1) // (1 if directed else 2), 1)
    newcomers = mean(np.maximum(messages.src, messages.dst)[firsts] >= known[firsts])
    population = Population(nodes, links, round(links * (pairs - links) / pairs), newcomers)
    if most is None:
        most = max(_FEWEST_SAMPLES, int(_MOST_LINK_VISITS / max(links, 1)))
    size = min(population.by_formula, most)

    # A few spares, since the very first links have no never-linked pair to go with them.
    firsts = random.permutation(firsts)[: 2 * size]
    src, dst = (np.tile(ends[firsts, None], 3) for ends in (messages.src, messages.dst))
    if not directed:
        is_turned = random.random((len(firsts), 1)) < 0.5
        src, dst = np.where(is_turned, dst, src), np.where(is_turned, src, dst)
    draw = partial(random.integers, np.maximum(known[firsts], 1))
    is_bad, linked = np.tile([False, True, True], (len(firsts), 1)), np.unique(linked)
    for _ in range(_TRIES):
        for ends, kind in ((src, ANY_PAIR), (dst, ANY_PAIR), (dst, SAME_SENDER)):
            ends[:, kind] = np.where(is_bad[:, kind], draw(), ends[:, kind])
        is_bad[is_bad] = (src == dst)[is_bad] | np.isin(pair_codes(src, dst)[is_bad], linked)
    kept = np.flatnonzero(~is_bad.any(axis=1))[:size]
    kept = kept[np.argsort(firsts[kept])]
    return Samples(src[kept], dst[kept], messages.time[firsts[kept]]), population


def describe(messages: Messages, samples: Samples, directed: bool, mapper: Mapper) -> Described:
    jobs = []
    for rows in np.array_split(np.arange(len(samples.time)), _SEGMENTS):
        segment = Samples(*(column[rows] for column in samples))
        jobs.append(_Describe(messages, segment, directed))
    values, weighted_by_alpha = map(np.concatenate, zip(*run_all(jobs, mapper), strict=True))
    return Described(list(FeatureSet(EVERYTHING).features), values, weighted_by_alpha)


@dataclass(frozen=True)
class _Describe:
    """Replays the stream from its start, and describes the samples of one stretch."""

    messages: Messages
    samples: Samples
    directed: bool
    work = "Describing pairs"

    def run(self) -> tuple[Array, Array]:
        features = FeatureSet(EVERYTHING).features
        exact = Measures([name for name in features if name in MEASURES], {"budget": np.inf})
        by_alpha = [Measures(WEIGHTED, {"alpha": alpha}) for alpha in ALPHAS]
        model, done = LinkPredictor(directed=self.directed), 0
        model.freeze()
        values, weighted_by_alpha = [], []
        for time in np.unique(self.samples.time):
            stop = int(self.messages.time.searchsorted(time))
            model.learn_many(*self.messages.take(slice(done, stop)))
            model.close_timestamp()
            now, done = self.samples.time == time, stop
            queries = model.queries(
                self.samples.src[now].ravel(), self.samples.dst[now].ravel(), time
            )
            inside = model.inspect()
            measured = inside.measure(exact, queries)
            values.append(np.hstack([inside.feature_rows(queries), measured.T]))
            weighted_by_alpha.append(np.zeros((len(queries), len(ALPHAS), len(WEIGHTED))))
            common = measured[exact.names.index("cn")].reshape(-1, 3)
            if common[:, :SAME_SENDER].any():  # else the slow measures by alpha are all zeros
                weighted_by_alpha[-1] = np.stack(
                    [inside.measure(one, queries).T for one in by_alpha], axis=1
                )
        weighted = FeatureSet(WEIGHTED).features
        return _as_seen(values, features), _as_seen(weighted_by_alpha, weighted)[:, :SAME_SENDER]


def _as_seen(parts: list[Array], features: Any) -> Array:
    values = np.minimum(np.concatenate(parts), 1e25).astype(np.float32)
    rows = scaled(scaling_of(features), np.ascontiguousarray(values.reshape(-1, len(features))))
    return rows.reshape(-1, 3, *values.shape[1:])
