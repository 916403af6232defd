import math
from xml.etree import ElementTree

import numpy as np
import pytest

from streamlp.report.charts import Axis, Bar, Line, Mark, bar_chart, line_chart

TAG = "<script>alert(1)</script>"


def points(chart):
    line = ElementTree.fromstring(chart).find(".//polyline")
    return [tuple(map(float, point.split(","))) for point in line.get("points").split()]


def test_points_are_placed_in_percent_from_the_top_left():
    chart = line_chart([Line("a", [0, 5, 10], [0, 0.25, 1])], Axis("x"), Axis("y"))
    assert points(chart) == [(0, 100), (50, 75), (100, 0)]


def test_ticks_are_round_and_cover_the_data():
    chart = line_chart([Line("a", [0, 59_835], [0.31, 0.68])], Axis("x"), Axis("y"))
    ticks = [text.text for text in ElementTree.fromstring(chart).iter("text")]
    assert ticks == ["0.3", "0.4", "0.5", "0.6", "0.7", "0", "20k", "40k", "60k"]


def test_a_long_curve_stays_small():
    x = np.linspace(0, 1, 500_000)
    assert len(points(line_chart([Line("a", x, x**2)], Axis("x"), Axis("y")))) < 1000


@pytest.mark.parametrize("values", [[], [3.0], [math.nan, math.nan], [1.0, math.nan, 1.0]])
def test_missing_or_flat_data_still_draws(values):
    line = line_chart([Line("a", range(len(values)), values)], Axis("x"), Axis("y"))
    bars = bar_chart([Bar("a", value) for value in values])
    assert len(points(line)) == np.isfinite(values).sum()
    assert "nan" not in line + bars


def test_text_stays_text():
    lines = [Line(TAG, [0, 1], [0, 1])] * 2
    chart = line_chart(lines, Axis(TAG), Axis(TAG), marks=[Mark(0.5, TAG)])
    assert "<script" not in chart + bar_chart([Bar(TAG, 1.0)])
    assert ElementTree.fromstring(chart).find(".//li").text == TAG
