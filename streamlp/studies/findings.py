"""What a study found, in a form that the terminal, a page and JSON can each show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamlp.evaluation.metrics import Estimate, Floats, curves, with_interval
from streamlp.evaluation.results import json_ready
from streamlp.studies.papers import PAPERS, Paper
from streamlp.utils import formatting, table

_ROC_POINTS = 400
_TRIFLE = 0.001


class Cell(NamedTuple):
    """A figure, and in smaller type what goes with it: its interval, or the paper's figure."""

    text: str
    aside: str = ""
    is_best: bool = False


class Table(NamedTuple):
    title: str
    note: str
    headings: list[str]
    rows: dict[str, list[Cell]]

    def with_best_marked(self) -> "Table":
        """The same table, with the highest figure of each column marked."""
        best = [
            max((cell.text for cell in column if cell.text != formatting.NOTHING), default=None)
            for column in zip(*self.rows.values(), strict=True)
        ]
        rows = {
            name: [c._replace(is_best=c.text == top) for c, top in zip(row, best, strict=True)]
            for name, row in self.rows.items()
        }
        return self._replace(rows=rows)


class Plot(NamedTuple):
    title: str
    note: str
    x_title: str
    y_title: str
    lines: dict[str, tuple[Floats, Floats]]
    is_roc: bool = False


class Claim(NamedTuple):
    """That one thing beats another. `lead` is by how much, with its 95% interval."""

    text: str
    metric: str
    lead: Estimate
    in_words: str = ""  # with the short names spelled out

    @property
    def verdict(self) -> str:
        if self.lead.low > -_TRIFLE and self.lead.high < _TRIFLE:
            return "a tie"
        if self.lead.low > 0:
            return "holds"
        return "reversed" if self.lead.high < 0 else "not shown"


@dataclass(frozen=True, repr=False)
class Findings(table.Shown):
    paper: str
    summary: str
    headlines: list[tuple[str, str, str]]  # name, figure and detail
    tables: list[Table]
    plots: list[Plot]
    claims: list[Claim]
    notes: list[str]
    figures: dict[str, Any]

    _most_rows, _cell_width = 20, 70

    def _view(self) -> tuple[str, table.Table]:
        rows = self.claim_table.rows
        cells = ([row[place].text for row in rows.values()] for place in range(3))
        columns = dict(zip(("claim", "by", "lead", "verdict"), (list(rows), *cells), strict=True))
        return f"Findings on the claims of paper {self.paper}", table.Table(columns)

    @property
    def about(self) -> Paper:
        return PAPERS[self.paper]

    @property
    def verdict(self) -> str:
        counts = Counter(claim.verdict for claim in self.claims)
        held, lost = counts["holds"], counts["reversed"]
        told = f"{held or 'None'} of the paper's {len(self.claims)} claims"
        told += " hold here" if held > 1 else " holds here"
        return f"{told}, and {lost} {'are' if lost > 1 else 'is'} reversed." if lost else f"{told}."

    @property
    def claim_table(self) -> Table:
        rows = {
            claim.text: [
                Cell(claim.metric),
                Cell(f"{claim.lead.value:+.3f}", f"±{claim.lead.high - claim.lead.value:.3f}")
                if claim.lead.low <= claim.lead.high
                else Cell(formatting.NOTHING),
                Cell(claim.verdict, is_best=claim.verdict == "holds"),
            ]
            for claim in self.claims
        }
        note = (
            "A claim holds if the 95% interval of its lead, on the same pairs, is above zero. "
            f"It is reversed if the interval is below zero, and a tie if it lies within ±{_TRIFLE}."
        )
        return Table("The paper's claims", note, ["Claim", "By", "Lead", "Verdict"], rows)

    def as_dict(self) -> dict[str, Any]:
        """Plain data for JSON."""
        claims = [
            {"claim": claim.text, "metric": claim.metric, "verdict": claim.verdict}
            | {"lead": claim.lead._asdict()}
            for claim in self.claims
        ]
        rest = {
            "citation": self.about.citation,
            "verdict": self.verdict,
            "claims": claims,
            "notes": self.notes,
        }
        return json_ready({"paper": self.paper} | self.figures | rest)


def figure_row(values: Sequence[float], asides: Sequence[str] = ()) -> list[Cell]:
    asides = [*asides, *[""] * (len(values) - len(asides))]
    return [Cell(formatting.figure(v), aside) for v, aside in zip(values, asides, strict=True)]


def roc_line(positives: Floats, negatives: Floats) -> tuple[Floats, Floats]:
    false, true, _ = curves(positives, negatives)
    false, true = np.append(0, false), np.append(0, true)
    # Evenly along the curve, with both ends of each straight stretch that ties make.
    picked = np.searchsorted(false + true, np.linspace(0, 2, _ROC_POINTS)).clip(1, len(true) - 1)
    picked = np.union1d(picked - 1, picked)
    return false[picked], true[picked]


def lead(measure: Any, better: NDArray[Any], worse: NDArray[Any]) -> Estimate:
    """How far `measure(scores, rows)` is higher for one set of scores than for another."""
    return with_interval(
        lambda rows: measure(better, rows) - measure(worse, rows), better.shape[-1], signed=True
    )
