"""The two loops across atoms in which the solvers spend their time, written so as to use SIMD.

An arg max does not vectorise, but an integer maximum does. Non-negative floats sort as their bits
do, so `rank` puts a score's index into its lowest bits and one `max` carries both. Scores that
differ only in those bits count as tied, and the first wins.
"""

from typing import Any, TypeAlias

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from tracker.kernels.jit import kernel

Vector = NDArray[np.floating]
Indices = NDArray[np.integer]
Real: TypeAlias = Any  # a float of the data's precision, which no Python type stands for


def _index_bits(builder: Any, count: Any) -> Any:
    """Ones in as many low bits as an index below `count` needs."""
    return builder.lshr(count.type(-1), builder.ctlz(count, cgutils.false_bit))


@intrinsic
def rank(_context: Any, score: Any, index: Any, count: Any) -> Any:
    """An integer that sorts as `score` does and remembers `index`, which is below `count`."""
    key = types.int32 if score == types.float32 else types.int64

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], context.get_value_type(key))
        return builder.xor(builder.or_(bits, _index_bits(builder, arguments[2])), arguments[1])

    return key(score, key, key), generate


@intrinsic
def index_of(_context: Any, key: Any, count: Any) -> Any:
    """The index that `rank` put into `key`."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.and_(builder.not_(arguments[0]), _index_bits(builder, arguments[1]))

    return types.int64(types.int64, types.int64), generate


@kernel
def subtract_rows(
    target: Vector, source: Vector, rows: Vector, picks: Indices, factors: Vector, size: int
) -> None:
    """target = source − Σ factors[s]·rows[picks[s]] over s < size, four rows to a pass.

    `target` and `source` must not overlap, or the first pass loses its SIMD.
    """
    real, count, odd = target.dtype.type, len(target), size % 4
    if size == 0:
        for j in range(count):
            target[j] = source[j]
    elif odd == 1 or odd == 2:
        p0, p1 = picks[0], picks[odd - 1]
        f0, f1 = real(factors[0]), real(factors[1] if odd == 2 else 0)
        for j in range(count):
            target[j] = source[j] - f0 * rows[p0, j] - f1 * rows[p1, j]
    else:
        odd = odd or 4
        p0, p1, p2, p3 = picks[0], picks[1], picks[2], picks[odd - 1]
        f0, f1, f2 = real(factors[0]), real(factors[1]), real(factors[2])
        f3 = real(factors[3] if odd == 4 else 0)
        for j in range(count):
            first = source[j] - f0 * rows[p0, j] - f1 * rows[p1, j]
            target[j] = first - f2 * rows[p2, j] - f3 * rows[p3, j]
    for s in range(odd, size, 4):
        p0, p1, p2, p3 = picks[s], picks[s + 1], picks[s + 2], picks[s + 3]
        f0, f1 = real(factors[s]), real(factors[s + 1])
        f2, f3 = real(factors[s + 2]), real(factors[s + 3])
        for j in range(count):
            target[j] -= f0 * rows[p0, j] + f1 * rows[p1, j] + f2 * rows[p2, j] + f3 * rows[p3, j]


def aligned_matrix(rows: int, columns: int, real: type[np.floating]) -> Vector:
    """An empty matrix that starts on a cache line, so that SIMD loads do not straddle two."""
    raw = np.empty(rows * columns + 16, real)
    skip = -raw.ctypes.data % 64 // raw.itemsize
    return raw[skip : skip + rows * columns].reshape(rows, columns)
