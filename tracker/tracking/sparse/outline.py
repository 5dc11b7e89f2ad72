"""The reported box, which follows the target's outline while the pose follows its pattern.

A running dog's box changes faster than the filter and the templates can learn. So the box is
kept as an offset from the pose's, the network corrects that, and only a share goes on to the pose.
"""

import math
from typing import NamedTuple

import numpy as np

from tracker.estimate import Box
from tracker.tracking.particles import ANGLE, Poses, box_of


class Outline(NamedTuple):
    """The box's centre from the pose's, in its sides, and the logarithms of the sides' ratios."""

    x: float = 0.0
    y: float = 0.0
    wider: float = 0.0
    taller: float = 0.0

    def around(self, pose: Poses) -> Box:
        x, y, w, h = box_of(pose)
        width, height = w * math.exp(self.wider), h * math.exp(self.taller)
        return (
            x + w * (0.5 + self.x) - width / 2,
            y + h * (0.5 + self.y) - height / 2,
            width,
            height,
        )

    def as_change(self, pose: Poses, place_share: float = 1.0, shape_share: float = 1.0) -> Poses:
        """What moves `pose` these shares of the way to the box."""
        _, _, w, h = box_of(pose)
        # Half way between upright and on its side, the box says little of the pose's own sides.
        upright = math.cos(2 * pose[ANGLE])
        size = (self.wider + self.taller) / 2 * upright**2 * shape_share
        aspect = (self.wider - self.taller) * upright**3 * shape_share
        return np.array([self.x * w * place_share, self.y * h * place_share, size, aspect, 0])


def outline_of(box: Box, pose: Poses) -> Outline:
    (left, top, width, height), (x, y, w, h) = box, box_of(pose)
    across, down = (left + width / 2 - x) / w - 0.5, (top + height / 2 - y) / h - 0.5
    return Outline(across, down, math.log(width / w), math.log(height / h))
