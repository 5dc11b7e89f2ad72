"""The poses that make sense in a picture."""

import math

import numpy as np

from tracker.tracking.base import Image
from tracker.tracking.particles import Poses, box_of

LARGEST_SIZE = 2.0  # of the picture's longer side
MAX_STRETCH = math.log(4)
# Shares of the box inside the picture, beside the share at the start.
LEAVING_BELOW = 0.8
LEFT_BELOW = 0.4


class Bounds:
    def __init__(self, first: Poses, frame: Image, smallest: float) -> None:
        self._height, self._width = frame.shape[:2]
        _, _, size, aspect, _ = first.tolist()
        largest = math.log(LARGEST_SIZE * max(self._width, self._height))
        self._sizes = min(math.log(smallest), size), max(largest, size)
        self._aspects = aspect - MAX_STRETCH, aspect + MAX_STRETCH
        self._first_share = self.share_inside(first)

    def clamp(self, pose: Poses) -> Poses:
        """A copy whose shape is within reason, and whose box at least touches the picture."""
        x, y, size, aspect, angle = pose.tolist()
        size = min(max(size, self._sizes[0]), self._sizes[1])
        aspect = min(max(aspect, self._aspects[0]), self._aspects[1])
        half_width, half_height = math.exp(size + aspect / 2) / 2, math.exp(size - aspect / 2) / 2
        x = min(max(x, -half_width), self._width + half_width)
        y = min(max(y, -half_height), self._height + half_height)
        return np.array((x, y, size, aspect, angle))

    def is_leaving(self, pose: Poses) -> bool:
        return self.share_inside(pose) < LEAVING_BELOW * self._first_share

    def has_left(self, pose: Poses) -> bool:
        return self.share_inside(pose) < LEFT_BELOW * self._first_share

    def share_inside(self, pose: Poses) -> float:
        """Of the box, or of the picture where the box is the larger."""
        x, y, w, h = box_of(pose)
        across = max(min(x + w, self._width) - max(x, 0), 0) / min(w, self._width)
        return across * max(min(y + h, self._height) - max(y, 0), 0) / min(h, self._height)
