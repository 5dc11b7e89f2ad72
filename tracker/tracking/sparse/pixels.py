"""Reading a frame's pixels on a slanted grid, at a cost that depends on the grid alone."""

import numpy as np

from tracker.kernels.jit import kernel
from tracker.kernels.simd import (
    WIDE,
    counting,
    gather,
    level,
    load_wide,
    prefetch,
    spread_wide,
    store,
    whole,
)
from tracker.tracking.base import Floats, Image

SMALL = 64  # rows; such a grid is read where a large one has just been
AHEAD = 4  # rows; a new frame is not in the cache
Axes = tuple[float, float, float, float]  # the picture's x and y across one column, then down a row


@kernel
def sample(frame: Image, x: float, y: float, axes: Axes, rows: int, columns: int) -> Floats:
    """The blue, green and red planes of a grid centred on (x, y). The picture's rim repeats.

    Each point mixes four pixels: neighbours, or on a coarse grid four that are half a step apart,
    which keeps most fine detail from aliasing. The grid needs 16 columns or more.
    """
    (height, width, channels), (down_step, across_step, _) = frame.shape, frame.strides
    if frame.size < 8:  # too small to gather from, and to hold any detail
        return np.full((3, rows, columns), np.float32(frame[0, 0, 0]))
    gap_x = min(max(int(np.hypot(axes[0], axes[2]) / 2 + 0.5), 1), width - 1)
    gap_y = min(max(int(np.hypot(axes[1], axes[3]) / 2 + 0.5), 1), height - 1)
    planes = np.empty((3, rows, columns), np.float32)
    steps = counting()
    per_line = max(int(64 / (channels * abs(axes[0]) + 64 * abs(axes[1]) + 1)), 8)  # of the cache
    for i in range(rows):
        # Pixel centres are at halves.
        left = x - 0.5 - axes[0] * (columns - 1) / 2 + axes[2] * (i - (rows - 1) / 2)
        top = y - 0.5 - axes[1] * (columns - 1) / 2 + axes[3] * (i - (rows - 1) / 2)
        ahead_x, ahead_y = left + AHEAD * axes[2], top + AHEAD * axes[3] - (gap_y - 1) / 2
        for j in range(0, columns if rows > SMALL else 0, per_line):
            at = int(ahead_y + j * axes[1]) * down_step + int(ahead_x + j * axes[0]) * across_step
            prefetch(frame, at)
            prefetch(frame, at + gap_y * down_step)
        for block in range(0, columns, WIDE):
            j = min(block, columns - WIDE)
            at_x = min(max((steps + j) * axes[0] + left, 0), width - 1)
            at_y = min(max((steps + j) * axes[1] + top, 0), height - 1)
            column = whole(min(max(at_x - (gap_x - 1) / 2, 0), width - 1 - gap_x))
            row = whole(min(max(at_y - (gap_y - 1) / 2, 0), height - 1 - gap_y))
            across = (at_x - column) * (1 / max(gap_x, 1))
            down = (at_y - row) * (1 / max(gap_y, 1))
            if gap_x * channels <= 5:
                a, b = gather(frame, row, column, gap_x)
                c, d = gather(frame, row + gap_y, column, gap_x)
            else:
                a, c = gather(frame, row, column, 0)[0], gather(frame, row + gap_y, column, 0)[0]
                b = gather(frame, row, column + gap_x, 0)[0]
                d = gather(frame, row + gap_y, column + gap_x, 0)[0]
            for plane in range(3):
                k = min(plane, channels - 1)
                upper = level(a, k) + (level(b, k) - level(a, k)) * across
                lower = level(c, k) + (level(d, k) - level(c, k)) * across
                store(planes, (plane * rows + i) * columns + j, upper + (lower - upper) * down)
    return planes


@kernel
def halved(planes: Floats, margin: int) -> Floats:
    """Grey and smooth, so that it hardly shows where the samples fall between pixels.

    The `margin`, of one sample or more, is left out.
    """
    _, height, width = planes.shape
    grey = np.empty((height // 2 - margin, width // 2 - margin), np.float32)
    line = np.empty(2 * grey.shape[1] + 2, np.float32)
    for i in range(len(grey)):
        for block in range(0, len(line), WIDE):
            j, summed = min(block, len(line) - WIDE), spread_wide(0)
            for plane in range(3):
                at = (plane * height + 2 * i + margin - 1) * width + margin - 1 + j
                summed += load_wide(planes, at) + load_wide(planes, at + 3 * width)
                summed += (load_wide(planes, at + width) + load_wide(planes, at + 2 * width)) * 3
            store(line, j, summed * (1 / 192))
        for j in range(grey.shape[1]):
            inner = line[2 * j + 1] + line[2 * j + 2]
            grey[i, j] = line[2 * j] + np.float32(3) * inner + line[2 * j + 3]
    return grey


@kernel
def difference(first: Floats, second: Floats) -> float:
    """The mean difference between two pictures of a place, beside the first one's contrast."""
    now, then = first.reshape(-1), second.reshape(-1)
    apart = summed = squared = np.float32(0)
    for i in range(len(now)):
        apart += abs(now[i] - then[i])
        summed += now[i]
        squared += now[i] * now[i]
    spread = np.sqrt(abs(squared / len(now) - (summed / len(now)) ** 2))
    return float(apart / len(now) / (0.8 * spread + 5))  # 5 for noise
