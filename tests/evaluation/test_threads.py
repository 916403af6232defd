"""Ranking on several threads."""

import os
import threading

import numpy as np
import pytest

from streamlp import LinkPredictor, evaluate
from streamlp.evaluation.feed import Watcher
from tests.streams import behaviour


def replayed(stream, cores, monkeypatch, wants_scores, **options):
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    model, scores, progress = LinkPredictor(), [], []
    on_scores = (lambda _, some: scores.extend(some["score"])) if wants_scores else None
    ranks = evaluate(stream, model, watcher=Watcher(on_scores, progress.append), **options).ranks
    return ranks, scores, sum(progress), model.frozen, behaviour(model)


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("wants_scores", [False, True])
def test_the_number_of_cores_changes_nothing(tying_stream, monkeypatch, wants_scores, frozen):
    (alone, *rest), (shared, *same) = (
        replayed(tying_stream, cores, monkeypatch, wants_scores, frozen=frozen) for cores in (1, 3)
    )
    assert len(alone) > 400
    assert rest == same
    for field in alone.dtype.names:
        np.testing.assert_array_equal(alone[field], shared[field])


def test_an_interruption_leaves_no_thread_behind(tying_stream, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "cpu_count", lambda: 3)
    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        evaluate(tying_stream, watcher=Watcher(on_progress=interrupt))
    assert threading.active_count() == before
