"""Running jobs on a Dask cluster.

Data travels as the argument of a task, not by `scatter`. So the scheduler keeps a copy, and can
give it out again whichever workers are lost.
"""

import operator
import pickle
import sys
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import is_dataclass
from itertools import islice
from typing import Any

import streamlp

try:
    import cloudpickle
    import dask
    from distributed import Client, Future, KilledWorker
    from distributed.client import ClosedClientError
except ImportError as error:
    raise ValueError("a scheduler needs Dask: pip install 'streamlp[dask]'") from error

CONNECT_SECONDS = 10
# Jobs handed in but not yet collected. Their results wait in the workers' memory.
MOST_IN_FLIGHT = 512
_WORTH_SHARING = 1000  # bytes; a smaller value is cheaper to repeat than to fetch
_LARGE_GRAPH = "distributed.admin.large-graph-warning-threshold"


class DaskCluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self.size = sum(client.nthreads().values())
        if not self.size:  # not an error: an adaptive cluster grows only once it has tasks
            print("The scheduler has no workers yet: its jobs will wait.", file=sys.stderr)
            self.size = 8

    def map(self, function: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[Any]:
        """Starts on the jobs at once, and gives their results in order."""
        submitted = self._submitted(function, jobs)
        return _collected(deque(islice(submitted, MOST_IN_FLIGHT)), submitted)

    def _submitted(self, function: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[Any]:
        holders = Counter(id(value) for job in jobs for value in _taken_apart(job)[1].values())
        shared: dict[int, bytes | Future] = {}

        def parcel(value: Any) -> bytes | Future:
            if id(value) in shared:
                return shared[id(value)]
            data = cloudpickle.dumps(value)
            if holders[id(value)] > 1:
                is_large = len(data) > _WORTH_SHARING
                data = shared[id(value)] = self._submit("data", bytes, data) if is_large else data
            return data

        # Unpickled by a task, since the scheduler itself need not have streamlp.
        runner = self._submit("runner", pickle.loads, pickle.dumps(_run_on_worker))
        for job in jobs:
            build, fields = _taken_apart(job)
            recipe = cloudpickle.dumps((function, build, list(fields)))
            parcels = map(parcel, fields.values())
            yield self._submit("job", operator.call, runner, streamlp.__version__, recipe, *parcels)

    def _submit(self, kind: str, *call: Any) -> Future:
        key = f"streamlp-{kind}-{uuid.uuid4().hex}"
        with _plain_errors(), dask.config.set({_LARGE_GRAPH: "1 TB"}):  # it is so by design
            return self._client.submit(*call, key=key)


@contextmanager
def connected(address: str) -> Iterator[DaskCluster]:
    """On leaving, however that happens, the scheduler drops all of this client's jobs and data."""
    if not address.rpartition(":")[2].isdecimal():
        raise ValueError(f"a scheduler's address is like tcp://127.0.0.1:8786, not {address!r}")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False, name="streamlp")
    except (OSError, TimeoutError) as error:
        raise ConnectionError(
            f"no Dask scheduler answered at {address} within {CONNECT_SECONDS} seconds"
        ) from error
    except (ValueError, TypeError, RuntimeError) as error:
        raise ValueError(f"cannot connect to {address}: {error}") from error
    try:
        yield DaskCluster(client)
    finally:
        client.close()


def _taken_apart(job: Any) -> tuple[Callable[..., Any], dict[str, Any]]:
    """What builds a job again, and from which keywords. Only a dataclass has parts to share."""
    return (type(job), vars(job)) if is_dataclass(job) else (_whole, {"job": job})


def _whole(job: Any) -> Any:
    return job


def _collected(in_flight: deque[Future], rest: Iterator[Future]) -> Iterator[Any]:
    while in_flight:
        with _plain_errors():
            result = in_flight.popleft().result()
        in_flight.extend(islice(rest, 1))
        yield result


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ValueError(f"a worker lacks {error.name}: install it on each of them") from error
    except KilledWorker as error:
        raise OSError(
            f"{error.allowed_failures + 1} workers in turn died during one job: "
            "their logs say why, and it is often too little memory"
        ) from error
    except (CancelledError, ClosedClientError) as error:
        raise ConnectionError("the scheduler was lost, or it cancelled the jobs") from error


def _run_on_worker(version: str, recipe: bytes, *parcels: bytes) -> Any:
    if version != streamlp.__version__:
        raise ValueError(
            f"a worker has streamlp {streamlp.__version__}: install streamlp {version} on each"
        )
    function, build, fields = pickle.loads(recipe)
    return function(build(**dict(zip(fields, map(pickle.loads, parcels), strict=True))))
