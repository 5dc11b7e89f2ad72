"""From what the network says at each cell to a few distinct objects."""

import math

import numpy as np

from tracker.kernels.jit import inline, kernel
from tracker.tracking.base import Floats
from tracker.tracking.sparse.networks.layers import CELLS

# A cell's outputs. SAME is the log-odds that the thing there is the target, if it is of its kind.
SIMILAR, SAME, VISIBLE, EDGES, ERRORS, OUTPUTS = 0, 1, 2, 3, 7, 11
FIRST_SIMILAR, FIRST_SAME = OUTPUTS, OUTPUTS + 1  # in a peak's row, after the outputs
SPAN = 3  # of a view, in box sides
MOST_PEAKS = 6
NEAR = 0.42  # box sides along each axis, within which a cell counts as near the middle
LEAST_SIMILAR = -2.0  # log-odds, for a peak
SAME_OBJECT = 0.5  # the overlap above which two cells' boxes are round one object


@kernel
def find_peaks(outputs: Floats, by_first: Floats) -> Floats:
    """A row for each object: the best one near the middle, then the other peaks from the best on.

    Cells that offer nearly the same box vote on it. The edges are in box sides from the view's
    centre.
    """
    cells = np.empty((CELLS * CELLS, OUTPUTS + 2), np.float32)
    best = CELLS * (CELLS + 1) // 2
    for cell in range(len(cells)):
        i, j = cell // CELLS, cell % CELLS
        x, y = (j + 0.5 - CELLS / 2) * SPAN / CELLS, (i + 0.5 - CELLS / 2) * SPAN / CELLS
        for k in range(OUTPUTS):
            cells[cell, k] = outputs[i, j, k]
        cells[cell, FIRST_SIMILAR], cells[cell, FIRST_SAME] = by_first[i, j, 0], by_first[i, j, 1]
        for k in range(4):
            cells[cell, EDGES + k] += y if k & 1 else x
        is_better = outputs[i, j, SIMILAR] > outputs[best // CELLS, best % CELLS, SIMILAR]
        if max(abs(x), abs(y)) < NEAR and is_better:
            best = cell
    peaks, count = np.zeros((MOST_PEAKS, OUTPUTS + 2), np.float32), 0
    is_taken = np.zeros(len(cells), np.bool_)
    while best >= 0 and count < MOST_PEAKS:
        centre, peak, votes = best, peaks[count], 0.0
        best, highest, similar, first_similar = -1, LEAST_SIMILAR, -np.inf, -np.inf
        for cell in range(len(cells)):
            if is_taken[cell]:
                continue
            apart = max(abs(cell // CELLS - centre // CELLS), abs(cell % CELLS - centre % CELLS))
            if apart > 1 and cells[cell, SIMILAR] < LEAST_SIMILAR:
                continue
            overlap = 1.0 if cell == centre else _overlap(cells, cell, centre)
            is_taken[cell] = overlap > SAME_OBJECT
            if is_taken[cell] and apart <= 1:
                similar = max(similar, cells[cell, SIMILAR])
                first_similar = max(first_similar, cells[cell, FIRST_SIMILAR])
                vote = (overlap - SAME_OBJECT) / (1 + math.exp(min(-cells[cell, SIMILAR], 50)))
                votes += vote
                for k in range(len(peak)):
                    peak[k] += vote * cells[cell, k]
            elif not is_taken[cell] and cells[cell, SIMILAR] > highest:
                best, highest = cell, cells[cell, SIMILAR]
        for k in range(len(peak)):
            peak[k] /= votes
        peak[SIMILAR], peak[FIRST_SIMILAR] = similar, first_similar
        count += 1
    return peaks[:count]


@inline
def _overlap(cells: Floats, a: int, b: int) -> float:
    shared = first = second = 1.0
    for low in range(EDGES, EDGES + 2):
        reach = min(cells[a, low + 2], cells[b, low + 2]) - max(cells[a, low], cells[b, low])
        shared *= max(reach, 0)
        first *= cells[a, low + 2] - cells[a, low]
        second *= cells[b, low + 2] - cells[b, low]
    return shared / max(first + second - shared, 1e-6)
