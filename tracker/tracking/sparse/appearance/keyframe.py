"""Aligning a rigid target with an earlier picture of it, to a small fraction of a pixel.

Gauss–Newton steps fit the pose, a gain and an offset to the grey levels. Points that have varied
since the keyframe, as the background behind a moving marker does, count for less, and a smooth
change in them is fitted too, or it would pass for a shift. The picture is kept for as long as it
fits, so errors do not add up.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from tracker.kernels.jit import kernel
from tracker.kernels.simd import WIDE, aligned, load_wide, spread_wide, store, total
from tracker.tracking.base import Floats, Image, Reals
from tracker.tracking.particles import ANGLE, LOG_ASPECT, LOG_SIZE, Poses, X, Y, sides_of
from tracker.tracking.sparse.appearance.grid import axes_of, picture_of
from tracker.tracking.sparse.outline import Outline
from tracker.tracking.sparse.pixels import halved

SIDE = 32  # points
SPAN = 1.15  # of the box's sides
STEPS = 5
SETTLED = 0.05  # points; a step is so nearly exact that the next would be far shorter
HOPELESS = 1.5  # times the most that may stay unexplained
FIRST_STEP_MISS = 0.02  # more, for the error of a long step
VARIANCE_RATE = 0.05
EXCUSED = 0.1  # of the picture's variance: a point that varies so much has half its miss excused
NOISE = 1.0  # grey levels, squared
# What a turn does to the picture, beside a zoom of the same amount. Below it, the target is round.
LEAST_TURN = 0.04
LEAST_REACH = 0.2  # box sides; the shape of a speck says nothing of its box's
_GAIN, _OFFSET, _BACKGROUND, _UNKNOWNS = 5, 6, 7, 12  # they follow the pose's five
_POINTS, _MIDDLE = SIDE * SIDE, (SIDE - 1) / 2
_FINE = 2 * SIDE + 2  # samples along a side, with a margin


class Alignment(NamedTuple):
    keyframe: "Keyframe"
    pose: Poses
    misses: Floats  # at each point, in grey levels


class Keyframe:
    def __init__(self, frame: Image, pose: Poses, outline: Outline) -> None:
        self.pose, self.outline = pose, outline
        self._picture = _grey(frame, pose)
        self._variance = np.zeros(SIDE * SIDE, np.float32)
        self._count = 1

    def is_round(self) -> bool:
        """Whether turning would not show, as with a plain disc."""
        picture, sides = self._picture, sides_of(self.pose)
        return _step(picture, picture, self._variance, _points(), *sides)[-1]

    def reach(self) -> float:
        """How far its edges lie from their own middle, in box sides: little in a loose box."""
        energy = np.square(np.gradient(self._picture[2:-2, 2:-2])).sum(axis=0)
        energy = np.maximum(energy - 4 * np.median(energy), 1e-9)  # less the noise
        along = np.arange(len(energy)) * SPAN / SIDE
        shares = (energy.sum(axis=axis) / energy.sum() for axis in range(2))
        return math.sqrt(sum(share @ (along - share @ along) ** 2 for share in shares))

    def align(self, frame: Image, pose: Poses, most_unexplained: float) -> Alignment | None:
        """The pose near `pose` at which the frame looks like the keyframe, if there is one."""
        sides = sides_of(pose)
        across_x, across_y, down_x, down_y = axes_of(pose, SIDE / SPAN, SIDE / SPAN)
        for _ in range(STEPS):
            pixels = _grey(frame, pose)
            change, misses, unexplained, is_round = _step(
                pixels, self._picture, self._variance, _points(), *sides
            )
            if not unexplained < HOPELESS * most_unexplained + FIRST_STEP_MISS:
                return None
            columns, rows, size, aspect, angle = change.tolist()
            turn = self.pose[ANGLE] - pose[ANGLE] if is_round else angle
            x, y = columns * across_x + rows * down_x, columns * across_y + rows * down_y
            pose = pose + (x, y, size, aspect, turn)  # noqa: RUF005
            edge = SIDE / 4 * (abs(size) + abs(aspect) / 2 + abs(turn))
            if math.hypot(columns, rows) + edge < SETTLED:
                break
        return Alignment(self, pose, misses) if unexplained < most_unexplained else None

    def learn(self, misses: Floats) -> None:
        """Note where an aligned picture differed."""
        self._count += 1
        self._variance += max(1 / self._count, VARIANCE_RATE) * (misses**2 - self._variance)


def _grey(frame: Image, pose: Poses) -> Floats:
    return halved(picture_of(frame, pose, SPAN * _FINE / (2 * SIDE), _FINE, _FINE), 1)


@kernel
def _step(
    pixels: Floats, picture: Floats, variance: Floats, points: Floats, width: float, height: float
) -> tuple[Reals, Floats, float, bool]:
    """The change of pose, with its place in points; each point's miss after it; the share of the
    variance that stays unexplained; and whether the keyframe is round.
    """
    effects = _effects(picture, variance, points, np.float32(width / height))
    levels, tapers = pixels.reshape(-1), points[2]
    summed = np.float32(0)
    for i in range(_POINTS):
        summed += variance[i]
    floor = np.float32(NOISE + 0.1 * summed / _POINTS)
    weights = np.empty_like(tapers)
    for i in range(len(weights)):
        weights[i], effects[_UNKNOWNS, i] = tapers[i] / (variance[i] + floor), levels[i]
    solution, is_round = _fit(effects, weights)
    gain = max(solution[_GAIN], 1e-6)
    misses = levels * np.float32(1 / gain)
    for unknown in range(_BACKGROUND):
        amount = np.float32(solution[unknown] / gain)
        for i in range(len(misses)):
            misses[i] -= amount * effects[unknown, i]
    whole = area = unexplained = np.float32(1e-6)
    for i in range(len(misses)):
        whole += tapers[i] * effects[_GAIN, i] * effects[_GAIN, i]
        area += tapers[i]
    excused = np.float32(EXCUSED) * whole / area
    for i in range(len(misses)):
        unexplained += tapers[i] * misses[i] * misses[i] * excused / (excused + variance[i])
    return solution[:_GAIN] / gain, misses, float(unexplained / whole), is_round


@functools.cache
def _points() -> Floats:
    """Each point's x and y from the middle, and how much it counts: nothing at the rim."""
    y, x = np.mgrid[:SIDE, :SIDE].reshape(2, -1) - _MIDDLE
    return aligned([x, y, np.maximum(1 - ((x * x + y * y) / _MIDDLE**2) ** 2, 0)])


