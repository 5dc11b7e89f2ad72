"""A second, smaller network, which traces the outline of whatever is in a box.

It sees a picture of 72×72 pixels with the box as its middle half, and how target-like each pixel's
colour is. It does not know what the person meant, so it is tried on the first box, which shows how
far that is an outline at all. training/ makes the weights.
"""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.estimate import Box
from tracker.kernels.jit import kernel
from tracker.kernels.simd import WIDE, load_wide, store
from tracker.tracking.base import Floats, Image
from tracker.tracking.particles import Poses, box_of
from tracker.tracking.sparse import layers
from tracker.tracking.sparse.colour import ColourModel
from tracker.tracking.sparse.layers import NO_FLOOR
from tracker.tracking.sparse.outline import BOX_EDGES, Outline, box_within, edges_of
from tracker.tracking.sparse.pixels import sample
from tracker.tracking.sparse.spectra import Reals
from tracker.tracking.sparse.stored import arrays

SIDE, CELLS, BLOCKS = 72, 12, 4
_NEARBY = [
    Outline(0.07 * across, 0.07 * down, 0.14 * across, 0.14 * across * down)
    for across, down in ((0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))
]


class Tracing(NamedTuple):
    box: Box
    errors: tuple[float, ...]  # the expected miss of each edge from the left on, in box sides


class Audition(NamedTuple):
    """How the traced outlines differ from the first box, when they are asked for from near it."""

    bias: list[float]  # the mean miss of each edge, in box sides
    worth: float  # from 1 if they are all that box, down to 0


class Tracer:
    def __init__(self, weights: Path, colours: ColourModel) -> None:
        self._file, self._colours = weights, colours

    def trace(self, frame: Image, box: Box) -> Tracing:
        (x, y, w, h), weights = box, arrays(self._file)
        axes = 2 * w / SIDE, 0.0, 0.0, 2 * h / SIDE
        planes = sample(frame, x + w / 2, y + h / 2, axes, SIDE, SIDE)
        maps = layers.standardise(planes, 4)
        self._colours.paint(planes, maps)
        maps = layers.convolve(maps, weights["stem.0"], 5, 3, 0.0, 1)
        fine = layers.convolve(maps, weights["stem.1"], 4, 2, 0.0, 1)
        cells = layers.convolve(fine, weights["stem.2"], 4, 2, NO_FLOOR, 0)
        for index in range(BLOCKS):
            cells = layers.block(cells, weights, index)
        _add_enlarged(fine, layers.pointwise(cells, weights["enlarge"], NO_FLOOR))
        maps = layers.convolve(fine, weights["mix"], 3, 1, 0.0, 0)
        edges, errors = _elect(layers.pointwise(maps, weights["head"], NO_FLOOR)).tolist()
        return Tracing(box_within(box, edges), tuple(errors))

    def audition(self, frame: Image, first: Poses, half_worth_at: float) -> Audition:
        tracings = [self.trace(frame, near.around(first)) for near in _NEARBY]
        misses = np.array([edges_of(each.box, box_of(first)) for each in tracings]) - BOX_EDGES
        worth = 1 / (1 + float(np.square(misses / half_worth_at).mean()) ** 2)
        return Audition(misses.mean(axis=0).tolist(), worth)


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
