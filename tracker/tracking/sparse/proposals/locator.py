"""Where the target probably is, by the correlation filter, the colours and movement."""

from typing import NamedTuple

import cv2
import numpy as np

from tracker.kernels.jit import inline, kernel
from tracker.kernels.simd import WIDE, load_wide, spread_wide, total
from tracker.tracking.base import Floats, Image
from tracker.tracking.particles import Poses
from tracker.tracking.sparse.appearance.features import describe, principal_basis, project
from tracker.tracking.sparse.appearance.grid import CORE, Grid
from tracker.tracking.sparse.appearance.views import View
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.proposals.colour import ColourModel
from tracker.tracking.sparse.proposals.correlation import CorrelationFilter
from tracker.tracking.sparse.proposals.movement import Moved, Movement

RECENTRE_BEYOND = 4.5  # cells; further out, the taper has dimmed and shifted the peak
SCANNED_PEAKS = 4


class Response(NamedTuple):
    """What was measured at a place. More is better in each."""

    peak: float  # the filter's answer
    colour: float  # the match with the target's colour histogram
    first_core: float  # the correlation of its middle with the first view's


class Located(NamedTuple):
    view: View
    pose: Poses
    response: Response
    moved: Moved | None


class Locator:
    def __init__(self, frame: Image, pose: Poses, parameters: Parameters) -> None:
        self._parameters = parameters
        self.grid = Grid(pose, parameters)
        self.filter = CorrelationFilter(self.grid, parameters)
        self.colours = ColourModel(self.grid, parameters)
        crop = self.grid.crop(frame, pose, self.grid.window)
        self.movement = Movement(self.grid, crop, pose, parameters)
        self._basis = principal_basis(describe(crop)[0], self.filter.window)
        self._first = self._view_of(crop, pose).features
        self._half_core = CORE * self.grid.target_columns / 2, CORE * self.grid.target_rows / 2

    def view(self, frame: Image, pose: Poses) -> View:
        return self._view_of(self.grid.crop(frame, pose, self.grid.window), pose)

    def _view_of(self, crop: Floats, pose: Poses) -> View:
        descriptors, colours = describe(crop)
        features = project(descriptors, self._basis)
        return View(pose, features, colours, self.filter.spectrum(features))

    def locate(
        self,
        frame: Image,
        pose: Poses,
        usual_peak: float,
        shift_cost: float,
        with_movement: bool = False,
    ) -> Located:
        """The best place near `pose`, from close by."""
        p, moved = self._parameters, None
        cost = shift_cost / self.grid.side**2
        for _ in range(2):
            crop = self.grid.crop(frame, pose, self.grid.window)
            view = self._view_of(crop, pose)
            response, cells = self.filter.respond(view.spectrum), self.colours.cells(view.colours)
            support = self.grid.boxed(cells, p.ring_weight)
            if with_movement:
                is_weak = response.max() < p.weak_peak * usual_peak
                moved = self.movement.measure(crop, pose, cells, is_weak)
                if moved.amounts is not None:
                    support += moved.amounts * np.float32(moved.weight)
            weights = p.colour_weight * usual_peak, cost * usual_peak
            columns, rows, peak = _best_place(response, support, *weights)
            pose = self.grid.moved(pose, columns, rows)
            if abs(complex(columns, rows)) <= RECENTRE_BEYOND:
                break
        core = _likeness(view.features, self._first, columns, rows, self._half_core)
        colour = self.colours.match(view.colours, columns, rows)
        return Located(view, pose, Response(peak, colour, core), moved)

    def relocate(self, frame: Image, pose: Poses, usual_peak: float) -> Poses | None:
        """The best place, if it lies within a few cells of `pose` and its peak is as usual."""
        p = self._parameters
        response, support = self._maps(frame, pose, p.calm_context)
        columns, rows, peak = _best_place(response, support, p.colour_weight * usual_peak, 0.0)
        is_inside = max(abs(columns), abs(rows)) < min(response.shape) // 2 - 1.25
        is_usual = peak >= p.calm_peak * usual_peak
        return self.grid.moved(pose, columns, rows) if is_inside and is_usual else None

    def _maps(self, frame: Image, pose: Poses, context: float) -> tuple[Floats, Floats]:
        """The filter's answers and the colours' support, with this much background round `pose`."""
        descriptors, colours = describe(self.grid.crop(frame, pose, self.grid.shape_with(context)))
        response = self.filter.scan(project(descriptors, self._basis))
        return response, self.grid.boxed(self.colours.cells(colours), self._parameters.ring_weight)

    def scan(self, frame: Image, pose: Poses, usual_peak: float) -> list[tuple[Poses, float]]:
        """The best few places in a wide area around `pose`, and the filter's answers there."""
        (response, support), peaks = self._maps(frame, pose, self._parameters.scan_context), []
        for _ in range(SCANNED_PEAKS):
            # Colour counts less than near the target, as a wide area has colours never met before.
            columns, rows, peak = _best_place(response, support, usual_peak, 0.0)
            peaks.append((self.grid.moved(pose, columns, rows), peak))
            at = round(columns) + response.shape[1] // 2, round(rows) + response.shape[0] // 2
            cv2.circle(response, at, round(self.grid.side / 2), (-1.0,), cv2.FILLED)
        return peaks

    def learn(self, view: View, pose: Poses, trust: float) -> None:
        offset = self.grid.offset(view.pose, pose)
        self.filter.learn(view.spectrum, *offset, trust)
        self.colours.learn(view.colours, *offset, trust)


