"""Streaming link prediction: who will write to whom next, learned one message at a time."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `streamlp --help` does not wait for Numba.
_HOMES = {
    "HorizonPredictor": "streamlp.horizon",
    "LinkPredictor": "streamlp.model.predictor",
    "evaluate": "streamlp.evaluation.protocols",
    "write_report": "streamlp.report.writing",
    "backfill": "streamlp.parallel.backfills",
    "spread": "streamlp.parallel.jobs",
    "sweep": "streamlp.evaluation.sweeps",
    "read_log": "streamlp.io.reading",
    "training_rows": "streamlp.model.training",
    "NeuralClassifier": "streamlp.classifiers",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'streamlp' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
