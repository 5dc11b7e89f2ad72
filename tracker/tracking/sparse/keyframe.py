"""Aligning a rigid target with an earlier picture of it, to a small fraction of a pixel.

Gauss–Newton steps fit the pose, a gain and an offset to the grey levels. Points that have varied
since the keyframe, as the background behind a moving marker does, count for less, and a smooth
change in them is fitted too, or it would pass for a shift. The picture is kept for as long as it
fits, so errors do not add up.
"""

import math

import numpy as np

from tracker.kernels.jit import kernel
from tracker.tracking.base import Floats, Image
from tracker.tracking.particles import ANGLE, LOG_ASPECT, LOG_SIZE, Poses, X, Y, sides_of
from tracker.tracking.sparse.grid import axes_of, picture_of
from tracker.tracking.sparse.outline import Outline
from tracker.tracking.sparse.spectra import Reals

SIDE = 32  # points
SPAN = 1.15  # of the box's sides
STEPS = 5
SETTLED = 0.02  # points; a step is so nearly exact that the next would be far shorter
HOPELESS = 1.5  # times the most that may stay unexplained
FIRST_STEP_MISS = 0.02  # more, for the error of a long step
VARIANCE_RATE = 0.05
EXCUSED = 0.1  # of the picture's variance: a point that varies so much has half its miss excused
NOISE = 1.0  # grey levels, squared
# What a turn does to the picture, beside a zoom of the same amount. Below it, the target is round.
LEAST_TURN = 0.04
LEAST_REACH = 0.2  # box sides; the shape of a speck says nothing of its box's
_GAIN, _OFFSET, _BACKGROUND, _UNKNOWNS = 5, 6, 7, 12  # they follow the pose's five
_FINE = 2 * SIDE + 3  # samples along a side


class Keyframe:
    def __init__(self, frame: Image, pose: Poses, outline: Outline) -> None:
        self.pose, self.outline = pose, outline
        self._picture = _grey(frame, pose)
        self._variance = np.zeros(SIDE * SIDE, np.float32)
        self._count = 1

    def is_round(self) -> bool:
        """Whether turning would not show, as with a plain disc."""
        return _step(self._picture, self._picture, self._variance, *sides_of(self.pose))[3]

    def reach(self) -> float:
        """How far its edges lie from their own middle, in box sides: little in a loose box."""
        energy = np.square(np.gradient(self._picture[2:-2, 2:-2])).sum(axis=0)
        energy = np.maximum(energy - 4 * np.median(energy), 1e-9)  # less the noise
        along = np.arange(len(energy)) * SPAN / SIDE
        shares = (energy.sum(axis=axis) / energy.sum() for axis in range(2))
        return math.sqrt(sum(share @ (along - share @ along) ** 2 for share in shares))

    def align(self, frame: Image, pose: Poses, most_unexplained: float) -> Poses | None:
        """The pose near `pose` at which the frame looks like the keyframe, if there is one."""
        for _ in range(STEPS):
            pixels = _grey(frame, pose)
            change, misses, unexplained, is_round = _step(
                pixels, self._picture, self._variance, *sides_of(pose)
            )
            if not unexplained < HOPELESS * most_unexplained + FIRST_STEP_MISS:
                return None
            across_x, across_y, down_x, down_y = axes_of(pose, SIDE / SPAN, SIDE / SPAN)
            columns, rows, size, aspect, angle = change.tolist()
            turn = self.pose[ANGLE] - pose[ANGLE] if is_round else angle
            x, y = columns * across_x + rows * down_x, columns * across_y + rows * down_y
            pose = pose + (x, y, size, aspect, turn)  # noqa: RUF005
            edge = SIDE / 2 * (abs(size) + abs(aspect) / 2 + abs(turn))
            if math.hypot(columns, rows) + edge < SETTLED:
                break
        self._misses = misses
        return pose if unexplained < most_unexplained else None

    def learn(self) -> None:
        """Note where the picture last aligned differed."""
        self._count += 1
        self._variance += max(1 / self._count, VARIANCE_RATE) * (self._misses**2 - self._variance)


