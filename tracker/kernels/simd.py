"""Eight or sixteen float32 values as one SIMD value inside kernels.

numba vectorises long loops by itself, but not a short run of channels kept in registers. `Lanes`
is LLVM's <8 x float> or <16 x float>, which becomes whatever vector instructions the processor
has. It takes +, −, *, /, min and max with another of its width or a number. `load` and `store`
count in elements from the start of a C-contiguous array of any shape, and do not check bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import ArrayLike, NDArray

WIDTH, WIDE = 8, 16
# Whether 32 registers hold sixteen lanes each. It sets how much a kernel keeps in them at once.
MANY_REGISTERS = binding.get_host_cpu_features().get("avx512f", False)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDE)
_FLAGS = ("contract", "nsz")  # so that a product and a sum fuse

Lanes = Any


def aligned(values: ArrayLike) -> NDArray[np.float32]:
    """A copy that starts on a cache line, so that no wide load from it straddles two."""
    values = np.asarray(values, np.float32)
    room = np.empty(values.size + WIDE, np.float32)
    copy = room[-room.ctypes.data // 4 % WIDE :][: values.size].reshape(values.shape)
    copy[...] = values
    return copy


class _LanesType(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"Lanes{width}")


def _vector(width: int) -> Any:
    return ir.VectorType(ir.FloatType(), width)


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, front_type: Any) -> None:
        super().__init__(manager, front_type, _vector(front_type.width))


def _holds(array: Any, kind: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == kind and array.layout == "C"


def _address(kind: Any, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer())


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, width: int) -> Any:
    if isinstance(kind, _LanesType):
        return value
    return _broadcast(builder, context.cast(builder, value, kind, types.float32), width)


def _broadcast(builder: Any, single: Any, width: int) -> Any:
    first = ir.VectorType(single.type, width)(ir.Undefined)
    first = builder.insert_element(first, single, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), width)(None))


def _loader(width: int) -> Any:
    @intrinsic
    def load(_typing: Any, array: Any, offset: Any) -> Any:
        def build(*call: Any) -> Any:
            return call[1].load(_address(_vector(width), *call), align=4)

        signature = _LanesType(width)(array, types.intp)
        return (signature, build) if _holds(array, types.float32) else None

    return load


def _spreader(width: int) -> Any:
    @intrinsic
    def spread(_typing: Any, number: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _as_vector(context, builder, arguments[0], signature.args[0], width)

        return _LanesType(width)(number), build

    return spread


load, load_wide = _loader(WIDTH), _loader(WIDE)
spread, spread_wide = _spreader(WIDTH), _spreader(WIDE)  # the same number in every lane


@intrinsic
def store(_typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(_vector(value.width), context, builder, signature, arguments)
        builder.store(arguments[2], address, align=4)

    return (types.void(array, types.intp, value), build) if _holds(array, types.float32) else None


@intrinsic
def item(_typing: Any, array: Any, offset: Any) -> Any:
    """One float, without the test for a negative index."""

    def build(*call: Any) -> Any:
        return call[1].load(_address(ir.FloatType(), *call), align=4)

    return (types.float32(array, types.intp), build) if _holds(array, types.float32) else None


@intrinsic
def counting(_typing: Any) -> Any:
    """0, 1, … 15."""
    return _LanesType(WIDE)(), lambda *_: _vector(WIDE)([float(lane) for lane in range(WIDE)])


@intrinsic
def whole(_typing: Any, value: Any) -> Any:
    """Each lane without its fraction."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.sitofp(builder.fptosi(arguments[0], _INTEGERS), _vector(WIDE))

    return value(value), build


