"""A second, smaller network, which traces the outline of whatever is in a box.

It sees a picture of 72×72 pixels with the box as its middle half, and how target-like each pixel's
colour is. Its edges are finer than the detector's, but it does not know what the person meant.
"""

import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.estimate import Box
from tracker.kernels.jit import kernel
from tracker.kernels.simd import WIDE, aligned, load_wide, store
from tracker.tracking.base import Floats, Image, Reals
from tracker.tracking.sparse.networks import float_layers as layers
from tracker.tracking.sparse.networks.float_layers import NO_FLOOR
from tracker.tracking.sparse.networks.network import SMALLEST
from tracker.tracking.sparse.pixels import sample

SIDE, CELLS, BLOCKS = 72, 12, 4


class Tracing(NamedTuple):
    box: Box
    errors: tuple[float, ...]  # the expected miss of each edge from the left on, in box sides


def trace(file: Path, frame: Image, box: Box, paint: Callable[[Floats, Floats], None]) -> Tracing:
    """`paint` writes how target-like the colours of some planes are, as the maps' last channel."""
    (x, y, w, h), weights = box, _read(file)
    planes = sample(frame, x + w / 2, y + h / 2, (2 * w / SIDE, 0.0, 0.0, 2 * h / SIDE), SIDE, SIDE)
    maps = layers.standardise(planes, 4)
    paint(planes, maps)
    maps = layers.convolve(maps, weights["stem.0"], 5, 3, 0.0, 1)
    fine = layers.convolve(maps, weights["stem.1"], 4, 2, 0.0, 1)
    cells = layers.convolve(fine, weights["stem.2"], 4, 2, NO_FLOOR, 0)
    for index in range(BLOCKS):
        cells = layers.block(cells, weights, index)
    _add_enlarged(fine, layers.pointwise(cells, weights["enlarge"], NO_FLOOR))
    maps = layers.convolve(fine, weights["mix"], 3, 1, 0.0, 0)
    edges, errors = _elect(layers.pointwise(maps, weights["head"], NO_FLOOR)).tolist()
    left, top, right, bottom = edges
    width, height = max(right - left, SMALLEST), max(bottom - top, SMALLEST)
    return Tracing(
        (x + (left + 0.5) * w, y + (top + 0.5) * h, width * w, height * h), tuple(errors)
    )


@functools.cache
def _read(file: Path) -> dict[str, Floats]:
    """The kernels work on 32 outputs at once, which is more than the last layer has."""
    with np.load(file) as stored:
        return {
            name: aligned(np.pad(layer, ((0, 0), (0, -layer.shape[1] % 32))))
            for name, layer in stored.items()
        }


@kernel
def _add_enlarged(fine: Floats, coarse: Floats) -> None:
    """A coarse cell holds the channels of four fine ones. `fine` has a rim."""
    channels = fine.shape[2]
    for i in range(CELLS):
        for j in range(CELLS):
            at = ((i + 1) * (CELLS + 2) + j + 1) * channels
            within = ((i // 2 * (CELLS // 2) + j // 2) * 4 + i % 2 * 2 + j % 2) * channels
            for k in range(0, channels, WIDE):
                store(fine, at + k, max(load_wide(fine, at + k) + load_wide(coarse, within + k), 0))


@kernel
def _elect(outputs: Floats) -> Reals:
    """The edges and their errors. Each cell offers a place and an error, and has a vote."""
    elected = np.zeros((2, 4))
    for edge in range(4):
        top, votes = outputs[0, 0, edge], 0.0
        for i in range(CELLS):
            for j in range(CELLS):
                top = max(top, outputs[i, j, edge])
        for i in range(CELLS):
            for j in range(CELLS):
                if outputs[i, j, edge] > top - 9:
                    vote = math.exp(outputs[i, j, edge] - top)
                    place = ((i if edge & 1 else j) + 0.5) * 2 / CELLS - 1
                    elected[0, edge] += vote * (place + outputs[i, j, 4 + edge] / 8)
                    elected[1, edge] += vote * outputs[i, j, 8 + edge]
                    votes += vote
        elected[0, edge] /= votes
        elected[1, edge] = math.exp(elected[1, edge] / votes - 2.5)
    return elected
