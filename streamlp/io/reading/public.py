"""Public streams by name, fetched from their publisher once and then kept."""

import gzip
import hashlib
import os
import zlib
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

_SNAP = "https://snap.stanford.edu/data"
_PARANJAPE = "SNAP (Paranjape, Benson and Leskovec 2017)"


class PublicStream(NamedTuple):
    url: str
    sha256: str  # of the unpacked text, which stays the same if the publisher packs it anew
    credit: str


STREAMS = {
    "collegemsg": PublicStream(
        f"{_SNAP}/CollegeMsg.txt.gz",
        "e00ba2415373dee52c00616065bcceaa4750e78de60d1855c76470600f10740f",
        "SNAP (Panzarasa, Opsahl and Carley 2009)",
    ),
    "email-eu-core": PublicStream(
        f"{_SNAP}/email-Eu-core-temporal.txt.gz",
        "1835c94dc6685dcf2a614a1b6a0275b323dd4002f7aa111fbe9f76db8864391f",
        _PARANJAPE,
    ),
    "mathoverflow": PublicStream(
        f"{_SNAP}/sx-mathoverflow.txt.gz",
        "2bf52f784cdba69730f912633aa1414b381059406ded2c38bc37658ead5b0773",
        _PARANJAPE,
    ),
    "askubuntu-answers": PublicStream(
        f"{_SNAP}/sx-askubuntu-a2q.txt.gz",
        "1791fb86d5ae6923831869e68d31a8db19fb4bf1a24c6de1cf11635a6f08a21d",
        _PARANJAPE,
    ),
}


def fetch(stream: PublicStream) -> Path:
    """The stream's file in the cache, or in the folder that STREAMLP_DATA names."""
    folder = Path(os.environ.get("STREAMLP_DATA") or user_cache_path("streamlp"))
    path = folder / stream.url.rpartition("/")[2]
    if not path.exists():
        _download(stream, path)
    elif not _is_intact(path, stream):
        raise ValueError(f"{path} fails its checksum; delete it to download it again")
    return path


def _download(stream: PublicStream, path: Path) -> None:
    import pooch  # type: ignore[import-untyped]  # here, since most runs download nothing

    # pooch's own checksum is of the packed file, and it would replace a damaged one unasked.
    def checked(url: str, draft: str, cache: pooch.Pooch) -> None:
        Path(draft).unlink()  # pooch made it private, but a folder of streams may be shared
        pooch.HTTPDownloader(timeout=30)(url, draft, cache)
        if not _is_intact(Path(draft), stream):
            raise ValueError(f"the download of {url} fails its checksum")

    cache = pooch.Pooch(path.parent, "", {path.name: None}, {path.name: stream.url})
    try:
        cache.fetch(path.name, downloader=checked)
    except OSError as error:
        raise OSError(
            f"could not download {stream.url} to {path.parent} ({error}); put the file there, "
            "or set STREAMLP_DATA to a folder that has it"
        ) from error


def _is_intact(path: Path, stream: PublicStream) -> bool:
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"  # it may have been unpacked on the way
    try:
        with gzip.open(path) if is_packed else path.open("rb") as text:
            return hashlib.file_digest(text, "sha256").hexdigest() == stream.sha256
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False
