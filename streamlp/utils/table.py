"""The table that queries return: named columns, which data frame libraries take as they are."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from streamlp.utils.formatting import counted, printable

_SHOWN_ROWS, _SHOWN_COLUMNS, _CELL_WIDTH = 10, 8, 30


class Table(dict[str, NDArray[Any]]):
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

    def take(self, rows: Any) -> Self:
        """The rows that a slice, a mask or an array of positions picks."""
        return type(self)({name: values[rows] for name, values in self.items()})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping) or list(self) != list(other):
            return False
        return all(np.array_equal(values, other[name]) for name, values in self.items())

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        lines = self._shown()
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        aligned = ("  ".join(map(str.rjust, line, widths)) for line in lines)
        return "\n".join([self._caption(), *aligned])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))  # IPython would otherwise print it as a dict

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        names, *lines = self._shown()
        return (
            f"<table><caption>{self._caption()}</caption><thead>{row('th', names)}</thead>"
            f"<tbody>{''.join(row('td', line) for line in lines)}</tbody></table>"
        )

    def _caption(self) -> str:
        columns = f" and {len(self)} columns" if len(self) > _SHOWN_COLUMNS else ""
        return f"Table of {counted(self.n_rows, 'row')}{columns}"

    def _shown(self) -> list[list[str]]:
        """The names and the first rows, as text."""
        rows = [tuple(self), *self.take(slice(_SHOWN_ROWS)).rows()]
        rows += [("…",) * len(self)] * (self.n_rows > _SHOWN_ROWS)
        more = ["…"] * (len(self) > _SHOWN_COLUMNS)
        return [[*map(_cell, row[:_SHOWN_COLUMNS]), *more] for row in rows]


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


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1e4 or abs(value) >= 1e16 else f"{value:.0f}"
    text = printable(value)
    return text if len(text) <= _CELL_WIDTH else f"{text[: _CELL_WIDTH - 1]}…"
