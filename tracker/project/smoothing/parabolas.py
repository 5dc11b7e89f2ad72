"""Smoothing over a fixed number of frames.

At each sample a parabola in time is fitted, by least squares on the true times, to the `window`
samples around it. This is a Savitzky-Golay filter that allows uneven steps. The window slides
inwards at the ends of a stretch.

With independent errors of σ and frames Δt apart, windows of 3, 7 and 15 frames give errors of
0.71, 0.19 and 0.06 σ/Δt in velocity, and 2.45, 0.22 and 0.03 σ/Δt² in acceleration.
"""

import numpy as np
from numpy.typing import NDArray

from tracker.kernels.jit import kernel

Array = NDArray[np.float64]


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
