"""The layout of each part of a text table: by its own header, or else as the part before it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TextIO

from streamlp.io.reading.columns import roles_named
from streamlp.io.reading.layout import HEADER_WITHIN, SEPARATORS, Layout, find_layout, split
from streamlp.io.reading.options import option
from streamlp.io.reading.parts import Part
from streamlp.io.reading.workspace import LONGEST_ROW, SAMPLE_ROWS, Workspace
from streamlp.stream.messages import REQUIRED_FIELDS


def part_layouts(work: Workspace, parts: Sequence[Part]) -> dict[Part, Layout]:
    """Of the parts that have rows. Sheets of notes are left out, unless there are no others."""
    layouts, refusals = dict[Part, Layout](), list[ValueError]()
    by_header, last = dict[tuple[int, str], Layout](), None
    for part in parts:
        try:
            with part.named_in_errors(), part.text(work.options.encoding) as text:
                lines = list(islice(text_lines(text), HEADER_WITHIN))
                # Judging a part afresh is slow, and a small one gives little to go by.
                layout = next(filter(None, map(by_header.get, enumerate(lines, 1))), None)
                if not layout and last and last.fits(next(filter(str.strip, lines), "")):
                    layout = replace(last, header_line=0)
                if not layout:
                    lines += islice(text_lines(text), SAMPLE_ROWS - HEADER_WITHIN)
                    layout = find_layout(lines, work.options, "," if part.is_sheet else SEPARATORS)
        except ValueError as error:
            if not (part.is_sheet and part.below) or _has_header(lines, work):
                raise
            refusals.append(error)
            layout = None
        if layout:
            layouts[part] = last = layout
            if layout.header_line:
                by_header[layout.header_line, lines[layout.header_line - 1]] = layout
        elif part.is_sheet:
            work.left_out["other"].append(part.name)
    if refusals and not layouts:
        raise refusals[0]
    _check_unheaded(layouts)
    return layouts


def _has_header(lines: list[str], work: Workspace) -> bool:
    rows = split(lines[:HEADER_WITHIN], ",")
    return any(roles_named(row, work.options) == len(REQUIRED_FIELDS) for row in rows)


def _check_unheaded(layouts: dict[Part, Layout]) -> None:
    """Columns that were taken for src, dst and time must not be others in another part's header."""
    headed = {(one.separator, one.width): part for part, one in layouts.items() if one.header_line}
    for part, one in layouts.items():
        other = headed.get((one.separator, one.width))
        is_guess = not one.header_line and not one.columns.are_named
        if other and is_guess and layouts[other].columns.positions != one.columns.positions:
            raise ValueError(
                f"{part.name} has no header, and that of {other.name} may not fit it: give it "
                f"one, or list the columns of all parts with {option('columns')}"
            )


def text_lines(text: TextIO) -> Iterator[str]:
    while line := text.readline(LONGEST_ROW):
        if len(line) == LONGEST_ROW:
            raise ValueError(f"a line is longer than the limit of {LONGEST_ROW // 2**20} MiB")
        yield line
