"""The model against the best simple rule, one metric at a time."""

import math
from typing import NamedTuple

from streamlp.evaluation.metrics import Estimate
from streamlp.evaluation.results import MODEL, Evaluation
from streamlp.evaluation.verdict.questions import QUESTIONS

WIDEST_INTERVAL = 0.3  # of a figure that is worth showing by itself


class Contest(NamedTuple):
    metric: str
    own: Estimate
    rule: str
    theirs: Estimate
    lead: Estimate
    chance: float  # what blind guessing gets, or NaN where that is not worked out

    @property
    def is_won(self) -> bool:
        return self.lead.low > 0

    @property
    def is_lost(self) -> bool:
        return self.lead.high < 0

    @property
    def is_clear(self) -> bool:
        return self.is_won or self.is_lost

    @property
    def is_rough(self) -> bool:
        return not self.own.high - self.own.low <= WIDEST_INTERVAL


def contests_of(evaluation: Evaluation) -> dict[str, Contest]:
    """One for each headline metric. The first decides the verdict."""
    question, figures = QUESTIONS[evaluation.protocol], evaluation.estimates
    contests = {}
    for metric in question.meanings:
        rule = evaluation.best_rival(metric, among=question.rules)
        own, theirs = figures[MODEL][metric], figures[rule][metric]
        lead, chance = evaluation.lead(rule, metric), _chance(evaluation, metric)
        contests[metric] = Contest(metric, own, rule, theirs, lead, chance)
    return contests


def _chance(evaluation: Evaluation, metric: str) -> float:
    if metric.endswith("auc") or evaluation.protocol == "dyglib":
        return 0.5
    return float(evaluation.facts.get("chance", {}).get(metric, math.nan))
