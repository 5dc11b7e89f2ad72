"""Grey patches under many poses at once, at a cost that does not grow with the frame.

The part of the frame under the poses is thinned to a few pixels for each cell of the patch,
blurred, and packed so that one load gives a pixel and its three neighbours.
Each bilinear sample then takes one scalar load; everything else runs in SIMD.
"""

import math

import numpy as np
from numpy.typing import NDArray

from tracker.kernels.jit import kernel
from tracker.tracking.base import Floats, Image
from tracker.tracking.particles import ANGLE, LOG_ASPECT, LOG_SIZE, Poses, X, Y

PIXELS_PER_CELL = 4  # thinning keeps at least so many along each axis
MAX_CANVAS_SIDE = 512  # poses scattered wider than this are sampled more coarsely


class PatchSampler:
    """Samples a grid of `shape`, rows by columns, after a Gaussian blur with a σ of `blur` cells.

    Beyond the picture, its edge is repeated.
    """

    def __init__(self, shape: tuple[int, int], blur: float) -> None:
        self._shape, self._blur = shape, blur
        down, across = np.meshgrid(*((np.arange(n) + 0.5) / n - 0.5 for n in shape), indexing="ij")
        self._grid = np.array([across.ravel(), down.ravel()], np.float32)

    def sample(self, frame: Image, poses: Poses) -> Floats:
        """One flat patch for each pose, from 0 to 1. `frame` is (height, width, 1 or 3)."""
        axes, bounds, cells = _layout(poses, *self._shape)
        height, width = frame.shape[:2]
        columns, across_blur, left, x_step = _plan_axis(bounds[0], cells[0], width, self._blur)
        rows, down_blur, top, y_step = _plan_axis(bounds[1], cells[1], height, self._blur)
        canvas = _packed_canvas(frame, rows, columns, down_blur, across_blur)
        patches = np.empty((len(poses), self._grid.shape[1]), np.float32)
        _interpolate(canvas, left, top, x_step, y_step, axes, self._grid, patches)
        return patches


@kernel
def _layout(poses: Poses, rows: int, columns: int) -> tuple[Poses, Poses, Poses]:
    """Where the poses lie in the picture.

    For each pose and each of x and y: the centre, and the change across and down the patch.
    For each of x and y: the lowest and highest value reached, and the mean size of a cell.
    """
    axes = np.empty((len(poses), 2, 3))
    bounds, cells = np.empty((2, 2)), np.empty(2)
    for n in range(len(poses)):
        width = math.exp(poses[n, LOG_SIZE] + poses[n, LOG_ASPECT] / 2)
        height = math.exp(poses[n, LOG_SIZE] - poses[n, LOG_ASPECT] / 2)
        cos, sin = math.cos(poses[n, ANGLE]), math.sin(poses[n, ANGLE])
        axes[n, 0, 0], axes[n, 0, 1], axes[n, 0, 2] = poses[n, X], width * cos, height * sin
        axes[n, 1, 0], axes[n, 1, 1], axes[n, 1, 2] = poses[n, Y], -width * sin, height * cos
    for axis in range(2):
        low, high, squares = math.inf, -math.inf, 0.0
        for n in range(len(poses)):
            centre, across, down = axes[n, axis, 0], axes[n, axis, 1], axes[n, axis, 2]
            reach = (abs(across) + abs(down)) / 2
            low, high = min(low, centre - reach), max(high, centre + reach)
            squares += (across / columns) ** 2 + (down / rows) ** 2
        bounds[axis, 0], bounds[axis, 1], cells[axis] = low, high, math.sqrt(squares / len(poses))
    return axes, bounds, cells


@kernel
def _plan_axis(
    span: NDArray[np.float64], cell: float, limit: int, blur: float
) -> tuple[NDArray[np.uint32], Floats, float, int]:
    """The pixels to read, the blur's weights, and the blurred canvas's first position and step."""
    low, high = span[0], span[1]
    step = max(1, int(cell / PIXELS_PER_CELL), math.ceil((high - low) / MAX_CANVAS_SIDE))
    sigma = max(blur * cell / step, 0.1)
    radius = int(2.5 * sigma + 0.5)
    weights, total = np.empty(2 * radius + 1, np.float32), 0.0
    for k in range(len(weights)):
        weights[k] = math.exp(-0.5 * ((k - radius) / sigma) ** 2)
        total += weights[k]
    for k in range(len(weights)):
        weights[k] /= total
    # Whole multiples of the step, so that a still picture gives still samples.
    first, last = math.floor((low - 0.5) / step), math.ceil((high - 0.5) / step) + 1
    pixels = np.empty(last - first + 1 + 2 * radius, np.uint32)
    for k in range(len(pixels)):
        pixels[k] = min(max((first - radius + k) * step, 0), limit - 1)
    return pixels, weights, first * step + 0.5, step


