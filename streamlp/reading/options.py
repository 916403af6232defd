"""What a user can say about how a source is to be read."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from streamlp.times import SECONDS_PER_UNIT

REQUIRED_ROLES = ("src", "dst", "time")
ROLES = (*REQUIRED_ROLES, "weight", "graph")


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
            raise ValueError(f"--time-unit is one of {units}, not {self.time_unit!r}")
        if self.time_unit and self.date_format:
            raise ValueError("give --time-unit for numbers or --date-format for dates, not both")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"--encoding {self.encoding!r} is unknown; try cp1252") from None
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
            raise ValueError(f"give --columns or --{next(iter(self.named))}-column, not both")
        roles = [role for role in self.order if role != "_"]
        single = [role for role in roles if role != "time"]  # a date and a clock may stand apart
        if not {*REQUIRED_ROLES} <= {*roles} <= {*ROLES} or len({*single}) < len(single):
            raise ValueError(
                "--columns lists src, dst, time and optionally weight and graph in the columns' "
                f"order, with _ for a column to skip, not {','.join(self.order)!r}. To pick "
                "columns by their headings, use --src-column, --dst-column and --time-column"
            )
