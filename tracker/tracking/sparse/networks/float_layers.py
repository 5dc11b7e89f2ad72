"""The tracer's layers. Maps are (rows, columns, channels), and a layer's last row is its bias."""

from typing import Any

import numpy as np

from tracker.kernels.jit import kernel
from tracker.kernels.simd import (
    MANY_REGISTERS,
    WIDE,
    item,
    load_wide,
    store,
)
from tracker.tracking.base import Floats

NO_FLOOR = -np.inf
_OUTPUTS_AT_ONCE = 2 * WIDE if MANY_REGISTERS else WIDE


@kernel
def convolve(
    source: Floats, weights: Floats, side: int, stride: int, floor: float, rim: int
) -> Floats:
    """Outputs no lower than `floor`, with a rim of zeros for the next layer.

    The result must have a multiple of 6 columns, and of 32 channels.
    """
    channels, outputs = source.shape[2], weights.shape[1]
    rows, columns = (len(source) - side) // stride + 1, (source.shape[1] - side) // stride + 1
    out = np.empty((rows + 2 * rim, columns + 2 * rim, outputs), np.float32)
    if rim:
        out.reshape(-1)[:] = 0
    run, step, line = side * channels, stride * channels, source.shape[1] * channels
    for output in range(0, outputs, _OUTPUTS_AT_ONCE):
        other = output + _OUTPUTS_AT_ONCE - WIDE
        for i in range(rows):
            for j in range(0, columns, 6):
                a0 = a1 = a2 = a3 = a4 = a5 = load_wide(weights, side * run * outputs + output)
                b0 = b1 = b2 = b3 = b4 = b5 = load_wide(weights, side * run * outputs + other)
                for row in range(side):
                    start = (i * stride + row) * line + j * step
                    for k in range(run):
                        at, weight_at = start + k, (row * run + k) * outputs
                        a, b = (
                            load_wide(weights, weight_at + output),
                            load_wide(weights, weight_at + other),
                        )
                        x0, x1 = item(source, at), item(source, at + step)
                        x2, x3 = item(source, at + 2 * step), item(source, at + 3 * step)
                        x4, x5 = item(source, at + 4 * step), item(source, at + 5 * step)
                        a0, a1, a2 = a0 + a * x0, a1 + a * x1, a2 + a * x2
                        a3, a4, a5 = a3 + a * x3, a4 + a * x4, a5 + a * x5
                        b0, b1, b2 = b0 + b * x0, b1 + b * x1, b2 + b * x2
                        b3, b4, b5 = b3 + b * x3, b4 + b * x4, b5 + b * x5
                at = ((i + rim) * (columns + 2 * rim) + j + rim) * outputs
                for a, b in ((a0, b0), (a1, b1), (a2, b2), (a3, b3), (a4, b4), (a5, b5)):
                    store(out, at + output, max(a, floor))
                    if MANY_REGISTERS:
                        store(out, at + other, max(b, floor))
                    at += outputs
    return out


@kernel
def pointwise(cells: Floats, weights: Floats, floor: float) -> Floats:
    one: Any = np.int64(1)  # as a literal, it would compile `convolve` again
    return convolve(cells, weights, one, one, floor, one - 1)


@kernel
def standardise(planes: Floats, channels: int) -> Floats:
    """A picture less its mean and over its spread, with zeros as a rim and as further channels."""
    levels = planes.reshape(-1)
    summed = squared = np.float32(0)
    for i in range(len(levels)):
        level = levels[i] - np.float32(128)
        summed += level
        squared += level * level
    mean = summed / len(levels)
    gain = np.float32(1 / (np.sqrt(abs(squared / len(levels) - mean**2)) + 10))
    middle, (_, rows, columns) = np.float32(mean + 128), planes.shape
    picture = np.zeros((rows + 2, columns + 2, channels), np.float32)
    for i in range(rows):
        line = picture[i + 1].reshape(-1)[channels:]
        for j in range(columns):
            line[channels * j] = (planes[0, i, j] - middle) * gain
            line[channels * j + 1] = (planes[1, i, j] - middle) * gain
            line[channels * j + 2] = (planes[2, i, j] - middle) * gain
    return picture


@kernel
def _add(change: Floats, cells: Floats) -> Floats:
    for at in range(0, cells.size, WIDE):
        store(change, at, load_wide(change, at) + load_wide(cells, at))
    return change


def block(cells: Floats, weights: dict[str, Floats], index: int) -> Floats:
    """Mixes each of 64 channels over 5×5 cells, then the channels of each cell."""
    name = f"blocks.{index}."
    return _block(
        cells, weights[name + "spread"], weights[name + "widen"], weights[name + "narrow"]
    )


@kernel
def _block(cells: Floats, taps: Floats, widen: Floats, narrow: Floats) -> Floats:
    rows, columns, channels = cells.shape
    mixed = np.empty_like(cells)
    for i in range(rows):
        for j in range(columns):
            a, b = load_wide(taps, 25 * channels), load_wide(taps, 25 * channels + WIDE)
            c, d = load_wide(taps, 25 * channels + 32), load_wide(taps, 25 * channels + 48)
            for row in range(max(i - 2, 0), min(i + 3, rows)):
                for column in range(max(j - 2, 0), min(j + 3, columns)):
                    at = (row * columns + column) * channels
                    tap = ((row - i + 2) * 5 + column - j + 2) * channels
                    a += load_wide(cells, at) * load_wide(taps, tap)
                    b += load_wide(cells, at + 16) * load_wide(taps, tap + 16)
                    c += load_wide(cells, at + 32) * load_wide(taps, tap + 32)
                    d += load_wide(cells, at + 48) * load_wide(taps, tap + 48)
            at = (i * columns + j) * channels
            for value in (a, b, c, d):
                store(mixed, at, value)
                at += WIDE
    wide = pointwise(mixed, widen, 0.0)
    return _add(pointwise(wide, narrow, NO_FLOOR), cells)
