"""A matrix product in which a row's result depends on that row alone, on every processor.

BLAS makes no such promise: some of its kernels round a row by its place in the matrix, which would
let batch sizes move a score. Here every entry is one running sum, taken in order. Numba keeps no
such sums in vector registers by itself, so it is given a vector type and four operations on it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from streamlp.compiled import Array, inline, subroutine

_LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), _LANES)


@inline
def multiply(left: Array, right: Array, product: Array) -> None:
    """All three are float32, and the rows of the last two are contiguous."""
    multiply_sparse(left, range(len(right)), right, product)


@partial(subroutine, fastmath=False)
def multiply_sparse(left: Array, used: Array | range, right: Array, product: Array) -> None:
    """`multiply`, to the same bits, where `left` is zero but for the ascending columns `used`."""
    last, width = len(left) - 1, right.shape[1]
    if width < _LANES:
        for row, column in np.ndindex(product.shape):
            product[row, column] = 0
            for i in used:
                product[row, column] += left[row, i] * right[i, column]
        return
    # Four rows and 16 columns at a time. At an edge, some are simply worked out again.
    for a in range(0, len(left), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        for start in range(0, width, _LANES):
            column = min(start, width - _LANES)
            sum_a = sum_b = sum_c = sum_d = _zeros()
            for i in used:
                terms = _load(right[i], column)
                sum_a = _add_scaled(sum_a, left[a, i], terms)
                sum_b = _add_scaled(sum_b, left[b, i], terms)
                sum_c = _add_scaled(sum_c, left[c, i], terms)
                sum_d = _add_scaled(sum_d, left[d, i], terms)
            for row, total in ((a, sum_a), (b, sum_b), (c, sum_c), (d, sum_d)):
                _store(product[row], column, total)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__("float32x16")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _operation(typing: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(typing))


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    if (kind.dtype, kind.layout) != (types.float32, "C"):
        raise TypeError(f"a vector needs contiguous float32, not {kind}")
    items = context.make_array(kind)(context, builder, array)
    return builder.bitcast(builder.gep(items.data, [start]), _VECTOR.as_pointer())


@_operation
def _zeros(_typing: Any) -> Any:
    return _Vector()(), lambda *_: _VECTOR(None)


@_operation
def _load(_typing: Any, array: Any, start: Any) -> Any:
    """array[start : start + 16]"""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _Vector()(array, types.intp), emit


@_operation
def _add_scaled(_typing: Any, total: Any, factor: Any, terms: Any) -> Any:
    """total + factor × terms"""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), values[1], ir.IntType(32)(0))
        factors = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), _LANES)(None))
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        fused = builder.module.declare_intrinsic(f"llvm.fmuladd.v{_LANES}f32", (), kind)
        return builder.call(fused, [factors, values[2], values[0]])

    return total(total, types.float32, terms), emit


@_operation
def _store(_typing: Any, array: Any, start: Any, vector: Any) -> Any:
    """array[start : start + 16] = vector"""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.none(array, types.intp, vector), emit
