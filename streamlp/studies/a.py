"""Paper A: do time and weights improve the similarity measures, as features of a classifier?"""

from typing import Any

import numpy as np

from streamlp.io.reading import read_log
from streamlp.parallel.jobs import Job, Mapper, run_all
from streamlp.studies import a_published
from streamlp.studies.a_classifiers import CLASSIFIERS, CrossValidate, Prequential
from streamlp.studies.a_findings import EXTRAS, Key, Scores, findings
from streamlp.studies.a_samples import (
    ALPHAS,
    ANY_PAIR,
    EVERYTHING,
    LINK,
    SAME_SENDER,
    WEIGHTED,
    Described,
    describe,
    draw_samples,
)
from streamlp.studies.findings import Findings
from streamlp.studies.numbering import in_numbers

FEWEST_SAMPLES = 50
FEATURE_SETS = {name: name for name in a_published.AUC} | {
    "default": "default",
    "everything": EVERYTHING,
}


def study_a(
    source: Any,
    *,
    directed: bool = True,
    samples: int | None = None,
    seed: int = 0,
    mapper: Mapper = map,
) -> Findings:
    """Runs the study on anything that `read_log` takes.

    Args:
        samples: The most links to sample. By default the paper's formula decides, unless the
            graph is so large that the study would take more than a few minutes.
        mapper: Runs the jobs, as `map` does.
    """
    seed %= 2**64
    messages = in_numbers(read_log(source).messages())
    drawn, population = draw_samples(messages, directed, samples, seed)
    if len(drawn.time) < FEWEST_SAMPLES:
        raise ValueError(
            f"the study needs {FEWEST_SAMPLES} links, each with a never-linked pair of nodes "
            f"from before its time, and has {len(drawn.time)}"
        )
    jobs = _fits(describe(messages, drawn, directed, mapper), drawn.time, seed)
    scores: Scores = dict(zip(jobs, run_all(list(jobs.values()), mapper), strict=True))
    return findings(scores, list(FEATURE_SETS), population, directed)


def _fits(described: Described, times: Any, seed: int) -> dict[Key, Job]:
    """Jobs by feature set and classifier, or by weighted measure and alpha. The slowest first."""
    jobs: dict[Key, Job] = {}
    for name, choice in reversed(FEATURE_SETS.items()):
        values = described.columns(f"{choice},degrees")
        usual = values[:, [LINK, ANY_PAIR]]
        jobs |= {(name, one): CrossValidate(usual, one, seed) for one in CLASSIFIERS}
        extras: tuple[Job, ...] = (
            Prequential(usual, times, seed),
            CrossValidate(described.columns(choice)[:, [LINK, ANY_PAIR]], "GBM", seed),
            CrossValidate(values[:, [LINK, SAME_SENDER]], "GBM", seed),
        )
        jobs |= {(name, extra): job for extra, job in zip(EXTRAS, extras, strict=True)}
    degrees = described.columns("degrees")[:, [LINK, ANY_PAIR]]
    for column, name in enumerate(WEIGHTED):
        for place, alpha in enumerate(ALPHAS):
            values = np.dstack([described.weighted_by_alpha[:, :, place, column], degrees])
            jobs[name, alpha] = CrossValidate(values, "GLM", seed)
    return jobs
