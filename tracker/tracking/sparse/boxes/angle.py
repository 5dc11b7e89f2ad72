"""The angle since the first view, and how well it is known.

Following a turn from frame to frame adds up errors, so the angle is only known while something
ties it to the first view. A close fit with the first template does. So does the long axis of a
clear silhouette, which holds even while a body bends. A Kalman filter keeps that account.
"""

import math
from typing import NamedTuple

import numpy as np

from tracker.kernels.jit import kernel
from tracker.tracking.base import Floats
from tracker.tracking.particles import ANGLE, Poses, sides_of
from tracker.tracking.sparse.appearance.grid import axes_of
from tracker.tracking.sparse.appearance.templates import Codes
from tracker.tracking.sparse.appearance.views import View
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.pixels import Axes
from tracker.tracking.sparse.proposals.locator import Locator


class Silhouette(NamedTuple):
    """The pixels round a pose that have the target's colours."""

    axis: float  # radians, counter-clockwise on screen
    elongation: float  # its length over its width
    area: float  # pixels
    spill: float  # the area of those that lie further out, beside that


class Angle(NamedTuple):
    radians: float
    variance: float
    area: float | None = None  # of the silhouette, if that gave the angle


class AngleFilter:
    def __init__(self, view: View, first: Angle, locator: Locator, parameters: Parameters) -> None:
        self._locator, self._parameters, self.first = locator, parameters, first
        silhouette = self._silhouette(view, view.pose)
        self._first_axis, self._area = silhouette.axis - first.radians, silhouette.area
        is_long = silhouette.elongation > parameters.least_elongation**2
        is_large = silhouette.area > parameters.least_silhouette
        self._has_axis = is_long and is_large and silhouette.spill < parameters.most_spill

    def measure(self, view: View, pose: Poses, last: Angle, codes: Codes) -> Angle:
        """`pose` has this frame's followed angle."""
        p, radians, variance = self._parameters, pose.item(ANGLE), last.variance
        if self._has_axis:
            axis, elongation, area, spill = self._silhouette(view, pose)
            is_whole = abs(math.log(area / self._area)) < p.most_spill * 3 and spill < p.most_spill
            miss = math.remainder(axis - self._first_axis - radians, math.pi)
            # After a gap, a silhouette at a new angle may be another thing's. And an axis has two
            # ends, so it cannot settle an angle that was unknown.
            is_near = abs(miss) < (1 if last.area or last is self.first else p.turn_step)
            if is_whole and elongation > p.least_elongation and is_near and variance < 1:
                return Angle(radians + miss, self.first.variance + p.angle_drift**2, area)
        variance += (p.angle_drift * codes.by_lasting.residual) ** 2
        fit = max(codes.first_fit, 1e-3)
        return Angle(
            radians, min(variance, self.first.variance + p.turn_noise * (1 / fit - fit) ** 4)
        )

    def update(self, angle: Angle) -> None:
        self._area = angle.area or self._area

    def _silhouette(self, view: View, pose: Poses) -> Silhouette:
        grid = self._locator.grid
        likelihoods, centre = (
            self._locator.colours.cells(view.colours),
            grid.offset(view.pose, pose),
        )
        axes = axes_of(view.pose, grid.target_columns, grid.target_rows)
        return Silhouette(*_moments(likelihoods, *centre, axes, 0.6 * math.hypot(*sides_of(pose))))


@kernel
def _moments(
    likelihoods: Floats, column: float, row: float, axes: Axes, radius: float
) -> tuple[float, float, float, float]:
    """The centre is in cells from the middle of the map, and the radius in pixels."""
    sums, outside = np.full(6, 1e-9), 0.0
    for i in range(likelihoods.shape[0]):
        for j in range(likelihoods.shape[1]):
            weight = min(
                4 * likelihoods[i, j] - 2.5, 1
            )  # a box's own scenery comes out near a half
            if weight > 0:
                u, v = (
                    j + 0.5 - likelihoods.shape[1] / 2 - column,
                    i + 0.5 - len(likelihoods) / 2 - row,
                )
                x, y = u * axes[0] + v * axes[2], u * axes[1] + v * axes[3]
                if x * x + y * y > radius**2:
                    outside += weight
                else:
                    for k, term in enumerate((1.0, x, y, x * x, y * y, x * y)):
                        sums[k] += weight * term
    mass, x, y = sums[0], sums[1] / sums[0], sums[2] / sums[0]
    xx, yy, xy = sums[3] / mass - x * x, sums[4] / mass - y * y, sums[5] / mass - x * y
    spread, cell = math.hypot(xx - yy, 2 * xy), abs(axes[0] * axes[3] - axes[1] * axes[2])
    elongation = math.sqrt(max(xx + yy + spread, 0) / (abs(xx + yy - spread) + cell / 6))
    return -math.atan2(2 * xy, xx - yy) / 2, elongation, mass * cell, outside / mass