@kernel
def _effects(picture: Floats, variance: Floats, points: Floats, aspect: np.float32) -> Floats:
    """How each unknown changes each point."""
    effects, levels = np.zeros((_UNKNOWNS + 1, _POINTS), np.float32), picture.reshape(-1)
    summed = weight = np.float32(0)
    for at in range(_POINTS):
        summed += points[2, at] * levels[at]
        weight += points[2, at]
        effects[_BACKGROUND, at] = np.sqrt(variance[at])
    for at in range(0, _POINTS, WIDE):
        store(effects, _GAIN * _POINTS + at, load_wide(levels, at) - summed / weight)
        store(effects, _OFFSET * _POINTS + at, spread_wide(1))
    for at in range(SIDE, _POINTS - SIDE, WIDE):
        x, y = load_wide(points, at), load_wide(points, _POINTS + at)
        inner = min(load_wide(points, 2 * _POINTS + at) * 1e6, 1)  # rows wrap round at the rim
        across = (load_wide(levels, at - 1) - load_wide(levels, at + 1)) * inner * 0.5
        down = (load_wide(levels, at - SIDE) - load_wide(levels, at + SIDE)) * inner * 0.5
        size, stretch = across * x + down * y, (across * x - down * y) * 0.5
        turn = across * y / aspect - down * x * aspect
        for row, effect in enumerate((across, down, size, stretch, turn)):
            store(effects, row * _POINTS + at, effect)
        varying = load_wide(effects, _BACKGROUND * _POINTS + at)
        u, v = x * (1 / _MIDDLE), y * (1 / _MIDDLE)
        for row, shape in enumerate((u, v, u * u - v * v, u * v)):
            store(effects, (_BACKGROUND + 1 + row) * _POINTS + at, varying * shape)
    return effects


@kernel
def _fit(effects: Floats, weights: Floats) -> tuple[Reals, bool]:
    """Weighted least squares for the last row of `effects`.

    A part of the pose that would hardly show is left as it is.
    """
    system = np.empty((_UNKNOWNS + 1, _UNKNOWNS + 1))
    for row in range(_UNKNOWNS):
        for column in range(row, _UNKNOWNS + 1):
            product = spread_wide(0)
            for at in range(0, _POINTS, WIDE):
                weighted = load_wide(weights, at) * load_wide(effects, row * _POINTS + at)
                product += weighted * load_wide(effects, column * _POINTS + at)
            system[row, column] = system[column, row] = total(product)
    is_round = system[ANGLE, ANGLE] < LEAST_TURN * system[LOG_SIZE, LOG_SIZE]
    if is_round:
        system[ANGLE, ANGLE] = 1e30
    if system[LOG_SIZE, LOG_SIZE] < (LEAST_REACH * SIDE / SPAN) ** 2 * (
        system[X, X] + system[Y, Y]
    ):
        system[LOG_SIZE, LOG_SIZE] = system[LOG_ASPECT, LOG_ASPECT] = 1e30
    slight = 1e-3 * (system[X, X] + system[Y, Y]) + 1e-9
    ridges = slight, slight * SIDE, 1e-9, 1.0  # place; shape; gain and offset; background
    for row in range(_UNKNOWNS):
        system[row, row] += ridges[(row > Y) + (row > ANGLE) + (row > _OFFSET)]
    for row in range(_UNKNOWNS):
        for other_row in range(_UNKNOWNS):
            if other_row != row:
                factor = system[other_row, row] / system[row, row]
                for column in range(row, _UNKNOWNS + 1):
                    system[other_row, column] -= factor * system[row, column]
    solution = np.empty(_UNKNOWNS)
    for row in range(_UNKNOWNS):
        solution[row] = system[row, _UNKNOWNS] / system[row, row]
    return solution, is_round
