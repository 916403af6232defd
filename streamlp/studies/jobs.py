"""Jobs, and the messages in a form that is cheap to send to them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from streamlp.ids import Ids
from streamlp.messages import Messages

# Like the built-in `map`: results come in the order of the jobs.
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


class Job(Protocol):
    """It can be pickled, and holds all that its result depends on."""

    @property
    def work(self) -> str:
        """What to call it on a progress bar."""

    def run(self) -> Any: ...


def run_all(jobs: Sequence[Job], mapper: Mapper) -> list[Any]:
    return list(mapper(_run, jobs))


def _run(job: Job) -> Any:
    return job.run()


def in_numbers(messages: Messages) -> Messages:
    """The messages with 0, 1, 2... for ids, in order of arrival."""
    ends = Ids(bipartite=False).add_many(messages.src.tolist(), messages.dst.tolist())
    src, dst = ends.T.astype(np.int64)
    return Messages(src, dst, messages.time, messages.weight)


def pair_codes(src: Any, dst: Any) -> Any:
    """One number for each pair of node numbers, whichever comes first."""
    return np.minimum(src, dst).astype(np.int64) << 32 | np.maximum(src, dst)
