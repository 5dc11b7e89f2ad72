"""From pixels to metres: by two points a known length apart, or by a rectangle's corners."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracker.errors import InputError
from tracker.homography import transformed
from tracker.project.units import parse_length

Point = tuple[float, float]

_ONE_PIXEL = (0.0, 0.0), (1.0, 0.0)
_FURTHEST = 3.0  # times as far from the camera as a plane's furthest corner


@dataclass(frozen=True)
class Calibration:
    """Points are in displayed pixels. The origin is `first` unless it has been moved."""

    first: Point
    second: Point
    length_m: float
    origin: Point | None = None

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (*self.first, *self.second, *(self.origin or ())))):
            raise InputError("The scale's points and origin must be numbers.")
        if math.dist(self.first, self.second) < 1:
            raise InputError("The scale's two points must be at least a pixel apart.")
        if not (math.isfinite(self.length_m) and self.length_m > 0):
            raise InputError(f"The scale's length must be above zero, not {self.length_m:g} m.")

    @classmethod
    def parse(cls, text: str, origin: Point | None = None) -> Self:
        """From `X1,Y1,X2,Y2,LENGTH`, as in `284,47,288,446,1m`."""
        try:
            *numbers, length = text.split(",")
            x1, y1, x2, y2 = map(float, numbers)
        except ValueError:
            raise InputError(
                f"A scale is X1,Y1,X2,Y2,LENGTH, as in 284,47,288,446,1m, not {text!r}."
            ) from None
        return cls((x1, y1), (x2, y2), parse_length(length), origin)

    @classmethod
    def of_pixel(cls, size_m: float) -> Self:
        """From the size of one pixel. The origin is the picture's top-left corner."""
        return cls(*_ONE_PIXEL, size_m)

    @property
    def is_of_pixel(self) -> bool:
        """Whether it is a pixel's size, and so has no ruler in the picture."""
        return (self.first, self.second) == _ONE_PIXEL

    @property
    def metres_per_pixel(self) -> float:
        return self.length_m / math.dist(self.first, self.second)

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The homography from pixels to metres."""
        size, (x, y) = self.metres_per_pixel, self.origin or self.first
        return np.array([[size, 0, -size * x], [0, -size, size * y], [0, 0, 1]])

    def to_metres(self, points: ArrayLike) -> NDArray[np.float64]:
        """Points of shape (..., 2) as metres from the origin, with x to the right and y up."""
        offsets = np.asarray(points, dtype=np.float64) - (self.origin or self.first)
        return offsets * (self.metres_per_pixel, -self.metres_per_pixel)


@dataclass(frozen=True)
class Plane:
    """A rectangle in the plane of the motion, seen at any slant.

    The first corner is the origin. x runs to the second, and y to the fourth.
    """

    corners: tuple[Point, Point, Point, Point]
    width_m: float
    height_m: float

    def __post_init__(self) -> None:
        if not all(math.isfinite(side) and side > 0 for side in (self.width_m, self.height_m)):
            raise InputError("The plane's width and height must be above zero.")
        if not np.isfinite(self.corners).all():
            raise InputError("The plane's corners must be numbers.")
        sides = np.roll(self.corners, -1, axis=0) - self.corners
        following = np.roll(sides, -1, axis=0)
        turns = sides[:, 0] * following[:, 1] - sides[:, 1] * following[:, 0]
        if not ((turns >= 1).all() or (turns <= -1).all()):
            raise InputError(
                "The plane's corners must go round the rectangle in order, "
                "from bottom left and anticlockwise, with no three in a line."
            )

    @classmethod
    def parse(cls, text: str) -> Self:
        """From four corners and two sides, as in `30,300,430,240,430,80,30,20,4m,2.4m`."""
        try:
            *numbers, width, height = text.split(",")
            x1, y1, x2, y2, x3, y3, x4, y4 = map(float, numbers)
        except ValueError:
            raise InputError(
                "A plane is X1,Y1,X2,Y2,X3,Y3,X4,Y4,WIDTH,HEIGHT, "
                f"as in 30,300,430,240,430,80,30,20,4m,2.4m, not {text!r}."
            ) from None
        corners = (x1, y1), (x2, y2), (x3, y3), (x4, y4)
        return cls(corners, parse_length(width), parse_length(height))

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The homography from pixels to metres."""
        first, second, third, fourth = np.column_stack([self.corners, np.ones(4)])
        # The weights with which three corners add up to the other fix the perspective.
        a, b, c = np.linalg.solve(np.transpose([second, fourth, -first]), third)
        along, up = (
            (a * second - c * first) / self.width_m,
            (b * fourth - c * first) / self.height_m,
        )
        return np.linalg.inv(np.transpose([along, up, c * first]))

    @property
    def metres_per_pixel(self) -> float:
        """In the middle of the rectangle."""
        return pixel_size(self.matrix, self.corners)

    def to_metres(self, points: ArrayLike) -> NDArray[np.float64]:
        """A path of (n, 2) pixels, or one point, as metres on the plane; NaN where it has left."""
        points = np.asarray(points, np.float64)
        left = self.has_left(points.reshape(-1, 2)).reshape(*points.shape[:-1], 1)
        return np.where(left, np.nan, transformed(points, self.matrix))

    def has_left(self, path: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Which of a path's (n, 2) pixels cannot be measured on the plane.

        A target that nears the horizon has risen off the plane, or is too far away to measure.
        When it rose is not known, so all of that trip outside the rectangle is left out.
        """
        matrix, metres = self.matrix, transformed(path, self.matrix)
        # The homography's last row gives the inverse of a point's distance from the camera.
        nearness = (at @ matrix[2, :2] + matrix[2, 2] for at in (path, np.array(self.corners)))
        too_far = next(nearness) < next(nearness).min() / _FURTHEST
        inside = ((metres >= 0) & (metres <= (self.width_m, self.height_m))).all(axis=1)
        trips = np.cumsum(inside)
        return np.isin(trips, trips[too_far]) & ~inside & np.isfinite(path[:, 0])


Scale = Calibration | Plane


def pixel_size(matrix: NDArray[np.float64], points: ArrayLike) -> float:
    """The furthest that a step of one pixel can go under a homography, amid these (n, 2) pixels."""
    points = np.reshape(points, (-1, 2))
    points = points[np.isfinite(transformed(points, matrix)[:, 0])]
    middle = np.median(points, axis=0) if len(points) else np.zeros(2)
    steps = transformed(middle + np.eye(2), matrix) - transformed(middle, matrix)
    return float(np.linalg.norm(np.nan_to_num(steps), 2)) or 1.0
