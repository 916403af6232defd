"""A scored replay's results, as the terminal shows them."""

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from streamlp.cli.display import plain_console, plain_table
from streamlp.evaluation.results import MODEL, Evaluation, title
from streamlp.evaluation.run import Run
from streamlp.utils import formatting


def print_run(run: Run) -> None:
    console = plain_console(80)
    counts = {
        "message": run.n_learned,
        "node": run.model.n_nodes,
        "link": run.model.n_links,
        "rejected row": run.log.rejected,
        "misdated row": run.log.early,
        "late message": run.n_late,
    }
    told = ", ".join(formatting.counted(count, name) for name, count in counts.items() if count)
    name = Text(formatting.printable(run.name), "bold")
    console.print(name + f": {told}, in {run.seconds:.1f} s", soft_wrap=True)
    if run.evaluation.facts.get("scored") != 0:
        console.print(Padding(_result_table(run.evaluation), (1, 0), expand=False))
    for note in run.evaluation.notes:
        console.print(note, soft_wrap=True)
    if run.monitor:
        console.print(
            f"Alerts: {run.monitor.n_flagged:,} ({run.monitor.n_flagged / run.n_learned:.2%}). "
            f"Drifts in the loss: {len(run.monitor.drifts)}."
        )


def _result_table(evaluation: Evaluation) -> Table:
    """One row per metric and one column per ranker, with the best of each row in bold."""
    rivals = [ranker for ranker in evaluation.estimates if ranker != MODEL]
    table = plain_table(padding=0)
    table.add_column(f"{evaluation.protocol} protocol", no_wrap=True)
    for heading in (MODEL, "95% interval", *(title(rival).replace(" ", "\n") for rival in rivals)):
        table.add_column(heading.replace("-", "-\n"), justify="right", no_wrap=True, min_width=8)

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
