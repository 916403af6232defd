"""Sharing a model between threads. Even a query writes to scratch arrays, so calls take turns."""

import copy
from collections.abc import Callable
from functools import wraps
from threading import RLock
from typing import Any, Self, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


class Lockable:
    """Has a lock. A copy or a pickle holds the state between two calls, and a lock of its own."""

    _lock: RLock

    def __new__(cls, *_: Any, **__: Any) -> Self:
        self = super().__new__(cls)
        self._lock = RLock()
        return self

    def __getstate__(self) -> dict[str, Any]:
        return self._copied_state({})

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = type(self).__new__(type(self))
        vars(twin).update(self._copied_state(memo))
        return twin

    def _copied_state(self, memo: dict[int, Any]) -> dict[str, Any]:
        with self._lock:
            return copy.deepcopy({k: v for k, v in vars(self).items() if k != "_lock"}, memo)


def locked(method: Method) -> Method:
    @wraps(method)
    def exclusive(self: Lockable, *arguments: Any, **keywords: Any) -> Any:
        with self._lock:
            return method(self, *arguments, **keywords)

    return cast(Method, exclusive)
