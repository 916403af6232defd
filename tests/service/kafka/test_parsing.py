import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamlp import LinkPredictor
from streamlp.service.kafka.parsing import RecordFormat
from streamlp.service.state.messages import Message, columns

NOW = 1_800_000_000


def parse(value, **settings):
    raw = value if isinstance(value, bytes | None) else json.dumps(value).encode()
    record = SimpleNamespace(value=raw, partition=2, offset=7, timestamp=1500)
    return RecordFormat(**settings).parse(record, NOW)


def test_ids_stay_as_given_and_other_fields_are_ignored():
    record = {"src": 1, "dst": "01", "time": 5, "weight": None, "subject": {"a": []}}
    assert parse(record) == ("", [Message(5.0, 2, 7, None, 1, "01", 1.0)])


def test_other_names_a_graph_key_a_list_and_the_record_s_own_time():
    record = {"from": "a", "to": ["b", "c"], "size": 3, "tenant": 12}
    names = {"src": "from", "dst": "to", "weight": "size", "graph": "tenant", "time": None}
    assert parse(record, **names) == (
        "12",
        [Message(1.5, 2, 7, 0, "a", "b", 3.0), Message(1.5, 2, 7, 1, "a", "c", 3.0)],
    )


@pytest.mark.parametrize(
    ("time", "unit"),
    [
        (1_700_000_001, "s"),
        ("1700000001", "s"),
        (1_700_000_001_000, "ms"),
        (1_700_000_001_000_000, "us"),
        ("2023-11-14T22:13:21Z", "ms"),
        ("2023-11-14 22:13:21", "s"),
        ("2023-11-15T00:13:21+02:00", "s"),
    ],
)
def test_each_spelling_of_a_time_gives_the_same_seconds(time, unit):
    _, (message,) = parse({"src": "a", "dst": "b", "time": time}, time_unit=unit)
    assert message.time == 1_700_000_001


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"src": ""}, "src"),
        ({"src": " \t"}, "src"),
        ({"src": "\u200b\u00a0"}, "src"),
        ({"dst": ["b", "\ufeff"]}, r"dst\[1\]"),
        ({"src": None}, "src"),
        ({"src": True}, "src"),
        ({"dst": "x" * 1001}, "length <= 1000"),
        ({"dst": []}, "dst"),
        ({"dst": ["b", None]}, r"dst\[1\]"),
        ({"weight": 0}, "weight"),
        ({"weight": 1e300}, "weight"),
        ({"time": "NaN"}, "not a finite number"),
        ({"time": "yesterday"}, "ISO 8601"),
        ({"time": 1.7e12}, "--time-unit"),
        ({"time": NOW + 301}, "ahead of the clock"),
    ],
)
def test_a_bad_field_is_named(change, cause):
    with pytest.raises(ValueError, match=cause):
        parse({"src": "a", "dst": "b", "time": 1} | change)


@pytest.mark.parametrize(
    "value", [None, b"", b"\xff", b"[]", b"{}", b'{"src":"\xff"}', b'{"x":' + b"[" * 100_000]
)
def test_what_is_no_record_is_refused(value):
    with pytest.raises(ValueError, match=r"\w"):
        parse(value)


anything = st.integers() | st.floats() | st.text(max_size=3) | st.none()
ids = st.integers() | st.just(10**200) | st.text(max_size=3)


@given(ids, ids | st.lists(ids, max_size=2), st.floats(-1e16, 1e10) | anything, anything)
def test_whatever_is_taken_in_can_be_learned(src, dst, time, weight):
    try:
        _, messages = parse({"src": src, "dst": dst, "time": time, "weight": weight})
    except ValueError:
        return
    scores = LinkPredictor().process_many(*columns(messages))
    assert ((scores >= 0) & (scores <= 1)).all()
