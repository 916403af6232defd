"""A user's Python functions as features: `my_feature(src, dst, time)` gives a number per row."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamlp.features.scaling import Feature, Scale

Function = Callable[[NDArray[Any], NDArray[Any], NDArray[np.float64]], Any]

LARGEST_VALUE = 1e25  # still finite in 32 bits once it is scaled
# Nothing is known of the values. This keeps 0 and ±1, and brings a million down to 20.
FEATURE = Feature(Scale(gain=1, centre=0, deviation=1), "a function of your own")


def name_of(function: Function) -> str:
    """A `functools.partial` goes by its function's name, and another object by its class's."""
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__))


class Functions:
    """Calls them on rows, with the ids that the rows' node numbers stand for."""

    def __init__(self, functions: Iterable[Function], reserved: Iterable[str]) -> None:
        self.named: dict[str, Function] = {}
        self.ids: Sequence[Any] = ()  # by node number; the model keeps this up to date
        self.is_calling = False
        for function in functions:
            if (name := name_of(function)) in (*reserved, *self.named):
                raise ValueError(
                    f"a feature or a column is already called {name!r}: define the function "
                    "under another name, or set its __name__"
                )
            self.named[name] = function

    def of(self, queries: NDArray[Any]) -> NDArray[np.float64]:
        """Values as [function, query]."""
        src, dst = ids_of(self.ids, queries["src"]), ids_of(self.ids, queries["dst"])
        return np.array([self._call(name, src, dst, queries["time"]) for name in self.named])

    def _call(self, name: str, *columns: NDArray[Any]) -> NDArray[np.float64]:
        self.is_calling = True
        try:
            result = self.named[name](*(column.copy() for column in columns))
            result = list(result) if isinstance(result, Iterator) else result
        except Exception as error:
            error.add_note(
                f"In the feature {name}, which gets arrays of ids and times, "
                "with None for a newcomer."
            )
            raise
        finally:
            self.is_calling = False
        return _checked(name, result, *columns[:2])


def ids_of(ids: Sequence[Any], nodes: NDArray[Any]) -> NDArray[np.object_]:
    """The nodes' ids, with None for a newcomer."""
    found = [None if node < 0 else ids[node] for node in nodes.tolist()]
    return np.fromiter(found, object, len(found))


def _checked(name: str, result: Any, src: NDArray[Any], dst: NDArray[Any]) -> NDArray[np.float64]:
    try:
        values = np.asarray(result)
        if values.dtype.kind not in "biufO" or np.ma.is_masked(result):
            raise TypeError(f"its values are masked, or of the type {values.dtype}")
        values = values.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"the feature {name} must return numbers: {error}") from None
    if values.shape != src.shape:
        got = f"the shape {values.shape}" if values.ndim else repr(result)
        raise ValueError(
            f"the feature {name} must return one number for each of its {len(src):,} rows, "
            f"not {got}"
        )
    for row in np.flatnonzero(~(np.abs(values) <= LARGEST_VALUE))[:1]:
        raise ValueError(
            f"the feature {name} gave {values[row]} from {src[row]!r} to {dst[row]!r}: it must "
            "give a number within ±1e25 for every row, also where an id is None, for a newcomer"
        )
    return values
