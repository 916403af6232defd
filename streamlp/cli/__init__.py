"""The `streamlp` command. Each command has a module, which imports heavy libraries only to run."""

import sys

import typer

from streamlp.cli.backfill import backfill
from streamlp.cli.produce import produce
from streamlp.cli.recommend import recommend
from streamlp.cli.replay import replay
from streamlp.cli.serve import serve
from streamlp.cli.simulate import simulate
from streamlp.cli.study import study
from streamlp.cli.sweep import sweep

app = typer.Typer(
    help="Streaming link prediction: who will write to whom next.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(replay)
app.command()(recommend)
app.command()(sweep)
app.command()(backfill)
app.command()(simulate)
app.add_typer(study, name="study")
app.command()(serve)
app.command()(produce)


def main() -> None:
    try:
        app(prog_name="streamlp")
    except (ValueError, OSError) as error:
        sys.exit(f"streamlp: {error}")
