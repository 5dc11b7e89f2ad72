"""The grid of cells laid over the picture around a pose.

The target covers the same cells whatever its size or angle, so the cost of a frame depends on
neither the target's size nor the picture's.
"""

import math

import cv2
import numpy as np

from tracker.tracking.base import Floats, Image
from tracker.tracking.particles import LOG_ASPECT, Poses, X, Y
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.pixels import Axes, sample

CELL = 4  # crop pixels along a cell's side
MARGIN = 3  # crop pixels beyond the outer cells, for their gradients and soft edges
CORE = 0.7  # of the box's sides; its rim is mostly background
RING = 4  # cells of background around the box
MAX_ASPECT = 4  # a thinner target is stretched to this


def axes_of(pose: Poses, columns: float, rows: float) -> Axes:
    """The steps of a grid that has this many columns and rows inside the pose's box."""
    _, _, size, aspect, angle = pose.tolist()
    across, down = math.exp(size + aspect / 2) / columns, math.exp(size - aspect / 2) / rows
    cos, sin = math.cos(angle), math.sin(angle)
    return cos * across, -sin * across, sin * down, cos * down


def picture_of(frame: Image, pose: Poses, span: float, rows: int, columns: int) -> Floats:
    """The three planes under a pose's box, enlarged by `span`."""
    axes = axes_of(pose, columns / span, rows / span)
    return sample(frame, pose[X], pose[Y], axes, rows, columns)


def contrast_of(frame: Image, pose: Poses) -> float:
    """The range of levels in and just round a pose's box, with noise averaged away."""
    blocks = picture_of(frame, pose, 1.5, 64, 64).reshape(3, 16, 4, 16, 4).mean(axis=(2, 4))
    return float((blocks.max(axis=(1, 2)) - blocks.min(axis=(1, 2))).max())


def _along(axes: Axes, x: float, y: float) -> tuple[float, float]:
    """A step in the picture, as columns and rows."""
    across_x, across_y, down_x, down_y = axes
    area = across_x * down_y - across_y * down_x
    return (x * down_y - y * down_x) / area, (y * across_x - x * across_y) / area


class Grid:
    """Offsets are in cells from the view's centre, along the target's own axes."""

    def __init__(self, pose: Poses, parameters: Parameters) -> None:
        aspect = min(max(math.exp(pose[LOG_ASPECT]), 1 / MAX_ASPECT), MAX_ASPECT)
        self.side = math.sqrt(parameters.target_cells)
        self.target_columns = self.side * math.sqrt(aspect)
        self.target_rows = self.side / math.sqrt(aspect)
        self.window = self.shape_with(parameters.context)
        sides = self.target_columns, self.target_rows
        self._core = [2 * round(CORE * side / 2) for side in sides]
        self._with_ring = [2 * int(side / 2 + RING) for side in sides]

    def shape_with(self, context: float) -> tuple[int, int]:
        """Even numbers of rows and columns that hold the target and this much background."""
        extra = context * self.side
        return 2 * round((self.target_rows + extra) / 2), 2 * round(
            (self.target_columns + extra) / 2
        )

    def moved(self, view: Poses, columns: float, rows: float) -> Poses:
        across_x, across_y, down_x, down_y = axes_of(view, self.target_columns, self.target_rows)
        pose = view.copy()
        pose[X] += columns * across_x + rows * down_x
        pose[Y] += columns * across_y + rows * down_y
        return pose

    def offset(self, view: Poses, pose: Poses) -> tuple[float, float]:
        """The columns and rows from the centre of `view` to that of `pose`."""
        axes = axes_of(view, self.target_columns, self.target_rows)
        return _along(axes, pose.item(X) - view.item(X), pose.item(Y) - view.item(Y))

    def steps(self, view: Poses, pose: Poses) -> Axes:
        """One column and one row of the grid round `pose`, in the cells of `view`."""
        axes, other = (
            axes_of(each, self.target_columns, self.target_rows) for each in (view, pose)
        )
        return *_along(axes, *other[:2]), *_along(axes, *other[2:])

    def boxed(self, cells: Floats, ring_weight: float) -> Floats:
        """At [i, j], the mean in a box's core on that cell's corner, less that in and round it."""
        core, around = cv2.blur(cells, self._core), cv2.blur(cells, self._with_ring)
        return np.asarray(cv2.scaleAdd(around, -ring_weight, core))

    def crop(self, frame: Image, view: Poses, shape: tuple[int, int]) -> Floats:
        """The three planes under `shape` cells centred on `view`."""
        axes = axes_of(view, self.target_columns * CELL, self.target_rows * CELL)
        rows, columns = shape[0] * CELL + 2 * MARGIN, shape[1] * CELL + 2 * MARGIN
        return sample(frame, view[X], view[Y], axes, rows, columns)
