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
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on disk.

    A new file is private to its owner; one that replaces another keeps that one's permissions.
    """
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"{path} is not a regular file")
    prefix = f".{target.name[:50]}."
    _remove_abandoned(target.parent.glob(f"{glob.escape(prefix)}*{_DRAFT}"))
    try:
        handle, name = tempfile.mkstemp(_DRAFT, prefix, target.parent)
        draft = Path(name)
        try:
            with os.fdopen(handle, "wb") as file:
                _lock(file)
                yield file
                file.flush()
                os.fsync(handle)
                if target.exists():
                    shutil.copymode(target, draft)
                if sys.platform == "win32":
                    file.close()  # elsewhere it stays open, and so locked, until it is renamed
                draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    _sync_folder(target.parent)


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


def _sync_folder(folder: Path) -> None:
    if sys.platform != "win32":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
