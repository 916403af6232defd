"""A predictor as the contents of a snapshot, and back."""

import ast
import pickle
from collections.abc import Callable, Mapping
from contextlib import suppress
from os import PathLike
from typing import Any, TypeVar, cast

from streamlp import snapshot
from streamlp.classifiers import NeuralClassifier, rewrapped, unwrapped
from streamlp.compiled import Array
from streamlp.features.functions import name_of
from streamlp.features.scaling import Feature, Scale
from streamlp.features.selection import FeatureChoice, listed
from streamlp.model import stored_graph
from streamlp.model.engine import Engine
from streamlp.model.ids import Id, Ids, text_of
from streamlp.model.learner import Learner
from streamlp.snapshot import Contents, SnapshotError
from streamlp.snapshot.format_1 import unpickled
from streamlp.stream.clock import Clock
from streamlp.stream.times import duration

Model = TypeVar("Model", bound=Learner)
FilePath = str | PathLike[str]


def save(model: Learner, settings: dict[str, Any], path: FilePath, notes: dict[str, Any]) -> None:
    snapshot.write(path, contents_of(model, settings, notes))


def load(
    build: Callable[..., Model], path: FilePath, allow_pickle: bool, features: FeatureChoice = ()
) -> Model:
    with snapshot.reading(path) as contents:
        if "horizon" in contents.header:
            raise SnapshotError(f"{path} holds a HorizonPredictor: use HorizonPredictor.load")
        return from_contents(build, contents, path, allow_pickle, features)


def contents_of(model: Learner, settings: dict[str, Any], notes: dict[str, Any]) -> Contents:
    engine = model._caught_up()
    engine.make_room(len(model.ids), 0)
    arrays = stored_graph.arrays_of(engine, len(model.ids)) | {"sides": model.ids.pools()}
    arrays |= {f"alerts/{name}": array for name, array in model._detector.arrays().items()}
    networks = _networks(engine)
    for role, network in networks.items():
        arrays |= {f"{role}/{name}": array for name, array in network.arrays().items()}
    pickled = None if "destinations" in networks else pickle.dumps(unwrapped(engine.classifier))

    for name in ("step", "retention"):
        if not isinstance(settings[name], str | None):
            settings[name] = duration(settings[name])
    if not isinstance(settings["classifier"], str | None):
        settings["classifier"] = None if pickled else settings["classifier"].parameters()
    if not isinstance(settings["features"], str):
        settings["features"] = [
            {"function": name_of(item)} if callable(item) else item for item in settings["features"]
        ]
    features = {**engine.sender_classifier.features, **engine.features.features}
    header = {
        "settings": settings,
        "features": {role: network.names for role, network in networks.items()},
        "scales": {name: feature.scale for name, feature in features.items()},
        "clock": model._clock.state(),
        "next_expiry": repr(float(model._next_expiry)),
        "alerts": model._detector.n_alerts,
        "notes": notes,
    }
    if engine.groups:
        arrays |= {f"groups/{name}": array for name, array in engine.groups.arrays().items()}
        header["groups"] = {name: one.scale for name, one in engine.groups.network.features.items()}
    return Contents(header, list(map(_literal, model.ids.names)), arrays, pickled)


