"""The table that queries return: named columns, which data frame libraries take as they are."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from html import escape
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from streamlp.utils.formatting import counted, printable

SHOWN_ROWS, _SHOWN_COLUMNS = 10, 8


class Shown:
    """Prints as a caption and the start of a table, in a terminal and in a notebook."""

    _most_rows, _cell_width = SHOWN_ROWS, 30

    def _view(self) -> tuple[str, "Table"]:
        raise NotImplementedError

    def __repr__(self) -> str:
        caption, lines = self._shown()
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        return "\n".join([caption, *("  ".join(map(str.rjust, line, widths)) for line in lines)])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))  # IPython would otherwise print a table as a dict

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        caption, (names, *lines) = self._shown()
        return (
            f"<table><caption>{escape(caption)}</caption><thead>{row('th', names)}</thead>"
            f"<tbody>{''.join(row('td', line) for line in lines)}</tbody></table>"
        )

    def _shown(self) -> tuple[str, list[list[str]]]:
        """The caption, then the names and the first rows, as text."""
        caption, table = self._view()
        rows = [tuple(table), *table.take(slice(self._most_rows)).rows()]
        rows += [("…",) * len(table)] * (table.n_rows > self._most_rows)
        more = ["…"] * (len(table) > _SHOWN_COLUMNS)
        cell = partial(_cell, width=self._cell_width)
        return printable(caption), [[*map(cell, row[:_SHOWN_COLUMNS]), *more] for row in rows]


class Table(Shown, dict[str, NDArray[Any]]):
    """A dict of equally long NumPy columns, for `pandas.DataFrame` or `polars.DataFrame`.

    As with any dict, `len` counts its keys; `n_rows` counts its rows.

    >>> table = Table(dst=["bo", "cy"], score=[0.5, 0.125])
    >>> table
    Table of 2 rows
    dst  score
     bo    0.5
     cy  0.125
    >>> list(table.take(table["score"] > 0.2).rows())
    [('bo', 0.5)]
    """

    def __init__(self, columns: Mapping[str, Any] | None = None, /, **named: Any) -> None:
        given = {**(columns or {}), **named}
        super().__init__({name: column(values) for name, values in given.items()})
        if len(set(map(len, self.values()))) > 1:
            lengths = ", ".join(f"{name} has {len(values)}" for name, values in self.items())
            raise ValueError(f"a table's columns must be of equal length, but {lengths}")

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.values()), ()))

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Each row as a tuple of Python's own values."""
        return zip(*(values.tolist() for values in self.values()), strict=True)

    def records(self) -> Iterator[dict[str, Any]]:
        """Each row as a dict."""
        return (dict(zip(self, row, strict=True)) for row in self.rows())

    def take(self, rows: Any) -> Self:
        """The rows that a slice, a mask or an array of positions picks."""
        return type(self)({name: values[rows] for name, values in self.items()})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping) or list(self) != list(other):
            return False
        return all(np.array_equal(values, other[name]) for name, values in self.items())

    def __ne__(self, other: object) -> bool:
        return not self == other

    def _view(self) -> tuple[str, "Table"]:
        columns = f" and {len(self)} columns" if len(self) > _SHOWN_COLUMNS else ""
        return f"Table of {counted(self.n_rows, 'row')}{columns}", self


@Sequence.register
class _WithGaps(np.ndarray[Any, Any]):
    """Objects among which is None. Only from a sequence does polars work out the others' type."""


def column(values: Iterable[Any]) -> NDArray[Any]:
    """An array as it is, and other values as an array that changes none of them.

    Only whole numbers among text become text, since polars refuses the mix.

    >>> column([1, 2]).dtype.kind, column([1, 2.5]).tolist(), column(["a", 1]).tolist()
    ('i', [1, 2.5], ['a', '1'])
    """
    if hasattr(values, "__array__"):
        return values if isinstance(values, _WithGaps) else np.asarray(values)
    values = list(values)
    kinds = set(map(type, values))
    if kinds - {type(None)} == {str, int}:
        values = [value if value is None else str(value) for value in values]
    elif len(kinds) == 1 and isinstance(values[0], int | float | np.number | np.bool_):
        array = np.array(values)
        if array.dtype.kind != "f" or kinds != {int}:  # huge whole numbers may have become floats
            return array
    objects = np.fromiter(values, object, len(values))
    return objects.view(_WithGaps) if type(None) in kinds else objects


def with_gaps(values: Iterable[Any], rows: NDArray[np.bool_]) -> NDArray[Any]:
    """A column with these values in the rows that a mask picks, and None in the others."""
    objects = np.empty(len(rows), object)
    objects[rows] = values
    return objects.view(_WithGaps)


def joined(tables: Sequence[Table]) -> Table:
    """The rows of one or more tables with the same columns."""
    if len(tables) == 1:
        return tables[0]
    columns = {name: [table[name] for table in tables] for name in tables[0]}
    return Table({name: np.concatenate(c).view(type(c[0])) for name, c in columns.items()})


def _cell(value: Any, width: int) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1e4 or abs(value) >= 1e16 else f"{value:.0f}"
    text = printable(value)
    return text if len(text) <= width else f"{text[: width - 1]}…"
