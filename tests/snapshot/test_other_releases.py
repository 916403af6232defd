"""Snapshots of the first release, and those of a release with other scales and widths."""

import json
from pathlib import Path

import numpy as np
import pytest

from streamlp import LinkPredictor
from streamlp.features import catalogue
from streamlp.features.scaling import Scale
from streamlp.graph.schema import CONTACTS, DIMENSIONS, NONE
from tests.snapshot import kept
from tests.snapshot.test_files import rewrite
from tests.streams import behaviour, chatter, columns, learned

FORMAT_1 = Path(__file__).with_name("format-1")


def retune(monkeypatch):
    for features in (catalogue.FEATURES, catalogue.NODE_FEATURES):
        monkeypatch.setitem(
            features, "sent_age", features["sent_age"]._replace(scale=Scale(1, 2, 3))
        )
    monkeypatch.setattr(catalogue, "_SUM", Scale(1, 2, 3))


@pytest.mark.parametrize("name", kept.MODELS)
def test_format_1_gives_the_answers_that_its_release_gave(name, monkeypatch, tmp_path):
    retune(monkeypatch)
    expected = json.loads((FORMAT_1 / "answers.json").read_text())[name]
    expected["settings"]["alert_budget"] = 0.01
    LinkPredictor.load(FORMAT_1 / name, allow_pickle=True).save(tmp_path / name)
    for folder in (FORMAT_1, tmp_path):
        given = kept.answers(LinkPredictor.load(folder / name, allow_pickle=True))
        for key in ("settings", "ids", "counts", "edges"):
            assert given[key] == expected[key]
        for key in ("scores", "later"):  # processors round differently
            assert given[key] == pytest.approx(expected[key], rel=1e-3)
        assert given["rates"] == pytest.approx(expected["rates"], rel=0.1)  # the pace is a new one


def test_a_format_1_model_gets_over_a_wrong_date():
    model = LinkPredictor.load(FORMAT_1 / "directed")
    model.learn_many("ana", 7, [4070908800, 12_060])
    assert (model.clock, model.n_early, model.n_nodes) == (12_060, 1, 7)


@pytest.mark.parametrize("kind", ["directed", "plug_in", "measures"])
def test_weights_keep_the_scales_that_they_were_learned_with(kind, monkeypatch, tmp_path):
    model = learned(chatter(80), kind)
    model.save(tmp_path / "model")
    retune(monkeypatch)
    assert behaviour(learned(chatter(80), kind)) != behaviour(model)
    assert behaviour(LinkPredictor.load(tmp_path / "model", allow_pickle=True)) == behaviour(model)


@pytest.mark.parametrize("change", [-8, 8])
def test_arrays_of_other_widths_are_fitted(change, tmp_path):
    def resized(fill):
        def resize(array):
            more = np.full((*array.shape[:-1], 8), fill, array.dtype)
            return np.concatenate([array, more], axis=-1)[..., : array.shape[-1] + change]

        return resize

    random = np.random.default_rng(0)
    model = LinkPredictor()
    model.learn_many(*random.integers(0, 30, (2, 900)), range(900))
    model.close_timestamp()
    model.save(path := tmp_path / "model")
    for name, fill in {
        "contacts": NONE,
        "contact_pairs": NONE,
        "mailings": 0,
        "embeddings": 1,
    }.items():
        rewrite(path, f"{name}.npy", resized(fill))
    loaded = LinkPredictor.load(path)
    ours, theirs = model.inspect().graph, loaded.inspect().graph
    assert theirs.contacts.shape[1] == CONTACTS
    assert (theirs.contacts[:30] == ours.contacts[:30]).all()
    shared = min(DIMENSIONS, DIMENSIONS + change)
    assert (theirs.embeddings[:30, :, :shared] == ours.embeddings[:30, :, :shared]).all()
    assert theirs.embeddings[:30].all()
    assert loaded.to_networkx().adj == model.to_networkx().adj
    assert np.isfinite(loaded.process_many(*columns(chatter())[:2], 1000)).all()


def test_more_waiting_examples_than_a_batch_now_holds(tmp_path):
    model = learned(chatter(400))
    model.save(path := tmp_path / "model")
    for name in ("batch", "examples"):
        rewrite(path, f"destinations/{name}.npy", lambda rows: np.concatenate([rows] * 50))
    loaded = LinkPredictor.load(path)
    assert loaded.score_one("n9", "n10", model.clock) == model.score_one("n9", "n10", model.clock)
    assert loaded.recommend("n9")[0][0] == model.recommend("n9")[0][0]
