"""Unpacking into the scratch folder. Files there are numbered, so no name leads out of it."""

import bz2
import gzip
import lzma
import re
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from streamlp.io.reading.parts import Part
from streamlp.io.reading.parts.sheets import sheets
from streamlp.io.reading.workspace import Workspace


def _open_zstd(path: Path) -> Any:
    # Here, since most runs need none.
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.open(path)


# A file may unpack to this many bytes, or to this many times its size if that is more.
MOST_BYTES, MOST_RATIO = 2**30, 500
_MOST_LAYERS = 4  # list servers often gzip an archive twice
_PACKINGS: dict[bytes, Callable[[Path], Any]] = {  # by their first bytes
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd|[P-_]\x2a\x4d\x18": _open_zstd,
}
_ZIP = re.compile(rb"(?s)PK(\x03\x04|\x05\x06)(?!.{26}mimetype)")  # but no OpenDocument
_CLUTTERED_FOLDERS = {"__MACOSX", "_temporary", ".git", "Attachments"}
_CLUTTER = re.compile(r"\..*|~\$.*|Thumbs\.db|desktop\.ini")


def is_clutter(steps: Sequence[str], is_folder: bool = False) -> bool:
    """What programs leave in a folder. Hidden folders are not, since a Maildir's are hidden."""
    is_hidden_file = not is_folder and any(map(_CLUTTER.fullmatch, steps[-1:]))
    return is_hidden_file or not _CLUTTERED_FOLDERS.isdisjoint(steps if is_folder else steps[:-1])


def unpacked(work: Workspace, part: Part) -> Iterator[Part]:
    """The part itself, or what it holds."""
    return _Unpacker(work, max(MOST_BYTES, MOST_RATIO * part.file.stat().st_size)).parts(part)


@dataclass
class _Unpacker:
    work: Workspace
    room: int  # bytes

    def parts(self, part: Part, layers: int = 0) -> Iterator[Part]:
        opener = next((f for magic, f in _PACKINGS.items() if re.match(magic, part.start)), None)
        if not opener and not _ZIP.match(part.start):
            yield part
            return
        try:
            inner = self._opened(part, opener, layers)
        except ValueError as error:
            if opener or not part.below:
                raise
            yield replace(part, damage=str(error))  # such as a Word file beside a mailbox
            return
        if part.file.parent == self.work.folder:
            part.file.unlink()
        for one in inner:
            yield from [one] if one.is_sheet else self.parts(one, layers + 1)

    def _opened(self, part: Part, opener: Callable[[Path], Any] | None, layers: int) -> list[Part]:
        with _reporting_damage(part):
            if layers == _MOST_LAYERS:
                raise ValueError(f"this is packed more than {_MOST_LAYERS} times over; unpack it")
            return (
                [replace(part, file=self._copy(opener(part.file)))] if opener else self._zip(part)
            )

    def _zip(self, part: Part) -> list[Part]:
        with zipfile.ZipFile(part.file) as archive:
            size = sum(member.file_size for member in archive.infolist())
            self._check(size)
            if "[Content_Types].xml" in archive.namelist():
                self.room -= size
                return list(sheets(self.work, part, archive))
            return [
                part.inner(self._copy(archive.open(member)), *steps)
                for member in archive.infolist()
                if (name := member.filename.replace("\\", "/").lstrip("/"))[-1:] not in "/"
                and not is_clutter(steps := PurePosixPath(name).parts)
            ]

    def _copy(self, packed: Any) -> Path:
        path = self.work.new_file()
        with packed, path.open("wb") as copy:
            while chunk := packed.read(2**20):
                self._check(len(chunk))
                self.room -= copy.write(chunk)
        return path

    def _check(self, size: int) -> None:
        if size > self.room:
            raise ValueError(
                f"this unpacks to over {MOST_BYTES / 2**30:g} GiB and over {MOST_RATIO} times its "
                "size, which is the limit; unpack it first"
            )


@contextmanager
def _reporting_damage(part: Part) -> Iterator[None]:
    with part.named_in_errors():
        try:
            yield
        except (ValueError, ImportError, MemoryError):
            raise
        except Exception as error:  # each library has several of its own
            if getattr(error, "errno", None):  # the disk's fault, not the file's
                raise
            cause = re.sub(r"<ZipInfo filename=('.*?').*>", r"\1", str(error))
            raise ValueError(
                f"cannot unpack this: cut short, damaged or locked ({cause})"
            ) from None
