"""Which colours belong to the target rather than its surroundings.

Histograms ignore shape, so they hold on to a target that bends or turns faster than the filter
and the templates can learn.
"""

import numpy as np

from tracker.kernels.jit import inline, kernel
from tracker.tracking.base import Floats, Image, Reals
from tracker.tracking.sparse.appearance.features import Colours
from tracker.tracking.sparse.appearance.grid import CORE, Grid
from tracker.tracking.sparse.parameters import Parameters

BINS = 16**3
SURROUND = 0.8  # background across the area that is learned, in target sizes
FIRST_VIEW_BONUS = 6  # it counts as this many views more
UNSEEN = 1e-4  # a colour seen on neither side counts as background


class ColourModel:
    """Offsets are in cells from the middle of the colour samples."""

    def __init__(self, grid: Grid, parameters: Parameters) -> None:
        self._parameters = parameters
        self._histograms = np.zeros((2, BINS), np.float32)  # the target's and the background's
        sides = grid.target_columns, grid.target_rows
        # There are two samples to a cell, so a side in cells is half a side in samples.
        self._boxes = np.array([CORE * np.array(sides), sides, np.add(sides, SURROUND * grid.side)])
        self._samples = 0

    def cells(self, colours: Colours) -> Floats:
        """How target-like each cell is."""
        return _cell_likelihoods(colours, self._histograms)

    def match(self, colours: Colours, columns: float, rows: float) -> float:
        """The Bhattacharyya coefficient of a box's colours with the target's.

        It counts most the colours that the background lacks.
        """
        return _match(colours, columns, rows, self._boxes, self._histograms)

    def likelihoods(self, picture: Image) -> Floats:
        """How target-like each pixel of a BGR picture is."""
        return _pixel_likelihoods(picture, self._histograms)

    def paint(self, planes: Floats, maps: Floats) -> None:
        """Write how target-like each pixel of `planes` is, from −1 to 1, as the last channel."""
        _paint(planes, maps, self._histograms)

    def learn(self, colours: Colours, columns: float, rows: float, trust: float) -> None:
        self._samples += 1
        rate = (
            1.0
            if self._samples == 1
            else trust * max(self._parameters.usual_rate, 1 / (self._samples + FIRST_VIEW_BONUS))
        )
        _learn(colours, columns, rows, self._boxes, self._histograms, min(rate, 1.0))


@inline
def _bin(colour: int) -> int:
    return colour >> 11 << 8 | (colour >> 6 & 15) << 4 | colour >> 1 & 15


@inline
def _pixel_bin(blue: float, green: float, red: float) -> np.int32:
    return np.int32(blue) >> 4 << 8 | np.int32(green) >> 4 << 4 | np.int32(red) >> 4


@inline
def _likelihood(histograms: Floats, index: int | np.int32) -> np.float32:
    return histograms[0, index] / (histograms[0, index] + histograms[1, index] + np.float32(UNSEEN))


@kernel
def _cell_likelihoods(colours: Colours, histograms: Floats) -> Floats:
    cells = np.empty((colours.shape[0] // 2, colours.shape[1] // 2), np.float32)
    for i in range(cells.shape[0]):
        for j in range(cells.shape[1]):
            summed = np.float32(0)
            for corner in range(4):
                colour = colours[2 * i + (corner >> 1), 2 * j + (corner & 1)]
                summed += _likelihood(histograms, _bin(colour))
            cells[i, j] = summed / np.float32(4)
    return cells


@kernel
def _pixel_likelihoods(picture: Image, histograms: Floats) -> Floats:
    height, width, _ = picture.shape
    pixels = np.empty((height, width), np.float32)
    for i in range(height):
        for j in range(width):
            index = _pixel_bin(picture[i, j, 0], picture[i, j, 1], picture[i, j, 2])
            pixels[i, j] = _likelihood(histograms, index)
    return pixels


@kernel
def _paint(planes: Floats, maps: Floats, histograms: Floats) -> None:
    """`maps` has a rim."""
    table, bins = np.empty(BINS, np.float32), np.empty(planes.shape[2], np.uint16)
    for index in range(BINS):
        table[index] = np.float32(2) * _likelihood(histograms, index) - np.float32(1)
    for i in range(planes.shape[1]):
        for j in range(planes.shape[2]):
            bins[j] = _pixel_bin(planes[0, i, j], planes[1, i, j], planes[2, i, j])
        for j in range(planes.shape[2]):
            maps[i + 1, j + 1, 3] = table[bins[j]]


@kernel
def _count(colours: Colours, columns: float, rows: float, half_sides: Reals) -> tuple[Floats, int]:
    """The histogram of a box, and the number of samples in it."""
    x, y = colours.shape[1] / 2 + 2 * columns + 0.5, colours.shape[0] / 2 + 2 * rows + 0.5
    counts, samples = np.zeros(BINS, np.float32), 0
    for i in range(max(int(y - half_sides[1]), 0), min(int(y + half_sides[1]), len(colours))):
        for colour in colours[i, max(int(x - half_sides[0]), 0) : max(int(x + half_sides[0]), 0)]:
            counts[_bin(colour)] += 1
            samples += 1
    return counts, samples


@kernel
def _match(
    colours: Colours, columns: float, rows: float, boxes: Reals, histograms: Floats
) -> float:
    counts, samples = _count(colours, columns, rows, boxes[0])
    shared = whole = np.float32(0)
    each = np.float32(1 / max(samples, 1))
    for index in range(BINS):
        weight = np.float32(0.25) + _likelihood(histograms, index) ** 2
        shared += weight * np.sqrt(counts[index] * each * histograms[0, index])
        whole += weight * histograms[0, index]
    return float(shared / whole)


@kernel
def _learn(
    colours: Colours, columns: float, rows: float, boxes: Reals, histograms: Floats, rate: float
) -> None:
    core, in_core = _count(colours, columns, rows, boxes[0])
    box, in_box = _count(colours, columns, rows, boxes[1])
    area, in_area = _count(colours, columns, rows, boxes[2])
    keep = np.float32(1 - rate)
    target_vote, background_vote = (
        np.float32(rate / max(in_core, 1)),
        np.float32(rate / max(in_area - in_box, 1)),
    )
    least = np.float32(1e-12)  # left to decay, a bin would become subnormal, and very slow
    for index in range(BINS):
        histograms[0, index] = max(histograms[0, index] * keep, least) + core[index] * target_vote
    for index in range(BINS):
        votes = (area[index] - box[index]) * background_vote
        histograms[1, index] = max(histograms[1, index] * keep, least) + votes
