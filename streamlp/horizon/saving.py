"""A forecaster as a snapshot: that of its LinkPredictor, with a `horizon` part added."""

import pickle
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.lib.recfunctions import require_fields

from streamlp import snapshot
from streamlp.classifiers import NeuralClassifier, rewrapped, unwrapped
from streamlp.compiled import Array
from streamlp.features.selection import FeatureChoice
from streamlp.horizon.forecaster import Forecaster, Tally
from streamlp.horizon.surveys import ASKED, Survey
from streamlp.model import saving
from streamlp.model.predictor import LinkPredictor
from streamlp.snapshot import SnapshotError

_SURVEY = np.dtype([("time", "f8"), ("due", "f8"), ("size", "i8"), ("is_settled", "?")])


def save(
    forecaster: Forecaster, settings: dict[str, Any], path: saving.FilePath, notes: dict[str, Any]
) -> None:
    """`settings` has the predictor's `horizon` and `classifier`."""
    model, features = forecaster.model, forecaster.describer.features
    header, ids, arrays, _ = saving.contents_of(model, model.parameters(), notes)
    horizon, choice, pickled = settings["horizon"], settings["classifier"], None
    networks = [one for one in forecaster.classifiers if isinstance(one, NeuralClassifier)]
    for kind, network in enumerate(networks):
        arrays |= {f"horizon/{kind}/{name}": array for name, array in network.arrays().items()}
    if not networks:
        pickled = pickle.dumps(list(map(unwrapped, forecaster.classifiers)))
    if not isinstance(choice, str | None):
        choice = None if pickled else choice.parameters()
    header["horizon"] = {
        "horizon": horizon if isinstance(horizon, str) else forecaster.horizon,
        "classifier": choice,
        "frozen": forecaster.frozen,
        "scales": {name: feature.scale for name, feature in features.items()},
        "tally": {name: repr(number) for name, number in asdict(forecaster.tally).items()},
    }
    snapshot.write(path, snapshot.Contents(header, ids, arrays | _pending(forecaster), pickled))


def load(
    path: saving.FilePath, allow_pickle: bool, functions: FeatureChoice
) -> tuple[Forecaster, dict[str, Any]]:
    """The forecaster, and the `settings` that it was saved with."""
    with snapshot.reading(path) as contents:
        header, _, arrays, pickled = contents
        if "horizon" not in header:
            raise SnapshotError(f"{path} holds a LinkPredictor: use LinkPredictor.load")
        own, choice = header["horizon"], header["horizon"]["classifier"]
        trained = (
            [] if pickled is None else saving.unpickled_classifier(pickled, path, allow_pickle)
        )
        model = saving.from_contents(
            LinkPredictor, contents._replace(pickled=None), path, False, functions
        )
        choice = NeuralClassifier(**choice) if isinstance(choice, dict) else choice
        forecaster = Forecaster(model, own["horizon"], choice)

        names = list(own["scales"])
        features = saving.scaled_as(own["scales"], forecaster.describer.features)
        forecaster.describer.features = features
        for kind, network in enumerate(forecaster.classifiers):
            if trained:
                forecaster.classifiers[kind] = rewrapped(trained[kind], features)
            elif isinstance(network, NeuralClassifier):
                stored = {name.removeprefix(f"horizon/{kind}/"): arrays[name] for name in arrays}
                network.restore(features, stored, names)
        kinds = {name: type(number) for name, number in asdict(forecaster.tally).items()}
        forecaster.tally = Tally(**{name: kinds[name](own["tally"][name]) for name in kinds})
        forecaster.frozen = bool(own["frozen"])
        _restore_pending(forecaster, arrays, names)
        choice = choice or (trained[0] if trained else None)
        return forecaster, {"horizon": own["horizon"], "classifier": choice}


def _pending(forecaster: Forecaster) -> dict[str, Array]:
    surveys, width = forecaster.surveys, len(forecaster.describer.features)
    surveys.renumber(forecaster.model.inspect().graph)  # so that no key outlives its node
    every = [*surveys.settled, *surveys.open]
    index = [
        (one.time, one.due, len(one.pairs), place < len(surveys.settled))
        for place, one in enumerate(every)
    ]
    return {
        "horizon/surveys": np.array(index, _SURVEY),
        "horizon/pairs": np.concatenate([np.empty(0, ASKED), *(one.pairs for one in every)]),
        "horizon/rows": np.concatenate([np.empty((0, width), "f4"), *(one.rows for one in every)]),
    }


def _restore_pending(forecaster: Forecaster, arrays: dict[str, Array], names: list[str]) -> None:
    index, stored = arrays["horizon/surveys"], arrays["horizon/rows"]
    pairs, surveys = require_fields(arrays["horizon/pairs"], ASKED), forecaster.surveys
    if (index["size"] < 0).any() or not index["size"].sum() == len(pairs) == len(stored):
        raise ValueError("its pending pairs do not add up")
    # A later release may have other features. Those that the rows lack are 0.
    columns = [names.index(one) if one in names else None for one in forecaster.describer.features]
    has_column = np.array([column is not None for column in columns])
    taken, start = [column or 0 for column in columns], 0
    for time, due, size, is_settled in index.tolist():
        own = slice(start, start := start + size)
        rows = (stored[own].take(taken, axis=1) * has_column).astype(np.float32)
        (surveys.settled if is_settled else surveys.open).append(
            Survey(time, due, pairs[own].copy(), rows)
        )
    surveys.renumber(forecaster.model.inspect().graph)  # which also leaves no number out of range
