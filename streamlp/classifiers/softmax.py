"""Logits as probabilities: estimating the softmax's sum over all nodes.

A sample holds some rows for certain, and an unbiased estimate of the *rest*. An online regression
predicts that rest too, from the sender's features and the certain rows' logits. It learns from an
occasional larger sample. The two are averaged by their precisions, so a regression that has been
wrong lately counts for little.
"""

import math

import numpy as np

from streamlp.classifiers.descent import invert
from streamlp.compiled import Array, Record, exact_kernel, inline, record
from streamlp.compiled.arithmetic import rough_log2
from streamlp.features.block import CALIBRATE, SAMPLE, SCORE, FeatureRows
from streamlp.features.catalogue import FEATURES
from streamlp.graph.schema import NONE

# What a blank row says of the stream and the sender. `is_newcomer`, always 1, is the intercept.
_FIRST, _LAST = (list(FEATURES).index(name) for name in ("stream_gap", "pool_size"))
_INPUTS = _LAST - _FIRST + 4
_OLDEST_CONTACTS = 4
_MEMORY, _ERROR_MEMORY, _TOO_FEW = 150, 50, 20  # in samples
_RIDGE = 1e-4
_MOST_ERROR = 2.0  # of a logarithm

REGRESSION = record(
    samples="i8",
    moments=("f8", (_INPUTS, _INPUTS)),
    products=("f8", (_INPUTS,)),  # of the inputs and the target
    weights=("f8", (_INPUTS,)),
    # Running means over samples, by how much the rest mattered in each. Their ratio is a precision.
    importance="f8",
    squared_error="f8",
    inputs=("f8", (_INPUTS,)),  # scratch, as is the next
    inverse=("f8", (_INPUTS, _INPUTS)),
)


@exact_kernel
def collect_scores(
    rows: FeatureRows, logits: Array, regression: Array, as_logarithms: bool, scores: Array
) -> None:
    """Put each query's probability in `scores`, or its logit if there is no sample to go by."""
    top = total = unknown_top = unknown_total = 0.0
    for number, group in enumerate(rows.groups):
        if group.is_boosted:
            for row in range(group.start, group.stop):
                logits[row] += rows.candidates[row].boost
        if group.kind == SAMPLE or group.kind == CALIBRATE:
            top = -np.inf
            for row in range(group.start, group.stop):
                top = max(top, logits[row])
            certain = _sum(rows, logits, top, group.start, group.rest)
            rest = _sum(rows, logits, top, group.rest, group.stop)
            if group.trust:
                _describe(rows, logits, number, regression[0].inputs)
                newcomer = logits[group.start] - top
                if group.kind == CALIBRATE:
                    _learn(regression[0], math.log(rest + 1e-9) - newcomer, rest / (certain + rest))
                else:
                    rest = _blended(regression[0], group, newcomer, rest)
            total = certain + rest
            if group.sender == NONE:
                unknown_top, unknown_total = top, total
        elif group.kind == SCORE:
            if group.sender == NONE:  # it may share an earlier sample
                top, total = unknown_top, unknown_total
            shift = top + math.log(total) if total and as_logarithms else 0.0
            for row in range(group.start, group.stop):
                score: float = np.float64(logits[row]) - shift
                if total and not as_logarithms:
                    score = min(1.0, math.exp(score - top) / total)
                    score *= group.unknown_share if rows.candidates[row].node < 0 else 1.0
                scores[group.query + row - group.start] = score


@inline
def _sum(rows: FeatureRows, logits: Array, top: float, start: int, stop: int) -> float:
    """Each row stands for 1 / chance nodes."""
    total = 0.0
    for row in range(np.int64(start), np.int64(stop)):
        total += np.exp(np.float32(logits[row] - top)) / rows.candidates[row].chance
    return total


@inline
def _describe(rows: FeatureRows, logits: Array, number: int, inputs: Array) -> None:
    """Logits can all shift together, so the newcomer's, which is first, is their origin."""
    group, blank = rows.groups[number], rows.blanks[number]
    for column in range(_FIRST, _LAST + 1):
        inputs[column - _FIRST] = (rough_log2(blank[column] + np.float32(1 / 64)) + 4) / 8
    origin, best, oldest = np.float64(logits[group.start]), -7.0, -7.0
    for row in range(group.start + 1, group.rest):
        best = max(best, logits[row] - origin)
        if row >= group.rest - _OLDEST_CONTACTS:
            oldest = max(oldest, logits[row] - origin)
    inputs[-3], inputs[-2], inputs[-1] = origin / 4, best / 4, oldest / 4


@inline
def _predict(regression: Record) -> float:
    """The logarithm of the rest, less the newcomer's logit."""
    total = 0.0
    for i in range(_INPUTS):
        total += regression.weights[i] * regression.inputs[i]
    return total


@inline
def _blended(regression: Record, group: Record, newcomer: float, rest: float) -> float:
    """The relative variance of a sample's estimate is about 1 / its size."""
    variance = (regression.squared_error + 1e-9) / (regression.importance + 1e-18)
    # Halfway from a log-normal's median to its mean, where surprise comes out about unbiased.
    predicted = math.exp(min(_predict(regression) + newcomer + min(variance, 0.5) / 4, 20.0))
    precision = group.trust / variance
    return (precision * predicted + group.size * rest) / (precision + group.size)


@inline
def _learn(regression: Record, target: float, share: float) -> None:
    regression.samples += 1
    if regression.samples > _TOO_FEW:
        error = share * min(abs(target - _predict(regression)), _MOST_ERROR)
        regression.importance += (share**2 - regression.importance) / _ERROR_MEMORY
        regression.squared_error += (error**2 - regression.squared_error) / _ERROR_MEMORY
    inputs, moments, products = regression.inputs, regression.moments, regression.products
    fade, weight = 1 / min(regression.samples, _MEMORY), share + 0.1
    for i in range(_INPUTS):
        products[i] += fade * (weight * inputs[i] * target - products[i])
        for j in range(_INPUTS):
            moments[i, j] += fade * (weight * inputs[i] * inputs[j] - moments[i, j])
    invert(moments, _RIDGE, regression.inverse)
    for i in range(_INPUTS):
        regression.weights[i] = 0
        for j in range(_INPUTS):
            regression.weights[i] += regression.inverse[i, j] * products[j]
