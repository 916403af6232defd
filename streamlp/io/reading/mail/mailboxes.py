"""Finding the mails in an mbox or a Maildir, and telling which of them were thrown away."""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from typing import IO, NamedTuple

from streamlp.io.reading.mail.headers import Headers, decoded, parse_headers
from streamlp.io.reading.parts import Part

# "From " with nothing, one word or a date. The same line in a body has no headers after it.
_SEPARATOR = re.compile(
    rb"(\xef\xbb\xbf)?From( \S*| .*(\d:\d\d|\d{4}-\d\d-\d\d).*)? *\r*$", re.MULTILINE
)
_FIRST_HEADER = re.compile(rb"\n(>From .*\n)?[A-Za-z][\w-]*:")

SPAM, DRAFT, DELETED = "marked as spam", "never sent", "deleted"
_FOLDERS = {
    SPAM: """spam, junk, junk mail, junk e-mail, junk email, bulk, bulk mail, junk-e-mail,
        spamverdacht, indésirables, courrier indésirable, pourriel, correo no deseado,
        posta indesiderata, lixo eletrônico, ongewenste e-mail, skräppost, søppelpost,
        roskaposti, спам, 迷惑メール, 垃圾邮件, 垃圾郵件, 스팸함""",
    DRAFT: """draft, drafts, templates, unsent messages, entwurf, entwürfe, brouillon,
        brouillons, borrador, borradores, bozza, bozze, rascunho, rascunhos, concept, concepten,
        utkast, kladder, luonnokset, wersje robocze, koncepty, taslaklar, черновики, 下書き, 草稿,
        草稿箱, 임시보관함""",
    DELETED: """trash, bin, deleted, deleted items, deleted messages, papierkorb,
        gelöschte elemente, gelöschte objekte, corbeille, éléments supprimés, papelera,
        elementos eliminados, cestino, posta eliminata, lixeira, itens excluídos, prullenbak,
        verwijderde items, papperskorgen, papirkurv, roskakori, kosz, koš, çöp kutusu, корзина,
        ゴミ箱, 已删除邮件, 垃圾桶, 휴지통""",
}
_GMAILS_OWN = ("spam", "trash", "bin", "draft", "drafts")
_REASONS = {name.strip(): why for why, names in _FOLDERS.items() for name in names.split(",")}


class Found(NamedTuple):
    place: str
    headers: Headers
    labels: list[str]  # the folders that it is in

    @property
    def why_left_out(self) -> str | None:
        gmail = decoded(self.headers["x-gmail-labels"])
        # Labels stand apart by commas in Takeout, and in quotes where IMAP gave them.
        labels = [_plain(label) for label in re.findall(r'"[^"]*"|[^,"]+', gmail)]
        if "inbox" in labels:  # Gmail is in English, so "Concept" is a label of the user's own
            labels = [label for label in labels if label in _GMAILS_OWN]
        labels += map(_plain, self.labels)
        # Thunderbird keeps what was deleted or moved, with this bit set, until it compacts.
        is_expunged = re.fullmatch("...[89a-fA-F]", self.headers["x-mozilla-status"])
        if is_expunged or "D" in self.headers["x-status"]:
            labels.append("trash")
        is_draft = self.headers["x-mozilla-draft-info"] or "T" in self.headers["x-status"]
        was_sent = self.headers["received"] or any(name.startswith("sent") for name in labels)
        if is_draft and not was_sent:  # the mark can outlast the sending
            labels.append("draft")
        return next(filter(None, map(_REASONS.get, labels)), None)


def _plain(label: str) -> str:
    """Without Gmail's prefixes, or the number that Thunderbird adds to tell two folders apart."""
    name = re.sub(r"^(\[.*\]/|\\+)|-\d$", "", label.strip(' "'))
    return unicodedata.normalize("NFC", name.lower())


def _is_mbox(start: bytes) -> bool:
    start = b"".join(_lines(io.BytesIO(start))).lstrip()
    separator = _SEPARATOR.match(start)
    return bool(separator and _FIRST_HEADER.match(start, separator.end()))


def _in_mbox(file: IO[bytes]) -> Iterator[Found]:
    # The mailbox module gives no line numbers, and splits at every line that starts with "From ".
    start, header = 0, list[bytes]()
    for number, line in enumerate(chain(_lines(file), [b""]), 1):
        is_separator = b"From" in line[:7] and _SEPARATOR.match(line)
        if start and not is_separator and line.strip(b"\r\n"):
            header.append(line)
        elif start or is_separator:
            headers = parse_headers(header)
            if headers.keys() & {"from", "date", "message-id"}:
                yield Found(f"line {start}", headers, [])
            start, header = number if is_separator else 0, []


def is_mail(part: Part) -> bool:
    """Indexes are not, nor is what a Maildir is still receiving."""
    return _is_single(part) or (part.below[-2:-1] != ("tmp",) and _is_mbox(part.start))


def _is_single(part: Part) -> bool:
    # A delivery's name starts with its time, and may hold a host such as mx.log.example.com.
    is_table = part.is_named_as_table and not re.match(r"\d{9,}\.\w+\.[^.]+\.", part.path.name)
    in_maildir = part.path.parent.name in ("cur", "new") and not is_table
    return (in_maildir and bool(part.below)) or part.path.suffix.lower() in (".eml", ".emlx")


def in_part(part: Part) -> Iterator[Found]:
    with part.file.open("rb") as file:
        if _is_single(part):
            flags = "".join(re.findall(r"[:;!]2,([A-Z]*)", part.path.name))
            labels = _folder_names(part.below[:-1])
            labels += ["draft"] * ("D" in flags) + ["trash"] * ("T" in flags)
            header = takewhile(lambda line: line.strip(b"\r\n"), _lines(file))
            yield Found(part.name or part.path.name, parse_headers(header), labels)
        else:
            labels = _folder_names(part.below)
            for found in _in_mbox(file):
                yield Found(part.place(found.place), found.headers, labels)


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    """Old Macs end lines with CR. In any other file, a CR alone is part of its line."""
    start = file.read(1024)
    file.seek(0)
    if b"\n" in start or b"\r" not in start:
        yield from file
    else:
        with io.TextIOWrapper(file, "latin-1") as text:
            yield from (line.encode("latin-1") for line in text)


def _folder_names(parts: Iterable[str]) -> list[str]:
    """Maildir++ nests with dots, and IMAP writes Entwürfe as Entw&APw-rfe."""

    def letters(code: re.Match[str]) -> str:
        return f"+{code[1].replace(',', '/')}-".encode().decode("utf-7", "replace")

    return re.sub(r"&([A-Za-z0-9+,]+)-", letters, ".".join(parts)).split(".")
