from datetime import UTC, date, datetime, time

import pytest
import xlsxwriter

from streamlp import read_log

HEADER = ["From", "To", "Sent"]
WHEN = datetime(2024, 3, 2, 17, 5, 30)
SECONDS = WHEN.replace(tzinfo=UTC).timestamp()


@pytest.fixture
def workbook(tmp_path):
    def save(corner=(0, 0), settings=None, **sheets):
        settings = {"default_date_format": "dd/mm/yy", **(settings or {})}
        with xlsxwriter.Workbook(tmp_path / "book.xlsx", settings) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows, corner[0]):
                    sheet.write_row(number, corner[1], row)
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize("settings", [{}, {"date_1904": True, "constant_memory": True}])
def test_dates_numbers_a_title_and_empty_rows(workbook, rows, settings):
    body = [[7, "007", WHEN, 'a "b",\nc'], [], [491569123456789, "Zoë", date(2024, 3, 3)]]
    path = workbook((2, 1), settings, Log=[["Export, March"], [], [*HEADER, "Note"], *body])
    log = read_log(path, encoding="cp1252")
    assert rows(log) == [("7", "007", SECONDS), ("491569123456789", "Zoë", 1709424000)]
    assert "header on row 5" in log.description


def test_a_date_beside_a_clock_and_times_as_numbers(workbook, rows):
    sheet = [["From", "To", "Date", "Time"], ["a", "b", WHEN.date(), time(17, 5, 30)]]
    assert rows(read_log(workbook(Log=sheet))) == [("a", "b", SECONDS)]
    assert rows(read_log(workbook(Log=[["a", "b", SECONDS * 1e6]]))) == [("a", "b", SECONDS)]


def test_bad_rows_have_the_sheets_own_numbers(workbook):
    body = [["a", "b", WHEN, "two\nlines"], [4111111111111111, "b", WHEN], ["a", None, WHEN]]
    log = read_log(workbook((3, 0), Log=[[*HEADER, "Note"], *body]), skip_bad_rows=True)
    assert [one.place for one in log.rejections] == ["Log, row 6", "Log, row 7"]
    assert "rounded" in log.rejections[0].cause


def test_sheets_are_parts_and_notes_are_left_out_by_name(workbook, rows):
    path = workbook(
        Notes=[["Made in March"]],
        Winter=[HEADER, ["a", "b", WHEN]],
        Spring=[HEADER[::-1], [WHEN, "d", "c"]],
        Counts=[["From", "To", "Count"], ["a", "b", 1]],
        Empty=[],
    )
    log = read_log(path)
    assert rows(log) == [("a", "b", SECONDS), ("c", "d", SECONDS)]
    assert "2 other parts left out (Notes, Counts)" in log.description
    assert rows(read_log(path / "Spring")) == [("c", "d", SECONDS)]
    with pytest.raises(ValueError, match="Counts: cannot tell"):
        read_log([path / "Spring", path / "Counts"])


def test_a_sheet_of_messages_in_doubt_is_never_left_out(workbook):
    path = workbook(A=[HEADER, ["a", "b", WHEN]], B=[[*HEADER, "Date"], ["a", "b", WHEN, WHEN]])
    with pytest.raises(ValueError, match="B: time could be"):
        read_log(path)


def test_a_stray_cell_far_out_is_refused_before_it_fills_the_memory(workbook):
    path = workbook(Log=[HEADER, *[[]] * 10_000, [*[None] * 16_000, "x"]])
    with pytest.raises(ValueError, match="limit of 100,000,000 cells"):
        read_log(path)
