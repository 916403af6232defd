"""A river estimator that shows itself in one line, and whose clones have learned nothing."""

import copy
import inspect
from html import escape
from typing import Any, Self

from river import base

from streamlp.utils.formatting import counted


class Estimator(base.Estimator):
    """Keeps its constructor's arguments as attributes, so that it can be shown and cloned."""

    _counted: tuple[str, ...] = ()  # once trained, it shows `n_nodes` for "node", and so on

    def parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def clone(
        self, new_params: dict[str, Any] | None = None, include_attributes: bool = False
    ) -> Self:
        """An untrained model with the same arguments, but for `new_params`."""
        new_params, is_taught = new_params or {}, getattr(self, "n_messages", 0) > 0
        kept = {
            name: untrained(value, is_taught)
            for name, value in self.parameters().items()
            if name not in new_params
        }
        clone = super().clone(kept | new_params)
        if include_attributes:  # river would copy them one by one, which a lock does not allow
            state = vars(copy.deepcopy(self))
            vars(clone).update({name: state[name] for name in state.keys() - self.parameters()})
        return clone

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = [
            f"{name}={shown(value)}"
            for name, value in self.parameters().items()
            if value != defaults[name].default
        ]
        call = f"{type(self).__name__}({', '.join(changed)})"
        counts = {noun: getattr(self, f"n_{noun}s") for noun in self._counted}
        if not any(counts.values()):
            return call
        held = [counted(count, noun, zero="no") for noun, count in counts.items()]
        held += ["frozen"] * getattr(self, "frozen", False)
        return f"<{call}: {', '.join(held)}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return f"<code>{escape(repr(self))}</code>"  # river's would show only the arguments


def shown(argument: Any) -> str:
    """Its repr, in which a function is only its name."""
    if type(argument) is list:
        return f"[{', '.join(map(shown, argument))}]"
    return argument.__name__ if inspect.isfunction(argument) else repr(argument)


def untrained(argument: Any, is_taught: bool = False) -> Any:
    """A copy in which every river model, however deep, starts afresh.

    river's own `clone` copies a list of models, such as a voting ensemble's, with all that they
    have learned. A learner without `clone` can only be copied as it is, so one that `is_taught`
    is refused.
    """
    if type(argument) in (list, tuple):
        return type(argument)(untrained(item, is_taught) for item in argument)
    if isinstance(argument, base.Base):
        return _untrained_river_model(argument, is_taught)
    if not _is_learner(argument):
        return copy.deepcopy(argument)
    if hasattr(argument, "clone"):
        return argument.clone()
    if is_taught:
        raise ValueError(
            f"this model's {type(argument).__name__} has learned, and has no clone() to give an "
            "untrained one: add that method, or give a new model"
        )
    return copy.deepcopy(argument)


def _untrained_river_model(model: base.Base, is_taught: bool) -> base.Base:
    from river.compose import Pipeline  # it loads much that the built-in classifier never needs

    if isinstance(model, Pipeline):
        return type(model)(*untrained(list(model.steps.items()), is_taught))
    parts = {}
    for name, parameter in inspect.signature(type(model)).parameters.items():
        value = getattr(model, name, None)
        may_hold_models = isinstance(value, list | tuple) or _is_learner(value)
        if may_hold_models and parameter.kind is not parameter.VAR_POSITIONAL:
            parts[name] = untrained(value, is_taught)
    return model.clone(parts)


def _is_learner(value: Any) -> bool:
    learns = hasattr(value, "learn_one") or hasattr(value, "consume")
    return learns and not isinstance(value, type)
