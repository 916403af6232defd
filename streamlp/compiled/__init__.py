"""How Python is compiled here: decorators over Numba, and a cache that notices every edit.

Compiled code runs without Numba's reference counting, which would otherwise cost more than the
work itself. So it cannot allocate: the caller passes in every array, results included, and no
function returns one.

Numba has no public way to turn that counting off, or to key its cache on more than one file. The
private names for both are used only here, and `pyproject.toml` bounds Numba's version for them.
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
from llvmlite import ir
from numba import types
from numba.core import caching, cgutils
from numba.core.runtime import rtsys
from numba.extending import intrinsic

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


def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, i)` starts to fetch `array[i]` into the cache, and does not wait for it."""
    row_bytes = array.dtype.size if isinstance(array.dtype, types.Record) else 1

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        items = context.make_array(array)(context, builder, arguments[0])
        row = context.cast(builder, arguments[1], index, types.intp)
        offset = builder.mul(row, builder.extract_value(items.strides, 0))
        start = cgutils.pointer_add(builder, items.data, offset, cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, soon, as data
        kind = ir.FunctionType(ir.VoidType(), [start.type, *(flag.type for flag in flags)])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for byte in {*range(0, row_bytes, 64), row_bytes - 1}:
            builder.call(hint, [cgutils.pointer_add(builder, start, byte), *flags])

    return types.none(array, index), emit


prefetch = cast(Callable[[Array, int], None], intrinsic(_prefetch))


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
        # Numba's own method first loads all that compiling needs, a quarter of the start-up time.
        rtsys.initialize(target_context)
        compiled = None
        with suppress(OSError):
            compiled = self._load_overload(sig, target_context)
        if compiled is None:
            _announce_compiling()
        return compiled


@cache
def _source_hash() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    compiled_sources = (source for source in sources if b"streamlp.compiled" in source)
    return hashlib.sha256(b"".join(compiled_sources)).hexdigest()


@cache
def _announce_compiling() -> None:
    print("streamlp: compiling kernels, which happens only on first use...", file=sys.stderr)
