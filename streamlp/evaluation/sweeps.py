"""Sweeps: every combination of some settings, evaluated with several seeds."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from streamlp.evaluation.metrics import Metrics
from streamlp.evaluation.next_message import Plan, plan, rank_segment, summarise
from streamlp.evaluation.parts import find_part
from streamlp.evaluation.protocols import (
    PROTOCOLS,
    evaluate,
    freezes,
    needs_self_links,
    protocol_for,
)
from streamlp.evaluation.ranks import ranking_cost
from streamlp.evaluation.results import MODEL, json_ready
from streamlp.horizon import HorizonPredictor
from streamlp.io.reading import MessageLog, read_log
from streamlp.model.predictor import LinkPredictor
from streamlp.parallel.jobs import Mapper, run_all
from streamlp.utils.estimator import shown, untrained
from streamlp.utils.formatting import counted
from streamlp.utils.table import Shown, Table

MOST_RUNS = 10_000
# What a sweep may choose by, under each protocol. The first is the default.
CRITERIA = {name: protocol.criteria for name, protocol in PROTOCOLS.items()}

Settings = dict[str, Any]


class Trial(NamedTuple):
    """One combination of settings, and its figures with each seed."""

    settings: Settings
    runs: list[Metrics]

    @property
    def mean(self) -> Metrics:
        return {name: fmean(run[name] for run in self.runs) for name in self.runs[0]}

    @property
    def sd(self) -> Metrics:
        """The sample standard deviation over the seeds: NaN if there is only one."""
        if len(self.runs) == 1:
            return dict.fromkeys(self.runs[0], math.nan)
        return {n: float(np.std([run[n] for run in self.runs], ddof=1)) for n in self.runs[0]}


@dataclass(frozen=True, repr=False)
class Sweep(Shown):
    """`trials` are best first by `metric`. `rivals` are the simple rivals' means over the seeds."""

    protocol: str
    part: str
    frozen: bool
    metric: str
    seeds: list[int]
    trials: list[Trial]
    rivals: dict[str, Metrics]

    @property
    def best(self) -> Settings | None:
        """None on the test part, which is for reporting only, and where nothing was scored."""
        first = self.trials[0]
        return (
            None if self.part == "test" or math.isnan(first.mean[self.metric]) else first.settings
        )

    def table(self) -> Table:
        """A row for each trial: its settings as text, `metric` and its sd, and the other means."""
        settings, means = self.trials[0].settings, [trial.mean for trial in self.trials]
        columns = {name: [trial.settings[name] for trial in self.trials] for name in settings}
        for values in columns.values():
            values[:] = (value if isinstance(value, str) else shown(value) for value in values)
        columns |= {self.metric: [], "sd": [trial.sd[self.metric] for trial in self.trials]}
        return Table(columns | {name: [mean[name] for mean in means] for name in means[0]})

    def _view(self) -> tuple[str, Table]:
        runs = f"{counted(len(self.trials), 'trial')} with {counted(len(self.seeds), 'seed')}"
        return f"Sweep of {runs}, on the {self.part} part, best first", self.table()

    def as_dict(self) -> dict[str, Any]:
        """Plain data for JSON, if the settings are plain."""
        trials = [trial._asdict() | {"mean": trial.mean, "sd": trial.sd} for trial in self.trials]
        return json_ready(vars(self) | {"trials": trials, "best": self.best})


@dataclass(frozen=True)
class _Evaluate:
    log: MessageLog
    settings: Settings
    plan: Plan | None  # under the `next` protocol
    options: dict[str, Any]
    work = "Sweeping"

    def run(self) -> dict[str, Metrics]:
        model = _model(self.settings)
        if self.plan:
            own = self.plan._replace(seed=model.seed % 2**64)
            result = summarise(rank_segment(model, self.log, own, own.part), own)
        else:
            result = evaluate(self.log, model, **self.options)
        return {MODEL: result.metrics} | result.rivals


