"""Charts as inline SVG and HTML. They stretch to any width, while their text keeps its size."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike, NDArray

from streamlp.report.page import render
from streamlp.utils import formatting

COLOURS = 8  # the classes c0 to c7 of the stylesheet; c0 is the model's
MOST_TICKS = 5
_RESOLUTION = 0.25  # in percent of the chart: points closer than this are drawn as one


class Line(NamedTuple):
    """Points that are not finite are left out. `low` and `high` draw a band around the line."""

    name: str
    x: ArrayLike
    y: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    dots: bool = False


class Axis(NamedTuple):
    """An end that is None fits the data."""

    title: str
    low: float | None = None
    high: float | None = None
    tick_text: Callable[[float], str] = formatting.compact


class Mark(NamedTuple):
    """A dashed vertical line."""

    x: float
    label: str


class Span(NamedTuple):
    """A shaded stretch of the x axis."""

    start: float
    stop: float


class Bar(NamedTuple):
    """`low` and `high` draw a whisker."""

    label: str
    value: float
    low: float = math.nan
    high: float = math.nan
    colour: int = 0


def line_chart(
    lines: Sequence[Line],
    x: Axis,
    y: Axis,
    *,
    marks: Sequence[Mark] = (),
    spans: Sequence[Span] = (),
    diagonal: bool = False,
    height: int = 230,
) -> Markup:
    """Lines over two axes, with a legend if there are several. `diagonal` joins the corners."""
    across = _Scale(x, [line.x for line in lines])
    up = _Scale(y, [v for line in lines for v in (line.y, line.low, line.high) if v is not None])

    def points(xs: ArrayLike, ys: ArrayLike) -> list[tuple[float, float]]:
        placed = np.column_stack([across.place(xs), 100 - up.place(ys)])
        placed = placed[np.isfinite(placed).all(axis=1)]
        cells = np.round(placed / _RESOLUTION)
        moved = np.diff(cells, axis=0, prepend=np.full((1, 2), -1)).any(axis=1)
        return placed[moved].round(2).tolist()

    drawn = [
        {
            "name": line.name,
            "colour": index % COLOURS,
            "points": points(line.x, line.y),
            "dots": line.dots,
            "band": []
            if line.low is None or line.high is None
            else points(line.x, line.low) + points(line.x, line.high)[::-1],
        }
        for index, line in enumerate(lines)
    ]
    return render(
        "line_chart.html",
        lines=drawn,
        x=across,
        y=up,
        marks=marks,
        spans=spans,
        diagonal=diagonal,
        height=height,
    )


def bar_chart(
    bars: Sequence[Bar],
    text: Callable[[float], str] = formatting.figure,
    legend: Mapping[str, int] | None = None,
    end: float | None = None,
) -> Markup:
    """Labelled horizontal bars on a track from 0 to `end`, or to the longest.

    A bar with no label sits close under the one before. `legend` names the colours.
    """
    scale = _Scale(Axis("", 0, end), [[bar.value, bar.high] for bar in bars], round_ends=False)
    return render("bar_chart.html", bars=bars, scale=scale, text=text, legend=legend)


class _Scale:
    """Maps an axis to percentages, and picks round ticks."""

    def __init__(self, axis: Axis, data: Sequence[ArrayLike], round_ends: bool = True) -> None:
        values = np.concatenate([np.empty(0), *(np.asarray(part, float) for part in data)])
        values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
        low = float(values.min()) if axis.low is None else axis.low
        high = float(values.max()) if axis.high is None else axis.high
        high = high if high > low else low + 1

        magnitude = 10 ** math.floor(math.log10((high - low) / MOST_TICKS))
        steps = (magnitude * factor for factor in (1, 2, 2.5, 5, 10, 20))
        step = next(step for step in steps if (high - low) / step < MOST_TICKS + 0.01)
        self.low = math.floor(low / step) * step if round_ends and axis.low is None else low
        self.high = math.ceil(high / step) * step if round_ends and axis.high is None else high
        multiples = range(math.ceil(self.low / step - 1e-9), int(self.high / step + 1e-9) + 1)
        self.title = axis.title
        self.ticks = [(self.place(i * step), axis.tick_text(i * step)) for i in multiples]

    def place(self, values: ArrayLike) -> NDArray[Any]:
        shares = (np.asarray(values, float) - self.low) / (self.high - self.low)
        return (100 * shares.clip(0, 1)).round(2)
