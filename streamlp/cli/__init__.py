"""The `streamlp` command. Each command has a module, which imports heavy libraries only to run."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from streamlp import __version__
from streamlp.cli.backfill import backfill
from streamlp.cli.explore import explore
from streamlp.cli.produce import produce
from streamlp.cli.recommend import recommend
from streamlp.cli.replay import replay
from streamlp.cli.serve import serve
from streamlp.cli.simulate import simulate
from streamlp.cli.study import study
from streamlp.cli.sweep import sweep

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (replay, recommend, explore, sweep, backfill, simulate, serve, produce):
    app.command()(command)
app.add_typer(study, name="study")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"streamlp {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version)
    ] = False,
) -> None:
    """Streaming link prediction: who will write to whom next."""


def main() -> None:
    # Imports make many objects and little garbage, and at exit there is no need to look for any.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="streamlp")
    except (ValueError, OSError) as error:
        if isinstance(error, OSError) and error.filename:
            sys.exit(f"streamlp: {error.filename}: {error.strerror}")
        sys.exit(f"streamlp: {error}")
