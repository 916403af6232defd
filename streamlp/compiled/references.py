"""Passing a named tuple of arrays between compiled functions as one pointer.

By value, a graph is about 140 arguments at every call, which makes up half the time of compiling.
"""

from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

Class = TypeVar("Class", bound=type)


def by_reference(cls: Class) -> Class:
    """For a named tuple whose fields compiled code reads by name, and that it never builds."""
    by_value = typeof_impl.dispatch(cls)
    typeof_impl.register(cls, lambda value, context: _Reference(by_value(value, context)))
    return cls


class _Reference(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target.name}")


@register_model(_Reference)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


@unbox(_Reference)
def _unbox(kind: _Reference, value: Any, api: Any) -> Any:
    """The tuple lives on the stack of the wrapper that Python called."""
    native = api.unbox(kind.target, value)
    pointer = cgutils.alloca_once_value(api.builder, native.value)
    return NativeValue(pointer, native.is_error, native.cleanup)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, kind: _Reference, name: str) -> Any:  # type: ignore[override]
        return dict(zip(kind.target.fields, kind.target, strict=True)).get(name)


@lower_getattr_generic(_Reference)
def _field(_context: Any, builder: Any, kind: _Reference, pointer: Any, name: str) -> Any:
    field = cgutils.gep_inbounds(builder, pointer, 0, kind.target.fields.index(name))
    return _load_invariant(builder, field)


def _load_invariant(builder: Any, pointer: Any) -> Any:
    """Told that the tuple never changes, LLVM moves its loads out of loops."""
    if isinstance(kind := pointer.type.pointee, ir.Aggregate):  # split up, a load loses its note
        value = kind(ir.Undefined)
        for place in range(len(kind.elements)):
            part = _load_invariant(builder, cgutils.gep_inbounds(builder, pointer, 0, place))
            value = builder.insert_value(value, part, place)
        return value
    value = builder.load(pointer)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value
