"""The one patch pipeline: cut a plane into overlapping patches, estimate each, average them.

It works a tile at a time on all cores, so memory holds a few planes and never all their patches.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tracker.kernels.jit import kernel
from tracker.kernels.threads import run_all

Plane = NDArray[np.float32]
Patches = NDArray[np.float32]  # a flattened square patch in each row
Advance = Callable[[float], object]  # told of each further share of the work; they add up to 1
# Given the same patches of each plane, returns their estimates and a weight for each.
Estimator = Callable[..., tuple[Patches, NDArray[np.float32]]]

TILE = 80  # patches along a tile's side


def ignore(_share: float) -> None:
    """The `Advance` of a caller that shows no progress."""


def part(advance: Advance, share: float) -> Advance:
    """The `Advance` for a stage that is `share` of the whole."""
    return lambda done: advance(done * share)


def average_patches(
    planes: Sequence[NDArray],
    size: int,
    estimate: Estimator,
    advance: Advance,
    *,
    stride: int = 1,
    scale: int = 1,
    margin: int = 0,
) -> tuple[Plane, Plane]:
    """The weighted mean of the estimates that cover each pixel, and the sum of their weights.

    An estimate covers its patch less `margin` pixels on every side, at `scale` times the
    resolution. The planes are mirrored at their borders, so every pixel is covered alike.
    """
    covered = size - 2 * margin
    before = covered - stride
    windows = [
        sliding_window_view(
            np.pad(plane, (before + margin, size - 1 - margin), "symmetric"), (size, size)
        )[::stride, ::stride]
        for plane in planes
    ]
    rows, columns = windows[0].shape[:2]
    step, side = stride * scale, covered * scale

    def restore_tile(corner: tuple[int, int]) -> Plane:
        tiles = [w[corner[0] : corner[0] + TILE, corner[1] : corner[1] + TILE] for w in windows]
        patches, weights = estimate(*(np.array(t).reshape(-1, size * size) for t in tiles))
        shape = tiles[0].shape[:2]
        return _overlap(patches.reshape(*shape, side, side), weights.reshape(shape), step)

    sums = np.zeros((2, (rows - 1) * step + side, (columns - 1) * step + side), np.float32)
    corners = list(product(range(0, rows, TILE), range(0, columns, TILE)))
    for (row, column), tile in zip(corners, run_all(restore_tile, corners), strict=True):
        sums[:, row * step :, column * step :][:, : tile.shape[1], : tile.shape[2]] += tile
        advance(1 / len(corners))
    height, width = planes[0].shape
    totals, weights = sums[:, before * scale :, before * scale :][
        :, : height * scale, : width * scale
    ]
    return np.divide(totals, weights, out=np.zeros_like(totals), where=weights > 0), weights


def sample_patches(
    planes: Sequence[NDArray], size: int, count: int, random: np.random.Generator
) -> list[NDArray]:
    """Up to `count` different patches, from the same places in each plane.

    A plane that is some times larger than the first gives patches as many times larger.
    """
    rows, columns = (max(length - size + 1, 0) for length in planes[0].shape)
    places = np.divmod(random.choice(rows * columns, min(count, rows * columns), False), columns)
    samples = []
    for plane in planes:
        scale = len(plane) // len(planes[0])
        side = size * scale
        if rows * columns:
            windows = sliding_window_view(plane, (side, side))[::scale, ::scale]
            samples.append(windows[places].reshape(-1, side * side))
        else:
            samples.append(np.empty((0, side * side), plane.dtype))
    return samples


def remove_means(patches: Patches) -> Patches:
    """Take each patch's mean from it, in place, and return the means as a column."""
    means = patches @ np.full((patches.shape[1], 1), 1 / patches.shape[1], np.float32)
    patches -= means
    return means


def roughness(squares: NDArray) -> NDArray:
    """The energy of the steps between each square's neighbouring pixels, over its own energy."""
    steps = sum(np.square(np.diff(squares, axis=axis)).sum(axis=(1, 2)) for axis in (1, 2))
    return steps / np.maximum(np.square(squares).sum(axis=(1, 2)), 1e-30)


@kernel
def _overlap(patches: Patches, weights: Plane, step: int) -> Plane:
    rows, columns, side, _ = patches.shape
    sums = np.zeros((2, (rows - 1) * step + side, (columns - 1) * step + side), np.float32)
    for row in range(rows):
        for i in range(side):
            totals, counts = sums[0, row * step + i], sums[1, row * step + i]
            for j in range(side):
                for column in range(columns):
                    place = np.uint64(column * step + j)
                    totals[place] += weights[row, column] * patches[row, column, i, j]
                    counts[place] += weights[row, column]
    return sums
