"""Work as a list of independent jobs, which give the same results wherever they run."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from operator import methodcaller
from typing import Any, NamedTuple, Protocol

# Like the built-in `map`: results come in the order of the jobs.
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]

_MOST_PROCESSES = 8


class Job(Protocol):
    """A frozen dataclass that holds all that its result depends on, and changes none of it.

    Jobs that need the same data hold the very same object, which a cluster is then sent once.
    """

    @property
    def work(self) -> str:
        """What to call it on a progress bar."""

    def run(self) -> Any: ...


class Workers(NamedTuple):
    map: Mapper
    size: int  # how many jobs run at once


def results_of(jobs: Sequence[Job], mapper: Mapper) -> Iterable[Any]:
    """In the jobs' order, each as soon as it is there."""
    return mapper(methodcaller("run"), jobs)


def run_all(jobs: Sequence[Job], mapper: Mapper) -> list[Any]:
    return list(results_of(jobs, mapper))


@contextmanager
def spread(scheduler: str | None = None, processes: int | None = None) -> Iterator[Workers]:
    """The workers of the Dask scheduler at an address, or else processes on this machine.

    Their `map` is the `mapper` of `evaluate`, `sweep`, `backfill` and the studies. By default
    there is one process per core, up to 8.
    """
    if scheduler is not None:
        if processes is not None:
            raise ValueError("a scheduler has its own workers, so give no number of them")
        from streamlp.parallel.dask_cluster import connected

        with connected(scheduler) as cluster:
            yield Workers(cluster.map, cluster.size)
    elif processes == 1:
        yield Workers(map, 1)
    else:
        size = min(os.cpu_count() or 1, _MOST_PROCESSES) if processes is None else processes
        pool = ProcessPoolExecutor(size, multiprocessing.get_context("spawn"))
        try:
            yield Workers(pool.map, size)
        finally:
            pool.shutdown(cancel_futures=True)
