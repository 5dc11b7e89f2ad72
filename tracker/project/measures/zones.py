"""Parts of the scene, and when a target is in them."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from tracker.errors import InputError
from tracker.project.calibration import Point
from tracker.project.clock import Array, Flags

MAX_NAME_LENGTH = 200
MAX_CORNERS = 1_000
_CIRCLE_CORNERS = 96


@dataclass(frozen=True)
class Zone:
    """In displayed pixels.

    `points` are a rectangle's opposite corners, a circle's centre and a point on its rim, or a
    polygon's corners in order.
    """

    name: str
    shape: Literal["rectangle", "circle", "polygon"]
    points: tuple[Point, ...]

    def __post_init__(self) -> None:
        if not (self.name.strip() and self.name.isprintable()) or len(self.name) > MAX_NAME_LENGTH:
            raise InputError(f"A zone's name is one line of 1 to {MAX_NAME_LENGTH} characters.")
        count = len(self.points)
        if not (3 <= count <= MAX_CORNERS if self.shape == "polygon" else count == 2):
            raise InputError(
                f"The zone {self.name!r} has {count} points: a polygon takes 3 to "
                f"{MAX_CORNERS:,}, and a rectangle or circle 2."
            )
        if not np.isfinite(self.points).all():
            raise InputError(f"The zone {self.name!r} has a point that is not a number.")
        if np.linalg.matrix_rank(self.outline - self.outline[0]) < 2:
            raise InputError(f"The zone {self.name!r} is empty.")

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `NAME=X,Y,RADIUS`, `NAME=X,Y,W,H` or `NAME=X1,Y1,X2,Y2,X3,Y3,…`."""
        name, _, numbers = text.rpartition("=")
        try:
            values = [float(number) for number in numbers.split(",")]
        except ValueError:
            values = []
        match values if name else []:
            case [x, y, radius] if radius > 0:
                return cls(name.strip(), "circle", ((x, y), (x + radius, y)))
            case [x, y, w, h] if w > 0 and h > 0:
                return cls(name.strip(), "rectangle", ((x, y), (x + w, y + h)))
            case [_, _, _, _, _, _, *more] if len(more) % 2 == 0:
                corners = zip(values[::2], values[1::2], strict=True)
                return cls(name.strip(), "polygon", tuple(corners))
        raise InputError(
            "A zone is NAME=X,Y,RADIUS, NAME=X,Y,W,H or NAME=X1,Y1,X2,Y2,X3,Y3 with any more "
            f"corners, and has a size above zero, unlike {text!r}."
        )

    @property
    def outline(self) -> Array:
        """(n, 2) corners, for drawing."""
        points = np.array(self.points, np.float64)
        if self.shape == "polygon":
            return points
        (left, top), (right, bottom) = points
        if self.shape == "rectangle":
            return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
        turns = np.linspace(0, 2 * np.pi, _CIRCLE_CORNERS, endpoint=False)
        radius = np.hypot(right - left, bottom - top)
        return points[0] + radius * np.column_stack([np.cos(turns), np.sin(turns)])

    def depth(self, points: Array) -> Array:
        """How far inside the edge each of (n, 2) points is; negative outside."""
        x, y = np.ascontiguousarray(points.T)
        if self.shape == "circle":
            (centre_x, centre_y), (rim_x, rim_y) = self.points
            radius = np.hypot(rim_x - centre_x, rim_y - centre_y)
            return radius - np.hypot(x - centre_x, y - centre_y)
        inside, nearest = np.zeros(len(x), bool), np.full(len(x), np.inf)
        for start, end in zip(self.outline, np.roll(self.outline, -1, axis=0), strict=True):
            (run, rise), across, down = end - start, x - start[0], y - start[1]
            along = np.clip((across * run + down * rise) / (run**2 + rise**2 or 1), 0, 1)
            nearest = np.minimum(nearest, (across - along * run) ** 2 + (down - along * rise) ** 2)
            inside ^= ((y < start[1]) != (y < end[1])) & (
                (across * rise < down * run) == (rise > 0)
            )
        return np.where(inside, 1, -1) * np.sqrt(nearest)

    def holds(self, points: Array, tolerance: float) -> Flags:
        """For a path's points in order. A crossing counts once it goes deeper than `tolerance`."""
        depth = self.depth(points)
        inside = depth >= 0
        if not len(inside):
            return inside
        starts = np.flatnonzero(np.diff(inside, prepend=~inside[0]))
        sure = np.maximum.reduceat(np.abs(depth), starts) > tolerance
        last_sure = np.maximum.accumulate(np.where(sure, starts, 0))
        return np.repeat(inside[last_sure], np.diff(starts, append=len(inside)))
