"""How every command shows its results in a terminal."""

import json
import shlex
import sys
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table


def plain_console(least_width: int = 0) -> Console:
    """It takes no id for markup. Narrower than `least_width`, a table would cut figures short."""
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = max(console.width, least_width)
    return console


def plain_table(*columns: Column | str, show_edge: bool = False, **style: Any) -> Table:
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=show_edge, **style)


def print_json(results: dict[str, Any]) -> None:
    print(json.dumps(results, indent=2))


def command_line() -> str:
    return shlex.join(["streamlp", *sys.argv[1:]])
