"""Snapshots: a model's whole state in one file. docs/snapshots.md describes the format."""

import ast
import json
import pickle
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

import streamlp
from streamlp import stored_state
from streamlp.atomic import replacing
from streamlp.classifiers import NeuralClassifier, RiverClassifier
from streamlp.clock import Clock
from streamlp.engine import Engine
from streamlp.ids import Id, Ids, text_of
from streamlp.times import duration

if TYPE_CHECKING:
    from streamlp.predictor import LinkPredictor

FORMAT = 2
Model = TypeVar("Model", bound="LinkPredictor")


class SnapshotError(ValueError):
    """The file is no snapshot that this release can open."""


def save(model: "LinkPredictor", path: str | PathLike[str], notes: dict[str, Any]) -> None:
    engine = model.engine
    engine.make_room(len(model.ids), 0)
    arrays = stored_state.arrays_of(engine, len(model.ids)) | {"sides": model.ids.pools()}
    networks = stored_state.networks_of(engine)
    header = {
        "format": FORMAT,
        "written_by": streamlp.__version__,
        "settings": _settings(model),
        "features": {name: network.names for name, network in networks.items()},
        "clock": model._clock.state(),
        "next_sweep": repr(float(model._next_sweep)),
        "arrays": list(arrays),
        "pickled": isinstance(engine.classifier, RiverClassifier),
        "notes": notes,
    }
    names = [name if type(name) in (str, int) else _stored_id(name) for name in model.ids.names]
    with replacing(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("header.json", json.dumps(header))
        archive.writestr("ids.json", json.dumps(names))
        if isinstance(engine.classifier, RiverClassifier):
            archive.writestr("classifier.pickle", pickle.dumps(engine.classifier.model))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(kind: type[Model], path: str | PathLike[str], allow_pickle: bool) -> Model:
    with _opened(path) as (archive, header):
        settings = header["settings"]
        plug_in = None
        if header["pickled"]:
            if not allow_pickle:
                raise SnapshotError(
                    f"{path} holds a pickled river classifier, and loading one can run code. "
                    "If you trust the file, pass allow_pickle=True (or --allow-pickle)"
                )
            plug_in = _unpickled(archive.read("classifier.pickle"), path)
            settings["classifier"] = (
                plug_in if settings["classifier"] is None else settings["classifier"]
            )
        try:
            if isinstance(settings["classifier"], dict) and plug_in is None:
                settings["classifier"] = NeuralClassifier(**settings["classifier"])
            model = kind(**settings)
        except (TypeError, ValueError, KeyError) as error:
            raise SnapshotError(
                f"{path} is from streamlp {header['written_by']}, "
                f"and has a setting that this release lacks ({error})"
            ) from error
        if isinstance(model.engine.classifier, RiverClassifier):
            model.engine.classifier.model = plug_in

        arrays = {}
        for name in header["arrays"]:
            with archive.open(f"{name}.npy") as member:
                arrays[name] = np.lib.format.read_array(member, allow_pickle=False)
        names = json.loads(archive.read("ids.json"))
        names = [ast.literal_eval(name[0]) if type(name) is list else name for name in names]
        if len(set(zip(map(repr, names), arrays["sides"].tolist(), strict=True))) < len(names):
            raise ValueError("it holds an id twice")
        model.ids = Ids.from_names(names, arrays["sides"], model.bipartite)
        stored_state.restore(model.engine, arrays, header["features"], len(model.ids))
        model._clock = Clock.from_state(_clock_state(header, model.engine))
        model._next_sweep = float(header["next_sweep"])
        return model


def read_notes(path: str | PathLike[str]) -> dict[str, Any]:
    """What was passed to `save` as `notes`."""
    with _opened(path) as (_, header):
        return header["notes"]


def _clock_state(header: dict[str, Any], engine: Engine) -> dict[str, Any]:
    if header["format"] > 1:
        return header["clock"]
    # Format 1 has only the newest timestamp, but the nodes remember earlier ones.
    nodes, now = engine.graph.nodes[engine.graph.nodes["key"] != 0], float(header["clock"])
    times = np.unique(np.r_[nodes["sent"]["last"], nodes["received"]["last"], now])
    return {"timestamps": times[np.isfinite(times)], "n_late": header["late"]}


def _stored_id(name: Id) -> str | list[str]:
    """A float, a tuple or bytes as its Python literal, in a list; any other object as its text."""
    with suppress(ValueError, SyntaxError):
        if text_of(ast.literal_eval(repr(name))) == text_of(name):
            return [repr(name)]
    return text_of(name)


def _unpickled(data: bytes, path: str | PathLike[str]) -> Any:
    try:
        return pickle.loads(data)
    except (ImportError, AttributeError, pickle.UnpicklingError) as error:
        raise SnapshotError(f"{path} holds a classifier that cannot be rebuilt: {error}") from error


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
            *(ValueError, LookupError, TypeError, AttributeError, SyntaxError),
        ) as error:
            raise SnapshotError(
                f"{path} is damaged, cut short or not a streamlp snapshot ({error})"
            ) from error
