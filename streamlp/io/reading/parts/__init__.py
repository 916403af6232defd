"""A source's parts: the files, the members of archives and the sheets that it consists of."""

import codecs
import io
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import TextIO

import duckdb

from streamlp.io.reading.workspace import Place, Workspace, numbered_lines

_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".log", ".json", ".jsonl", ".parquet", ".xlsx"}


@dataclass(frozen=True, eq=False)
class Part:
    file: Path  # where its bytes are: once it is unpacked, in the scratch folder
    path: PurePath  # as the user knows it, such as export.zip/2024/may.csv.gz
    below: tuple[str, ...] = ()  # the end of `path` that the user did not name
    name: str = ""  # in errors; none for a source of one file, whose name they have anyway
    is_sheet: bool = False  # then `file` is CSV
    damage: str = ""  # why this zip cannot be unpacked, which matters only among tables

    def inner(self, file: Path, *names: str, is_sheet: bool = False) -> "Part":
        name = "/".join(filter(None, [self.name, *names]))
        return Part(file, PurePath(self.path, *names), (*self.below, *names), name, is_sheet)

    @cached_property
    def start(self) -> bytes:
        with self.file.open("rb") as file:
            return file.read(1024)

    @property
    def is_named_as_table(self) -> bool:
        return self.is_sheet or any(end.lower() in _TABLE_SUFFIXES for end in self.path.suffixes)

    def text(self, encoding: str | None = None) -> TextIO:
        # Bytes that are no text spoil a row only if they are in a column that is used. DuckDB
        # would fetch an extension for an encoding such as cp1252.
        if self.is_sheet or not encoding:
            encoding = "utf-16" if self.start[:2] in _UTF16_MARKS else "utf-8-sig"
        return io.TextIOWrapper(self.file.open("rb"), encoding, errors="replace")

    def place(self, within: str) -> str:
        return ", ".join(filter(None, [self.name, within]))

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, duckdb.Error) as error:
            if self.name:
                error.args = (f"{self.name}: {error}",)
            raise


def places(parts: Sequence[Part], starts: Sequence[int], unit: str) -> Place:
    """For parts that are read as one, given the number of lines before each."""

    def place(line: int) -> tuple[int, str]:
        at = bisect_left(starts, line) - 1
        return line - starts[at], parts[at].place(f"{unit} {line - starts[at]}")

    return place


def joined_lines(
    work: Workspace, parts: Sequence[Part], chunks: Callable[[Part], Iterable[str]], unit: str
) -> tuple[str, Place]:
    """The `numbered_lines` of all the parts' text. A query for each part would be far slower."""
    scratch, starts, lines = work.new_file(), [], 0
    with scratch.open("w", encoding="utf-8", newline="\n") as out:
        for part in parts:
            starts.append(lines)
            last = "\n"
            with part.named_in_errors():
                for last in filter(None, chunks(part)):
                    out.write(last)
                    lines += last.count("\n")
            if not last.endswith("\n"):
                out.write("\n")
                lines += 1
    return numbered_lines(scratch), places(parts, starts, unit)
