"""Where the person's axes lie in the picture."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tracker.homography import transformed
from tracker.project.calibration import pixel_size
from tracker.project.clock import Array
from tracker.project.measures.choices import Choices

_Y_UP = np.diag([1.0, -1.0, 1.0])


@dataclass(frozen=True, eq=False)
class Axes:
    """With no scale, origin or turn they are the picture's own pixels, with y down."""

    matrix: Array  # from pixels to coordinates; an origin that rides is taken off afterwards
    unit: str
    y_down: bool

    @classmethod
    def of(cls, choices: Choices) -> Self:
        if not (choices.scale or choices.origin or choices.axes_deg):
            return cls(np.eye(3), "px", True)
        matrix = choices.scale.matrix if choices.scale else _Y_UP
        if isinstance(choices.origin, tuple):
            x, y = transformed(choices.origin, matrix)
            matrix = np.array([[1, 0, -x], [0, 1, -y], [0, 0, 1]]) @ matrix
        cos, sin = (f(math.radians(choices.axes_deg)) for f in (math.cos, math.sin))
        turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        return cls(turn @ matrix, "m" if choices.scale else "px", False)

    def from_pixels(self, points: ArrayLike) -> Array:
        return transformed(points, self.matrix)

    def to_pixels(self, points: ArrayLike) -> Array:
        return transformed(points, np.linalg.inv(self.matrix))

    def pixel_size(self, points: ArrayLike) -> float:
        """The furthest, in `unit`, that a step of one pixel can go amid these pixels."""
        return pixel_size(self.matrix, points)

    def direction(self, vectors: Array) -> Array:
        """Degrees anticlockwise from the x axis."""
        return np.degrees(
            np.arctan2(-vectors[:, 1] if self.y_down else vectors[:, 1], vectors[:, 0])
        )
