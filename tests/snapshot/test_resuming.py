"""A saved, pickled or copied model goes on as if it had never stopped."""

import copy
import pickle
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamlp import LinkPredictor, NeuralClassifier
from streamlp.snapshot import read_notes
from tests.streams import behaviour, chatter, columns, every_kind, learned, new_model, streams


def reloaded(model, folder):
    model.save(folder / "model")
    return LinkPredictor.load(folder / "model", allow_pickle=True)


@every_kind
@settings(max_examples=10)
@given(rows=streams(), stop=st.integers(0, 40), frozen=st.booleans())
def test_at_any_point(kind, rows, stop, frozen, tmp_path_factory):
    model = new_model(kind)
    for row in rows[:stop]:
        model.learn_one(*row)
    if frozen:
        model.freeze()
    copies = [pickle.loads(pickle.dumps(model)), copy.deepcopy(model)]
    copies.append(reloaded(model, tmp_path_factory.getbasetemp()))
    scores = model.process_many(*columns(rows[stop:])).tolist()
    expected = behaviour(model)
    for resumed in copies:
        assert resumed.process_many(*columns(rows[stop:])).tolist() == scores
        assert behaviour(resumed) == expected


@pytest.mark.parametrize("settings", [{}, {"bipartite": True}, {"retention": 4000}], ids=str)
def test_again_and_again_on_a_long_stream_with_hubs(settings, tmp_path):
    src, dst = (np.random.default_rng(0).random((2, 12_000)) ** 3 * 900).astype(int)
    steady, stopping = LinkPredictor(**settings), LinkPredictor(**settings)
    for part in np.array_split(np.arange(len(src)), 7):
        for model in (steady, stopping):
            model.learn_many(src[part], dst[part], part // 5 * 5)
            model.forget(part[0] % 11, "dst")
        stopping = reloaded(stopping, tmp_path)
    assert behaviour(stopping) == behaviour(steady)


def test_settings_late_messages_and_notes_are_kept(tmp_path):
    model = learned(
        [*chatter(40), ("n1", "n2", -5.0, 1.0)],
        seed=-3,
        classifier=NeuralClassifier(hidden=5, learning_rate=0.1),
        features=["out_age", "degree"],
        step="2h",
        window=9,
        retention="3w",
    )
    model.save(tmp_path / "model", notes={"offsets": {"0": 41}})
    loaded = LinkPredictor.load(tmp_path / "model")
    assert (repr(loaded), loaded.n_late) == (repr(model), 1)
    assert behaviour(loaded) == behaviour(model)
    assert read_notes(tmp_path / "model") == {"offsets": {"0": 41}}


def test_a_timedelta_setting_comes_back_as_seconds(tmp_path):
    assert reloaded(LinkPredictor(step=timedelta(hours=1)), tmp_path).step == 3600


def test_a_copy_shares_nothing():
    model = learned(chatter(40))
    before, twin = behaviour(model), copy.deepcopy(model)
    twin.learn_many("n1", ["n2", "new"], [500, 501])
    twin.forget("n3")
    twin.freeze()
    assert behaviour(model) == before
