"""The network's layers. Maps are (rows, columns, channels), and may have a rim of zeros.

What goes into a matrix product is bytes from 0 to 127. Every scale and offset that this takes,
and the half that rounds, is part of the stored weights. A layer that is given floats to write to
adds to them, which is how residual connections are made.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracker.kernels.jit import kernel
from tracker.kernels.simd import WIDE, largest, load_wide, spread_wide, store, total
from tracker.tracking.base import Floats
from tracker.tracking.sparse.networks.products import TILE_CELLS, TILE_VECTORS, deposit, tile

CELLS = 12  # along a side of the view
RIM, WIDTH = 2, 64  # of the cells that pass from block to block
Bytes = NDArray[np.uint8]


@kernel
def zeros(rows: int, columns: int, channels: int) -> Floats:
    """Floats that start on a cache line, so that no wide load from them straddles two."""
    size = rows * columns * channels
    room = np.zeros(size + WIDE, np.float32)
    start = (WIDE - np.int64(room.ctypes.data) // 4) % WIDE
    return room[start : start + size].reshape(rows, columns, channels)


@kernel
def quantise(planes: Floats) -> Bytes:
    """Blue, green and red planes as the network's input, with a rim at the middle level.

    The channels are brightness in standard deviations from the view's mean, which shows faint
    things, and the true brightness, blueness and redness, which tell one person from another.
    """
    _, rows, columns = planes.shape
    blue, green, red = planes[0].reshape(-1), planes[1].reshape(-1), planes[2].reshape(-1)
    summed = squared = np.float32(0)
    for at in range(len(blue)):
        level = (blue[at] + red[at]) * np.float32(0.25) + green[at] * np.float32(0.5)
        summed += level - np.float32(128)
        squared += (level - np.float32(128)) * (level - np.float32(128))
    mean = summed / len(blue)
    gain = np.float32(20 / (np.sqrt(abs(squared / len(blue) - mean * mean)) + 6))
    middle, half = np.float32(mean + 128), np.float32(0.5)
    picture = np.empty((rows + 2, columns + 2, 4), np.uint8)
    words = picture.reshape(-1).view(np.int32)
    words[:] = 0x40404040
    for i in range(rows):
        line, b, g, r = (
            words[(i + 1) * (columns + 2) + 1 :],
            planes[0, i],
            planes[1, i],
            planes[2, i],
        )
        for j in range(columns):
            level = ((b[j] + r[j]) * half + g[j]) * half
            word = np.int32(0)
            for value in (
                (r[j] - level) * np.float32(0.6),
                (b[j] - level) * np.float32(0.6),
                level * half - np.float32(64),
                (level - middle) * gain,
            ):
                byte = np.int32(min(max(value + np.float32(64.5), np.float32(0)), np.float32(127)))
                word = np.int32(word << 8 | byte)
            line[j] = word
    return picture


@kernel
def convolve(
    source: Bytes, weights: NDArray[np.int8], affine: Floats, stride: int, out: NDArray[Any]
) -> None:
    """A convolution without padding into the middle of `out`, then a scale and a bias per output.

    The result must have a multiple of 6 columns, and of 32 channels.
    """
    channels, outputs = source.shape[2], out.shape[2]
    side = int(np.sqrt(4 * weights.shape[1] / channels) + 0.5)
    rows, columns = (len(source) - side) // stride + 1, (source.shape[1] - side) // stride + 1
    rim, step, line = (len(out) - rows) // 2, stride * channels, source.shape[1] * channels
    for group in range(0, outputs // WIDE, TILE_VECTORS):
        for i in range(rows):
            for j in range(0, columns, TILE_CELLS):
                sums = tile(source, i * stride * line + j * step, step, line, side, weights, group)
                at = ((i + rim) * out.shape[1] + j + rim) * outputs
                for vector in range(TILE_VECTORS):
                    k = (group + vector) * WIDE
                    scale, bias = load_wide(affine, k), load_wide(affine, outputs + k)
                    for cell in range(TILE_CELLS):
                        value = sums[cell * TILE_VECTORS + vector] * scale + bias
                        deposit(out, at + cell * outputs + k, value)


@kernel
def normalise(cells: Floats, affine: Floats) -> Bytes:
    """A scale and a bias for each channel."""
    width, channels = cells.shape[1:]
    rim, out = (width - CELLS) // 2, np.empty((CELLS, CELLS, channels), np.uint8)
    for cell in range(CELLS * CELLS):
        at = ((cell // CELLS + rim) * width + cell % CELLS + rim) * channels
        for k in range(0, channels, WIDE):
            value = load_wide(cells, at + k) * load_wide(affine, k)
            deposit(out, cell * channels + k, value + load_wide(affine, channels + k))
    return out


@kernel
def depthwise(cells: Floats, taps: Floats) -> Bytes:
    """Each of the WIDTH channels filtered by itself over 5×5 cells. The 26th tap is the bias."""
    out = np.empty((CELLS, CELLS, WIDTH), np.uint8)
    # Given a constant, the compiler keeps a row's cells in registers, which pays only if they fit.
    side = 5 if TILE_VECTORS > 1 else len(taps) // 5
    for k in range(0, WIDTH, WIDE):
        for i in range(CELLS):
            for j in range(0, CELLS, 6):
                a = b = c = d = e = f = load_wide(taps, 25 * WIDTH + k)
                for row in range(5):
                    for column in range(side):
                        tap = load_wide(taps, (row * 5 + column) * WIDTH + k)
                        at = ((i + row) * (CELLS + 2 * RIM) + j + column) * WIDTH + k
                        a += tap * load_wide(cells, at)
                        b += tap * load_wide(cells, at + WIDTH)
                        c += tap * load_wide(cells, at + 2 * WIDTH)
                        d += tap * load_wide(cells, at + 3 * WIDTH)
                        e += tap * load_wide(cells, at + 4 * WIDTH)
                        f += tap * load_wide(cells, at + 5 * WIDTH)
                at = (i * CELLS + j) * WIDTH + k
                for value in (a, b, c, d, e, f):
                    deposit(out, at, value)
                    at += WIDTH
    return out


@kernel
def pool(cells: Floats, regions: Floats, affine: Floats, out: Bytes) -> None:
    """Bilinear samples on a square grid in each region, one after another in `out`.

    A region is its left, top, right and bottom, in cells. `affine` is a scale for each channel,
    then a bias for each place on the grid.
    """
    width, channels = cells.shape[1:]
    side, rim = int(np.sqrt(len(affine))), (width - CELLS) // 2
    for index in range(len(regions)):
        left, top = regions[index, 0], regions[index, 1]
        across, down = (regions[index, 2] - left) / side, (regions[index, 3] - top) / side
        for place in range(side * side):
            x = min(max(0.0, left + (place % side + 0.5) * across - 0.5), CELLS - 1.0)
            y = min(max(0.0, top + (place // side + 0.5) * down - 0.5), CELLS - 1.0)
            for k in range(0, channels, WIDE):
                at = ((int(y) + rim) * width + int(x) + rim) * channels + k
                a, b = load_wide(cells, at), load_wide(cells, at + channels)
                at += width * channels
                c, d = load_wide(cells, at), load_wide(cells, at + channels)
                upper, lower = a + (b - a) * (x - int(x)), c + (d - c) * (x - int(x))
                value = (upper + (lower - upper) * (y - int(y))) * load_wide(affine, k)
                value += load_wide(affine, (1 + place) * channels + k)
                deposit(out, (index * side * side + place) * channels + k, value)


@kernel
def attend(queries: Floats, keys: Floats, values: Floats, out: Floats) -> None:
    """What each cell reads from the template's cells that are like it, and that gated by its query.

    `keys` is (heads × template cells / 16, a head's channels, 16), and `values` is (heads × a
    head's channels / 16, template cells, 16).
    """
    channels, width, count = queries.shape[2], keys.shape[1], values.shape[1]
    shares = np.empty(CELLS * CELLS * count, np.float32)
    for head in range(channels // width):
        for first in range(0, CELLS * CELLS, TILE_CELLS):
            for k in range(0, count, WIDE * TILE_VECTORS):
                start, group = first * channels + head * width, (head * count + k) // WIDE
                sums = tile(queries, start, channels, 0, 1, keys, group)
                for n in range(TILE_CELLS * TILE_VECTORS):
                    cell, vector = first + n // TILE_VECTORS, n % TILE_VECTORS
                    store(shares, cell * count + k + vector * WIDE, sums[n])
        _softmax(shares, count)
        for first in range(0, CELLS * CELLS, TILE_CELLS):
            for k in range(head * width, (head + 1) * width, WIDE * TILE_VECTORS):
                sums = tile(shares, first * count, count, 0, 1, values, k // WIDE)
                for n in range(TILE_CELLS * TILE_VECTORS):
                    row, at = (first + n // TILE_VECTORS) * channels, k + n % TILE_VECTORS * WIDE
                    store(out, 2 * row + at, sums[n])
                    gate = min(max(load_wide(queries, row + at), -1), 1)
                    store(out, 2 * row + channels + at, sums[n] * gate)


@kernel
def _softmax(scores: Floats, count: int) -> None:
    """Of each run of 64 numbers, in place."""
    for start in range(0, len(scores), count):
        a, b = load_wide(scores, start), load_wide(scores, start + WIDE)
        c, d = load_wide(scores, start + 2 * WIDE), load_wide(scores, start + 3 * WIDE)
        highest, summed = largest(max(max(a, b), max(c, d))), spread_wide(0)
        for at in range(start, start + 4 * WIDE, WIDE):
            x = max(load_wide(scores, at) - highest, -20) * (1 / 16)
            power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24))))
            for _ in range(4):
                power = power * power
            store(scores, at, power)
            summed += power
        share = np.float32(1) / total(summed)
        for at in range(start, start + 4 * WIDE, WIDE):
            store(scores, at, load_wide(scores, at) * share)
