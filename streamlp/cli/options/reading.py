"""The options of every command that reads a message log."""

import functools
import inspect
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from streamlp.cli.options.groups import Command, option_group
from streamlp.utils.formatting import counted

if TYPE_CHECKING:
    from streamlp.io.reading import MessageLog

Reading = dict[str, Any]  # keywords for `read_log`: only those that the user gave

SOURCE_HELP = (
    "Files, folders or patterns: CSV, TSV, edge lists, JSON, Parquet, .xlsx, mail or a Slack "
    "export, packed or not. Or - for standard input, or a public stream: collegemsg, "
    "email-eu-core, mathoverflow, askubuntu-answers."
)
Source = Annotated[list[str], typer.Argument(metavar="FILE", help=SOURCE_HELP, show_default=False)]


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


def with_reading_options(command: Command) -> Command:
    """Gives a command these options as its `reading` argument, and names them so in errors."""

    @functools.wraps(command)
    def run(reading: Reading, **others: Any) -> None:
        from streamlp.io.reading.options import on_command_line

        before = on_command_line.set(True)
        try:
            command(**others, reading={name: value for name, value in reading.items() if value})
        finally:
            on_command_line.reset(before)

    return option_group("reading", dict, _OPTIONS)(run)


def short_name(files: list[str]) -> str:
    """For a title: without the folders."""
    from streamlp.io.reading import source_name

    return source_name([name if name == "-" else Path(name).resolve().name for name in files])


def open_log(source: Any, reading: Reading) -> "MessageLog":
    """`read_log`, saying on standard error how the source was read and which rows were skipped."""
    from streamlp.io.reading import read_log

    log = read_log(source, **reading)
    print(f"Read {counted(log.size, 'message')} from {log.description}", file=sys.stderr)
    for rejection in log.rejections[:3]:
        print(f"Skipped {rejection}", file=sys.stderr)
    return log
