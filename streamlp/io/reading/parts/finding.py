"""From paths, patterns and folders to parts, in the order in which they were written."""

import glob
import math
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

from streamlp.io.reading.parts import Part
from streamlp.io.reading.parts.packing import is_clutter, unpacked
from streamlp.io.reading.public import STREAMS, fetch
from streamlp.io.reading.workspace import Workspace

_WILDCARD = re.compile(r"[*?[]")
_MONTHS = "January February March April May June July August September October November December"
_NUMBER = re.compile(rf"(\d+|{_MONTHS.replace(' ', '|')})")
_ROTATED = re.compile(
    r"(.+?)(?:\.(\d{1,3})|[.-](\d{4}-?\d\d-?\d\d[\d_-]*))?(?:\.(?:gz|bz2|xz|zst))?"
)


def find_parts(work: Workspace, names: Sequence[str]) -> list[Part]:
    """Each file once, however many names lead to it."""
    if list(names) == sorted(names):  # as a shell lists them, with part-10 before part-2
        names = sorted(names, key=partial(_rank, names={*names}))
    parts, seen = [], set[str]()
    for name in names:
        found = _named(work, name, name if len(names) > 1 else "", seen)
        # A workbook's sheets keep their order.
        paths = {part: str(part.path.parent if part.is_sheet else part.path) for part in found}
        rank = partial(_rank, names={*paths.values()})
        parts += sorted(found, key={part: rank(path) for part, path in paths.items()}.__getitem__)
    return parts


def is_among(file: Path, names: Sequence[str]) -> bool:
    """Whether these names lead to the file as a source of messages, or will once it is written."""
    paths, file = [Path(name).expanduser() for name in names], file.resolve()
    archives = (archive for path in paths for archive in filter(Path.is_file, path.parents))
    roots = {root.resolve() for root in chain(archives, *map(_matches, paths))}
    if file in roots or any(file.match(str(path.resolve())) for path in paths):
        return True
    if roots.isdisjoint(file.parents):
        return False
    return Part(file, file).is_named_as_table or (file.is_file() and not _is_our_own(file))


def _is_our_own(file: Path) -> bool:
    """A report or a snapshot, which a later run may replace."""
    return bool(re.match(rb"(?is)<!doctype html|PK.{28}header\.json", Part(file, file).start))


def _named(work: Workspace, name: str, label: str, seen: set[str]) -> list[Part]:
    path = Path(name).expanduser()
    part = Part(path, path, name=label)
    if name.lower() in STREAMS and not path.is_file():
        stream = STREAMS[name.lower()]
        work.credits.append(f"published by {stream.credit}")
        found = [replace(part, file=fetch(stream))]
    elif name == "-" or (path.exists() and not path.is_file() and not path.is_dir()):
        found = [replace(part, file=work.new_file())]  # a pipe can be read only once
        with (
            nullcontext(sys.stdin.buffer) if name == "-" else path.open("rb") as pipe,
            found[0].file.open("wb") as copy,
        ):
            shutil.copyfileobj(pipe, copy)
    elif path.exists():
        found = [part]
    elif matches := _matches(path):
        root = Path(*takewhile(lambda step: not _WILDCARD.search(step), path.parts))
        folder = Part(root, root, name=label and str(root))
        found = [folder.inner(match, *match.relative_to(root).parts) for match in matches]
    else:
        return _members(work, name, path)
    return [one for part in found for file in _files(part, seen) for one in unpacked(work, file)]


def _matches(path: Path) -> list[Path]:
    # Unlike Path.glob, this takes an absolute pattern, and passes over hidden files.
    found = [path] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
    return sorted(map(Path, found))


def _members(work: Workspace, name: str, path: Path) -> list[Part]:
    """What a name such as export.zip/ratings.csv or book.xlsx/May picks."""
    hint = "" if path.suffix else f", nor a public stream ({', '.join(STREAMS)})"
    for archive in filter(Path.is_file, path.parents):
        members = list(unpacked(work, Part(archive, archive, name=archive.name)))
        picked = [
            replace(part, below=part.path.relative_to(one).parts)
            for part in members
            for one in (part.path, *part.path.parents)
            if len(one.parts) == len(path.parts) and (one == path or fnmatch(str(one), str(path)))
        ]
        if picked:
            return picked
        hint = f"; there are {', '.join(part.name for part in members[:20])}"
    raise FileNotFoundError(f"{name}: no such file{hint}")


def _files(part: Part, seen: set[str]) -> Iterator[Part]:
    """Follows links, unlike Path.rglob."""
    real = os.path.realpath(part.file)
    if real in seen or is_clutter(part.below, part.file.is_dir()):
        return
    seen.add(real)
    if part.file.is_dir():
        for child in sorted(part.file.iterdir()):
            yield from _files(part.inner(child, child.name), seen)
    elif part.file.is_file():
        yield part
    elif part.is_named_as_table:  # a socket or a program's lock is no part
        raise FileNotFoundError(f"{part.path}: a broken link, or no ordinary file")


def _rank(name: str, names: set[str]) -> tuple[list[Any], float]:
    """Counts numbers and months, and puts app.log.2 before app.log.1 before app.log."""
    rotated, turn = _ROTATED.fullmatch(name), math.inf
    if rotated and (rotated[1] in names or rotated[1].endswith(".log")):
        name, age, date = rotated.groups()
        turn = -int(age) if age else float(re.sub(r"\D", "", date)) if date else turn
    pieces: list[Any] = _NUMBER.split(name)
    pieces[1::2] = [int(n) if n.isdigit() else _MONTHS.index(n) for n in pieces[1::2]]
    return pieces, turn
