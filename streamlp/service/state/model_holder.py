"""Where a graph's model is: in memory, or only in its snapshot while the graph lies idle."""

import os
import pickle
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock, RLock
from typing import Any, NamedTuple

from streamlp.model.predictor import LinkPredictor

NO_RETENTION = "none"
_LARGEST_COPIED = 5000  # nodes and links; a larger model is as soon saved as copied

Loader = Callable[[], LinkPredictor]


class Copies:
    """Models that wait for their turn to be saved, in a file that has no name and takes no memory.

    A copy costs a fraction of a snapshot, since nothing is checked and nothing waits for the disk.
    """

    def __init__(self, folder: Path) -> None:
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        self._lock = Lock()

    def add(self, model: LinkPredictor) -> Loader:
        pickled = pickle.dumps(model, pickle.HIGHEST_PROTOCOL)
        size = len(pickled)
        with self._lock:
            start = self._file.seek(0, os.SEEK_END)
            self._file.write(pickled)
        return partial(self._read, start, size)

    def close(self) -> None:
        self._file.close()

    def _read(self, start: int, size: int) -> LinkPredictor:
        with self._lock:
            self._file.seek(start)
            pickled = self._file.read(size)
        return pickle.loads(pickled)


class _Promise(NamedTuple):
    path: Path
    notes: dict[str, Any]
    copies: Copies
    copy: Loader | None = None  # None until the model is about to change


class ModelHolder:
    """Whoever uses the model holds `lock`. Keeping or dropping a promise takes it itself."""

    def __init__(self, model: LinkPredictor | Loader) -> None:
        self.lock = RLock()
        self.loaded = model if isinstance(model, LinkPredictor) else None
        self._load = None if isinstance(model, LinkPredictor) else model
        self.retentions: tuple[str, ...] = ()  # set since its snapshot, while it was not in memory
        self.used = time.monotonic()
        self._promise: _Promise | None = None

    def get(self) -> LinkPredictor:
        self.used = time.monotonic()
        if self.loaded is None:
            assert self._load
            model = self._load()
            for period in self.retentions:  # each in turn, since any change sets off an expiry
                _retain(model, period)
            self.loaded = model
        return self.loaded

    def changing(self) -> LinkPredictor:
        """The model, once nothing that is done to it can reach a promised snapshot."""
        model = self.get()
        if (promise := self._promise) and not promise.copy:
            if model.n_nodes + model.n_links > _LARGEST_COPIED:
                self.keep_promise()
            else:
                self._promise = promise._replace(copy=promise.copies.add(model))
        return model

    def retain(self, period: str) -> bool:
        """Sets the retention, and says whether the model then needs a new snapshot."""
        if self.loaded is None:
            self.retentions += (period,)
            return False
        return _retain(self.changing(), period)

    def promise(self, path: Path, notes: dict[str, Any], copies: Copies) -> None:
        """The model as it is now will be in this file after `keep_promise`."""
        self._promise, self.retentions = _Promise(path, notes, copies), ()

    def keep_promise(self) -> None:
        with self.lock:
            promise = self._promise
            if promise and not promise.copy:
                assert self.loaded is not None
                self.loaded.save(promise.path, promise.notes)
            self._promise = None
        if promise and promise.copy:  # which holds nobody up
            promise.copy().save(promise.path, promise.notes)

    def drop_promise(self) -> None:
        with self.lock:
            self._promise = None

    def unload(self, load: Loader) -> None:
        """`load` reads its last snapshot, since which it has not changed."""
        self.loaded, self._load = None, load


def _retain(model: LinkPredictor, period: str) -> bool:
    before = model.retention
    model.retention = None if period == NO_RETENTION else period
    return model.retention != before
