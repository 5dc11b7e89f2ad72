"""From pixels to metres: by two points a known length apart, or by a rectangle's corners."""

import math
import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracker.errors import InputError
from tracker.homography import transformed

Point = tuple[float, float]

METRES_IN = {
    "km": 1e3,
    "m": 1.0,
    "cm": 1e-2,
    "mm": 1e-3,
    "um": 1e-6,
    "nm": 1e-9,
    "in": 0.0254,
    "ft": 0.3048,
    "yd": 0.9144,
}
KILOGRAMS_IN = {"t": 1e3, "kg": 1.0, "g": 1e-3, "mg": 1e-6, "lb": 0.45359237, "oz": 0.028349523125}
_AMOUNT = re.compile(r"([-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([a-z]+)")


def parse_length(text: str) -> float:
    """Metres in a length such as `1m`, `25 cm` or `0,5 µm`."""
    return _parse_amount(text, "length", METRES_IN)


def parse_mass(text: str) -> float:
    """Kilograms in a mass such as `48 g`."""
    return _parse_amount(text, "mass", KILOGRAMS_IN)


def length_text(metres: float) -> str:
    units = (("m", 1.0), ("cm", 1e-2), ("mm", 1e-3))
    unit, size = next((pair for pair in units if metres >= pair[1]), ("µm", 1e-6))
    return f"{metres / size:.6g} {unit}"


def _parse_amount(text: str, kind: str, units: dict[str, float]) -> float:
    match = _AMOUNT.fullmatch(text.strip().casefold().replace("\N{GREEK SMALL LETTER MU}", "u"))
    if not match or match[2] not in units:
        raise InputError(
            f"A {kind} is a number and one of the units {', '.join(units)}, not {text!r}."
        )
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", match[1]):
        raise InputError(f"The comma in {text!r} may mark thousands or decimals; leave it out.")
    return float(match[1].replace(",", ".")) * units[match[2]]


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

    def to_metres(self, points: ArrayLike) -> NDArray[np.float64]:
        """Points of shape (..., 2) as metres on the plane; NaN beyond its horizon."""
        return transformed(points, self.matrix)


Scale = Calibration | Plane
