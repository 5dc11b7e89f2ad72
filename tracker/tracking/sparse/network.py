"""A small network that matches a new view with the first one and a recent one.

It says where the target is in the new view, how sure that is, and where the edges of its box lie,
in the sense that the first box had: round the outline, round a part, or loosely round the whole.
A view is 96×96 pixels with the expected box as its middle third, and becomes 12×12 cells. Places
and edges are in box sides from its centre. training/ makes the weights.
"""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.estimate import Box
from tracker.kernels.jit import kernel
from tracker.tracking.base import Floats, Image
from tracker.tracking.sparse import layers
from tracker.tracking.sparse.layers import NO_FLOOR
from tracker.tracking.sparse.outline import Edges, box_within, edges_of
from tracker.tracking.sparse.pixels import sample
from tracker.tracking.sparse.stored import arrays

VIEW, CELLS = 96, 12
KEY, LABELS = 32, 8
NEAR = 0.42  # box sides, along each axis: a peak that is further off is something else

Memory = tuple[Floats, Floats]  # keys and values


class Glance(NamedTuple):
    """A view as the network sees it."""

    box: Box
    quarters: int  # turns that were undone, counter-clockwise on screen
    cells: Floats


class Match(NamedTuple):
    """A place where the network sees the target. Scores are log-odds."""

    box: Box
    errors: tuple[float, ...]  # the expected miss of each edge, in box sides
    score: float
    first_score: float  # by the first view alone, so it cannot adapt to a mistake


class Matcher:
    def __init__(self, weights: Path, frame: Image, box: Box) -> None:
        self._file = weights
        glance = self.glance(frame, box)
        self._first = self._memory(0, glance, box), self._memory(2, glance, box)
        self.remember(glance, box)

    def glance(self, frame: Image, box: Box, angle: float = 0.0) -> Glance:
        """A target that has turned is turned back, by whole quarters so that boxes stay upright."""
        (x, y, w, h), weights, quarters = box, arrays(self._file), round(2 * angle / math.pi) % 4
        cos, sin = (1, 0, -1, 0)[quarters], (0, 1, 0, -1)[quarters]
        across, down = 3 * w / VIEW, 3 * h / VIEW
        axes = cos * across, -sin * down, sin * across, cos * down
        maps = layers.standardise(sample(frame, x + w / 2, y + h / 2, axes, VIEW, VIEW), 3)
        maps = layers.convolve(maps, weights["stem.0"], 6, 4, 0.0, 1)
        maps = layers.convolve(maps, weights["stem.1"], 3, 1, 0.0, 1)
        maps = layers.convolve(maps, weights["stem.2"], 4, 2, NO_FLOOR, 0)
        return Glance(box, quarters, layers.block(maps, weights, 0))

    def match(self, glance: Glance) -> tuple[Match, Match]:
        """The best place near the middle of the view, and the best other one."""
        weights = arrays(self._file)
        cells = self._attend(0, glance.cells, self._first[0], blocks=(1, 2))
        by_first = layers.pointwise(cells, weights["first_head"], NO_FLOOR)
        cells = self._attend(1, cells, self._recent, blocks=(3,))
        cells = self._attend(2, cells, self._first[1], blocks=(4, 5))
        outputs = layers.pointwise(cells, weights["head"], NO_FLOOR)
        near, other = (_match_at(glance, *peak) for peak in _peaks(outputs, by_first).tolist())
        return near, other

    def remember(self, glance: Glance, box: Box) -> None:
        """Make this the recent view, with the target in `box`."""
        self._recent = self._memory(1, glance, box)

    def _attend(self, index: int, cells: Floats, memory: Memory, blocks: tuple[int, ...]) -> Floats:
        weights, name = arrays(self._file), f"attentions.{index}."
        cells = layers.attend(cells, weights[name + "query"], *memory, weights[name + "merge"])
        for number in blocks:
            cells = layers.block(cells, weights, number)
        return cells

    def _memory(self, index: int, glance: Glance, box: Box) -> Memory:
        weights, name = arrays(self._file), f"attentions.{index}."
        keys = layers.pointwise(glance.cells, weights[name + "key"], NO_FLOOR)
        values = layers.pointwise(glance.cells, weights[name + "value"], NO_FLOOR)
        left, top, right, bottom = _turned(edges_of(box, glance.box), -glance.quarters)
        place = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
        labelling = weights[name + "label"], weights[name + "sinks"]
        return _memorise(keys, values, *labelling, *place)


