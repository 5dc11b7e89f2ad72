"""OMIST's description of a patch: histograms of unsigned gradient directions, not normalised."""

import math

import numpy as np

from tracker.kernels.jit import kernel
from tracker.tracking.base import Floats

CELLS = 8  # along each side
BINS = 8
_TAN_22 = np.float32(math.tan(math.pi / 8))


@kernel
def gradient_histograms(patches: Floats) -> Floats:
    """For square patches, the summed gradient lengths by cell row, cell column and direction.

    Gradients are central differences, so a patch's outermost pixels have none.
    """
    count, side, _ = patches.shape
    histograms = np.zeros((count, CELLS * CELLS * BINS), np.float32)
    inner = side * (side - 2)
    lengths, bins = np.empty(inner, np.float32), np.empty(inner, np.uint32)
    cells, counted = np.empty(inner, np.uint32), np.empty(inner, np.float32)
    for i in range(inner):
        row, column = i // side + 1, i % side
        cells[i] = (row * CELLS // side * CELLS + column * CELLS // side) * BINS
        counted[i] = 0 < column < side - 1
    for n in range(count):
        above = patches[n].ravel()
        left, right, below = above[side - 1 :], above[side + 1 :], above[2 * side :]
        for i in range(inner):
            dx, dy = right[i] - left[i], below[i] - above[i]
            lengths[i] = counted[i] * np.sqrt(dx * dx + dy * dy)
            # Comparisons with the bins' edges run in SIMD, and an arc tangent would not.
            run, rise = abs(dx), abs(dy)
            steepness = (rise > _TAN_22 * run) + (rise > run) + (_TAN_22 * rise > run)
            bins[i] = cells[i] + (BINS - 1 - steepness if dx * dy < 0 else steepness)
        histogram = histograms[n]
        for i in range(inner):
            histogram[bins[i]] += lengths[i]
    return histograms
