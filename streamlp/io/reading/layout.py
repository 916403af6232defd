"""How a text table is laid out, judged from its first lines: separator, header, columns.

DuckDB's sniffer would take a spreadsheet's title row for the header.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from streamlp.io.reading.columns import Columns, choose_columns, in_order, is_clock, roles_named
from streamlp.io.reading.options import Options, option
from streamlp.stream.messages import REQUIRED_FIELDS

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}
HEADER_WITHIN = 50  # lines
_COMMENT_MARKS = ("#", "%")
_KONECT = re.compile(r"% *(sym|asym|bip)\b")
_ZEEK_HEADER = "#fields"
_JODIE_REST = "comma_separated_list_of_features"  # one heading for any number of fields
_DATE = re.compile(r"^\d{1,4}([-/.])\w{1,3}\1\d{1,4}($|[ T])|(^| )\d\d?:\d\d(:\d\d)?($|[ .+Z-])")
_NUMBER = re.compile(r"(?<!\w)\d")
_EPOCH = re.compile(r"^1\d{9}(\d{3}){0,3}(\.\d*)?$")

Table = dict[int, list[str]]  # the cells of each line that is not blank, by its number


@dataclass(frozen=True)
class Layout:
    separator: str
    header_line: int = field(compare=False)  # 0 if there is none
    width: int  # a row's fields after this many must be empty
    least_width: int
    columns: Columns
    is_open_ended: bool = False  # then any fields may follow

    def fits(self, line: str) -> bool:
        """Whether the line is plainly a message, and so no title, comment or header."""
        row = _table([line], self.separator).get(1, [])
        if not self.least_width <= len(row) <= self.width or row[0].startswith(_COMMENT_MARKS):
            return False
        used = (self.columns.positions[role][0] for role in REQUIRED_FIELDS)
        src, dst, time = (row[at] if at < len(row) else "" for at in used)
        return bool(src and dst and _NUMBER.search(time))


def split(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    """A csv reader. Between spaces, a tab is one more space."""
    if separator == " ":
        lines = (line.replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def find_layout(lines: list[str], options: Options, separators: Iterable[str]) -> Layout | None:
    """None if there is neither a header nor a row."""
    tables = {separator: _table(lines, separator) for separator in separators}
    separator, header_line = _known_header(tables, options) or (_separator(tables), 0)
    table = tables[separator]
    body = _body(table, header_line)
    if not body and not header_line:
        return None
    width = usual = _usual_width(body.values()) or len(_uncommented(table[header_line]))
    if not header_line and not _KONECT.match(lines[0]):
        header_line = _other_header(body, width, options)
    header = _uncommented(table.get(header_line, []))
    sample = [row for row in _body(table, header_line).values() if len(row) == width]
    is_open_ended = header[-1:] == [_JODIE_REST]

    if options.order:
        columns = in_order(options.order, width)
    elif is_open_ended:
        columns, width = choose_columns(header, sample, options), len(header) - 1
    elif header:
        columns = choose_columns(header, sample, options)
        if 2 * sum(any(row[len(header) :]) for row in sample) > len(sample) > 1:
            raise ValueError(
                f"the header names {len(header)} columns, but the rows have {width}: "
                f"list them in order, as in {option('columns', '_,src,dst,time')}"
            )
        width = len(header)
    elif _KONECT.match(lines[0]):
        if width < 4:
            raise ValueError("this KONECT file has no times, which would be its fourth column")
        columns = in_order(["src", "dst", "weight", "time"], width)
    else:
        columns = _unnamed_columns(sample, options)
    most, least = max(width, len(header)), min(width, usual)
    return Layout(separator, header_line, most, least, columns, is_open_ended)


def _unnamed_columns(sample: list[list[str]], options: Options) -> Columns:
    """Without headings only three columns speak for themselves, and only if one is a time."""
    width = _usual_width(sample)
    if options.named:
        raise ValueError(
            f"the columns have no headings: list them in order with {option('columns')}"
        )
    cells = [list(column) for column in zip(*sample, strict=True)]
    while cells and not any(cells[-1]):
        cells.pop()
    roles = ["time" if _mostly(_DATE, column) else "" for column in cells]
    clocks = [at for at in range(len(cells)) if is_clock(sample, at)]
    if len(cells) == 4 and roles.count("time") == 2 and clocks == [roles.index("time") + 1]:
        pass  # a date, and its clock after a space
    elif len(cells) != 3:
        raise ValueError(
            f"a message needs src, dst and time, and this has {len(cells)} columns with no "
            f"headings: list them in order, as in {option('columns', 'src,dst,_,time')}"
        )
    elif roles.count("time") != 1:
        if doubt := _doubt(*cells):
            raise ValueError(
                f"{doubt}: list the columns in order, as in {option('columns', 'src,dst,time')}"
            )
        roles = ["", "", "time"]
    ends = iter(["src", "dst"])
    return in_order([role or next(ends) for role in roles], width)


def _doubt(first: list[str], second: list[str], third: list[str]) -> str:
    """Why the third column may not be the time, if there is a reason."""
    times = _numbers(third)
    if not times or _mostly(_EPOCH, third):
        return ""
    if _mostly(_EPOCH, first) or _mostly(_EPOCH, second):
        return "the time may not be in the third column"
    if len(times) < 20 or (len({*times}) > 1 and sorted(times) in (times, times[::-1])):
        return ""
    if len({*second} & {*third}) > 2 * len({*second} & {*first}) + 2:
        return "the third column looks more like ids than times"
    return "the third column could be weights or times" if max(times) <= 100 else ""


def _numbers(cells: list[str]) -> list[float]:
    return [float(cell) for cell in cells if re.fullmatch(r"-?\d+\.?\d*", cell)]


def _mostly(pattern: re.Pattern[str], cells: list[str]) -> bool:
    return 2 * sum(bool(pattern.search(cell)) for cell in cells) > len(cells)


def _table(lines: list[str], separator: str) -> Table:
    table = {}
    for number, line in enumerate(lines, 1):  # one at a time, so that a stray quote spoils one
        (cells,) = split([line.strip() if separator == " " else line], separator)
        if any(cell.strip() for cell in cells):
            table[number] = [cell.strip() for cell in cells]
    return table


def _body(table: Table, header_line: int) -> Table:
    below = {number: row for number, row in table.items() if number > header_line}
    plain = {n: row for n, row in below.items() if not row[0].startswith(_COMMENT_MARKS)}
    remark = re.compile(r"[#%]+( |$)|#(types|close)$")  # the last two are Zeek's
    return plain or {n: row for n, row in below.items() if not remark.match(row[0])}


def _uncommented(header: list[str]) -> list[str]:
    return header[1:] if header and header[0] in (*_COMMENT_MARKS, _ZEEK_HEADER) else header


def _usual_width(rows: Iterable[Sequence[Any]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (width >= 3, widths[width]), default=0)


def _known_header(tables: dict[str, Table], options: Options) -> tuple[str, int] | None:
    """The separator and line of the row that names most of src, dst and time, two at least."""
    best, most = None, 1
    for separator, table in tables.items():
        for number, row in table.items():
            if number > HEADER_WITHIN or most == 3:
                break
            named = roles_named(row, options)
            if named <= most or (named < 3 and any(cell[:1].isdigit() for cell in row)):
                continue
            # Prose such as "# sent from A to B" holds the words too, but does not fit the rows.
            below = _body(table, number).values()
            is_prose = separator == " " or row[0].startswith(_COMMENT_MARKS)
            if not below or not is_prose or len(_uncommented(row)) == _usual_width(below):
                best, most = (separator, number), named
    return best


def _separator(tables: dict[str, Table]) -> str:
    """The first that gives most rows one number of fields, three or more if any does."""
    for least in (3, 2):
        for separator, table in tables.items():
            widths = Counter(len(row) for row in _body(table, 0).values() if len(row) >= least)
            if 2 * max(widths.values(), default=0) >= max(1, len(_body(table, 0))):
                return separator
    if any(_body(table, 0) for table in tables.values()):
        raise ValueError("found no columns apart by commas, semicolons, tabs, bars or spaces")
    return ","


def _other_header(body: Table, width: int, options: Options) -> int:
    """The first full row is a header if it has only words where a time could stand."""
    # A spreadsheet pads its title with empty cells.
    full = (n for n, row in body.items() if len(row) == width and sum(map(bool, row)) > 1)
    number = next(full, 0)
    row = body.get(number, [])
    if row == [str(at) for at in range(width)]:  # what pandas writes for unnamed columns
        below = [cell for cells in body.values() for cell in cells]
        return number if any(_EPOCH.search(cell) or _DATE.search(cell) for cell in below) else 0
    times = [cell for cell, role in zip(row, options.order, strict=False) if role == "time"]
    has_number = any(_NUMBER.search(cell) for cell in times or row)
    return number if all(times) and not has_number else 0
