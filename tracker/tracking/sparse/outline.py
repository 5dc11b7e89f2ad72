"""The reported box, which follows the target's outline while the pose follows its pattern.

A running dog's box changes faster than the filter and the templates can learn. So the box is
kept as an offset from the pose's, the networks correct that, and only a share goes on to the pose.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracker.estimate import Box
from tracker.tracking.particles import ANGLE, Poses, box_of

# Left, top, right and bottom, in a box's sides from its centre.
Edges = tuple[float, float, float, float]
BOX_EDGES = -0.5, -0.5, 0.5, 0.5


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
        size = (self.wider + self.taller) / 2 * shape_share
        aspect = (self.wider - self.taller) * math.cos(2 * pose[ANGLE]) * shape_share
        return np.array([self.x * w * place_share, self.y * h * place_share, size, aspect, 0])


def outline_of(box: Box, pose: Poses) -> Outline:
    (left, top, width, height), (x, y, w, h) = box, box_of(pose)
    across, down = (left + width / 2 - x) / w - 0.5, (top + height / 2 - y) / h - 0.5
    return Outline(across, down, math.log(width / w), math.log(height / h))


def edges_of(box: Box, within: Box) -> Edges:
    (x, y, w, h), (left, top, width, height) = within, box
    left, top = (left - x) / w - 0.5, (top - y) / h - 0.5
    return left, top, left + width / w, top + height / h


def box_within(box: Box, edges: Sequence[float]) -> Box:
    (x, y, w, h), (left, top, right, bottom) = box, edges
    width, height = max(right - left, 0.2), max(bottom - top, 0.2)
    return x + (left + 0.5) * w, y + (top + 0.5) * h, width * w, height * h
