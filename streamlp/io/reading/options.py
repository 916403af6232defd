"""What a user can say about how a source is to be read."""

import codecs
import shlex
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass

from streamlp.stream.messages import FIELDS, REQUIRED_FIELDS
from streamlp.stream.times import SECONDS_PER_UNIT

ROLES = (*FIELDS, "graph")
on_command_line = ContextVar("on_command_line", default=False)


def option(name: str, value: str | bool | None = None) -> str:
    """An option as the reader of a message would type it: `time_unit='d'`, or `--time-unit d`."""
    if not on_command_line.get():
        return f"{name}={'' if value is None else repr(value)}"
    flag = "--" + name.replace("_", "-")
    return f"{flag} {shlex.quote(value)}" if isinstance(value, str) else flag


@dataclass(frozen=True)
class Options:
    """The keywords of `read_log`. On the command line, `time_unit` is `--time-unit`, and so on."""

    columns: str | Sequence[str] | None = None  # each column's role, in order; "_" skips one
    src_column: str | None = None
    dst_column: str | None = None
    time_column: str | None = None
    weight_column: str | None = None
    graph_column: str | None = None  # a tenant or workspace: see `MessageLog.by_graph`
    dst_separator: str | None = None  # between several recipients in one field
    time_unit: str | None = None
    date_format: str | None = None  # as for strptime
    time_zone: str = "UTC"  # of dates that state none
    encoding: str | None = None
    skip_bad_rows: bool = False

    def __post_init__(self) -> None:
        if self.time_unit not in (None, *SECONDS_PER_UNIT):
            units = ", ".join(SECONDS_PER_UNIT)
            raise ValueError(f"{option('time_unit')} is one of {units}, not {self.time_unit!r}")
        if self.time_unit and self.date_format:
            raise ValueError(
                f"give {option('time_unit')} for numbers or {option('date_format')} for dates, "
                "not both"
            )
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(
                f"{option('encoding', self.encoding)} is unknown; try cp1252"
            ) from None
        if self.columns is not None:
            self._check_columns()

    @property
    def order(self) -> list[str]:
        """`columns` as a list, empty if it was not given."""
        roles = self.columns.split(",") if isinstance(self.columns, str) else self.columns or ()
        return [role.strip().lower() for role in roles]

    @property
    def named(self) -> dict[str, str]:
        """The column name given for each role that has one."""
        names = {role: getattr(self, f"{role}_column") for role in ROLES}
        return {role: name for role, name in names.items() if name is not None}

    def _check_columns(self) -> None:
        if self.named:
            named = option(f"{next(iter(self.named))}_column")
            raise ValueError(f"give {option('columns')} or {named}, not both")
        roles = [role for role in self.order if role != "_"]
        single = [role for role in roles if role != "time"]  # a date and a clock may stand apart
        if not {*REQUIRED_FIELDS} <= {*roles} <= {*ROLES} or len({*single}) < len(single):
            raise ValueError(
                f"{option('columns')} lists src, dst, time and optionally weight and graph in the "
                f"columns' order, with _ for a column to skip, not {','.join(self.order)!r}. To "
                f"pick columns by their headings, use {option('src_column')} and the like"
            )
