"""CSV, TSV and space-separated lists.

DuckDB's CSV reader counts rows, not lines; after an open quote it loses good rows too; and it is
either strict about mixed line ends or silent about surplus fields. So the csv module undoes the
quoting first, into a scratch file that has each row on its original line, and DuckDB does the rest.
"""

import csv
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import TextIO

from streamlp.io.reading.layout import SEPARATORS, Layout, split
from streamlp.io.reading.parts import Part, joined_lines
from streamlp.io.reading.parts.layouts import part_layouts, text_lines
from streamlp.io.reading.workspace import LONGEST_ROW, RawRows, Workspace, literal

# ASCII's own separators stand in the scratch file for a field's end, and a line break inside one.
_FIELD_END, LINE_BREAK, _OPEN_QUOTE = "\x1f", "\x1e", "\x1d"
_CHUNK = 2**20


def delimited_rows(work: Workspace, parts: Sequence[Part]) -> Iterator[RawRows]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    layouts = part_layouts(work, parts)

    def chunks(part: Part) -> Iterator[str]:
        with part.text(work.options.encoding) as text:
            yield from ("\n" for _ in islice(text, layouts[part].header_line))
            yield from (chunk.replace("\0", "") for chunk in _unquoted(text, layouts[part]))

    for (layout, is_sheet), run in groupby(layouts, lambda part: (layouts[part], part.is_sheet)):
        unit = "row" if is_sheet else "line"
        lines, place = joined_lines(work, list(run), chunks, unit)
        kind = "a worksheet" if is_sheet else f"{SEPARATORS[layout.separator]}-separated"
        header = f"header on {unit} {layout.header_line}" if layout.header_line else "no header"
        yield layout.columns.rows(_query(lines, layout), f"{kind}, {header}", place=place)


def _unquoted(text: TextIO, layout: Layout) -> Iterator[str]:
    separator = layout.separator
    while chunk := text.read(_CHUNK) + next(text_lines(text), ""):
        if '"' in chunk:
            yield "".join(_unquoted_rows(chunk.removesuffix("\n").split("\n"), text, layout))
        else:
            chunk = chunk.replace("\t", " ") if separator == " " else chunk
            yield chunk.replace(separator, _FIELD_END)


def _unquoted_rows(lines: list[str], rest: TextIO, layout: Layout) -> Iterator[str]:
    """Takes more lines from `rest` only to finish a quoted field."""

    def following(start: int) -> Iterator[str]:
        yield from map(lines.__getitem__, range(start, len(lines)))
        for line in text_lines(rest):
            lines.append(line.removesuffix("\n"))
            yield lines[-1]

    done = 0
    while done < len(lines):
        start = done
        reader = split((line + "\n" for line in following(start)), layout.separator, strict=True)
        try:
            for row in reader:
                span = start + reader.line_num - done
                if span > 1 and all(_is_whole_tsv(line, layout) for line in lines[done : done + 2]):
                    raise csv.Error  # a quote that is mere text has swallowed the next rows
                yield _FIELD_END.join(row).replace("\n", LINE_BREAK) + "\n" * span
                done += span
                if done == len(lines):
                    return
        except csv.Error:
            yield _misquoted(lines[done], layout)
            done += 1


def _is_whole_tsv(line: str, layout: Layout) -> bool:
    """Many programs write TSV with no quoting at all."""
    return layout.separator == "\t" and line.count("\t") + 1 == layout.width


def _misquoted(line: str, layout: Layout) -> str:
    """A line such as `a,b,"Hi" there` still shows where its fields end; `a,b,"Hi` does not."""
    if _is_whole_tsv(line, layout):
        return line.replace("\t", _FIELD_END) + "\n"
    row = next(split([line + "\n"], layout.separator))
    is_comment = row[0].startswith(("#", "%"))
    if row[-1].endswith("\n") and not is_comment:
        return _OPEN_QUOTE + "\n"
    return _FIELD_END.join(row).removesuffix("\n") + "\n"


def _query(lines: str, layout: Layout) -> str:
    fields = f"string_split(text, {literal(_FIELD_END)})"
    if layout.separator == " ":
        fields = f"[field for field in {fields} if field != '']"
    cells = [f"fields[{at + 1}]" for at in range(layout.width)]
    values = cells
    if layout.separator == ";":  # which is used where the comma is the decimal mark
        values = [f"regexp_replace({cell}, '^( *\\d+),(\\d+ *)$', '\\1.\\2')" for cell in cells]
    surplus = f"""len(fields) > {layout.width}
        and trim(array_to_string(fields[{layout.width + 1}:], '')) != ''"""
    misfit = (
        f"(len(fields) < {layout.least_width} or {'false' if layout.is_open_ended else surplus})"
    )
    blank = f"[\\s{_FIELD_END}]"
    # "#general" is an id, but in an edge list "#3 4 17" is a row commented out.
    comment = f"{blank}*[#%]+[0-9]*({blank}|$)" if layout.separator == " " else " *[#%]+( |$)"
    rows = f"""
        select line, {layout.columns.select(cells, values)}, case
            when text = {literal(_OPEN_QUOTE)} then 'a quote is never closed'
            when {misfit} then 'expected {layout.width} fields, found ' || len(fields) || ': '
                || shown(array_to_string(fields, {literal(layout.separator)}))
            end as fault
        from (select *, {fields} as fields from ({lines}))
        -- Only a line that starts with a blank or a mark needs a closer look.
        where case when text < '&' then not (
            regexp_matches(text, '^({blank}*$|{comment})')
            or regexp_matches(text, '^[#%]') and {misfit}
        ) else true end"""
    # A row with only a remark in it is as good as empty.
    return f"from ({rows}) where src != '' or dst != '' or time != '' or fault is not null"
