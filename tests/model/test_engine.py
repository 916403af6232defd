"""Long batches: a second thread, full blocks, and being interrupted."""

import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from streamlp import LinkPredictor
from streamlp.model import engine
from tests.streams import Recorder, behaviour, chatter, columns, every_graph, learned, new_model


@every_graph
def test_a_long_batch_on_two_threads_equals_short_ones_on_one(kind):
    rows = chatter(5000, 150)
    rows[1000:4000] = [(src, dst, rows[1000][2], w) for src, dst, _, w in rows[1000:4000]]
    settings = {"retention": 3000} if kind == "retention" else {}
    whole, in_parts = new_model(kind, **settings), new_model(kind, **settings)
    parts = [in_parts.process_many(*columns(rows[i : i + 50])) for i in range(0, len(rows), 50)]
    assert whole.process_many(*columns(rows)).tolist() == np.concatenate(parts).tolist()
    assert behaviour(whole) == behaviour(in_parts) == behaviour(learned(rows, kind, **settings))


def test_separate_models_can_work_at_once():
    def scores(seed):
        return LinkPredictor().process_many(*columns(chatter(2000, 50, seed))).tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(scores, range(4))) == [scores(seed) for seed in range(4)]


def interrupt(monkeypatch, module, name, call):
    """Ctrl-C, just as the function's `call`-th call returns."""
    function, calls = getattr(module, name), itertools.count(1)

    def interrupted(*arguments):
        result = function(*arguments)
        if next(calls) == call:
            raise KeyboardInterrupt
        return result

    monkeypatch.setattr(module, name, interrupted)


def assert_holds_exactly(model, rows, tmp_path, **settings):
    reference = learned(rows, **settings)
    model.save(tmp_path / "model")
    for same in (model, LinkPredictor.load(tmp_path / "model", allow_pickle=True)):
        assert same.ids.names == reference.ids.names
        assert (same.clock, same.n_late) == (reference.clock, reference.n_late)
        assert same.to_networkx().adj == reference.to_networkx().adj
        assert same.recommend(rows[-1][0])


@pytest.mark.parametrize("call", [1, 3])
def test_an_interrupted_batch_can_be_taken_up_again(call, monkeypatch, tmp_path):
    rows, model = chatter(12_000, 2000), LinkPredictor()
    interrupt(monkeypatch, engine, "advance", call)
    with pytest.raises(KeyboardInterrupt):
        model.learn_many(*columns(rows))
    assert 0 < model.n_messages < len(rows)
    assert_holds_exactly(pickle.loads(pickle.dumps(model)), rows[: model.n_messages], tmp_path)
    model.learn_many(*columns(rows[model.n_messages :]))
    assert_holds_exactly(model, rows, tmp_path)


def test_an_interruption_loses_nothing_that_learn_one_accepted(monkeypatch, tmp_path):
    rows, model = chatter(6000, 2000), LinkPredictor()
    for row in rows:
        model.learn_one(*row)
    interrupt(monkeypatch, engine, "advance", 1)
    with pytest.raises(KeyboardInterrupt):
        model.recommend("n1")
    assert_holds_exactly(model, rows, tmp_path)


def test_a_failing_plug_in_leaves_a_usable_model(tmp_path):
    rows, model = chatter(4000, 2000), LinkPredictor(classifier=Recorder(fail_at=5))
    with pytest.raises(RuntimeError):
        model.learn_many(*columns(rows))
    assert_holds_exactly(model, rows[: model.n_messages], tmp_path)


@pytest.mark.parametrize("step", ["pruned", "with_room"])
def test_an_interrupted_forget_changes_nothing(step, monkeypatch):
    model = learned(chatter())
    before = behaviour(model)
    interrupt(monkeypatch, engine, step, 1 if step == "pruned" else 2)
    with pytest.raises(KeyboardInterrupt):
        model.forget("n3")
    assert behaviour(model) == before
