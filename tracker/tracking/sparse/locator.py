"""Where the target probably is: the filter, the colours and movement, applied to a frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from tracker.kernels.jit import inline, kernel
from tracker.kernels.simd import WIDE, load_wide, spread_wide, total
from tracker.tracking.base import Floats, Image
from tracker.tracking.particles import Poses
from tracker.tracking.sparse.colour import ColourModel
from tracker.tracking.sparse.features import Colours, describe, principal_basis, project
from tracker.tracking.sparse.grid import CORE, Grid
from tracker.tracking.sparse.movement import Movement
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.proposal import Proposal

RECENTRE_BEYOND = 4.5  # cells; further out, the taper has dimmed and shifted the peak
PINNED_COST = 40  # for a shift of one target size, where the place has been decided already
PEAK_RADIUS = 3  # cells
SCENERY = 1.2  # of the box's sides; beyond it there is nothing of the target
Located = tuple[float, float, float, float, float]  # the first five of `Looks`


@dataclass(slots=True)
class View:
    """A frame's neighbourhood of one pose, in cells."""

    pose: Poses
    features: Floats
    colours: Colours
    spectrum: Floats


class Locator:
    def __init__(self, frame: Image, pose: Poses, parameters: Parameters) -> None:
        self._parameters = parameters
        self.grid = Grid(pose, parameters)
        self.proposal = Proposal(self.grid, parameters)
        self.colour_model = ColourModel(self.grid, parameters)
        crop = self.grid.crop(frame, pose, self.grid.window)
        self.movement = Movement(self.grid, crop, pose, parameters)
        descriptors, _ = describe(crop)
        self._basis = principal_basis(descriptors, self.proposal.window)
        self._first = self._view_of(crop, pose).features
        self._half_sides = self.grid.target_columns / 2, self.grid.target_rows / 2

    def view(self, frame: Image, pose: Poses) -> View:
        return self._view_of(self.grid.crop(frame, pose, self.grid.window), pose)

    def _view_of(self, crop: Floats, pose: Poses) -> View:
        descriptors, colours = describe(crop)
        features = project(descriptors, self._basis)
        return View(pose, features, colours, self.proposal.spectrum(features))

    def look(
        self, frame: Image, pose: Poses, usual_peak: float, pinned: bool, is_first: bool
    ) -> tuple[View, Poses, Located]:
        """The best place near `pose`, from close by, with what was measured there.

        Movement is watched in each frame's first look alone.
        """
        cost = (PINNED_COST if pinned else self._parameters.shift_cost) / self.grid.side**2
        weights = self._parameters.colour_weight * usual_peak, cost * usual_peak
        for _ in range(2):
            crop = self.grid.crop(frame, pose, self.grid.window)
            view = self._view_of(crop, pose)
            response = self.proposal.respond(view.spectrum)
            cells = self.colour_model.cells(view.colours)
            colour = self.grid.boxed(cells, self._parameters.ring_weight)
            if is_first:
                is_weak = response.max() < self._parameters.watch_weak_peak * usual_peak
                colour += self.movement.watch(crop, pose, cells, is_weak)
            columns, rows, peak = _best_place(response, colour, *weights)
            pose = self.grid.moved(pose, columns, rows)
            if abs(complex(columns, rows)) <= RECENTRE_BEYOND:
                break
        if is_first:
            self.movement.end_frame()
        core, ring = _likeness(view.features, self._first, columns, rows, self._half_sides)
        colours = self.colour_model.match(view.colours, columns, rows)
        return view, pose, (peak, *colours, core, core - ring)

    def scan(
        self, frame: Image, pose: Poses, usual_peak: float, known: Poses
    ) -> tuple[Poses, float]:
        """The best place but `known` in a wide area around `pose`, and the filter's answer."""
        crop = self.grid.crop(frame, pose, self.grid.shape_with(self._parameters.scan_context))
        descriptors, colours = describe(crop)
        response = self.proposal.scan(project(descriptors, self._basis))
        columns, rows = self.grid.offset(pose, known)
        at = round(columns) + response.shape[1] // 2, round(rows) + response.shape[0] // 2
        cv2.circle(response, at, PEAK_RADIUS, (-1.0,), cv2.FILLED)
        colour = self.grid.boxed(self.colour_model.cells(colours), self._parameters.ring_weight)
        weight = self._parameters.scan_colour_weight * usual_peak
        columns, rows, peak = _best_place(response, colour, weight, 0.0)
        return self.grid.moved(pose, columns, rows), peak

    def learn(self, view: View, pose: Poses, trust: float) -> None:
        offset = self.grid.offset(view.pose, pose)
        self.proposal.learn(view.spectrum, *offset, trust)
        self.colour_model.learn(view.colours, *offset, trust)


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
    features: Floats, first: Floats, columns: float, rows: float, half_sides: tuple[float, float]
) -> tuple[float, float]:
    """The correlations with the first view of a place's core, and of the scenery round it."""
    height, width, _ = first.shape
    right, down = int(np.floor(columns + 0.5)), int(np.floor(rows + 0.5))
    sums = np.full((2, 3), 1e-3)
    for i in range(max(-down, 0), min(height - down, height)):
        for part in range(2):
            both = old = new = spread_wide(0)
            for j in range(max(-right, 0), min(width - right, width)):
                across, along = abs(j - (width - 1) / 2), abs(i - (height - 1) / 2)
                is_core = across < CORE * half_sides[0] and along < CORE * half_sides[1]
                is_ring = across > SCENERY * half_sides[0] or along > SCENERY * half_sides[1]
                if is_ring if part else is_core:
                    then = load_wide(first, (i * width + j) * WIDE)
                    now = load_wide(features, ((i + down) * width + j + right) * WIDE)
                    both, old, new = both + then * now, old + then * then, new + now * now
            for k, summed in enumerate((both, old, new)):
                sums[part, k] += total(summed)
    core, ring = sums[0], sums[1]
    return core[0] / np.sqrt(core[1] * core[2]), ring[0] / np.sqrt(ring[1] * ring[2])
