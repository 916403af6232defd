"""The snapshot file, and the upgrade of its earlier formats. docs/snapshots.md describes it.

What goes into one is decided by `streamlp/model/saving.py`.
"""

import ast
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import streamlp
from streamlp.snapshot import format_1
from streamlp.utils.atomic import replacing

FORMAT = 2


class SnapshotError(ValueError):
    """The file is no snapshot that this release can open."""


class Contents(NamedTuple):
    header: dict[str, Any]
    ids: list[Any]  # Python literals
    arrays: dict[str, NDArray[Any]]
    pickled: bytes | None  # a classifier that is not the built-in one


def write(path: str | PathLike[str], contents: Contents) -> None:
    header = {"format": FORMAT, "written_by": streamlp.__version__} | contents.header
    header |= {"arrays": list(contents.arrays), "pickled": contents.pickled is not None}
    ids = [id if type(id) in (str, int) else [repr(id)] for id in contents.ids]
    with replacing(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("header.json", json.dumps(header))
        archive.writestr("ids.json", json.dumps(ids))
        if contents.pickled is not None:
            archive.writestr("classifier.pickle", contents.pickled)
        for name, array in contents.arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


@contextmanager
def reading(path: str | PathLike[str]) -> Iterator[Contents]:
    """A file's contents in today's format. If they then do not fit together, it is damaged."""
    with _opened(path) as (archive, header):
        # Checksums first: a reader that stops short of a member's end would not check it.
        if archive.testzip():
            raise ValueError("a checksum is wrong")
        arrays = {}
        for name in header["arrays"]:
            with archive.open(f"{name}.npy") as member:
                arrays[name] = np.lib.format.read_array(member, allow_pickle=False)
        ids = json.loads(archive.read("ids.json"))
        ids = [ast.literal_eval(id[0]) if type(id) is list else id for id in ids]
        if len(set(zip(map(repr, ids), arrays["sides"].tolist(), strict=True))) < len(ids):
            raise ValueError("it holds an id twice")
        if header["format"] == 1:
            format_1.upgrade(header, arrays)
        pickled = archive.read("classifier.pickle") if header["pickled"] else None
        yield Contents(header, ids, arrays, pickled)


def read_notes(path: str | PathLike[str]) -> dict[str, Any]:
    """What was passed to `save` as `notes`."""
    with _opened(path) as (_, header):
        return header["notes"]


def read_settings(path: str | PathLike[str]) -> dict[str, Any]:
    """The arguments that the model was made with."""
    with _opened(path) as (_, header):
        return header["settings"]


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
