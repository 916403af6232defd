"""Turning what callers pass into columns, or into a ValueError that names the cause."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from streamlp.compiled import Array
from streamlp.stream.times import number, seconds_array

# Sums and powers of weights in this range stay finite.
LEAST_WEIGHT, MOST_WEIGHT = 1e-100, 1e100


def columns(**given: Any) -> list[Any]:
    """Each argument as a list or array, all of one length. A scalar is repeated."""
    sequences = {name: _sequence(name, value) for name, value in given.items()}
    lengths = {name: len(column) for name, column in sequences.items() if column is not None}
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise ValueError(f"the arguments must be of equal length, but {listed}")
    length = next(iter(lengths.values()), 1)
    return [
        [given[name]] * length if column is None else column for name, column in sequences.items()
    ]


def _sequence(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return value
    if is_scalar(value):
        return None
    if not hasattr(value, "__array__"):
        return list(value)
    if np.ma.is_masked(value):
        raise ValueError(f"{name} has masked values")
    array = np.asarray(value)
    if array.ndim > 1:
        raise ValueError(f"{name} must have one dimension, not {array.ndim}")
    return array


def headings(table: Any) -> list[Any] | None:
    """The names of a table's columns, or None for anything that is no table."""
    if isinstance(table, np.ndarray):
        return list(table.dtype.names) if table.dtype.names else None
    if isinstance(table, Mapping):
        return list(table)
    names = getattr(table, "column_names", None)  # Arrow's `columns` are the data
    names = getattr(table, "columns", None) if names is None else names
    return None if names is None else list(names)


def is_scalar(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 0
    return isinstance(value, str | bytes) or not isinstance(value, Iterable)


def id_list(column: Any) -> list[Any]:
    if isinstance(column, list):
        return column
    return list(column) if column.dtype == np.float32 else column.tolist()  # keeps its coarseness


def time_array(column: Any) -> Array:
    return seconds_array(_array(column))


def _array(column: Any) -> Array:
    """A list of anything but plain numbers keeps its items as they are, to be judged one by one."""
    if isinstance(column, list) and not set(map(type, column)) <= {int, float, np.float64}:
        return np.fromiter(column, object, len(column))
    return np.asarray(column)


def weight_of(weight: Any) -> float:
    value = weight if type(weight) is float else number(weight, "weight must be a number")
    if not LEAST_WEIGHT <= value <= MOST_WEIGHT:
        raise ValueError(f"weight must be positive (from 1e-100 to 1e100), not {weight!r}")
    return value


def weight_array(column: Any) -> Array:
    weights = _array(column)
    if weights.dtype.kind not in "iuf":
        return np.fromiter(map(weight_of, column), np.float64, len(column))
    weights = weights.astype(np.float64)
    for bad in weights[~((weights >= LEAST_WEIGHT) & (weights <= MOST_WEIGHT))][:1]:
        weight_of(bad.item())
    return weights
