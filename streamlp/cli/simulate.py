"""`streamlp simulate`: write a simulated message log."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def simulate(
    file: Annotated[
        Path,
        Argument(help="Where to write: .csv, .jsonl (either with .gz) or .parquet; - for stdout."),
    ] = Path("-"),
    messages: Annotated[int, Option(help="How many messages.")] = 30_000,
    nodes: Annotated[
        int | None, Option(help="How many people.", show_default="one per 30 messages")
    ] = None,
    turnover: Annotated[
        float, Option(help="The share of the people who leave and are replaced each day.")
    ] = 0.0,
    seed: Annotated[int, Option(help="The same seed gives the same messages.")] = 0,
) -> None:
    """Write the messages of a simulated community: replies, bursts, triangles and newcomers."""
    from streamlp.cli.progress import progress_bar
    from streamlp.io.writing import table_writer
    from streamlp.simulation import simulate_batches

    batches = simulate_batches(messages, nodes, seed=seed, turnover=turnover, size=500_000)
    with (
        table_writer(file, {"src": "BIGINT", "dst": "BIGINT", "time": "BIGINT"}) as add,
        progress_bar("Simulating", messages) as advance,
    ):
        for batch in batches:
            add({"src": batch.src, "dst": batch.dst, "time": batch.time})
            advance(batch.size)