def from_contents(
    build: Callable[..., Model],
    contents: Contents,
    path: FilePath,
    allow_pickle: bool,
    features: FeatureChoice = (),
) -> Model:
    """Call it within `snapshot.reading`, which reports contents that do not fit together.

    `features` holds the functions that the snapshot names.
    """
    header, ids, arrays, pickled = contents
    trained = None if pickled is None else unpickled_classifier(pickled, path, allow_pickle)
    model = _untrained(build, header, path, features)
    engine, scales = model._engine, header["scales"]
    model._use_ids(Ids.from_names(ids, arrays["sides"], model.bipartite))
    model._clock = Clock.from_state(header["clock"])
    model._next_expiry = float(header["next_expiry"])
    stored_graph.restore(engine, arrays, len(ids))
    model._detector.n_alerts = int(header.get("alerts", 0))
    if alerts := _folder(arrays, "alerts"):
        model._detector.restore(alerts, len(ids))

    # Weights mean nothing but under the scales that they were learned with.
    engine.features.features = scaled_as(scales, engine.features.features)
    for role, network in _networks(engine).items():
        if role in header["features"]:
            stored = _folder(arrays, role)
            network.restore(scaled_as(scales, network.features), stored, header["features"][role])
    if "groups" in header:
        engine.groups, stored = engine.new_group_model(), _folder(arrays, "groups")
        engine.groups.restore(stored, len(ids))
        network = engine.groups.network
        network.restore(scaled_as(header["groups"], network.features), stored, [*header["groups"]])
    if trained is not None:
        engine.use(rewrapped(trained, engine.features.features))
        model.classifier = header["settings"]["classifier"] or trained
    return model


def _folder(arrays: dict[str, Array], role: str) -> dict[str, Array]:
    return {name.split("/")[1]: one for name, one in arrays.items() if name.startswith(f"{role}/")}


def _networks(engine: Engine) -> dict[str, NeuralClassifier]:
    """The built-in classifier is stored as arrays, which load without running any code."""
    both = {"destinations": engine.classifier, "senders": engine.sender_classifier}
    return {role: one for role, one in both.items() if isinstance(one, NeuralClassifier)}


def _untrained(
    build: Callable[..., Model], header: dict[str, Any], path: FilePath, given: FeatureChoice
) -> Model:
    choice = header["settings"]["classifier"]
    features = _with_functions(header["settings"]["features"], given, path)
    try:
        choice = NeuralClassifier(**choice) if isinstance(choice, dict) else choice
        return build(**header["settings"] | {"classifier": choice, "features": features})
    except (TypeError, ValueError, KeyError) as error:
        raise SnapshotError(
            f"{path} is from streamlp {header['written_by']}, "
            f"and has a setting that this release lacks ({error})"
        ) from error


def _with_functions(stored: Any, given: FeatureChoice, path: FilePath) -> FeatureChoice:
    """A snapshot holds only the names of functions, since loading it must run no code."""
    functions = {name_of(item): item for item in listed(given) if callable(item)}
    names = [item["function"] for item in stored if isinstance(item, dict)]
    if set(names) != set(functions):
        if not names:
            raise SnapshotError(f"{path} has no function among its features: leave out features=")
        raise SnapshotError(
            f"{path} holds only the names of the functions among its features: "
            f"load it in Python, with features=[{', '.join(names)}]"
        )
    if not names:
        return cast(FeatureChoice, stored)
    return [functions[item["function"]] if isinstance(item, dict) else item for item in stored]


def unpickled_classifier(pickled: bytes, path: FilePath, allow_pickle: bool) -> Any:
    if not allow_pickle:
        raise SnapshotError(
            f"{path} holds a pickled classifier, and loading one can run code. "
            "If you trust the file, pass allow_pickle=True (or --allow-pickle)"
        )
    try:
        return unpickled(pickled)
    except (ImportError, AttributeError, pickle.UnpicklingError) as error:
        raise SnapshotError(f"{path} holds a classifier that cannot be rebuilt: {error}") from error


def scaled_as(scales: dict[str, Any], features: Mapping[str, Feature]) -> dict[str, Feature]:
    """Those with today's scale stay the objects that all models share."""
    stored = {name: Scale(*scales.get(name, one.scale)) for name, one in features.items()}
    return {
        name: one if one.scale == stored[name] else one._replace(scale=stored[name])
        for name, one in features.items()
    }


def _literal(id: Id) -> Id:
    """A string, a number, bytes or a tuple of them as it is; any other object as its text."""
    if type(id) in (str, int):
        return id
    with suppress(ValueError, SyntaxError):
        if text_of(ast.literal_eval(repr(id))) == text_of(id):
            return id
    return text_of(id)
