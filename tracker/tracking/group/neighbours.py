"""Which targets of a group can affect each other."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracker.boxes import centres


def are_near(first: ArrayLike, second: ArrayLike) -> NDArray[np.bool_]:
    """Whether boxes overlap when each is grown by its own size on every side.

    Two tracked targets affect each other on a frame only if they were near on the one before.
    """
    first, second = np.asarray(first, float), np.asarray(second, float)
    reach = sum(box[..., 2:] / 2 + np.sqrt(box[..., 2:3] * box[..., 3:]) for box in (first, second))
    return np.asarray((abs(centres(first) - centres(second)) < reach).all(axis=-1))


def touching(boxes: ArrayLike) -> NDArray[np.intp]:
    """The pairs of boxes that overlap, each once."""
    x, y, w, h = np.reshape(boxes, (-1, 4)).T
    starts_before = (x[:, None] < x + w) & (y[:, None] < y + h)
    pairs = np.argwhere(starts_before & starts_before.T)
    return pairs[pairs[:, 0] < pairs[:, 1]]
