"""Options that are declared once, and reach a command together as one argument."""

import functools
from collections.abc import Callable, Iterable
from inspect import Parameter, signature
from typing import Any

Command = Callable[..., None]


def option_group(
    name: str, gather: Callable[..., Any], options: Iterable[Parameter] = ()
) -> Callable[[Command], Command]:
    """A decorator that puts `options`, by default `gather`'s parameters, in place of `name`.

    The command gets what `gather` makes of them. An option that it declares itself stays its own.
    """

    def decorate(command: Command) -> Command:
        own = signature(command).parameters
        offered = options or signature(gather).parameters.values()
        group = [one for one in offered if one.name not in own]

        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            gathered = gather(**{one.name: arguments.pop(one.name) for one in group})
            command(**arguments, **{name: gathered})

        every = [
            parameter.replace(kind=Parameter.KEYWORD_ONLY)
            for one in own.values()
            for parameter in (group if one.name == name else [one])
        ]
        run.__signature__ = signature(command).replace(parameters=every)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in every}
        return run

    return decorate
