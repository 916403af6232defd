from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from river import linear_model

from streamlp import HorizonPredictor, LinkPredictor, NeuralClassifier, snapshot
from streamlp.simulation import simulate
from streamlp.snapshot import SnapshotError, read_notes

STREAM = simulate(500, 40)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"bipartite": True, "retention": "1d", "horizon": timedelta(hours=9)},
        {"directed": False, "features": "aa,degrees", "classifier": NeuralClassifier(hidden=4)},
        {"classifier": "logistic", "features": "recencies"},
        {"classifier": linear_model.LogisticRegression(), "features": "recencies"},
    ],
)
def test_resuming_changes_nothing(settings, tmp_path):
    whole, path = HorizonPredictor(**{"horizon": "12h"} | settings), tmp_path / "model"
    resumed, is_pickled = whole.clone(), settings.get("features") == "recencies"
    times = STREAM.time.copy()
    times[299] = 4070908800  # it is saved with labels that this settled in doubt
    whole.learn_many(*STREAM._replace(time=times))
    for start, stop in ((0, 0), (0, 1), (1, 300), (300, 400), (400, 500)):
        resumed.learn_many(*STREAM._replace(time=times).take(slice(start, stop)))
        resumed.save(path, {"rows": stop})
        resumed = HorizonPredictor.load(path, allow_pickle=is_pickled)
    assert (resumed.n_labels, resumed.n_pending) == (whole.n_labels, whole.n_pending) > (0, 0)
    assert resumed.recommend_many() == whole.recommend_many()
    assert resumed.contact_many(*STREAM[:2]).tolist() == whole.contact_many(*STREAM[:2]).tolist()
    assert read_notes(path) == {"rows": 500} and resumed.clone().n_messages == 0
    assert type(resumed.classifier) is type(whole.classifier)
    if is_pickled:
        with pytest.raises(SnapshotError, match="allow_pickle"):
            HorizonPredictor.load(path)


@pytest.fixture
def model():
    model, src = HorizonPredictor("12h"), STREAM.src.astype(object)
    src[-40::4] = "someone-private"
    model.learn_many(*STREAM._replace(src=src))
    return model


@pytest.mark.parametrize("how", ["forget", "retention"])
def test_a_dropped_node_leaves_neither_id_nor_key_in_the_file(model, how, tmp_path):
    view, path = model.forecaster.model.inspect(), tmp_path / "model"
    traces = (b"someone-private", view.graph.nodes["key"][view.number("someone-private")].tobytes())
    model.save(path)
    assert all(trace in path.read_bytes() for trace in traces)
    if how == "forget":
        model.forget("someone-private")
    else:
        model.retention = "12h"
        model.learn_many(*STREAM[:2], model.clock + np.arange(500) * 120)
    model.save(path)
    assert model.n_pending and not any(trace in path.read_bytes() for trace in traces)


def test_a_function_is_asked_for_again(tmp_path):
    def is_even(src, dst, time):
        return [id % 2 == 0 for id in dst]

    model = HorizonPredictor("12h", features=["default", is_even])
    model.learn_many(pd.DataFrame(STREAM._asdict())[::-1])
    model.save(tmp_path / "model")
    loaded = HorizonPredictor.load(tmp_path / "model", features=[is_even])
    assert loaded.recommend_many() == model.recommend_many() and loaded.n_messages == 500
    with pytest.raises(SnapshotError, match=r"features=\[is_even\]"):
        HorizonPredictor.load(tmp_path / "model")


def test_frozen_stays_frozen(model, tmp_path):
    model.freeze()
    model.save(tmp_path / "model")
    assert HorizonPredictor.load(tmp_path / "model").frozen


def test_each_predictor_refuses_the_other_s_file(model, tmp_path):
    model.save(tmp_path / "horizon")
    LinkPredictor().save(tmp_path / "link")
    with pytest.raises(SnapshotError, match=r"use HorizonPredictor\.load"):
        LinkPredictor.load(tmp_path / "horizon")
    with pytest.raises(SnapshotError, match=r"use LinkPredictor\.load"):
        HorizonPredictor.load(tmp_path / "link")


def test_pending_pairs_that_do_not_add_up_are_refused(model, tmp_path):
    model.save(path := tmp_path / "model")
    with snapshot.reading(path) as contents:
        contents.arrays["horizon/rows"] = contents.arrays["horizon/rows"][1:]
    snapshot.write(path, contents)
    with pytest.raises(SnapshotError, match="do not add up"):
        HorizonPredictor.load(path)
