"""A scored replay's results, as the terminal shows them."""

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from streamlp.cli.display import plain_console, plain_table
from streamlp.evaluation.results import MODEL, Evaluation, title
from streamlp.evaluation.run import Run
from streamlp.evaluation.verdict import Verdict
from streamlp.utils import formatting

_LEAST_WIDTH, _WIDEST_TEXT = 80, 100


def print_run(run: Run) -> None:
    console, evaluation, verdict = plain_console(_LEAST_WIDTH), run.evaluation, run.verdict
    console.print(_heading(run), soft_wrap=True)
    console.print("", verdict.question, Text(verdict.summary, "bold"), "", sep="\n")
    console.print(_answers(verdict), width=min(console.width, _WIDEST_TEXT))
    if evaluation.facts["scored"]:
        table = _figures(evaluation) if verdict.has_enough_data else _ranges(evaluation)
        console.print(Padding(table, (1, 0), expand=False))
        for note in evaluation.notes:
            console.print(note, soft_wrap=True)
    if run.monitor:
        console.print(
            f"Alerts: {run.monitor.n_flagged:,} ({run.monitor.n_flagged / run.n_learned:.2%}), "
            f"in {formatting.counted(len(run.monitor.incidents), 'incident')}. "
            f"Drifts (lasting changes in predictability): {len(run.monitor.drifts)}."
        )


def _heading(run: Run) -> Text:
    counts = {
        "message": run.n_learned,
        "node": run.model.n_nodes,
        "linked pair": run.model.n_links,
        "rejected row": run.log.rejected,
        "misdated row": run.log.early,
        "late message": run.n_late,
    }
    told = ", ".join(formatting.counted(count, name) for name, count in counts.items() if count)
    return Text.assemble(
        (formatting.printable(run.name), "bold"), f": {told}, in {run.seconds:.1f} s"
    )


def _answers(verdict: Verdict) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    for heading, sentences in verdict.answers.items():
        table.add_row(heading, "\n".join(sentences))
    return table


def _figures(evaluation: Evaluation) -> Table:
    """One row per metric and one column per ranker, with the best of each row in bold."""
    table = _empty_table(
        f"{evaluation.protocol} protocol", [MODEL, "95% interval", *_headings(evaluation)[1:]]
    )
    for metric, estimate in evaluation.estimates[MODEL].items():
        leaders = evaluation.leaders(metric)
        figures = [
            Text(formatting.figure(own[metric].value), "bold" if ranker in leaders else "")
            if metric in own
            else Text()
            for ranker, own in evaluation.estimates.items()
        ]
        table.add_row(title(metric), figures[0], Text(estimate.interval, "dim"), *figures[1:])
    return table


def _ranges(evaluation: Evaluation) -> Table:
    """Intervals alone, where a single figure would be taken for more than it is."""
    table = _empty_table("95% intervals", _headings(evaluation))
    for metric in evaluation.metrics:
        ranges = [
            own[metric].range if metric in own else "" for own in evaluation.estimates.values()
        ]
        table.add_row(title(metric), *ranges)
    return table


def _headings(evaluation: Evaluation) -> list[str]:
    return [title(name).replace(" ", "\n").replace("-", "-\n") for name in evaluation.estimates]


def _empty_table(corner: str, headings: list[str]) -> Table:
    table = plain_table(padding=0)
    table.add_column(corner, no_wrap=True)
    for heading in headings:
        table.add_column(heading, justify="right", no_wrap=True, min_width=8)
    return table
