import math

from hypothesis import given
from hypothesis import strategies as st

from streamlp.service.state.messages import Message
from streamlp.service.state.ordering import ReorderBuffer, WatermarkSettings

BEHIND = {0: -math.inf, 1: -math.inf}


def messages(partition, *times):
    return [Message(t, partition, offset, None, "a", "b", 1.0) for offset, t in enumerate(times)]


def released(buffer, read_until, about=1000):
    return [message.time for message in buffer.take(buffer.due(read_until, about))]


def test_a_partition_with_a_backlog_is_waited_for_however_long_it_takes():
    buffer = ReorderBuffer(WatermarkSettings(grace=0), now=0)
    buffer.add(messages(0, 1, 3), now=0)
    assert released(buffer, {0: 99, 1: -math.inf}) == []
    buffer.add(messages(1, 2, 4), now=99)
    assert released(buffer, BEHIND) == [1, 2]


def test_an_idle_partition_holds_nothing_up_and_a_quiet_topic_is_flushed():
    buffer = ReorderBuffer(WatermarkSettings(grace=1, idle=0.5), now=0)
    buffer.add(messages(0, 1, 5, 4.5), now=0.3)
    assert released(buffer, {0: 0.4, 1: 0.4}) == []
    assert released(buffer, {0: 0.6, 1: 0.6}) == [1]
    assert released(buffer, {0: 0.9, 1: 0.9}) == [4.5, 5]


def test_an_entry_ends_with_a_whole_timestamp():
    buffer = ReorderBuffer(WatermarkSettings(), now=0)
    buffer.add(messages(0, 1, 2, 2, 2, 3), now=0)
    assert released(buffer, {}, about=2) == [1, 2, 2, 2]


def test_a_partition_far_ahead_is_paused_and_an_endless_timestamp_is_cut():
    buffer = ReorderBuffer(WatermarkSettings(capacity=3), now=0)
    buffer.add(messages(1, 50, 60, 70, 80) + messages(0, 1, 1, 1), now=0)
    assert (released(buffer, BEHIND), buffer.full()) == ([], {1})
    buffer.add([Message(1, 0, 3, None, "a", "b", 1.0)], now=0)
    assert (released(buffer, BEHIND), buffer.full()) == ([1, 1, 1, 1], {1})


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 30), st.integers(0, 2))), st.randoms())
def test_any_interleaving_of_nearly_sorted_partitions_comes_out_sorted(rows, random):
    rows.sort(key=lambda row: row[1])
    unread = [messages(p, *(t - early for at, t, early in rows if at == p)) for p in (0, 1)]
    expected = sorted(unread[0] + unread[1])
    buffer, entries = ReorderBuffer(WatermarkSettings(grace=2), now=0), []
    while any(unread):
        partition, count = random.randint(0, 1), random.randint(1, 4)
        buffer.add(unread[partition][:count], now=0)
        del unread[partition][:count]
        entries.append(buffer.take(buffer.due(BEHIND, 3)))
    entries.append(buffer.take(buffer.due({}, 1000)))

    assert [message for entry in entries for message in entry] == expected
    assert sum(len({m.time for m in entry}) for entry in entries) == len({m.time for m in expected})
