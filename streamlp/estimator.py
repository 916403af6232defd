"""A river estimator that shows itself in one line."""

import inspect
from typing import Any

from river import base


class Estimator(base.Estimator):
    """Keeps its constructor's arguments as attributes, so that it can be shown and cloned."""

    def parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = [
            f"{name}={value!r}"
            for name, value in self.parameters().items()
            if value != defaults[name].default
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    __str__ = __repr__
