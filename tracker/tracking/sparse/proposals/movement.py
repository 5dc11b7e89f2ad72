"""What moves against the background, near the target.

A box often holds scenery that is bolder than the target, and no look can tell the two apart. But
scenery keeps step with what is round the box. So an earlier view is laid over the new one by their
surroundings, and what differs has moved. That counts as far as the target has been moving itself.
"""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from tracker.kernels.jit import inline, kernel
from tracker.kernels.simd import item
from tracker.tracking.base import Floats
from tracker.tracking.particles import Poses
from tracker.tracking.sparse.appearance.grid import MARGIN, Grid
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.pixels import halved

LAG = 2  # frames between the two views
LONGEST_PAUSE = 3  # frames without a comparison
PRESUMED = 6  # frames; for so many, a new target is taken to have moved clearly
SURROUNDINGS = 1.1  # of the box's sides; they begin beyond this
RIM = 2  # pixels
LEAST_PEAK = 0.2  # of the phase correlation; below it, the camera is taken to be still
SLACK = 0.3  # pixels by which an edge may be out of place
NOISE = 0.7  # grey levels
UNSEEN = -1e6  # the level beyond the earlier view


class Snapshot(NamedTuple):
    pose: Poses
    fine: Floats  # grey, with 2×2 pixels to a cell
    coarse: Floats  # the surroundings alone, with one


class Moved(NamedTuple):
    snapshot: Snapshot
    amounts: Floats | None  # as `Grid.boxed` gives them; None if this frame was not compared
    weight: float  # with which they draw the box


class Movement:
    def __init__(self, grid: Grid, crop: Floats, pose: Poses, parameters: Parameters) -> None:
        self._grid, self._parameters = grid, parameters
        rows, columns = grid.window
        y, x = np.ogrid[0.5 - rows : rows, 0.5 - columns : columns]
        outside = np.maximum(abs(y) / grid.target_rows, abs(x) / grid.target_columns) > SURROUNDINGS
        self._ring = np.pad(outside[RIM:-RIM, RIM:-RIM], RIM).astype(np.float32)
        taper = cv2.createHanningWindow((columns, rows), cv2.CV_32F) ** 0.5
        self._taper = (taper * cv2.blur(self._ring, (5, 5))[::2, ::2]).astype(np.float32)
        # OpenCV is half a pixel out along a side that it pads to an odd length.
        self._no_shift = cv2.phaseCorrelate(self._taper, self._taper)[0]
        self._earlier = deque([self._snapshot(crop, pose)], LAG)
        self._usual, self._count = 1.0, PRESUMED  # the target's own amount, beside a clear one
        self._pause, self.is_needed, self._rigidity = 0, False, 0.0

    @property
    def clearness(self) -> float:
        """From 0 to 1: how clearly the target has been moving."""
        return min(self._usual, 1.0)

    def measure(self, crop: Floats, pose: Poses, likelihoods: Floats, is_weak: bool) -> Moved:
        """What moves counts more where the colours' `likelihoods` are high."""
        p, now, is_needed = self._parameters, self._snapshot(crop, pose), self.is_needed or is_weak
        if self._pause > 0 and not is_needed:
            return Moved(now, None, 0.0)
        cells = _standing_out(self._change(now, self._earlier[0]), self._ring, p.movement_floor)
        # If only a part of a rigid thing moves, the rest is covered, and not left behind.
        weight = p.movement_weight * is_needed * self.clearness * (1 - self._rigidity)
        return Moved(now, self._grid.boxed(cells * (likelihoods + 0.5), p.ring_weight), weight)

    def update(self, moved: Moved, pose: Poses | None, fit: float, rigidity: float) -> None:
        """`pose` is the target's, if known. If it fits well or hardly moves, movement misleads."""
        p, amounts = self._parameters, moved.amounts
        self._earlier.append(moved.snapshot)
        self._pause, self._rigidity = self._pause - 1, rigidity
        if pose is not None and amounts is not None:
            columns, rows = self._grid.offset(moved.snapshot.pose, pose)
            row, column = round(len(amounts) / 2 + rows), round(amounts.shape[1] / 2 + columns)
            if 0 <= row < len(amounts) and 0 <= column < amounts.shape[1]:
                self._count, self._pause = self._count + 1, LONGEST_PAUSE
                amount = max(amounts.item(row, column), 0) / p.clear_movement
                self._usual += max(1 / self._count, p.usual_rate) * (amount - self._usual)
        self.is_needed = pose is None or (fit < p.needed_fit and self._usual > p.clear_movement)

    def _snapshot(self, crop: Floats, pose: Poses) -> Snapshot:
        fine = halved(crop, MARGIN)
        return Snapshot(pose, fine, _tapered(fine, self._taper))

    def _change(self, now: Snapshot, then: Snapshot) -> Floats:
        grid = self._grid
        shift, peak = cv2.phaseCorrelate(now.coarse, then.coarse)
        x, y = shift[0] - self._no_shift[0], shift[1] - self._no_shift[1]
        if peak < LEAST_PEAK:
            x, y = grid.offset(then.pose, now.pose)
        (rows, columns), (a, c, b, d) = now.fine.shape, grid.steps(then.pose, now.pose)
        u, v = (columns - 1) / 2, (rows - 1) / 2
        matrix = np.array(((a, b, u + 2 * x - a * u - b * v), (c, d, v + 2 * y - c * u - d * v)))
        flags, rim = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_CONSTANT
        laid = cv2.warpAffine(then.fine, matrix, (columns, rows), None, flags, rim, (UNSEEN,))
        return _unexplained(now.fine, np.asarray(laid, np.float32), self._ring)


