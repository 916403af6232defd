"""Progress bars, on standard error."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

from streamlp.parallel.jobs import Job, Mapper


@contextmanager
def progress_bar(work: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function that advances the bar. It shows only in a terminal."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
    with Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as progress:
        task = progress.add_task(work, total=total)
        yield lambda done: progress.advance(task, done)


def with_progress(mapper: Mapper) -> Mapper:
    def mapped(function: Callable[[Any], Any], jobs: Sequence[Job]) -> Iterator[Any]:
        if not sys.stderr.isatty():
            print(f"{jobs[0].work}, in {len(jobs)} jobs", file=sys.stderr)
        with progress_bar(jobs[0].work, len(jobs)) as advance:
            for result in mapper(function, jobs):
                advance(1)
                yield result

    return mapped
