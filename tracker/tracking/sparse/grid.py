"""The grid of cells laid over the picture around a pose.

The target covers the same cells whatever its size or angle, so the cost of a frame depends on
neither the target's size nor the picture's.
"""

import math

import cv2
import numpy as np

from tracker.kernels.jit import kernel
from tracker.tracking.base import Image
from tracker.tracking.particles import ANGLE, LOG_ASPECT, Poses, X, Y, sides_of

CELL = 4  # crop pixels along a cell's side
MARGIN = 3  # crop pixels beyond the outer cells, for their gradients and soft edges
TARGET_CELLS = 168
CONTEXT = 2.1  # background across the window, in target sizes
MAX_ASPECT = 4  # a thinner target is stretched to this
# In picture pixels per crop pixel.
OVERSAMPLE_ABOVE = 4  # bilinear samples would alias, so several are averaged
SCATTERED_ABOVE = 25  # each row of samples misses the cache, so only columns are doubled


class Grid:
    """Offsets are in cells from the view's centre, along the target's own axes."""

    def __init__(self, pose: Poses) -> None:
        aspect = min(max(math.exp(pose[LOG_ASPECT]), 1 / MAX_ASPECT), MAX_ASPECT)
        self.side = math.sqrt(TARGET_CELLS)
        self.target_columns = self.side * math.sqrt(aspect)
        self.target_rows = self.side / math.sqrt(aspect)
        self.window = self.shape_with(CONTEXT)

    def shape_with(self, context: float) -> tuple[int, int]:
        """Even numbers of rows and columns that hold the target and this much background."""
        extra = context * self.side
        return 2 * round((self.target_rows + extra) / 2), 2 * round(
            (self.target_columns + extra) / 2
        )

    def axes(self, view: Poses) -> tuple[float, float, float, float]:
        """The picture's x and y across one column, then down one row."""
        width, height = sides_of(view)
        across, down = width / self.target_columns, height / self.target_rows
        cos, sin = math.cos(view[ANGLE]), math.sin(view[ANGLE])
        return cos * across, -sin * across, sin * down, cos * down

    def moved(self, view: Poses, columns: float, rows: float) -> Poses:
        across_x, across_y, down_x, down_y = self.axes(view)
        pose = view.copy()
        pose[X] += columns * across_x + rows * down_x
        pose[Y] += columns * across_y + rows * down_y
        return pose

    def offset(self, view: Poses, pose: Poses) -> tuple[float, float]:
        """The columns and rows from the centre of `view` to that of `pose`."""
        across_x, across_y, down_x, down_y = self.axes(view)
        x, y = float(pose[X] - view[X]), float(pose[Y] - view[Y])
        area = across_x * down_y - across_y * down_x
        return (x * down_y - y * down_x) / area, (y * across_x - x * across_y) / area

    def crop(self, frame: Image, view: Poses, shape: tuple[int, int]) -> Image:
        """The BGR pixels under `shape` cells centred on `view`."""
        height, width = shape[0] * CELL + 2 * MARGIN, shape[1] * CELL + 2 * MARGIN
        a, c, b, d = self.axes(view)
        pixels = (a * d - b * c) / CELL**2
        across = 2 if pixels > OVERSAMPLE_ABOVE else 1
        down = across if pixels < SCATTERED_ABOVE else 1
        a, b, c, d = a / (CELL * across), b / (CELL * down), c / (CELL * across), d / (CELL * down)
        u, v = (width * across - 1) / 2, (height * down - 1) / 2
        # OpenCV puts a pixel's centre, not its corner, at whole coordinates.
        x, y = view[X] - 0.5 - a * u - b * v, view[Y] - 0.5 - c * u - d * v
        crop = cv2.warpAffine(
            frame,
            np.array(((a, b, x), (c, d, y))),
            (width * across, height * down),
            flags=(cv2.INTER_NEAREST if across > 1 else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        if down > 1:
            crop = cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)
        elif across > 1:
            crop = _halve_width(np.asarray(crop, np.uint8).reshape(height, width * 2, -1))
        if crop.size == width * height:
            crop = cv2.cvtColor(crop, cv2.COLOR_GRAY2BGR)
        return np.asarray(crop, np.uint8)


@kernel
def _halve_width(picture: Image) -> Image:
    """OpenCV has no fast path for shrinking along one axis."""
    height, width, channels = picture.shape
    halved = np.empty((height, width // 2, channels), np.uint8)
    pairs, out = picture.reshape(-1), halved.reshape(-1)
    if channels == 1:
        for i in range(len(out)):
            out[i] = (pairs[2 * i] + pairs[2 * i + 1] + 1) >> 1
    else:
        for i in range(len(out) // 3):
            for k in range(3):
                out[3 * i + k] = (pairs[6 * i + k] + pairs[6 * i + 3 + k] + 1) >> 1
    return halved
