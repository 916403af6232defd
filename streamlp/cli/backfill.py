"""`streamlp backfill`: train a model for each graph of a log."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from streamlp.cli.options import shared
from streamlp.cli.options.reading import Reading, Source, open_log, with_reading_options
from streamlp.utils.formatting import printable

if TYPE_CHECKING:
    from streamlp.parallel.backfills import Filled

_GRAPHS_SHOWN = 10


@with_reading_options
def backfill(
    reading: Reading,
    file: Source,
    out: Annotated[Path, Option(help="A new or empty folder for the snapshots.", metavar="DIR")],
    graph_column: Annotated[
        str | None,
        Option(help="The heading of the graph keys; or put graph in --columns.", metavar="NAME"),
    ] = None,
    as_json: shared.AsJson = False,
    undirected: shared.Undirected = False,
    bipartite: shared.Bipartite = False,
    self_links: shared.SelfLinks = False,
    seed: shared.Seed = None,
    features: shared.Features = None,
    classifier: shared.Classifier = None,
    retention: shared.Retention = None,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Save one trained model for each tenant or workspace of a log, for `serve` to start from."""
    from streamlp.cli.progress import with_progress
    from streamlp.model.predictor import LinkPredictor
    from streamlp.parallel import backfills
    from streamlp.parallel.jobs import spread

    if graph_column is None and "graph" not in reading.get("columns", ""):
        raise ValueError("name the column of graph keys with --graph-column")
    backfills.check_unused(out)
    others = {"seed": seed, "features": features, "classifier": classifier, "retention": retention}
    model = LinkPredictor(**shared.given_settings(undirected, bipartite, self_links, **others))
    with spread(scheduler, workers) as pool:
        log = open_log(file, reading | {"graph_column": graph_column})
        graphs = backfills.backfill(log, out, model, mapper=with_progress(pool.map))
    if as_json:
        print(json.dumps(backfills.as_dict(graphs), indent=2))
    else:
        _print_largest(graphs)
    print(f"Wrote {out}; {out / backfills.INDEX} names each graph's snapshot", file=sys.stderr)


def _print_largest(graphs: dict[str, "Filled"]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    counts = (Column(name, justify="right") for name in ("Messages", "Nodes", "Links"))
    table = Table(Column("Graph", overflow="fold"), *counts, box=box.SIMPLE_HEAD, show_edge=False)
    for key, (_, *sizes) in list(graphs.items())[:_GRAPHS_SHOWN]:
        table.add_row(printable(key), *(f"{size:,}" for size in sizes))
    if len(graphs) > _GRAPHS_SHOWN:
        table.add_row(f"and {len(graphs) - _GRAPHS_SHOWN:,} more")
    Console(markup=False, emoji=False, highlight=False).print(table)
