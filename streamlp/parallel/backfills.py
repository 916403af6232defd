"""Backfills: a folder with one trained model for each graph of a log.

graphs.json                  the settings, and each graph's key, file and size; written last
untrained.streamlp           what a graph without a history starts from
<key's letters>-<hash>.streamlp
"""

import hashlib
import json
import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from streamlp.io.reading import MessageLog, read_log
from streamlp.model.predictor import LinkPredictor
from streamlp.parallel.jobs import Mapper, results_of
from streamlp.utils.atomic import replacing

INDEX = "graphs.json"
UNTRAINED = "untrained.streamlp"


class Filled(NamedTuple):
    """One graph's snapshot: its name in the folder, and what it holds."""

    file: str
    messages: int
    nodes: int
    links: int


@dataclass(frozen=True)
class _Learn:
    key: str
    log: MessageLog
    untrained: LinkPredictor
    work = "Learning graphs"

    def run(self) -> tuple[Filled, bytes]:
        """The snapshot comes back as bytes, since a worker may not see the folder."""
        model = self.untrained.clone()
        for batch in self.log.batches():
            model.learn_many(*batch)
        filled = Filled(file_name(self.key), model.n_messages, model.n_nodes, model.n_links)
        with TemporaryDirectory() as folder:
            model.save(Path(folder, filled.file), {"graph": self.key})
            return filled, Path(folder, filled.file).read_bytes()


def backfill(
    source: Any,
    folder: str | PathLike[str],
    model: LinkPredictor | None = None,
    *,
    mapper: Mapper = map,
    **reading: Any,
) -> dict[str, Filled]:
    """Saves a model for each graph key of a log into a new or empty folder, and lists them.

    `source` and `reading` go to `read_log`, which needs a `graph_column`. `model` gives the
    settings; what it has learned is not used. `mapper` runs the jobs, as `map` does.
    """
    folder, untrained = Path(folder), (model or LinkPredictor()).clone()
    check_unused(folder)
    jobs = [_Learn(key, log, untrained) for key, log in read_log(source, **reading).by_graph()]
    for job in jobs:
        job.log.check_kinds(untrained.bipartite)
    jobs.sort(key=lambda job: -job.log.size)  # a large one that began last would finish alone
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    graphs = {}
    for job, (filled, snapshot) in zip(jobs, results_of(jobs, mapper), strict=True):
        with replacing(folder / file_name(job.key)) as file:
            file.write(snapshot)
        graphs[job.key] = filled
    untrained.save(folder / UNTRAINED)
    with replacing(folder / INDEX) as file:
        file.write(json.dumps({"model": repr(untrained)} | as_dict(graphs), indent=2).encode())
    return graphs


def as_dict(graphs: dict[str, Filled]) -> dict[str, Any]:
    """Plain data for JSON."""
    return {"graphs": {key: filled._asdict() for key, filled in graphs.items()}}


def check_unused(folder: Path) -> None:
    """Snapshots of two logs must not mix, and none is overwritten."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"a backfill needs a new or empty folder, and {folder} is neither")


def file_name(key: str) -> str:
    """Safe on any file system. The hash tells keys apart, and the rest is only for people.

    >>> file_name("../Acme Inc")
    'acme-inc-c311c9f5bf175f8a1fec8433fc4342da.streamlp'
    """
    words = re.findall("[a-z0-9]+", key[:40].lower())
    return "-".join([*words, hashlib.sha256(key.encode()).hexdigest()[:32]]) + ".streamlp"


class Backfill:
    """A finished backfill's folder."""

    def __init__(self, folder: Path) -> None:
        if not (folder / INDEX).is_file():
            raise ValueError(f"{folder} is not the folder of a finished `streamlp backfill`")
        index = (folder / INDEX).read_bytes()
        try:
            self.keys = set(json.loads(index)["graphs"])
        except (ValueError, LookupError, TypeError) as error:
            raise ValueError(f"{folder / INDEX} is damaged: {error}") from error
        self._folder = folder
        self.untrained = folder / UNTRAINED
        self.fingerprint = hashlib.sha256(index).hexdigest()[:16]

    def snapshot(self, key: str) -> Path:
        """The one that a graph starts from."""
        return self._folder / file_name(key) if key in self.keys else self.untrained
