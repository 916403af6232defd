"""What `streamlp sweep` shows in a terminal."""

import math
import shlex

from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from streamlp.cli.display import plain_console, plain_table
from streamlp.cli.options.shared import UNSET
from streamlp.evaluation.protocols import PUBLISHED
from streamlp.evaluation.results import title, training_note
from streamlp.evaluation.sweeps import CRITERIA, Settings, Sweep
from streamlp.utils.formatting import figure, printable

_METRICS_SHOWN = 3


def print_sweep(result: Sweep) -> None:
    console = plain_console(80)
    seeds = len(result.seeds)
    basis = f"mean ± sd over {seeds} seeds" if seeds > 1 else "one seed"
    console.print(f"The {result.part} part, under the {result.protocol} protocol: {basis}")
    console.print(training_note(result.frozen, result.protocol in PUBLISHED), soft_wrap=True)
    console.print(Padding(_table(result), (1, 0), expand=False))
    for line in _verdict(result):
        console.print(line, soft_wrap=True)


def _table(result: Sweep) -> Table:
    metrics = list(dict.fromkeys([result.metric, *CRITERIA[result.protocol]]))[:_METRICS_SHOWN]
    varied = ", ".join(result.trials[0].settings).capitalize()
    table = plain_table(
        Column(varied, overflow="fold"),
        *(Column(title(metric), no_wrap=True) for metric in metrics),
        pad_edge=False,
    )
    for trial in result.trials:
        values = (UNSET[name] if value is None else value for name, value in trial.settings.items())
        mean, sd = trial.mean, trial.sd
        table.add_row(
            printable(", ".join(values) or "streamlp"),
            *(_cell(mean[metric], sd[metric]) for metric in metrics),
            style="bold" if trial.settings == result.best else "",
        )
    table.add_section()
    for rival, mean in result.rivals.items():
        cells = (figure(mean.get(metric, math.nan)) for metric in metrics)
        table.add_row(title(rival), *cells, style="dim")
    return table


def _cell(mean: float, sd: float) -> Text:
    return Text.assemble(figure(mean), ("" if math.isnan(sd) else f" ± {sd:.3f}", "dim"))


def _verdict(result: Sweep) -> list[str]:
    metric, (first, *others) = result.metric, result.trials
    if math.isnan(first.mean[metric]):
        return [f"The {result.part} part holds too few messages to give any {title(metric)}."]
    if not others:
        return []
    if result.best is None:
        return ["Nothing is chosen: a choice made on the test part would flatter its own figures."]
    lines = [f"Best by {title(metric)}: {_as_options(result.best) or 'the defaults'}"]
    if first.mean[metric] - others[0].mean[metric] <= max(first.sd[metric], others[0].sd[metric]):
        lines.append("Its lead is no more than the spread between seeds.")
    return [*lines, "`streamlp replay` with that choice gives its figures on the test part."]


def _as_options(settings: Settings) -> str:
    words = (word for name, value in settings.items() if value for word in (f"--{name}", value))
    return printable(shlex.join(words))
