"""`streamlp backfill`: train a model for each graph of a log."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rich.table import Column
from typer import Option

from streamlp.cli.display import plain_console, plain_table, print_json
from streamlp.cli.options import shared
from streamlp.cli.options.reading import Reading, Source, open_log, with_reading_options
from streamlp.utils.formatting import printable

if TYPE_CHECKING:
    from streamlp.parallel.backfills import Filled

_GRAPHS_SHOWN = 10


@with_reading_options
@shared.with_model_options
def backfill(
    *,
    file: Source,
    out: Annotated[Path, Option(help="A new or empty folder for the snapshots.", metavar="DIR")],
    graph_column: Annotated[
        str | None,
        Option(help="The heading of the graph keys; or put graph in --columns.", metavar="NAME"),
    ] = None,
    as_json: shared.AsJson = False,
    settings: dict[str, Any],
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    reading: Reading,
) -> None:
    """Save one trained model for each tenant or workspace of a log, for `serve` to start from."""
    from streamlp.cli.progress import with_progress
    from streamlp.model.predictor import LinkPredictor
    from streamlp.parallel import backfills
    from streamlp.parallel.jobs import spread

    if graph_column is None and "graph" not in reading.get("columns", ""):
        raise ValueError("name the column of graph keys with --graph-column")
    backfills.check_unused(out)
    model = LinkPredictor(**settings)
    with spread(scheduler, workers) as pool:
        log = open_log(file, reading | {"graph_column": graph_column})
        graphs = backfills.backfill(log, out, model, mapper=with_progress(pool.map))
    if as_json:
        print_json(backfills.as_dict(graphs))
    else:
        _print_largest(graphs)
    print(f"Wrote {out}; {out / backfills.INDEX} names each graph's snapshot", file=sys.stderr)


def _print_largest(graphs: dict[str, "Filled"]) -> None:
    counts = (Column(name, justify="right") for name in ("Messages", "Nodes", "Links"))
    table = plain_table(Column("Graph", overflow="fold"), *counts)
    for key, (_, *sizes) in list(graphs.items())[:_GRAPHS_SHOWN]:
        table.add_row(printable(key), *(f"{size:,}" for size in sizes))
    if len(graphs) > _GRAPHS_SHOWN:
        table.add_row(f"and {len(graphs) - _GRAPHS_SHOWN:,} more")
    plain_console().print(table)
