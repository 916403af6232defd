"""Wrong dates and fast clocks in the service."""

import math
import time

import msgspec
import numpy as np
import pytest

from streamlp import LinkPredictor
from streamlp.alerts import surprise
from streamlp.service import admission
from streamlp.service.state.formats import pack, unpack
from streamlp.service.state.live_graph import LiveGraph
from streamlp.service.state.messages import Message
from streamlp.service.state.ordering import WatermarkSettings
from streamlp.service.state.shard import JournalEntry, Shard
from streamlp.simulation import simulate
from tests.service.expected import message
from tests.service.in_process import InProcess

STREAM = simulate(4000)
PUNCTUAL = 1.1e9 + np.cumsum(np.random.default_rng(0).exponential(0.002, STREAM.size))


def new_shard():
    return Shard(lambda key: LiveGraph(LinkPredictor()), WatermarkSettings())


def stored(entry):
    return unpack(msgspec.json.decode(msgspec.json.encode(pack(entry)), type=JournalEntry))


def served(times, poll):
    """A busy partition, read so many records at a time. Gives the shard, entries and bits."""
    rows = zip(times.tolist(), STREAM.src.tolist(), STREAM.dst.tolist(), strict=True)
    records = [Message(t, 0, offset, None, a, b, 1.0) for offset, (t, a, b) in enumerate(rows)]
    shard, entries, scores = new_shard(), [], []
    for start in range(0, len(records), poll):
        entry = JournalEntry(arrived={"": records[start : start + poll]})
        entry.moved = shard.moves(entry.arrived)
        shard.receive(entry)
        entry.released = shard.due({0: -math.inf})
        for count in entry.released.values():
            scores += shard.learn("", shard.release("", count)).rows["score"].tolist()
        entries.append(stored(entry))
    return shard, entries, surprise(scores)


@pytest.mark.parametrize("poll", [7, 500])
@pytest.mark.parametrize("fault", ["one dated today", "a fast clock", "a fast clock, in batches"])
def test_records_dated_ahead_are_learned_in_their_place(fault, poll, caplog):
    place = np.arange(STREAM.size)
    lead = {
        "one dated today": 7e8 * (place == 1999),
        "a fast clock": 240 * (np.random.default_rng(1).random(STREAM.size) < 0.1),
        "a fast clock, in batches": 240 * (place // 20 % 10 == 5),
    }[fault]
    shard, entries, bits = served(PUNCTUAL + lead, poll)
    clean = surprise(LinkPredictor().process_many(STREAM.src, STREAM.dst, PUNCTUAL))
    assert bits.mean() == pytest.approx(clean[: len(bits)].mean(), rel=0.03)
    counts, held = shard.graphs[""].counts, shard.held
    assert held < 600 and counts.clock <= PUNCTUAL[-1]
    assert counts.early == pytest.approx(np.count_nonzero(lead[:-held]), rel=0.1)
    assert "s ahead of the others" in caplog.text

    repeated, restored = new_shard(), new_shard()
    for entry in entries:
        repeated.repeat(entry)
    restored.receive(stored(shard.summary()))
    assert repeated.graphs[""].counts == counts
    assert repeated.graphs[""].model.recommend(1) == shard.graphs[""].model.recommend(1)
    assert repeated.release("", held) == restored.release("", held) == shard.release("", held)


def test_disorder_within_the_grace_is_only_sorted():
    shard, _, _ = served(PUNCTUAL + 0.9 * (np.arange(STREAM.size) // 20 % 10 == 5), 50)
    assert shard.graphs[""].counts[1:3] == (0, 0)


def test_through_kafka(deploy):
    kafka, now = deploy(), time.time()
    times = [now - 10 + i / 10 + 240 * (i in (50, 70, 99)) for i in range(100)]
    kafka.send(*(message(i % 5, i % 7 + 5, at) for i, at in enumerate(times)))
    service = kafka.serve().ready()
    assert [p["time"] for p in kafka.reader().at_least(100)] == times
    assert service.http.get(f"/score?src=1&dst=6&time={time.time()}").status_code == 200
    assert service.http.get(f"/score?src=1&dst=6&time={now - 3600}").status_code == 422
    kafka.send(message(1, 6, now))
    kafka.reader().at_least(101)
    graph = service.status()["graph"]
    assert (graph["clock"], graph["late"], graph["early"]) == (now, 0, 3)
    assert "dated 240 s ahead" in service.log


def take_in(shard, times, first_offset=0):
    """One entry of partition 0 that releases what is due. Gives the stated times of those."""
    rows = enumerate(times, first_offset)
    entry = JournalEntry(arrived={"": [Message(t, 0, at, None, 1, 2, 1.0) for at, t in rows]})
    entry.moved = shard.moves(entry.arrived)
    shard.receive(entry)
    counts = shard.due({0: -math.inf}).values()
    released = [message for count in counts for message in shard.release("", count)]
    if released:
        shard.learn("", released)
    return [message.stated or message.time for message in released]


@pytest.mark.parametrize("poll", [1, 3])
@pytest.mark.parametrize("recovered", [False, True])
def test_no_record_that_is_ahead_stays_behind_in_the_buffer(recovered, poll):
    """Although those after it are released first, or a recovery has lost the partition's clock."""
    times = (PUNCTUAL[0] + np.arange(200) / 10).tolist()
    times[100:103] = [time + 240 for time in times[100:103]]
    shard, released = new_shard(), []
    released += take_in(shard, times[:103])
    if recovered:
        summary, shard = stored(shard.summary()), new_shard()
        shard.receive(summary)
    for start in range(103, 200, poll):
        released += take_in(shard, times[start : start + poll], start)
    assert set(times[100:103]) <= set(released)


def test_a_rewind_does_not_move_records_that_are_only_out_of_order():
    times = (PUNCTUAL[0] + np.arange(200) / 10).tolist()
    times[100:103] = times[101], times[102] + 240, times[100]
    shard = new_shard()
    released = take_in(shard, times)
    assert shard.graphs[""].n_moved == 1
    assert released.index(times[102]) < released.index(times[100])


def test_a_backlog_with_a_fast_clock_on_four_partitions_is_learned_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(admission, "ENTRY_MESSAGES", 100)
    here, chance = InProcess(tmp_path, partitions=4, fetch=100), np.random.default_rng(2)
    is_ahead = chance.random(STREAM.size) < 0.1
    times = 1.1e9 + (PUNCTUAL - 1.1e9) * 50 + 240 * is_ahead  # many graces to a fetch
    for i, at in enumerate(times.tolist()):
        here.send(message(int(STREAM.src[i]), int(STREAM.dst[i]), at), partition=i % 4)
    counts = here.finish().graphs[""].counts
    assert sorted(p["time"] for p in here.predictions()) == sorted(times)
    assert counts.late < 20
