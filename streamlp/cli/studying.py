"""The work of `streamlp study`: running the jobs with progress, and showing what was found."""

import json
import shlex
import sys
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from streamlp.cli.options.reading import Reading, open_log
from streamlp.cli.progress import with_progress
from streamlp.io.writing import STANDARD_OUTPUT, Writes, check_writable
from streamlp.parallel.jobs import spread
from streamlp.studies.findings import Findings, Table
from streamlp.utils.formatting import printable

_WIDTH = 84


def time_of(text: str) -> float | datetime:
    try:
        return datetime.fromisoformat(text) if "-" in text[1:] else float(text)
    except ValueError:
        raise ValueError(f"--split must be a number or an ISO date, not {text!r}") from None


def run_study(
    study: Callable[..., Findings],
    options: dict[str, Any],
    file: str,
    reading: Reading,
    workers: int | None,
    scheduler: str | None,
    as_json: bool,
    report: Path | None,
) -> None:
    if report:
        if report == STANDARD_OUTPUT or report.resolve() == Path(file).resolve():
            raise ValueError(f"--report needs a file of its own, not {report}")
        check_writable(report)
    with spread(scheduler, workers) as pool:
        log = open_log(file, reading)
        findings = study(log, mapper=with_progress(pool.map), **options)

    name = "standard input" if file == "-" else Path(file).resolve().name
    if as_json:
        print(json.dumps({"source": name} | findings.as_dict(), indent=2))
    else:
        print_findings(findings, name)
    if report:
        from streamlp.report.study import study_page

        page = study_page(findings, name, log.description, shlex.join(["streamlp", *sys.argv[1:]]))
        writes = Writes()
        with writes.of(report):
            report.write_text(page, "utf-8", errors="replace")
        writes.raise_failures()


def print_findings(findings: Findings, name: str) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = _WIDTH  # a narrower table would cut its figures short
    console.print(Text(f"Paper {findings.paper} on {printable(name)}", "bold"))
    console.print(findings.summary)
    for table in (*findings.tables, findings.claim_table):
        console.print(Text(f"\n{table.title}", "bold"), _drawn(table), Text(table.note, "dim"))
    console.print("", *findings.notes, sep="\n")


def _drawn(table: Table) -> rich.table.Table:
    drawn = rich.table.Table(*table.headings, box=box.SIMPLE_HEAD, padding=0, show_edge=False)
    for column in drawn.columns[1:]:
        column.min_width = 9 + (len(drawn.columns) < 6)
    for label, cells in table.rows.items():
        texts = (
            Text.assemble((text, "bold" if is_best else ""), (f" {aside}".rstrip(), "dim"))
            for text, aside, is_best in cells
        )
        drawn.add_row(label + " ", *texts)
    return drawn
