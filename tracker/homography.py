"""Carrying points from one view of a plane to another."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def transformed(points: ArrayLike, matrix: NDArray[np.floating]) -> NDArray[np.float64]:
    """(..., 2) points through one 3×3 matrix, or one for each; NaN beyond the horizon."""
    points = np.asarray(points, dtype=np.float64)
    x, y, depth = (
        matrix[..., row, 0] * points[..., 0]
        + matrix[..., row, 1] * points[..., 1]
        + matrix[..., row, 2]
        for row in range(3)
    )
    depth = np.where(depth > 0, depth, np.nan)
    return np.stack([x / depth, y / depth], axis=-1)
