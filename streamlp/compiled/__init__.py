"""How Python is compiled here: decorators over Numba, and a cache that notices every edit.

Compiled code runs without Numba's reference counting, which would otherwise cost more than the
work itself. So it cannot allocate: the caller passes in every array, results included, and no
function returns one.

Numba has no public way to turn that counting off, to key its cache on more than one file, or to
leave a function unoptimised until it is linked. The private names for those are used only in this
package, and `pyproject.toml` bounds Numba's version for them.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike

from streamlp.compiled.cache import PackageCache
from streamlp.compiled.linking import KernelCompiler, PartCompiler, UnaliasedCompiler

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one item of an array with named fields, read as `record.field`
Array = np.ndarray[Any, Any]

_CACHE_LINE = 64  # bytes: a row that starts on one needs one fetch, not two
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "forceinline": False,  # or a function would take this from its first caller
    "error_model": "numpy",
    # Enough to vectorise sums, while NaN and infinity keep their meaning.
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},
}
_PART_OPTIONS: dict[str, Any] = {"no_cpython_wrapper": True, "pipeline_class": PartCompiler}


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    dispatcher: Any = numba.njit(nogil=True, pipeline_class=KernelCompiler, **_OPTIONS | options)(
        function
    )
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        dispatcher._cache = PackageCache(function)
    return cast(Function, dispatcher)


def exact_kernel(function: Function) -> Function:
    """A kernel that does its arithmetic as written: rounding cannot vary with a loop's length."""
    return kernel(function, fastmath=False)


def subroutine(function: Function, **options: Any) -> Function:
    """Compile a function that only compiled code calls, and that is too large to repeat."""
    dispatcher: Any = numba.njit(**_OPTIONS | _PART_OPTIONS | options)(function)
    # Numba would compile it again for each constant that it is given.
    typed = dispatcher.get_call_template
    dispatcher.get_call_template = lambda given, named: typed([*map(types.unliteral, given)], named)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Compile a function that only compiled code calls, into its callers."""
    return subroutine(function, forceinline=True)


def unaliased(function: Function) -> Function:
    """`inline`, for arrays that never overlap. Checking that can cost more than a short loop."""
    return subroutine(function, forceinline=True, pipeline_class=UnaliasedCompiler)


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
        for byte in {*range(0, row_bytes, _CACHE_LINE), row_bytes - 1}:
            builder.call(hint, [cgutils.pointer_add(builder, start, byte), *flags])

    return types.none(array, index), emit


prefetch = cast(Callable[[Array, int], None], intrinsic(_prefetch))


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Zeros that start on a cache line. The system backs them with memory only once written to."""
    memory = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, offset=-memory.ctypes.data % _CACHE_LINE)


def record(**fields: Any) -> np.dtype[Any]:
    """The type of a record with these named fields."""
    return np.dtype(list(fields.items()), align=True)
