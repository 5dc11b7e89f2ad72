"""The poses that make sense in a picture."""

import math

import numpy as np

from tracker.boxes import containment
from tracker.estimate import Box
from tracker.tracking.base import Image
from tracker.tracking.particles import Poses

LARGEST_SIZE = 2.0  # of the picture's longer side
RIM = 0.05  # of a box's side; an edge so near the picture's may have been cut off
MAX_STRETCH = math.log(4)


class Bounds:
    def __init__(self, first: Poses, frame: Image, smallest: float) -> None:
        self._height, self._width = frame.shape[:2]
        _, _, size, aspect, _ = first.tolist()
        largest = math.log(LARGEST_SIZE * max(self._width, self._height))
        self._sizes = min(math.log(smallest), size), max(largest, size)
        self._aspects = aspect - MAX_STRETCH, aspect + MAX_STRETCH

    def share_inside(self, box: Box) -> float:
        return containment(box, (0, 0, self._width, self._height))

    def continued(self, seen: Box, whole: Box) -> Box:
        """`seen`, but where it is cut off by the picture's edge it goes as far as `whole` does."""
        (x, y, w, h), (left, top, width, height) = seen, whole
        right = max(x + w, left + width) if x + w > self._width - RIM * w else x + w
        bottom = max(y + h, top + height) if y + h > self._height - RIM * h else y + h
        left, top = min(x, left) if x < RIM * w else x, min(y, top) if y < RIM * h else y
        return left, top, right - left, bottom - top

    def clamp(self, pose: Poses) -> Poses:
        """A copy whose shape is within reason, and whose box at least touches the picture."""
        x, y, size, aspect, angle = pose.tolist()
        size = min(max(size, self._sizes[0]), self._sizes[1])
        aspect = min(max(aspect, self._aspects[0]), self._aspects[1])
        half_width, half_height = math.exp(size + aspect / 2) / 2, math.exp(size - aspect / 2) / 2
        x = min(max(x, -half_width), self._width + half_width)
        y = min(max(y, -half_height), self._height + half_height)
        return np.array((x, y, size, aspect, angle))
