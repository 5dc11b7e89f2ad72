"""A path as the fewest straight legs that stay near it. Points are (n, 2)."""

import numpy as np
from numpy.typing import NDArray

from tracker.kernels.jit import kernel

Array = NDArray[np.float64]

# Splitting can take time in the square of a piece's length, so pieces are bounded.
_LONGEST_PIECE = 2048


@kernel
def mark_corners(points: Array, tolerance: float, corner: NDArray[np.bool_]) -> None:
    """Mark more of `corner`, until even steps between corners pass within `tolerance` of all.

    This is Douglas and Peucker's splitting, with each point compared at its own moment, so that
    going back along a line counts. The first and last points must be marked already.
    """
    start = 0
    while start < len(points) - 1:
        stop = start + 1
        while not corner[stop] and stop - start < _LONGEST_PIECE:
            stop += 1
        corner[stop] = True
        step_x = (points[stop, 0] - points[start, 0]) / (stop - start)
        step_y = (points[stop, 1] - points[start, 1]) / (stop - start)
        worst, furthest = start, tolerance**2
        for here in range(start + 1, stop):
            off_x = points[here, 0] - points[start, 0] - step_x * (here - start)
            off_y = points[here, 1] - points[start, 1] - step_y * (here - start)
            if off_x**2 + off_y**2 > furthest:
                worst, furthest = here, off_x**2 + off_y**2
        if worst == start:
            start = stop
        else:
            corner[worst] = True


@kernel
def hold_still(points: Array, fresh: NDArray[np.bool_], tolerance: float) -> None:
    """Put each point back on the one before, unless it is `fresh` or beyond `tolerance` of it."""
    for here in range(1, len(points)):
        off_x, off_y = points[here, 0] - points[here - 1, 0], points[here, 1] - points[here - 1, 1]
        if not fresh[here] and off_x**2 + off_y**2 <= tolerance**2:
            points[here, 0], points[here, 1] = points[here - 1, 0], points[here - 1, 1]
