"""The inner loop of a matrix product, in the best instructions that the processor has.

Bytes from 0 to 127 times weights from −127 to 127 suit every such instruction: the signed and the
unsigned ones agree on them, and a pair of products fits in 16 bits. So the sums are exact, and the
same on every processor.
"""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic

from tracker.kernels.simd import WIDE, _broadcast, _LanesType

_TARGET = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_FEATURES = {feature[1:] for feature in _TARGET.split(",") if feature.startswith("+")}
# A tile is as many sums as the registers hold: for this many cells, this many vectors of outputs.
TILE_CELLS, TILE_VECTORS = 6, 2 if "avx512f" in _FEATURES else 1
_LANES = 16 if "avx512bw" in _FEATURES else 8 if "avx2" in _FEATURES else 4  # in a register
_BYTE, _SHORT, _INTEGER = (ir.IntType(bits) for bits in (8, 16, 32))
_SUMS, _SHORTS = ir.VectorType(_INTEGER, _LANES), ir.VectorType(_SHORT, 2 * _LANES)
_BYTES, _FLOATS = ir.VectorType(_BYTE, 4 * _LANES), ir.VectorType(ir.FloatType(), _LANES)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _shuffled(builder: Any, first: Any, second: Any, lanes: range) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INTEGER, len(lanes))(list(lanes)))


def _add_byte_products(builder: Any, sums: Any, levels: Any, weights: Any) -> Any:
    """Each lane gains the products of its four bytes with its four weights."""
    if {"avx512vnni", "avx512bw"} <= _FEATURES or ("avxvnni" in _FEATURES and _LANES == 8):
        name = f"llvm.x86.avx512.vpdpbusd.{32 * _LANES}"
        return _call(builder, name, _SUMS, sums, levels, weights)
    levels, weights = builder.bitcast(levels, _BYTES), builder.bitcast(weights, _BYTES)
    if "dotprod" in _FEATURES:
        return _call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", _SUMS, sums, levels, weights)
    if "ssse3" in _FEATURES:
        pairing, widening = {
            16: ("avx512.pmaddubs.w.512", "avx512.pmaddw.d.512"),
            8: ("avx2.pmadd.ub.sw", "avx2.pmadd.wd"),
            4: ("ssse3.pmadd.ub.sw.128", "sse2.pmadd.wd"),
        }[_LANES]
        pairs = _call(builder, f"llvm.x86.{pairing}", _SHORTS, levels, weights)
        ones = _SHORTS([1] * _SHORTS.count)
        return builder.add(sums, _call(builder, f"llvm.x86.{widening}", _SUMS, pairs, ones))

    def pairwise(values: Any, kind: Any) -> Any:
        count = values.type.count
        halves = (_shuffled(builder, values, values, range(odd, count, 2)) for odd in (0, 1))
        return builder.add(*(builder.sext(half, kind) for half in halves))

    wide = ir.VectorType(_SHORT, _BYTES.count)
    each = builder.mul(builder.sext(levels, wide), builder.sext(weights, wide))
    return builder.add(sums, pairwise(pairwise(each, _SHORTS), _SUMS))


def _add_float_products(builder: Any, sums: Any, levels: Any, weights: Any) -> Any:
    product = builder.fmul(levels, weights, flags=("contract",))
    return builder.fadd(sums, product, flags=("contract",))


@intrinsic
def tile(
    _typing: Any, source: Any, start: Any, step: Any, line: Any, rows: Any, weights: Any, group: Any
) -> Any:
    """The sums of one tile, cell by cell, as `Lanes`.

    A word is one float32 or four bytes. `weights` is (groups of 16 outputs, words, 16, ...), and
    the tile's outputs begin with `group`. Each cell's words are in `rows` runs that begin `line`
    elements of `source` apart. The first cell's begin at `start`, and each next one's `step` later.
    """
    is_float = source.dtype == types.float32
    vector, add = (_FLOATS, _add_float_products) if is_float else (_SUMS, _add_byte_products)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        inputs, matrix = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 5)
        )
        _, start, step, line, rows, _, group = arguments
        words, index = builder.extract_value(matrix.shape, 1), start.type
        run, parts = builder.udiv(words, rows), WIDE // _LANES

        def load(data: Any, kind: Any, *offsets: Any) -> Any:
            return builder.load(
                builder.gep(builder.bitcast(data, kind.as_pointer()), offsets), align=4
            )

        sums = [
            [cgutils.alloca_once_value(builder, vector(None)) for _ in range(TILE_VECTORS * parts)]
            for _ in range(TILE_CELLS)
        ]
        with cgutils.for_range(builder, rows) as row, cgutils.for_range(builder, run) as along:
            word, loaded = builder.add(builder.mul(row.index, run), along.index), []
            for part in range(TILE_VECTORS * parts):
                at = builder.add(builder.mul(builder.add(group, index(part // parts)), words), word)
                at = builder.add(builder.mul(at, index(parts)), index(part % parts))
                loaded.append(load(matrix.data, vector, at))
            at = builder.add(start, builder.mul(row.index, line))
            for cell_sums in sums:
                level = load(builder.gep(inputs.data, [at]), vector.element, along.index)
                levels, at = _broadcast(builder, level, _LANES), builder.add(at, step)
                for total, factors in zip(cell_sums, loaded, strict=True):
                    builder.store(add(builder, builder.load(total), levels, factors), total)
        values = [builder.load(total) for cell_sums in sums for total in cell_sums]
        values = values if is_float else [builder.sitofp(value, _FLOATS) for value in values]
        while (count := values[0].type.count) < WIDE:
            pairs = zip(values[::2], values[1::2], strict=True)
            values = [_shuffled(builder, *pair, range(2 * count)) for pair in pairs]
        return context.make_tuple(builder, signature.return_type, values)

    whole = types.intp
    result = types.UniTuple(_LanesType(WIDE), TILE_CELLS * TILE_VECTORS)
    return result(source, whole, whole, whole, whole, weights, whole), build


@intrinsic
def deposit(_typing: Any, array: Any, offset: Any, value: Any) -> Any:
    """Add 16 lanes to an array of floats; or write them to one of bytes, cut off at 0 and 127."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address, lanes = builder.gep(data, [arguments[1]]), arguments[2]
        if array.dtype == types.float32:
            address = builder.bitcast(address, lanes.type.as_pointer())
            builder.store(builder.fadd(builder.load(address, align=4), lanes), address, align=4)
            return
        for relation, limit in ((">", 0.0), ("<", 127.0)):
            limits = lanes.type([limit] * WIDE)
            lanes = builder.select(builder.fcmp_ordered(relation, lanes, limits), lanes, limits)
        lanes = builder.fptosi(lanes, ir.VectorType(_INTEGER, WIDE))
        lanes = builder.trunc(lanes, ir.VectorType(_BYTE, WIDE))
        builder.store(lanes, builder.bitcast(address, lanes.type.as_pointer()), align=1)

    return types.void(array, types.intp, value), build
