"""Where targets spend their time: the numbers of a heat map."""

from dataclasses import dataclass

import cv2
import numpy as np

from tracker.project.clock import Array
from tracker.project.measures.measurement import Measurement

_CELLS = 160  # along the picture's longer side
_BLUR_CELLS = 1.5
_FULL_HEAT = 99.5  # a percentile of the visited cells, so that one resting place hides no others


@dataclass(frozen=True, eq=False)
class Occupancy:
    values: Array  # (rows, columns) of square cells, from the picture's top-left corner
    unit: str  # "s", or "frames" where there are no times
    cell_px: float

    @property
    def full(self) -> float:
        """The value that is drawn hottest."""
        visited = self.values[self.values > 0]
        return float(np.percentile(visited, _FULL_HEAT)) if len(visited) else 1.0


def occupancy(measurement: Measurement, size: tuple[int, int]) -> Occupancy:
    """The time in each cell over the chosen range, lightly blurred. Gaps count for nothing."""
    cell_px, choices = max(size) / _CELLS, measurement.choices
    columns, rows = np.ceil(np.round(np.divide(size, cell_px), 6)).astype(int).tolist()
    values, unit = np.zeros(rows * columns), "s"
    for name in measurement.tracks:
        body = measurement.body(name)
        frames = measurement.series("x", name).known(choices.first, choices.last)
        steps = np.where(body.clock.joined(frames), np.diff(body.clock.times[frames], prepend=0), 0)
        steps[:1] = 0
        weights = (steps + np.roll(steps, -1)) / 2
        if np.isnan(weights).any():
            weights, unit = np.ones(len(frames)), "frames"
        x, y = np.floor(body.pixels[frames] / cell_px).T
        shown = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
        values += np.bincount((y * columns + x)[shown].astype(int), weights[shown], len(values))
    blurred = cv2.GaussianBlur(
        values.reshape(rows, columns), (0, 0), _BLUR_CELLS, borderType=cv2.BORDER_REFLECT
    )
    return Occupancy(np.asarray(blurred, np.float64), unit, cell_px)
