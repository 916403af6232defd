"""An evaluation in plain words: better than a simple rule or not, by how much, and how sure."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from streamlp.evaluation.published.standing import BESIDE, Standing
from streamlp.evaluation.results import Evaluation, json_ready, title
from streamlp.evaluation.verdict.contests import Contest, contests_of
from streamlp.evaluation.verdict.questions import QUESTIONS, Question
from streamlp.evaluation.verdict.weaknesses import weaknesses_of
from streamlp.io.reading.options import option
from streamlp.utils.formatting import counted, duration, figure, share

FEWEST_CASES = 100  # with fewer, a share's interval can be wider than ±10 points
SMALL_LEAD, LARGE_LEAD = 0.03, 0.1
_FEW_TIMES = 5

Outcome = Literal["better", "worse", "unclear", "too_little_data"]


@dataclass(frozen=True)
class Verdict:
    """With too little data there are no `contests`, and nothing is said of how much."""

    question: str
    outcome: Outcome
    summary: str
    how_sure: str
    how_much: str = ""
    weaknesses: list[str] = field(default_factory=list)
    contests: dict[str, Contest] = field(default_factory=dict)
    standing: Standing | None = None

    @property
    def has_enough_data(self) -> bool:
        return self.outcome != "too_little_data"

    @property
    def answers(self) -> dict[str, list[str]]:
        """What follows the summary, by heading."""
        if not self.has_enough_data:
            return {"Why": [self.how_sure]}
        published = self.standing and _published(self.standing, self.contests)
        return {
            "By how much": [self.how_much],
            "How sure": [self.how_sure],
            **({"Published figures": published} if published else {}),
            "Where it is weak": self.weaknesses or ["Nothing stood out in what was measured."],
        }

    def as_dict(self) -> dict[str, Any]:
        """Plain data for JSON."""
        main = next(iter(self.contests.values()), None)
        return json_ready(
            {
                "question": self.question,
                "outcome": self.outcome,
                "summary": self.summary,
                "how_much": self.how_much or None,
                "how_sure": self.how_sure,
                "weaknesses": self.weaknesses,
                "metric": main and main.metric,
                "rival": main and main.rule,
                "lead": main and main.lead._asdict(),
                "published": self.standing and self.standing.as_dict(),
            }
        )


def verdict_of(evaluation: Evaluation, standing: Standing | None = None) -> Verdict:
    """
    >>> from streamlp import evaluate
    >>> from streamlp.simulation import simulate
    >>> verdict_of(evaluate(simulate(60))).summary
    'Too little data to judge the model.'
    """
    question = QUESTIONS[evaluation.protocol]
    asked = question.text.format(within=duration(evaluation.facts.get("horizon", 0)))
    n_cases, cases = _cases(evaluation, question)
    if n_cases < FEWEST_CASES:
        return _too_little(asked, _too_few(evaluation, cases))

    contests = contests_of(evaluation)
    main = contests[question.metric]
    if main.is_rough and not main.is_clear:
        why = f"On {cases}, its {title(main.metric)} could be anywhere in {main.own.range}."
        return _too_little(asked, f"{why} Try a longer log.")
    return Verdict(
        asked,
        "better" if main.is_won else "worse" if main.is_lost else "unclear",
        _summary(main, question, standing),
        _how_sure(evaluation, main, cases),
        _how_much(evaluation, main, question),
        weaknesses_of(evaluation, contests),
        contests,
        standing,
    )


def _cases(evaluation: Evaluation, question: Question) -> tuple[int, str]:
    """How many cases the figures rest on. Of a yes-or-no question, those of the rarer answer."""
    facts = evaluation.facts
    n_scored = facts["scored"]
    n_yes = facts.get("linked", facts.get("talked"))
    if n_yes is None or not n_scored:
        return n_scored, counted(n_scored, question.cases)
    n_rarer, did = min((n_yes, "wrote"), (n_scored - n_yes, "stayed silent"))
    return n_rarer, f"{counted(n_rarer, 'pair')} that {did}, out of {n_scored:,}"


def _too_little(asked: str, why: str) -> Verdict:
    return Verdict(asked, "too_little_data", "Too little data to judge the model.", why)


def _too_few(evaluation: Evaluation, cases: str) -> str:
    if not evaluation.facts["scored"]:
        return evaluation.notes[0]
    return (
        f"The figures rest on only {cases}, and a verdict takes {FEWEST_CASES}. Only a late part "
        "of a log is scored, after the model has learned from the rest. Try a longer log."
    )


def _summary(main: Contest, question: Question, standing: Standing | None) -> str:
    rule = "the best simple rule" if len(question.rules) > 1 else "the simple rule"
    size, way = abs(main.lead.value), "better" if main.is_won else "worse"
    degree = "a little " if size < SMALL_LEAD else "much " if size >= LARGE_LEAD else ""
    summary = f"{degree}{way} than {rule}".capitalize()
    if not main.is_clear:
        summary = f"No clear difference from {rule}"
    places = {record.place for record in standing.records.values()} if standing else set()
    if not places or None in places:
        is_low_bar = main.is_won and list(question.rules) == ["edgebank"]
        return f"{summary}{', which is a low bar' if is_low_bar else ''}."
    if len(places) == 1:
        beside = BESIDE[places.pop()]
    else:
        beside = "partly behind" if "behind" in places else "at least level with"
    joint = "but" if main.is_won and "behind" in beside else "and"
    return f"{summary}, {joint} {beside} the published records."


def _how_much(evaluation: Evaluation, main: Contest, question: Question) -> str:
    own, theirs = (
        {metric: share(value) for metric, value in figures.items()}
        for figures in (evaluation.metrics, evaluation.rivals[main.rule])
    )
    told = (
        f"{question.told.format_map(own)} The rule, {title(main.rule)}, "
        f"{question.rules[main.rule]}, and got {question.theirs.format_map(theirs)}."
    )
    return told if np.isnan(main.chance) else f"{told} Blind guessing gets {share(main.chance)}."


def _how_sure(evaluation: Evaluation, main: Contest, cases: str) -> str:
    lead, is_clear = main.lead, main.is_clear
    told = (
        f"The difference {'is more than' if is_clear else 'could be'} luck. On {cases}, its "
        f"overall score ({title(main.metric)}) is {figure(main.own.value)} against the rule's "
        f"{figure(main.theirs.value)}. With 95% confidence, the true difference is between "
        f"{lead.low:+.3f} and {lead.high:+.3f}."
    )
    facts, ranks = evaluation.facts, evaluation.scored_ranks
    if not is_clear and facts["scored"] < facts.get("scored_of", 0):
        told += f" That is a sample, and a larger {option('budget')} would narrow it."
    if ranks is not None and (n_times := len(np.unique(ranks["time"]))) < _FEW_TIMES:
        told += f" The messages have only {counted(n_times, 'timestamp')}, and others may differ."
    return told


def _published(standing: Standing, contests: dict[str, Contest]) -> list[str]:
    known = f"This log is the {standing.stream} stream"
    if not standing.records:
        return [f"{known}, but its published figures do not compare. {standing.obstacles[0]}"]
    told = []
    for metric, record in standing.records.items():
        own, best = figure(contests[metric].own.value), f"the record of {figure(record.value)}"
        told.append(f"{title(metric)}: {own}, {BESIDE[record.place]} {best}.")
    return [f"{known}.", *told, *standing.obstacles]
