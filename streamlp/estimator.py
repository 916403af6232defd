"""river's conventions for an estimator, without the time that importing river takes."""

import copy
import inspect
from typing import Any, Self


class Estimator:
    """Keeps its constructor's arguments as attributes, so that it can be shown and cloned."""

    def parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def clone(self, new_params: dict[str, Any] | None = None) -> Self:
        """A copy with the same parameters, but for `new_params`, that has learned nothing."""
        fresh = {
            name: value.clone() if hasattr(value, "clone") else copy.deepcopy(value)
            for name, value in self.parameters().items()
        }
        return type(self)(**fresh | (new_params or {}))

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = [
            f"{name}={value!r}"
            for name, value in self.parameters().items()
            if value != defaults[name].default
        ]
        return f"{type(self).__name__}({', '.join(changed)})"
