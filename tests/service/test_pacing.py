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
