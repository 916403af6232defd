"""A workbook's sheets as CSV, so that titles, headers and bad rows are found as in any table."""

import csv
import re
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from streamlp.io.reading.delimited import LINE_BREAK
from streamlp.io.reading.parts import Part
from streamlp.io.reading.workspace import Workspace

MOST_CELLS = 10**8  # calamine holds a sheet's whole rectangle in memory, with its empty cells
_EXACT_BELOW = 1e15  # a spreadsheet keeps 15 digits


def sheets(work: Workspace, book: Part, archive: ZipFile) -> Iterator[Part]:
    # Here, since most runs read no workbook.
    from python_calamine import CalamineError, CalamineWorkbook

    _check_extent(archive)
    try:
        with book.file.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for name in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                if sheet.start is None:
                    continue
                scratch = work.new_file()
                with scratch.open("w", encoding="utf-8", newline="") as out:
                    csv.writer(out).writerows(map(_text, row) for row in sheet.iter_rows())
                yield book.inner(scratch, name, is_sheet=True)
    except CalamineError as error:
        raise ValueError(f"this Office file is no workbook, or is damaged ({error})") from None


def _check_extent(archive: ZipFile) -> None:
    for name in archive.namelist():
        with archive.open(name) as member:
            start = member.read(4096).decode("latin-1")
        if corner := re.search(r'dimension ref="\w+:([A-Z]+)(\d+)"', start):
            width = sum((ord(c) - ord("@")) * 26**at for at, c in enumerate(corner[1][::-1]))
            if width * int(corner[2]) > MOST_CELLS:
                raise ValueError(
                    f"a sheet reaches to {corner[1]}{corner[2]}, past the limit of "
                    f"{MOST_CELLS:,} cells; delete the stray rows and columns, or save it as CSV"
                )


def _text(cell: Any) -> str:
    """A whole number has no .0, one that was rounded looks so, and a date is ISO."""
    if isinstance(cell, str):
        return cell.replace("\n", LINE_BREAK).replace("\r", LINE_BREAK)
    if isinstance(cell, float | int) and abs(cell) >= _EXACT_BELOW:
        return f"{cell:.16e}"
    return str(cell).removesuffix(".0")
