"""Self-contained HTML pages in one look: no scripts, no network, and users' text stays text.

A page is a Jinja template that extends "page.html" and may import the macros of "parts.html".
`render` fills it in, and the chart functions give pieces to put in it.
"""

from streamlp.report.charts import Axis, Bar, Line, Mark, Span, bar_chart, line_chart
from streamlp.report.page import render, stylesheet

__all__ = [
    "Axis",
    "Bar",
    "Line",
    "Mark",
    "Span",
    "bar_chart",
    "line_chart",
    "render",
    "stylesheet",
]
