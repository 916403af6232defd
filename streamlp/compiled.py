"""How Python is compiled here: decorators over Numba, and a cache that notices every edit.

Compiled code runs without Numba's reference counting, which would otherwise cost more than the
work itself. So it cannot allocate: the caller passes in every array, results included, and no
function returns one.
"""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one item of an array with named fields, read as `record.field`
Array = np.ndarray[Any, Any]

_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    # Enough to vectorise sums, while NaN and infinity keep their meaning.
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},
}


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS | options)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        dispatcher._cache = _PackageCache(function)
    return cast(Function, dispatcher)


def exact_kernel(function: Function) -> Function:
    """A kernel that does its arithmetic as written: rounding cannot vary with a loop's length."""
    return kernel(function, fastmath=False)


def inline(function: Function) -> Function:
    """Compile a function that only compiled code calls, into its callers."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


@numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=True)  # type: ignore[call-overload]
def multiply(left: Array, right: Array, product: Array) -> None:
    """A matrix product by BLAS, which Numba offers only where references are counted."""
    np.dot(left, right, product)


def record(**fields: Any) -> np.dtype[Any]:
    """The type of a record with these named fields."""
    return np.dtype(list(fields.items()), align=True)


class _PackageCache(caching.FunctionCache):
    """Numba watches only a kernel's own file, and would miss an edit to a function it calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # The version is compared before the index is unpickled, which a renamed type would break.
        self._cache_file._version = f"{self._cache_file._version}+{_source_hash()}"

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk
            super().save_overload(sig, data)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        compiled = super().load_overload(sig, target_context)
        if compiled is None:
            _announce_compiling()
        return compiled


@cache
def _source_hash() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    compiled_sources = (source for source in sources if b"streamlp.compiled" in source)
    return hashlib.sha256(b"".join(compiled_sources)).hexdigest()


@cache
def _announce_compiling() -> None:
    print("streamlp: compiling kernels, which happens only on first use...", file=sys.stderr)