def sweep(
    source: Any,
    grid: Mapping[str, Iterable[Any]] | None = None,
    *,
    model: LinkPredictor | HorizonPredictor | None = None,
    seeds: int | Iterable[int] = 3,
    protocol: str | None = None,
    part: str = "validation",
    metric: str | None = None,
    mapper: Mapper = map,
    **options: Any,
) -> Sweep:
    """Evaluates a new model for every combination of settings and every seed.

    Args:
        source: Anything that `read_log` takes or returns.
        grid: The values to try for the model's arguments, as in `{"retention": ["7d"]}`.
        model: Gives the settings that do not vary. What it has learned is not used.
        seeds: The seeds, or how many of 0, 1, 2...
        metric: Its mean over the seeds orders the trials. `CRITERIA` has the choices.
        mapper: Runs the jobs, as `map` does.
        protocol: As in `evaluate`.
        options: `frozen`, `budget` and `horizon`, as in `evaluate`.
    """
    protocol = protocol_for(model, protocol)
    metric = metric or CRITERIA[protocol][0]
    if metric not in CRITERIA[protocol]:
        raise ValueError(f"metric must be one of {', '.join(CRITERIA[protocol])}, not {metric!r}")
    seeds = list(range(seeds) if isinstance(seeds, int) else dict.fromkeys(seeds))
    fixed = (model or LinkPredictor()).clone().parameters()
    varied = combinations(grid or {}, fixed, len(seeds))

    log = read_log(source)
    log.check_kinds(all((fixed | own)["bipartite"] for own in varied))
    find_part(part, log.time_quantile)
    if needs_self_links(protocol, log):
        fixed["self_links"] = True
    frozen = freezes(protocol, options.get("frozen"))
    options |= {"part": part, "frozen": frozen}
    shared = None
    if protocol == "next":  # the costliest trial's plan, so that all meet the same messages
        models = (_model(fixed | own) for own in varied)
        shared = plan(max(models, key=lambda one: ranking_cost(one, 1)), log, **options)
    options["protocol"] = protocol
    jobs = [
        _Evaluate(log, fixed | own | {"seed": seed}, shared, options)
        for own, seed in product(varied, seeds)
    ]
    results = iter(run_all(jobs, mapper))
    runs = [[next(results) for _ in seeds] for _ in varied]

    trials = [Trial(own, [run[MODEL] for run in runs[i]]) for i, own in enumerate(varied)]
    trials.sort(key=lambda trial: -np.nan_to_num(trial.mean[metric]))
    rivals = {name: Trial({}, [run[name] for run in runs[0]]).mean for name in runs[0][0]}
    del rivals[MODEL]
    return Sweep(protocol, part, frozen, metric, seeds, trials, rivals)


def combinations(grid: Mapping[str, Iterable[Any]], fixed: Settings, seeds: int) -> list[Settings]:
    """Every one that the grid holds, each checked, so that none fails in the midst of a sweep."""
    values = {}
    for name, given in grid.items():
        if name not in fixed or name == "seed":
            known = ", ".join(name for name in fixed if name != "seed")
            raise ValueError(f"a grid can vary {known}, but not {name!r}")
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise ValueError(f"the grid needs a list of values for {name}, not {given!r}")
        values[name] = list(given)
    runs = seeds * math.prod(map(len, values.values()))
    if not 0 < runs <= MOST_RUNS:
        raise ValueError(f"a sweep makes from 1 to {MOST_RUNS:,} runs, and this one has {runs:,}")
    varied = [dict(zip(values, one, strict=True)) for one in product(*values.values())]
    for own in varied:
        _model(fixed | own)
    return varied


def _model(settings: Settings) -> Any:
    """An untrained predictor. A classifier that has a seed of its own is given the run's."""
    classifier = untrained(settings["classifier"])
    if hasattr(classifier, "seed") and hasattr(classifier, "clone"):
        classifier = classifier.clone({"seed": settings["seed"]})
    kind = HorizonPredictor if "horizon" in settings else LinkPredictor
    return kind(**settings | {"classifier": classifier})
