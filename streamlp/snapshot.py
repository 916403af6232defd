"""Snapshots: a model's whole state in one file. docs/snapshots.md describes the format."""

import json
import os
import pickle
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar

import numpy as np

import streamlp
from streamlp import stored_state
from streamlp.classifiers import NeuralClassifier, RiverClassifier
from streamlp.ids import Ids, text_of
from streamlp.times import duration

if TYPE_CHECKING:
    from streamlp.predictor import LinkPredictor

FORMAT = 1
Model = TypeVar("Model", bound="LinkPredictor")


class SnapshotError(ValueError):
    """The file is no snapshot that this release can open."""


def save(model: "LinkPredictor", path: str | PathLike[str], notes: dict[str, Any]) -> None:
    engine = model.engine
    arrays = stored_state.arrays_of(engine, len(model.ids))
    networks = stored_state.networks_of(engine)
    header = {
        "format": FORMAT,
        "written_by": streamlp.__version__,
        "settings": _settings(model),
        "features": {name: network.names for name, network in networks.items()},
        "clock": repr(model.clock),
        "next_sweep": repr(float(model._next_sweep)),
        "late": model.n_late,
        "notes": notes,
    }
    names = [name if type(name) in (str, int, float) else text_of(name) for name in model.ids.names]
    with _replacing(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("header.json", json.dumps(header))
        archive.writestr("ids.json", json.dumps(names))
        if isinstance(engine.classifier, RiverClassifier):
            archive.writestr("classifier.pickle", pickle.dumps(engine.classifier.model))
        for name, array in (arrays | {"sides": model.ids.pools()}).items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(kind: type[Model], path: str | PathLike[str], allow_pickle: bool) -> Model:
    with _opened(path) as (archive, header):
        settings = header["settings"]
        if isinstance(settings["classifier"], dict):
            settings["classifier"] = NeuralClassifier(**settings["classifier"])
        plug_in = None
        if "classifier.pickle" in archive.namelist():
            if not allow_pickle:
                raise SnapshotError(
                    f"{path} holds a pickled river classifier, and loading one can run code. "
                    "If you trust the file, pass allow_pickle=True (or --allow-pickle)"
                )
            plug_in = pickle.loads(archive.read("classifier.pickle"))
            settings["classifier"] = settings["classifier"] or plug_in
        model = kind(**settings)
        if isinstance(model.engine.classifier, RiverClassifier):
            model.engine.classifier.model = plug_in

        arrays = {}
        for name in archive.namelist():
            if name.endswith(".npy"):
                with archive.open(name) as member:
                    arrays[name[:-4]] = np.lib.format.read_array(member, allow_pickle=False)
        names = json.loads(archive.read("ids.json"))
        model.ids = Ids.from_names(names, arrays["sides"], model.bipartite)
        stored_state.restore(model.engine, arrays, header["features"], len(model.ids))
        model.clock, model._next_sweep = float(header["clock"]), float(header["next_sweep"])
        model.n_late = header["late"]
        return model


def read_notes(path: str | PathLike[str]) -> dict[str, Any]:
    """What was passed to `save` as `notes`."""
    with _opened(path) as (_, header):
        return header["notes"]


def _settings(model: "LinkPredictor") -> dict[str, Any]:
    settings = model.parameters()
    for name in ("step", "retention"):
        if not isinstance(settings[name], str | None):
            settings[name] = duration(settings[name])
    if isinstance(model.classifier, NeuralClassifier):
        settings["classifier"] = model.classifier.parameters()
    elif not isinstance(model.classifier, str):
        settings["classifier"] = None
    return settings


@contextmanager
def _opened(path: str | PathLike[str]) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    with Path(path).open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            header = json.loads(archive.read("header.json"))
            if header["format"] > FORMAT:
                raise SnapshotError(
                    f"{path} is a snapshot from a newer streamlp ({header['written_by']}): "
                    f"its format is {header['format']}, and this release reads up to {FORMAT}"
                )
            # Checksums first: a reader that stops short of a member's end would not check it.
            if archive.testzip():
                raise ValueError("a checksum is wrong")
            yield archive, header
        except SnapshotError:
            raise
        except (
            *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
            *(ValueError, LookupError, TypeError),
        ) as error:
            raise SnapshotError(
                f"{path} is damaged, cut short or not a streamlp snapshot ({error})"
            ) from error


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on disk."""
    path = path.resolve()
    handle, draft = tempfile.mkstemp(prefix=f".{path.name}.", suffix=".tmp", dir=path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
