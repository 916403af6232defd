from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest

from streamlp.service import pacing
from streamlp.stream.messages import Messages


def batch(*times):
    return Messages(*np.zeros((2, len(times)), int), np.array(times, float), np.ones(len(times)))


def test_timestamps_come_whole_and_when_they_are_due(monkeypatch):
    clock, stopping = [0.0], Event()
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(stopping, "wait", lambda _: clock.append(clock.pop() + 1))
    pieces = pacing.paced([batch(100, 160), batch(160), batch(160, 400)], 60, stopping)
    assert [(clock[0], piece.time.tolist()) for piece in pieces] == [
        *((0, [100]), (1, [160, 160, 160]), (5, [400]))
    ]


def test_a_speed_must_be_positive():
    with pytest.raises(ValueError, match="--speed"):
        list(pacing.paced([batch(1)], 0, Event()))


def test_a_steered_replay_goes_on_from_where_it_is(monkeypatch):
    clock, stopping, pace = [0.0], Event(), pacing.Pace(10)
    steering = {2: {"paused": True}, 50: {"paused": False}, 54: {"speed": 100}}

    def tick(_):
        pace.steer(**steering.get(clock[0], {}))
        clock[0] += 1

    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(stopping, "wait", tick)
    assert [clock[0] for _ in pace.play([batch(0, 50, 260)], stopping)] == [0, 53, 56]


def test_slowing_a_replay_that_has_fallen_behind_takes_effect_at_once(monkeypatch):
    clock, pace = [0.0], pacing.Pace(1e9)
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    pieces = pace.play([batch(*range(20_000))], Event())
    next(pieces)
    clock[0] += 1
    assert next(pieces).time[-1] == 5000
    pace.steer(speed=2)
    clock[0] += 1
    assert next(pieces).time.tolist() == [5001, 5002]
