"""The page of `streamlp study --report`."""

from markupsafe import Markup

from streamlp.report.charts import Axis, Line, line_chart
from streamlp.report.page import render
from streamlp.studies.findings import Findings, Plot
from streamlp.studies.papers import TERMS


def study_page(findings: Findings, name: str, source: str, command: str) -> str:
    charts = [(plot, _chart(plot)) for plot in findings.plots]
    spelled_out = TERMS | {claim.text: claim.in_words for claim in findings.claims}
    return render(
        "study.html",
        findings=findings,
        spelled_out=spelled_out,
        charts=charts,
        name=name,
        source=source,
        command=command,
    )


def _chart(plot: Plot) -> Markup:
    ends = (0, 1) if plot.is_roc else (None, None)
    lines = [Line(name, *points) for name, points in plot.lines.items()]
    x, y = Axis(plot.x_title, *ends), Axis(plot.y_title, *ends)
    return line_chart(lines, x, y, diagonal=plot.is_roc, height=280)