@intrinsic
def gather(_typing: Any, picture: Any, rows: Any, columns: Any, skip: Any) -> Any:
    """For `level`: the bytes at 16 whole rows and columns of a uint8 picture, and those `skip`
    columns further on. The picture may have any strides. If it is contiguous, both come with one
    load, so `skip` columns must be at most five bytes, and the picture at least eight.
    """
    long = ir.IntType(64)
    longs = ir.VectorType(long, WIDE)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def each(number: Any) -> Any:
            return _broadcast(builder, builder.trunc(number, ir.IntType(32)), WIDE)

        def on_by(words: Any, count: Any) -> Any:
            return builder.lshr(words, builder.zext(builder.shl(count, each(long(3))), longs))

        array = context.make_array(signature.args[0])(context, builder, arguments[0])

        def read(offsets: Any, kind: Any) -> Any:
            values = ir.VectorType(kind, WIDE)(ir.Undefined)
            for lane in map(ir.IntType(32), range(WIDE)):
                offset = builder.sext(builder.extract_element(offsets, lane), long)
                address = builder.bitcast(builder.gep(array.data, [offset]), kind.as_pointer())
                values = builder.insert_element(values, builder.load(address, align=1), lane)
            return values

        def packed(offsets: Any) -> Any:
            """A grey picture has no step between channels, so its one byte is read three times."""
            is_grey = builder.icmp_signed("==", builder.extract_value(array.shape, 2), long(1))
            step, words = builder.select(is_grey, _INTEGERS(None), strides[2]), _INTEGERS(None)
            for shift in (0, 8, 16):
                levels = builder.zext(read(offsets, ir.IntType(8)), _INTEGERS)
                words = builder.or_(words, builder.shl(levels, each(long(shift))))
                offsets = builder.add(offsets, step)
            return words

        strides = [each(builder.extract_value(array.strides, axis)) for axis in range(3)]
        places = [builder.fptosi(along, _INTEGERS) for along in arguments[1:3]]
        wanted = builder.add(*map(builder.mul, places, strides))
        skipped = builder.mul(each(arguments[3]), strides[1])
        if picture.layout == "C":
            # At the picture's end, the eight bytes are read early and shifted.
            last = each(builder.sub(array.nitems, long(8)))
            offsets = builder.select(builder.icmp_signed("<", wanted, last), wanted, last)
            words = on_by(read(offsets, long), builder.sub(wanted, offsets))
            pair = [builder.trunc(one, _INTEGERS) for one in (words, on_by(words, skipped))]
        else:
            pair = [packed(wanted), packed(builder.add(wanted, skipped))]
        pair = [builder.bitcast(one, _vector(WIDE)) for one in pair]
        return context.make_tuple(builder, signature.return_type, pair)

    signature = types.UniTuple(rows, 2)(picture, rows, columns, types.intp)
    return (signature, build) if picture.dtype == types.uint8 else None


@intrinsic
def prefetch(_typing: Any, array: Any, offset: Any) -> Any:
    """Start bringing this element into the cache. Any offset is harmless."""

    def build(*call: Any) -> None:
        address, number = _address(ir.IntType(8), *call), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = cgutils.get_or_insert_function(call[1].module, kind, "llvm.prefetch.p0")
        call[1].call(function, [address, number(0), number(3), number(1)])

    return types.void(array, types.intp), build


@intrinsic
def level(_typing: Any, gathered: Any, channel: Any) -> Any:
    """One channel of what `gather` gave."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        shift = builder.trunc(builder.mul(arguments[1], arguments[1].type(8)), ir.IntType(32))
        packed = builder.lshr(
            builder.bitcast(arguments[0], _INTEGERS), _broadcast(builder, shift, WIDE)
        )
        return builder.sitofp(builder.and_(packed, _INTEGERS([255] * WIDE)), _vector(WIDE))

    return gathered(gathered, types.intp), build


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _reducer(emit: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def reduce(_typing: Any, value: Any) -> Any:
        def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            vector, distance = arguments[0], value.width
            while distance := distance // 2:
                partners = [lane ^ distance for lane in range(value.width)]
                order = ir.VectorType(ir.IntType(32), value.width)(partners)
                vector = emit(builder, vector, builder.shuffle_vector(vector, vector, order))
            return builder.extract_element(vector, ir.IntType(32)(0))

        return types.float32(value), build

    return reduce


total = _reducer(lambda builder, x, y: builder.fadd(x, y))
largest = _reducer(_larger)


def _define(function: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    @intrinsic
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        kind = left if isinstance(left, _LanesType) else right

        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pairs = zip(arguments, signature.args, strict=True)
            return emit(builder, *(_as_vector(context, builder, *p, kind.width) for p in pairs))

        return kind(left, right), build

    @overload(function)
    def _choose(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if _LanesType in (type(left), type(right)) else None


for _function in (operator.add, operator.iadd):
    _define(_function, lambda builder, x, y: builder.fadd(x, y, flags=_FLAGS))
for _function in (operator.sub, operator.isub):
    _define(_function, lambda builder, x, y: builder.fsub(x, y, flags=_FLAGS))
_define(operator.mul, lambda builder, x, y: builder.fmul(x, y, flags=_FLAGS))
_define(operator.truediv, lambda builder, x, y: builder.fdiv(x, y))
_define(min, lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y))
_define(max, _larger)