@inline
def _vertex(before: float, at: float, after: float) -> float:
    """Where the parabola through three neighbours peaks."""
    return min(max(0.5 * (before - after) / min(before - 2 * at + after, -1e-9), -0.5), 0.5)


@kernel
def _best_place(
    response: Floats, colour: Floats, colour_weight: float, shift_cost: float
) -> tuple[float, float, float]:
    """Columns and rows from the middle of the maps to the top of their sum; the response there."""
    rows, columns = response.shape
    top, left = colour.shape[0] // 2 - rows // 2, colour.shape[1] // 2 - columns // 2
    merged = np.empty((rows, columns), np.float32)
    for i in range(rows):
        for j in range(columns):
            merged[i, j] = response[i, j] + np.float32(colour_weight) * colour[top + i, left + j]
    row, column = rows // 2, columns // 2
    best = merged[row, column] + 1e-6  # on a blank wall, stay put
    for i in range(1, rows - 1):
        for j in range(1, columns - 1):
            value = merged[i, j] - shift_cost * ((i - rows // 2) ** 2 + (j - columns // 2) ** 2)
            if value > best:
                row, column, best = i, j, value
    x = _vertex(merged[row, column - 1], merged[row, column], merged[row, column + 1])
    y = _vertex(merged[row - 1, column], merged[row, column], merged[row + 1, column])
    return column - columns // 2 + x, row - rows // 2 + y, response[row, column]


@kernel
def _likeness(
    features: Floats, first: Floats, columns: float, rows: float, half_core: tuple[float, float]
) -> float:
    """The correlation of a place's core with the first view's."""
    height, width, _ = first.shape
    right, down = int(np.floor(columns + 0.5)), int(np.floor(rows + 0.5))
    both = old = new = spread_wide(1e-3 / WIDE)
    for i in range(max(-down, 0), min(height - down, height)):
        for j in range(max(-right, 0), min(width - right, width)):
            if abs(j - (width - 1) / 2) < half_core[0] and abs(i - (height - 1) / 2) < half_core[1]:
                then = load_wide(first, (i * width + j) * WIDE)
                now = load_wide(features, ((i + down) * width + j + right) * WIDE)
                both, old, new = both + then * now, old + then * then, new + now * now
    return float(total(both) / np.sqrt(total(old) * total(new)))
