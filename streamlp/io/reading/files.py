"""Opening a file, and telling its format from its content: names and extensions mislead."""

import codecs
import io
import re
import shutil
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO

from streamlp.io.reading.delimited import delimited_rows
from streamlp.io.reading.json_lines import json_rows
from streamlp.io.reading.mail import mail_rows
from streamlp.io.reading.mail.mailboxes import in_folder, in_mbox, is_mbox
from streamlp.io.reading.public import STREAMS, fetch
from streamlp.io.reading.tables import parquet_rows
from streamlp.io.reading.workspace import DAMAGED_GZIP, RawRows, Workspace, unpacked

_UNREAD = {  # by their first bytes
    rb"PK\x03\x04": "a workbook or a zip archive; save the sheet as CSV, or unpack it",
    rb"\xd0\xcf\x11\xe0": "an Office file; save it as CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "packed, but not with gzip; unpack it, or pipe it to -",
    rb"(?s).{257}ustar": "a tar archive; unpack it",
}
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def file_rows(work: Workspace, name: str) -> RawRows:
    try:
        return _named_rows(work, name)
    except DAMAGED_GZIP as error:
        raise ValueError(f"the gzip file is cut short or damaged ({error})") from None


def _named_rows(work: Workspace, name: str) -> RawRows:
    path = Path(name).expanduser()
    if name.lower() in STREAMS and not path.is_file():
        stream = STREAMS[name.lower()]
        rows = _rows(work, fetch(stream))
        return replace(rows, description=f"published by {stream.credit}; {rows.description}")
    if name != "-" and not path.exists():
        hint = "" if path.suffix else f", nor a public stream ({', '.join(STREAMS)})"
        raise FileNotFoundError(f"{name}: no such file{hint}")
    if name != "-" and path.is_dir():
        return mail_rows(work, in_folder(path), "a folder")
    if name == "-" or not path.is_file():  # a pipe can be read only once
        with nullcontext(sys.stdin.buffer) if name == "-" else path.open("rb") as pipe:
            path = work.folder / "piped"
            with path.open("wb") as copy:
                shutil.copyfileobj(pipe, copy)
    return _rows(work, path)


def _rows(work: Workspace, path: Path) -> RawRows:
    with path.open("rb") as file:
        if file.read(4) == b"PAR1":
            return parquet_rows(work, path)
    with unpacked(path) as file:
        return _text_rows(work, file)


def _text_rows(work: Workspace, file: IO[bytes]) -> RawRows:
    start = file.read(1024)
    file.seek(0)
    for magic, what in _UNREAD.items():
        if re.match(magic, start):
            raise ValueError(f"this is {what}")
    if is_mbox(start):
        return mail_rows(work, in_mbox(file), "an mbox")

    # Bytes that are no text spoil a row only if they are in a column that is used. DuckDB
    # would fetch an extension for an encoding such as cp1252.
    encoding = work.options.encoding or ("utf-16" if start[:2] in _UTF16_MARKS else "utf-8-sig")
    with io.TextIOWrapper(file, encoding, errors="replace") as text:
        opening = text.read(1024).lstrip()
        text.seek(0)
        if re.match(r"\[\s*[\[{\]]", opening):
            return json_rows(work, text, is_array=True)
        if re.match(r'(//.*\s+|```.*\s+)?(\{\s*["}]|\[\s*("|\d+,))', opening):
            return json_rows(work, text, is_array=False)
        return delimited_rows(work, text)
