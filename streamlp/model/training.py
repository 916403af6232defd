"""The rows that a model trains on, with their ids, for a ranker of one's own."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from streamlp.compiled import Array
from streamlp.features.block import LEARN, FeatureRows
from streamlp.features.functions import ids_of
from streamlp.features.selection import queries_of
from streamlp.io.reading import MessageLog, read_log
from streamlp.model.predictor import LinkPredictor
from streamlp.stream.messages import Messages, whole_timestamps
from streamlp.utils.table import Table

_BATCH_SIZE = 16_384  # messages: about 25 MB of rows


def training_rows(log: Any, model: LinkPredictor | None = None) -> Iterator[Table]:
    """Replays a log through a model, and yields the rows that it trains on, a table at a time.

    The columns are group, src, dst, time, label, chance, and the model's features, which see
    nothing at `time` or later. A group is one real message, with the label 1, and a few negatives,
    with 0. `chance` is how likely a row was to be drawn as a negative. An id that the model did not
    know yet is None. `log` is anything that `read_log` takes, and `model` is left trained on it.

    >>> [rows] = training_rows([("ana", "bo", 1), ("bo", "cy", 2), ("cy", "ana", 3)])
    >>> list(rows.take(rows["label"] == 1).rows())[-1][1:5]
    ('cy', 'ana', 3.0, 1)
    """
    model = LinkPredictor() if model is None else model
    if not isinstance(model, LinkPredictor):
        raise ValueError(f"training rows come from a LinkPredictor, not a {type(model).__name__}")
    if model.frozen:
        raise ValueError("the model is frozen, so it trains on no rows")
    log = read_log(log)
    log.check_kinds(model.bipartite)
    return _tables(log, model)


def _tables(log: MessageLog, model: LinkPredictor) -> Iterator[Table]:
    groups, batches = 0, log.batches(_BATCH_SIZE)
    for batch in whole_timestamps(batches) if log.size > _BATCH_SIZE else batches:
        table = _learn_recording(model, batch)
        table["group"] += groups
        groups += int(table["label"].sum())
        yield table


def _learn_recording(model: LinkPredictor, batch: Messages) -> Table:
    with model._lock:
        if batch.time[0] > model.clock:
            model.close_timestamp()  # what waits there is not of this log
        engine = model._caught_up()
        engine.classifier = recorder = _Recorder(model, engine.classifier)
        try:
            model.learn_many(*batch)
            model.close_timestamp()
        finally:
            engine.classifier = recorder.classifier
    return recorder.table()


class _Recorder:
    """Stands before a model's classifier, and keeps the training rows that pass."""

    def __init__(self, model: LinkPredictor, classifier: Any) -> None:
        self.classifier, self._model = classifier, model
        self._names = list(model.inspect().features)
        nobody, no_values = np.empty(0, object), np.empty((0, len(self._names)), np.float32)
        self._parts = [(nobody, nobody, np.empty(0), np.empty(0, np.int64), np.empty(0), no_values)]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.classifier, name)

    def consume(self, rows: FeatureRows) -> Array:
        groups, ids = rows.groups, self._model.ids.names  # now, since retention renumbers nodes
        kept = (groups["kind"] == LEARN).repeat(groups["stop"] - groups["start"])
        queries, labels = queries_of(rows)[kept], np.zeros(len(kept), np.int64)
        labels[groups["start"]] = 1
        chances = np.minimum(rows.candidates["density"][kept], 1)
        src, dst = ids_of(ids, queries["src"]), ids_of(ids, queries["dst"])
        self._parts.append((src, dst, queries["time"], labels[kept], chances, rows.values[kept]))
        logits: Array = self.classifier.consume(rows)
        return logits

    def table(self) -> Table:
        src, dst, time, label, chance, values = map(np.concatenate, zip(*self._parts, strict=True))
        keys = Table(group=label.cumsum() - 1, src=src.tolist(), dst=dst.tolist(), time=time)
        features = dict(zip(self._names, values.T.copy(), strict=True))
        return Table({**keys, "label": label, "chance": chance, **features})
