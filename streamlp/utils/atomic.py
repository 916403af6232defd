"""Replacing a file so that a reader, a kill or a full disk never finds half of one."""

import glob
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

_DRAFT = ".streamlp-draft"


@contextmanager
def replacing(path: Path, only_if_new: bool = False) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on disk.

    A new file is private to its owner; one that replaces another keeps that one's permissions.
    With `only_if_new`, the first of several writers wins.
    """
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"{path} is not a regular file")
    prefix = f".{target.name[:50]}."
    if not only_if_new:  # such files come by the thousand, and the search would take the longest
        _remove_abandoned(target.parent.glob(f"{glob.escape(prefix)}*{_DRAFT}"))
    try:
        handle, name = tempfile.mkstemp(_DRAFT, prefix, target.parent)
        try:
            with os.fdopen(handle, "wb") as file:
                _lock(file)
                yield file
                file.flush()
                if sys.platform == "win32":
                    os.fsync(handle)
                    file.close()  # elsewhere it stays open, and so locked, until it is renamed
                put_in_place(Path(name), target, only_if_new)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def put_in_place(draft: Path, target: Path, only_if_new: bool = False) -> None:
    """Give a finished file its name, on the same file system, and wait until that is on disk."""
    sync(draft)
    if only_if_new:
        with suppress(FileExistsError):
            target.hardlink_to(draft)
    else:
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    sync(target.parent)


def _remove_abandoned(drafts: Iterator[Path]) -> None:
    """A killed writer's draft takes up space, and may hold ids that were forgotten since."""
    for draft in drafts:
        with suppress(OSError):
            if draft.stat().st_size:  # an empty one may be about to be locked
                with draft.open("r+b") as file:
                    _lock(file)
                draft.unlink()


def _lock(file: IO[bytes]) -> None:
    """Raises if another writer has it. Windows itself refuses to remove a file that is open."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:
            pass  # a file system without locks


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of files, is on disk."""
    if sys.platform != "win32":
        handle = os.open(path, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