def _turned(edges: Edges, quarters: int) -> Edges:
    for _ in range(quarters % 4):
        edges = edges[1], -edges[2], edges[3], -edges[0]
    return edges


def _match_at(glance: Glance, score: float, first_score: float, *numbers: float) -> Match:
    edges = _turned((numbers[0], numbers[1], numbers[2], numbers[3]), glance.quarters)
    errors = (numbers[4:] * 2)[glance.quarters :][:4]
    return Match(box_within(glance.box, edges), errors, score, first_score)


@kernel
def _memorise(
    keys: Floats,
    values: Floats,
    label: Floats,
    sinks: Floats,
    x: float,
    y: float,
    w: float,
    h: float,
) -> Memory:
    """The cells' keys and values as layers, with each value labelled by its place in the box."""
    count = CELLS * CELLS + sinks.shape[1]
    key_layer = np.zeros((KEY + 1, count), np.float32)
    value_layer = np.zeros((count + 1, KEY), np.float32)
    labels, scale = np.empty(LABELS, np.float32), np.float32(KEY**-0.5)
    for cell in range(CELLS * CELLS):
        i, j = cell // CELLS, cell % CELLS
        across, down = ((j + 0.5) * 3 / CELLS - 1.5 - x) / w, ((i + 0.5) * 3 / CELLS - 1.5 - y) / h
        labels[0], labels[1] = 2 * min(max(across, -1.0), 1.0), 2 * min(max(down, -1.0), 1.0)
        labels[2] = min(max(2.5 - 4 * abs(across), 0.0), 1.0)
        labels[3] = min(max(2.5 - 4 * abs(down), 0.0), 1.0)
        inside = labels[2] * labels[3]
        labels[4], labels[5], labels[6] = 4 * across * inside, 4 * down * inside, 2 * inside
        labels[7] = max(2 - 4 * math.sqrt(across**2 + down**2), 0.0)
        for k in range(KEY):
            value = values[i, j, k]
            for n in range(LABELS):
                value += labels[n] * label[n, k]
            value_layer[cell, k] = value
        for k in range(KEY):
            key_layer[k, cell] = keys[i, j, k] * scale
    for sink in range(sinks.shape[1]):
        for k in range(KEY):
            key_layer[k, CELLS * CELLS + sink] = sinks[0, sink, k] * scale
            value_layer[CELLS * CELLS + sink, k] = sinks[1, sink, k]
    return key_layer, value_layer


@kernel
def _peaks(outputs: Floats, by_first: Floats) -> Floats:
    """Two rows of both scores, four edges and their errors: near the middle, and elsewhere."""
    peaks = np.zeros((2, 10), np.float32)
    near_row = near_column = 0
    for which in range(2):
        best, row, column = -np.inf, 0, 0
        for i in range(CELLS):
            for j in range(CELLS):
                off = max(abs(i + 0.5 - CELLS / 2), abs(j + 0.5 - CELLS / 2)) * 3 / CELLS
                apart = max(abs(i - near_row), abs(j - near_column))
                allowed = off < NEAR if which == 0 else off > NEAR and apart > 1
                if allowed and outputs[i, j, 0] > best:
                    best, row, column = outputs[i, j, 0], i, j
        peak, summed = peaks[which], 0.0
        peak[0], peak[1] = best, -np.inf
        for i in range(max(row - 1, 0), min(row + 2, CELLS)):
            for j in range(max(column - 1, 0), min(column + 2, CELLS)):
                weight = 1 / (1 + math.exp(-min(outputs[i, j, 0], best))) + 1e-12
                summed += weight
                peak[1] = max(peak[1], by_first[i, j, 0] - 3)
                for edge in range(4):
                    place = ((i if edge & 1 else j) + 0.5) * 3 / CELLS - 2 + edge // 2
                    peak[2 + edge] += weight * (place + outputs[i, j, 1 + edge] / 2)
                    peak[6 + edge] += weight * math.exp(outputs[i, j, 5 + edge] - 2.5)
        for k in range(2, 10):
            peak[k] /= summed
        near_row, near_column = row, column
    return peaks