def _grey(frame: Image, pose: Poses) -> Floats:
    return _smooth(picture_of(frame, pose, SPAN * _FINE / (2 * SIDE), _FINE, _FINE))


@kernel
def _smooth(planes: Floats) -> Floats:
    """Grey and halved, so that it hardly shows where the samples fall between pixels."""
    grey, line = np.zeros((SIDE, SIDE), np.float32), np.empty(_FINE, np.float32)
    taps = (np.float32(1), np.float32(4), np.float32(6), np.float32(4), np.float32(1))
    for i in range(SIDE):
        line[:] = 0
        for k in range(5):
            for j in range(_FINE):
                row = 2 * i + k
                line[j] += taps[k] * (planes[0, row, j] + planes[1, row, j] + planes[2, row, j])
        for k in range(5):
            for j in range(SIDE):
                grey[i, j] += taps[k] * np.float32(1 / 768) * line[2 * j + k]
    return grey


@kernel
def _step(
    pixels: Floats, picture: Floats, variance: Floats, width: float, height: float
) -> tuple[Reals, Floats, float, bool]:
    """The change of pose, with its place in points; each point's miss after it; the share of the
    variance that stays unexplained; and whether the keyframe is round.
    """
    effects, tapers = _effects(picture, variance, np.float32(width / height))
    levels = pixels.reshape(-1)
    floor = np.float32(NOISE + 0.1 * variance.sum() / len(variance))
    weights = np.empty_like(tapers)
    for i in range(len(weights)):
        weights[i] = tapers[i] / (variance[i] + floor)
    solution, is_round = _fit(effects, weights, levels)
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


@kernel
def _effects(picture: Floats, variance: Floats, aspect: np.float32) -> tuple[Floats, Floats]:
    """How each unknown changes each point, and how much each point counts."""
    effects = np.zeros((_UNKNOWNS, SIDE * SIDE), np.float32)
    tapers = np.zeros(SIDE * SIDE, np.float32)
    middle, half = np.float32((SIDE - 1) / 2), np.float32(0.5)
    summed = weight = np.float32(0)
    for i in range(SIDE - 2):
        for j in range(SIDE - 2):
            at, x, y = (
                (i + 1) * SIDE + j + 1,
                np.float32(j + 1) - middle,
                np.float32(i + 1) - middle,
            )
            across = (picture[i + 1, j] - picture[i + 1, j + 2]) * half
            down = (picture[i, j + 1] - picture[i + 2, j + 1]) * half
            effects[X, at], effects[Y, at] = across, down
            effects[LOG_SIZE, at] = across * x + down * y
            effects[LOG_ASPECT, at] = (across * x - down * y) * half
            effects[ANGLE, at] = across * y / aspect - down * x * aspect
            varying, u, v = np.sqrt(variance[at]), x / middle, y / middle
            effects[_BACKGROUND, at] = varying
            effects[_BACKGROUND + 1, at], effects[_BACKGROUND + 2, at] = varying * u, varying * v
            effects[_BACKGROUND + 3, at] = varying * (u * u - v * v)
            effects[_BACKGROUND + 4, at] = varying * u * v
            outwards = u * u + v * v
            tapers[at] = max(np.float32(1) - outwards * outwards, np.float32(0))
            summed += tapers[at] * picture[i + 1, j + 1]
            weight += tapers[at]
    level = summed / weight
    for at in range(SIDE * SIDE):
        effects[_GAIN, at], effects[_OFFSET, at] = picture[at // SIDE, at % SIDE] - level, 1
    return effects, tapers


@kernel
def _fit(effects: Floats, weights: Floats, levels: Floats) -> tuple[Reals, bool]:
    """Weighted least squares. A part of the pose that would hardly show is left as it is."""
    system = np.empty((_UNKNOWNS, _UNKNOWNS + 1))
    for row in range(_UNKNOWNS):
        for column in range(row, _UNKNOWNS + 1):
            other = levels if column == _UNKNOWNS else effects[column]
            product = np.float32(0)
            for i in range(len(weights)):
                product += weights[i] * effects[row, i] * other[i]
            system[row, column] = product
            if column < _UNKNOWNS:
                system[column, row] = product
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
