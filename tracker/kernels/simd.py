"""Eight float32 values as one SIMD value inside kernels.

numba vectorises long loops by itself, but not a short run of channels kept in registers. `Lanes`
is LLVM's <8 x float>, which becomes whatever vector instructions the processor has. It takes
+, −, *, /, min and max with another `Lanes` or a number. `load` and `store` count in elements
from the start of a C-contiguous float32 array of any shape, and do not check bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_FLAGS = ("contract", "nsz")  # so that a product and a sum fuse

Lanes = Any


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, front_type: Any) -> None:
        super().__init__(manager, front_type, _VECTOR)


def _is_floats(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    single = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), single, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


@intrinsic
def load(_typing: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_LANES(array, types.intp), build) if _is_floats(array) else None


@intrinsic
def store(_typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return (types.void(array, types.intp, _LANES), build) if _is_floats(array) else None


@intrinsic
def spread(_typing: Any, number: Any) -> Any:
    """The same number in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_vector(context, builder, arguments[0], signature.args[0])

    return _LANES(number), build


@intrinsic
def total(_typing: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        for distance in (4, 2, 1):
            order = ir.VectorType(ir.IntType(32), WIDTH)([i ^ distance for i in range(WIDTH)])
            vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, order))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(_LANES), build


def _define(function: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    @intrinsic
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pairs = zip(arguments, signature.args, strict=True)
            return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

        return _LANES(left, right), build

    @overload(function)
    def _choose(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if _LANES in (left, right) else None


for _function in (operator.add, operator.iadd):
    _define(_function, lambda builder, x, y: builder.fadd(x, y, flags=_FLAGS))
for _function in (operator.sub, operator.isub):
    _define(_function, lambda builder, x, y: builder.fsub(x, y, flags=_FLAGS))
_define(operator.mul, lambda builder, x, y: builder.fmul(x, y, flags=_FLAGS))
_define(operator.truediv, lambda builder, x, y: builder.fdiv(x, y))
_define(min, lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y))
_define(max, lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y))
