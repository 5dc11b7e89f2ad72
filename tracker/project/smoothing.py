"""The kernels under motion.py and the distance travelled. Points are (n, axes)."""

import numpy as np
from numpy.typing import NDArray

from tracker.kernels.jit import kernel

Array = NDArray[np.float64]

# Splitting can take time in the square of a piece's length, so pieces are bounded.
_LONGEST_PIECE = 2048


@kernel
def fit_parabolas(
    times: Array, points: Array, bounds: NDArray[np.intp], window: int, fitted: Array
) -> None:
    """Fill `fitted`, (3, n, axes), with each sample's value, slope and curvature.

    Stretch k runs from `bounds[k]` up to `bounds[k + 1]`. What it is too short for is left alone.
    """
    for stretch in range(len(bounds) - 1):
        start, stop = bounds[stretch], bounds[stretch + 1]
        width = min(stop - start, window)
        for here in range(start, stop if width > 1 else start):
            first = min(max(here - width // 2, start), stop - width)
            per_span = 1 / (times[first + width - 1] - times[first])
            s0, s1, s2, s3, s4 = float(width), 0.0, 0.0, 0.0, 0.0
            for other in range(first, first + width):
                t = (times[other] - times[here]) * per_span
                s1, s2, s3, s4 = s1 + t, s2 + t * t, s3 + t * t * t, s4 + t * t * t * t
            # The cofactors of the normal equations.
            a, b, c = s2 * s4 - s3 * s3, s2 * s3 - s1 * s4, s1 * s3 - s2 * s2
            d, e, f = s0 * s4 - s2 * s2, s1 * s2 - s0 * s3, s0 * s2 - s1 * s1
            inverse = 1 / (s0 * a + s1 * b + s2 * c)
            for axis in range(points.shape[1]):
                if width == 2:
                    fitted[1, here, axis] = (
                        points[start + 1, axis] - points[start, axis]
                    ) * per_span
                    continue
                m0, m1, m2 = 0.0, 0.0, 0.0
                for other in range(first, first + width):
                    t = (times[other] - times[here]) * per_span
                    rise = points[other, axis] - points[here, axis]
                    m0, m1, m2 = m0 + rise, m1 + rise * t, m2 + rise * t * t
                fitted[0, here, axis] = points[here, axis] + (a * m0 + b * m1 + c * m2) * inverse
                fitted[1, here, axis] = (b * m0 + d * m1 + e * m2) * inverse * per_span
                fitted[2, here, axis] = 2 * (c * m0 + e * m1 + f * m2) * inverse * per_span**2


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