@kernel
def _packed_canvas(
    frame: Image,
    rows: NDArray[np.uint32],
    columns: NDArray[np.uint32],
    down_blur: Floats,
    across_blur: Floats,
) -> NDArray[np.uint32]:
    """Blurred grey levels. From the lowest byte: this pixel, right, below, and below right."""
    height, width = len(rows) - len(down_blur) + 1, len(columns) - len(across_blur) + 1
    green, red = frame.shape[2] // 2, frame.shape[2] - 1  # all one channel in a grey frame
    grey = np.empty((len(rows), len(columns)), np.float32)
    for y in range(len(rows)):
        line = frame[rows[y]]
        for x in range(len(columns)):
            at = columns[x]
            grey[y, x] = 29 * line[at, 0] + 150 * line[at, green] + 77 * line[at, red]
    canvas = np.empty((height - 1, width - 1), np.uint32)
    tall, levels = np.empty(len(columns), np.float32), np.empty(width, np.float32)
    right = levels[1:]
    for y in range(height):
        tall[:] = 0
        for k in range(len(down_blur)):
            weight, source = down_blur[k] / np.float32(256), grey[y + k]
            for x in range(len(tall)):
                tall[x] += weight * source[x]
        levels[:] = 0.5
        for k in range(len(across_blur)):
            weight, shifted = across_blur[k], tall[k:]
            for x in range(width):
                levels[x] += weight * shifted[x]
        if y < height - 1:
            for x in range(width - 1):
                canvas[y, x] = np.int32(levels[x]) | np.int32(right[x]) << 8
        if y > 0:
            for x in range(width - 1):
                canvas[y - 1, x] |= np.int32(levels[x]) << 16 | np.int32(right[x]) << 24
    return canvas


@kernel
def _interpolate(
    canvas: NDArray[np.uint32],
    left: float,
    top: float,
    x_step: int,
    y_step: int,
    axes: Poses,
    grid: Floats,
    patches: Floats,
) -> None:
    """Three passes for each patch, because a load by index would keep the others out of SIMD."""
    across, down, size = grid[0], grid[1], grid.shape[1]
    flat, width, last = canvas.ravel(), np.float32(canvas.shape[1]), np.uint32(canvas.size - 1)
    places, quads = np.empty(size, np.uint32), np.empty(size, np.uint32)
    rightward, downward = np.empty(size, np.float32), np.empty(size, np.float32)
    for n in range(len(axes)):
        x0 = np.float32((axes[n, 0, 0] - left) / x_step)
        y0 = np.float32((axes[n, 1, 0] - top) / y_step)
        xu, xv = np.float32(axes[n, 0, 1] / x_step), np.float32(axes[n, 0, 2] / x_step)
        yu, yv = np.float32(axes[n, 1, 1] / y_step), np.float32(axes[n, 1, 2] / y_step)
        for i in range(size):
            x, y = x0 + xu * across[i] + xv * down[i], y0 + yu * across[i] + yv * down[i]
            column, row = np.floor(x), np.floor(y)
            rightward[i], downward[i] = x - column, y - row
            places[i] = min(np.uint32(np.int32(row * width + column)), last)
        for i in range(size):
            quads[i] = flat[places[i]]
        patch = patches[n]
        for i in range(size):
            quad = quads[i]
            a, b = np.float32(np.int32(quad & 255)), np.float32(np.int32(quad >> 8 & 255))
            c, d = np.float32(np.int32(quad >> 16 & 255)), np.float32(np.int32(quad >> 24))
            upper, lower = a + (b - a) * rightward[i], c + (d - c) * rightward[i]
            patch[i] = (upper + (lower - upper) * downward[i]) * np.float32(1 / 255)
