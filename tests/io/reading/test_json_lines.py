from collections import namedtuple
from datetime import date, datetime, timedelta, timezone

import numpy as np
import pytest

from streamlp import read_log


@pytest.mark.parametrize(
    "text",
    [
        '{"src": "007", "dst": ["b", 7], "time": 5}\n',
        '\ufeff{"Time": "1970-01-01T01:00:05+01:00", "To": ["b", 7.0], "From": "007"}\r\n \r\n',
        '{"from": {"id": "007"}, "to": "b", "ts": 5}\n{"from": {"id": "007"}, "to": 7, "ts": "5"}',
        '[\n  {"src": "007",\n   "dst": ["b", "7"], "time": 5.0}\n]',
        '["007", "b", 5]\n["007", 7, 5]\n',
    ],
)
def test_json(read, rows, text):
    assert rows(read(text)) == [("007", "b", 5), ("007", "7", 5)]


def test_long_numeric_ids_keep_every_digit(read, rows):
    log = read('{"src": 1234567890123456789, "dst": 123456789012345678901234, "time": 1}')
    assert rows(log) == [("1234567890123456789", "123456789012345678901234", 1)]


def test_a_nested_field_is_named_with_dots(read, rows):
    text = '{"a/b": {"it\'s": "x"}, "dst": "y", "time": 1}'
    assert rows(read(text, src_column="a/b.it's")) == [("x", "y", 1)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"src": "a", "dst": "b", "ti', "not valid JSON"),
        ('{"src": "a", "time": 2}', "dst is missing"),
        ('{"src": NaN, "dst": "b", "time": 2}', "src is missing"),
        ('{"src": "a", "dst": [], "time": 2}', "dst is missing"),
        ('{"src": "a", "dst": ["b", ""], "time": 2}', "dst is empty"),
        ('{"src": ["a"], "dst": "b", "time": 2}', "is not one id"),
        ('{"src": "a", "dst": [{"x": 1}], "time": 2}', "is not an id or a list"),
        ('{"src": "a", "dst": "b", "time": NaN}', 'time "NaN"'),
        ('{"src": "a", "dst": "b", "time": 2, "weight": -1}', "weight"),
        ("null", "src is missing"),
    ],
)
def test_a_bad_record_is_named_by_its_line_or_skipped_whole(read, rows, line, cause):
    good = '{"src": "a", "dst": "b", "time": 1}\n'
    with pytest.raises(ValueError, match=f"line 3: .*{cause}"):
        read(f"{good}\n{line}\n{good}")
    log = read(f"{good}\n{line}\n{good}", skip_bad_rows=True)
    assert (rows(log), log.rejected) == ([("a", "b", 1)] * 2, 1)


def test_json_that_is_no_list_of_records_is_refused(read):
    with pytest.raises(ValueError, match="not a whole record"):
        read('{\n  "messages": []\n}\n')


@pytest.mark.parametrize(
    ("plain", "weighted"),
    [
        (("a", "b", 1), ("a", "b", 2, 3)),
        ({"src": 1, "dst": 2, "time": 1}, {"src": 1, "dst": 2, "time": 2, "weight": 3}),
    ],
)
def test_the_first_weight_may_come_late(plain, weighted):
    assert read_log([plain] * 2000 + [weighted]).messages().weight[-2:].tolist() == [1, 3]


@pytest.mark.parametrize(
    "row",
    [
        (1, "b", 86_400),
        [np.int64(1), ("b",), np.float32(86_400)],
        (1.0, b"b", date(1970, 1, 2)),
        (1, {"b"}, datetime(1970, 1, 2, 1, tzinfo=timezone(timedelta(hours=1)))),
        {"sender": 1, "recipient": "b", "date": np.datetime64("1970-01-02")},
        namedtuple("Row", "time dst src")(86_400, "b", 1),
    ],
)
def test_iterables(rows, row):
    assert rows(read_log(iter([row]))) == [(1, "b", 86_400)]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ([], "no messages"),
        ([("a", "b")], "rows have 2 items"),
        ([("a", "b", 1), ("a", None, 2)], "row 2: dst is missing"),
        ({"src": "a", "dst": "b", "time": 1}, "whole columns"),
        ({"src": [1], "dst": [1, 2], "time": [1]}, "differ in length"),
        (5, "expected a path"),
    ],
)
def test_bad_iterables(source, cause):
    with pytest.raises(ValueError, match=cause):
        read_log(source)
