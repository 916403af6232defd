"""The options of every command that reads a message log, declared once.

@app.command()
@with_reading_options
def replay(file: Source, reading: Reading, json: bool = False) -> None:
    log = open_log(file, reading)
"""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from streamlp.utils.formatting import counted

if TYPE_CHECKING:
    from streamlp.io.reading import MessageLog

Reading = dict[str, Any]  # keywords for `read_log`: only those that the user gave

SOURCE_HELP = (
    "A CSV, TSV, edge list, JSON Lines, Parquet or mbox file, a folder of mail, - for standard "
    "input, or a public stream: collegemsg, email-eu-core, mathoverflow, askubuntu-answers."
)
Source = Annotated[str, typer.Argument(metavar="FILE", help=SOURCE_HELP, show_default=False)]


def _option(name: str, metavar: str, text: str) -> inspect.Parameter:
    """One that takes text, or without a metavar a flag."""
    flag = "--" + name.replace("_", "-")
    option = typer.Option(flag, metavar=metavar or None, help=text, rich_help_panel="Reading")
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if metavar else False,
        annotation=Annotated[str | None if metavar else bool, option],
    )


_OPTIONS = [
    _option("columns", "ROLES", "The columns in order, as in src,dst,_,time (_ skips one)."),
    _option("src_column", "NAME", "The heading of the senders."),
    _option("dst_column", "NAME", "The heading of the destinations."),
    _option("time_column", "NAME", "The heading of the times."),
    _option("weight_column", "NAME", "The heading of the weights."),
    _option("dst_separator", "TEXT", "What stands between several destinations in one field."),
    _option("time_unit", "UNIT", "Of times that are numbers: ns, us, ms, s, min, h, d, w or y."),
    _option("date_format", "FORMAT", "Of times that are dates, as in '%d/%m/%Y %H:%M'."),
    _option("time_zone", "ZONE", "Of dates that state none, as in Europe/Berlin. Default: UTC."),
    _option("encoding", "NAME", "Of a text file, as in cp1252. Default: UTF-8."),
    _option("skip_bad_rows", "", "Leave out and count bad rows, in place of stopping."),
]


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the shared options, which reach it together as its `reading` argument.

    An option that the command declares itself is its own, and is not passed in `reading`.
    """
    signature = inspect.signature(command, eval_str=True)
    own = [p.replace(kind=p.KEYWORD_ONLY) for p in signature.parameters.values()]
    own = [parameter for parameter in own if parameter.name != "reading"]
    shared = [option for option in _OPTIONS if option.name not in signature.parameters]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        from streamlp.io.reading.options import on_command_line

        values = {option.name: arguments.pop(option.name) for option in shared}
        before = on_command_line.set(True)
        try:
            command(**arguments, reading={name: value for name, value in values.items() if value})
        finally:
            on_command_line.reset(before)

    run.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + shared}
    return run


def open_log(source: Any, reading: Reading) -> "MessageLog":
    """`read_log`, saying on standard error how the source was read and which rows were skipped."""
    from streamlp.io.reading import read_log

    log = read_log(source, **reading)
    print(f"Read {counted(log.size, 'message')} from {log.description}", file=sys.stderr)
    for rejection in log.rejections[:3]:
        print(f"Skipped {rejection}", file=sys.stderr)
    return log
