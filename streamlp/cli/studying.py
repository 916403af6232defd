"""The work of `streamlp study`: running the jobs with progress, and showing what was found."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

import rich.table
from rich.text import Text

from streamlp.cli.display import command_line, plain_console, plain_table, print_json
from streamlp.cli.options.reading import Reading, open_log, short_name
from streamlp.cli.options.shared import StudyRun
from streamlp.cli.progress import with_progress
from streamlp.cli.replaying import Outputs
from streamlp.io.writing import Writes
from streamlp.parallel.jobs import spread
from streamlp.stream.times import iso_date
from streamlp.studies.findings import Findings, Table
from streamlp.studies.papers import TERMS
from streamlp.utils.formatting import printable


def time_of(text: str) -> float | datetime:
    """A number stays one: in a log of years it is a year."""
    with suppress(ValueError):
        return float(text)
    if moment := iso_date(text):
        return moment
    raise ValueError(f"--split must be a number or an ISO date, not {text!r}")


def run_study(
    study: Callable[..., Findings], run: StudyRun, reading: Reading, **options: Any
) -> None:
    Outputs(report=run.report).check(run.file)
    with spread(run.scheduler, run.workers) as pool:
        log = open_log(run.file, reading)
        findings = study(log, mapper=with_progress(pool.map), seed=run.seed, **options)

    name, writes = short_name(run.file), Writes()
    if run.report:  # first, since a pipe that closes early ends the command
        from streamlp.report.study import study_page

        writes.text(run.report, study_page(findings, name, log.description, command_line()))
    if run.as_json:
        print_json({"source": name} | findings.as_dict())
    else:
        print_findings(findings, name)
    writes.raise_failures()


def print_findings(findings: Findings, name: str) -> None:
    console = plain_console()
    console.width = 84  # a narrower table would cut its figures short
    console.print(Text(f"Paper {findings.paper} on {printable(name)}", "bold"))
    console.print(findings.about.citation, style="dim")
    console.print("", findings.about.question, Text(findings.verdict, "bold"), "", sep="\n")
    console.print(findings.summary)
    for table in (*findings.tables, findings.claim_table):
        console.print(Text(f"\n{table.title}", "bold"), _drawn(table), Text(table.note, "dim"))
    console.print("", *findings.notes, "", sep="\n")
    for label in findings.tables[0].rows:
        console.print(f"{label:16} {TERMS[label]}")


def _drawn(table: Table) -> rich.table.Table:
    drawn = plain_table(*table.headings, padding=0)
    for column in drawn.columns[1:]:
        column.min_width = 9 + (len(drawn.columns) < 6)
    for label, cells in table.rows.items():
        texts = (
            Text.assemble((text, "bold" if is_best else ""), (f" {aside}".rstrip(), "dim"))
            for text, aside, is_best in cells
        )
        drawn.add_row(label + " ", *texts)
    return drawn