@kernel
def _cell_sums(fine: Floats) -> Floats:
    cells = np.empty((len(fine) // 2, fine.shape[1] // 2), np.float32)
    for i in range(len(cells)):
        upper, lower = fine[2 * i], fine[2 * i + 1]
        for j in range(cells.shape[1]):
            cells[i, j] = upper[2 * j] + upper[2 * j + 1] + lower[2 * j] + lower[2 * j + 1]
    return cells


@kernel
def _mean(levels: Floats, weights: Floats) -> np.float32:
    summed = weight = np.float32(0)
    for i in range(levels.size):
        summed, weight = summed + item(levels, i) * item(weights, i), weight + item(weights, i)
    return summed / weight


@kernel
def _tapered(fine: Floats, taper: Floats) -> Floats:
    coarse = _cell_sums(fine)
    mean, levels = _mean(coarse, taper), coarse.reshape(-1)
    for i in range(len(levels)):
        levels[i] = (levels[i] - mean) * item(taper, i)
    return coarse


@inline
def _slopes(picture: Floats, at: int) -> tuple[np.float32, np.float32]:
    width, half = picture.shape[1], np.float32(0.5)
    across = item(picture, at + 1) - item(picture, at - 1)
    return across * half, (item(picture, at + width) - item(picture, at - width)) * half


@kernel
def _unexplained(now: Floats, then: Floats, ring: Floats) -> Floats:
    """How far each pixel differs, after the small shift and change of light that fit the `ring`."""
    width, zero = now.shape[1], np.float32(0)
    count = missed = xx = xy = yy = by_x = by_y = zero
    for at in range(width, now.size - width):
        weight, (x, y) = item(ring, at) if item(then, at) >= 0 else zero, _slopes(now, at)
        miss = (item(now, at) - item(then, at)) * weight
        count, missed, by_x, by_y = count + weight, missed + miss, by_x + miss * x, by_y + miss * y
        xx, xy, yy = xx + weight * x * x, xy + weight * x * y, yy + weight * y * y
    ridge = np.float32(0.3) * count + np.float32(1)
    xx, yy, light = xx + ridge, yy + ridge, missed / (count + np.float32(1))
    across = (yy * by_x - xy * by_y) / (xx * yy - xy * xy)
    down = (xx * by_y - xy * by_x) / (xx * yy - xy * xy)
    change = np.zeros_like(now)
    inner = change.reshape(-1)[width:]
    for at in range(width, now.size - width):
        x, y = _slopes(now, at)
        miss = abs(item(now, at) - item(then, at) - light - across * x - down * y)
        miss -= np.float32(SLACK) * np.sqrt(x * x + y * y)
        inner[np.uint64(at - width)] = max(miss, zero) if item(then, at) >= 0 else zero
    for row in range(len(change)):  # where the slopes wrap round
        change[row, 0] = change[row, width - 1] = 0
    return change


@kernel
def _standing_out(change: Floats, ring: Floats, times: float) -> Floats:
    """For each cell, from 0 to 1; a half where its change is so many `times` that in the `ring`."""
    cells, half = _cell_sums(change), np.float32(4 * (times * _mean(change, ring) + NOISE))
    levels = cells.reshape(-1)
    for i in range(len(levels)):
        levels[i] = levels[i] * levels[i] / (levels[i] * levels[i] + half * half)
    return cells
