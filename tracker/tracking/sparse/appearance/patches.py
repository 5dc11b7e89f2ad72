"""Sampling the patch under a pose from a view.

A patch is 12×15 points of the feature map with 8 channels each, zero-mean in each channel and of
unit length.
"""

import math

import numpy as np

from tracker.kernels.jit import kernel
from tracker.kernels.simd import WIDTH, load, spread, store
from tracker.tracking.base import Floats, Image, Reals
from tracker.tracking.particles import ANGLE, LOG_ASPECT, LOG_SIZE, Poses, X, Y
from tracker.tracking.sparse.appearance.grid import Grid, picture_of
from tracker.tracking.sparse.appearance.spectra import CHANNELS
from tracker.tracking.sparse.appearance.views import View
from tracker.tracking.sparse.parameters import Parameters

PATCH_SHAPE = (15, 12)  # turned on its side for a wide target


class FeatureSampler:
    def __init__(self, grid: Grid, parameters: Parameters) -> None:
        self._span = parameters.span
        upright = grid.target_rows >= grid.target_columns
        self._shape = rows, columns = PATCH_SHAPE if upright else PATCH_SHAPE[::-1]
        self._scales = np.array(
            [grid.target_columns, grid.target_rows, self._span / columns, self._span / rows]
        )

    def patches(self, view: View, poses: Poses) -> Floats:
        """A row for each row of `poses`."""
        return _sample(view.features, view.pose, self._scales, self._shape, poses)

    def patch(self, view: View, pose: Poses) -> Floats:
        return self.patches(view, pose[None])[0]

    def pixels(self, frame: Image, pose: Poses) -> Floats:
        """The picture under a patch, at twice its resolution."""
        rows, columns = self._shape
        return picture_of(frame, pose, self._span, 2 * rows, 2 * columns)

    def picture(self, pixels: Floats) -> Floats:
        """A patch's points in grey, zero-mean and of unit length: what a person is shown."""
        rows, columns = self._shape
        picture = pixels.reshape(3, rows, 2, columns, 2).mean(axis=(0, 2, 4))
        picture -= picture.mean()
        return picture / max(float(np.linalg.norm(picture)), 1e-6)

    def magnitudes(self, patch: Floats) -> Floats:
        """The length of a patch's channels at each of its points."""
        return np.linalg.norm(patch.reshape(*self._shape, WIDTH), axis=2)


@kernel
def _placement(view: Poses, pose: Poses, scales: Reals) -> tuple[float, ...]:
    """In the view's cells: the patch's centre, one step across it, and one step down it."""
    per_x = scales[0] / math.exp(view[LOG_SIZE] + view[LOG_ASPECT] / 2)
    per_y = scales[1] / math.exp(view[LOG_SIZE] - view[LOG_ASPECT] / 2)
    across = scales[2] * math.exp(pose[LOG_SIZE] + pose[LOG_ASPECT] / 2)
    down = scales[3] * math.exp(pose[LOG_SIZE] - pose[LOG_ASPECT] / 2)
    x, y = pose[X] - view[X], pose[Y] - view[Y]
    cos, sin = math.cos(view[ANGLE]), math.sin(view[ANGLE])
    x, y = (cos * x - sin * y) * per_x, (sin * x + cos * y) * per_y
    cos, sin = math.cos(pose[ANGLE] - view[ANGLE]), math.sin(pose[ANGLE] - view[ANGLE])
    return x, y, cos * across * per_x, -sin * across * per_y, sin * down * per_x, cos * down * per_y


@kernel
def _sample(
    features: Floats, view: Poses, scales: Reals, shape: tuple[int, int], poses: Poses
) -> Floats:
    height, width = features.shape[:2]
    rows, columns = shape
    patches = np.empty((len(poses), rows * columns * WIDTH), np.float32)
    for index in range(len(poses)):
        x, y, across_x, across_y, down_x, down_y = _placement(view, poses[index], scales)
        left = x + (width - 1 - (columns - 1) * across_x - (rows - 1) * down_x) / 2
        top = y + (height - 1 - (columns - 1) * across_y - (rows - 1) * down_y) / 2
        patch = patches[index]
        for i in range(rows):
            for j in range(columns):
                x = min(max(left + j * across_x + i * down_x, 0.0), width - 1.001)
                y = min(max(top + j * across_y + i * down_y, 0.0), height - 1.001)
                at, right = (int(y) * width + int(x)) * CHANNELS, np.float32(x - int(x))
                upper, lower = load(features, at), load(features, at + width * CHANNELS)
                upper += (load(features, at + CHANNELS) - upper) * right
                lower += (load(features, at + (width + 1) * CHANNELS) - lower) * right
                store(patch, (i * columns + j) * WIDTH, upper + (lower - upper) * (y - int(y)))
        _standardise(patch)
    return patches


@kernel
def _standardise(patch: Floats) -> None:
    mean = spread(0)
    for at in range(0, len(patch), WIDTH):
        mean += load(patch, at)
    mean = mean * (WIDTH / len(patch))
    for at in range(0, len(patch), WIDTH):
        store(patch, at, load(patch, at) - mean)
    energy = np.float32(1e-6)  # a blank patch stays near zero
    for entry in range(len(patch)):
        energy += patch[entry] * patch[entry]
    gain = np.float32(1) / np.sqrt(energy)
    for entry in range(len(patch)):
        patch[entry] *= gain
