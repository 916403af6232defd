"""The work of `streamlp study`: running the jobs with progress, and showing what was found."""

import json
import multiprocessing
import os
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from streamlp.cli.display import progress_bar
from streamlp.cli.reading_options import Reading, open_log
from streamlp.formatting import printable
from streamlp.studies.findings import Findings, Table
from streamlp.studies.jobs import Job, Mapper
from streamlp.writing import STANDARD_OUTPUT, check_writable

_MOST_WORKERS = 8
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
    as_json: bool,
    report: Path | None,
) -> None:
    if report:
        if report == STANDARD_OUTPUT or report.resolve() == Path(file).resolve():
            raise ValueError(f"--report needs a file of its own, not {report}")
        check_writable(report)
    log = open_log(file, reading)
    with local_mapper(workers) as mapper:
        findings = study(log, mapper=with_progress(mapper), **options)

    name = "standard input" if file == "-" else Path(file).resolve().name
    if as_json:
        print(json.dumps({"source": name} | findings.as_dict(), indent=2))
    else:
        print_findings(findings, name)
    if report:
        from streamlp.report.study import study_page

        page = study_page(findings, name, log.description, shlex.join(["streamlp", *sys.argv[1:]]))
        report.write_text(page, "utf-8", errors="replace")
        print(f"Wrote {report}", file=sys.stderr)


@contextmanager
def local_mapper(workers: int | None = None) -> Iterator[Mapper]:
    workers = workers or min(os.cpu_count() or 1, _MOST_WORKERS)
    if workers == 1:
        yield map
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def with_progress(mapper: Mapper) -> Mapper:
    def mapped(function: Callable[[Any], Any], jobs: Sequence[Job]) -> Iterator[Any]:
        if not sys.stderr.isatty():
            print(f"{jobs[0].work}, in {len(jobs)} jobs", file=sys.stderr)
        with progress_bar(jobs[0].work, len(jobs)) as advance:
            for result in mapper(function, jobs):
                advance(1)
                yield result

    return mapped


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
