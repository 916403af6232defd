"""Mailboxes: a message for each recipient of each mail. Only the headers are parsed."""

import email.utils
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from email.message import Message
from email.parser import BytesHeaderParser
from email.utils import getaddresses, parsedate_to_datetime
from itertools import takewhile
from pathlib import Path
from typing import IO, Any, NamedTuple

from streamlp.reading.options import Options
from streamlp.reading.records import iterable_rows
from streamlp.reading.workspace import Rows, Workspace

# With its clock, so that neither a heading nor a sentence that starts with "From" passes for it.
MBOX_SEPARATOR = re.compile(rb"From \S.* (Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .*\d\d:\d\d")
# Newer Pythons drop a whole header for one malformed address, unless told otherwise.
_LENIENT = {"strict": False} if hasattr(email.utils, "supports_strict_parsing") else {}


class _Mail(NamedTuple):
    place: str
    sender: str | None
    recipients: list[str]
    list_address: list[str]
    date: str
    parent: str


def mbox_rows(work: Workspace, file: IO[bytes]) -> Rows:
    # The mailbox module gives no line numbers, and reads neither gzip nor a pipe.
    def headers() -> Iterator[tuple[str, bytes]]:
        lines = enumerate(file, 1)
        for number, line in lines:
            if MBOX_SEPARATOR.match(line):
                yield f"line {number}", _header(line for _, line in lines)

    return _rows(work, headers(), "an mbox")


def maildir_rows(work: Workspace, folder: Path) -> Rows:
    """Reads the folders inside it too, in whichever way they are nested."""
    paths = sorted(path for box in ("cur", "new") for path in folder.glob(f"**/{box}/[!.]*"))
    if not paths:
        raise ValueError("this is a folder, and no Maildir with mail in it; name a file")

    def headers() -> Iterator[tuple[str, bytes]]:
        for path in filter(Path.is_file, paths):
            with path.open("rb") as file:
                yield str(path.relative_to(folder)), _header(file)

    return _rows(work, headers(), "a Maildir")


def _header(lines: Iterable[bytes]) -> bytes:
    return b"".join(takewhile(lambda line: line not in (b"\n", b"\r\n"), lines))


def _rows(work: Workspace, headers: Iterable[tuple[str, bytes]], kind: str) -> Rows:
    if work.options.named or work.options.order:
        raise ValueError("a mailbox has no columns to name")
    mails: dict[str, _Mail] = {}  # by Message-ID: one mail may be filed in several folders
    total = 0
    for place, header in headers:
        message = BytesHeaderParser().parsebytes(header)
        mails.setdefault(_message_id(message, "Message-ID") or place, _mail(place, message))
        total += 1

    counts = Counter({"copies left out": total - len(mails)})
    places, records = [], []
    for mail in mails.values():
        recipients, parent = mail.recipients, mails.get(mail.parent)
        if parent and parent.sender and recipients in ([], mail.list_address):
            recipients = [parent.sender]
            counts["linked by In-Reply-To"] += 1
        if recipients:
            places.append(mail.place)
            records.append({"src": mail.sender, "dst": recipients, "time": mail.date})
        else:
            counts["with no recipient left out"] += 1
    rows = iterable_rows(replace(work, options=Options()), records)
    notes = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
    description = f"{kind} of {total:,} mails{notes}; a message for each To and Cc address"
    return Rows(rows.query, description, lambda row: places[row - 1])


def _mail(place: str, message: Message) -> _Mail:
    try:
        date = parsedate_to_datetime(_text(message, "Date")).isoformat()
    except (ValueError, OverflowError):
        date = "Date: " + _text(message, "Date")  # no time, but quoted as the bad row's cause
    return _Mail(
        place,
        next(iter(_addresses(message, "From")), None),
        list(dict.fromkeys(_addresses(message, "To") + _addresses(message, "Cc"))),
        re.findall(r"mailto:([^>?]+)", _text(message, "List-Post").lower()),
        date,
        _message_id(message, "In-Reply-To"),
    )


def _text(message: Message, name: str) -> str:
    values: list[Any] = [value for key, value in message.raw_items() if key.lower() == name.lower()]
    text = " ".join(", ".join(values).split())
    return text.encode("ascii", "surrogateescape").decode("utf-8", "replace")


def _addresses(message: Message, name: str) -> list[str]:
    # List archives write "ana at example.org (Ana)", and Outlook parts addresses by semicolons.
    text = re.sub(r"(?<=\S) at (?=[\w-]+\.[\w.-]+( \(|>|$))", "@", _text(message, name))
    found = [address.lower() for _, address in getaddresses([text.replace(";", ",")], **_LENIENT)]
    # Local mail goes to "root", but the "Doe" of "Doe, Jo <jo@example.org>" is no address.
    return [address for address in found if "@" in address or address == text.lower() != ""]


def _message_id(message: Message, name: str) -> str:
    return next(iter(re.findall(r"<[^<>]+>", _text(message, name))), "")
