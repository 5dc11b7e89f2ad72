"""A detector's boxes in MOTChallenge's det.txt: frame, id, x, y, w, h and score, counted from 1."""

from array import array
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.errors import InputError
from tracker.limits import MAX_ANNOTATED_FRAME
from tracker.video.annotations.table import Table


class Detections:
    """Frames and pixels count from 0 here."""

    def __init__(self, path: Path) -> None:
        self.path = path
        table, values = Table(path), array("d")
        for count, (line, cells) in enumerate(table.lines()):
            if not count and table.number(cells[0], line) is None:
                continue  # headings
            row = [*table.numbers(cells[:7], line), 1.0][:7]
            if len(row) < 7 or not np.isfinite(row).all() or min(row[4:6]) < 0:
                raise table.error(line, "is not a detection: frame, id, x, y, w, h and score")
            if not (row[0].is_integer() and 1 <= row[0] <= MAX_ANNOTATED_FRAME):
                raise table.error(line, f"has the frame {row[0]:g}, but MOT's count 1, 2, 3")
            values.extend(row)
        if not values:
            raise InputError(f"{path} holds no detections.")
        rows = np.reshape(values, (-1, 7)) - (1, 0, 1, 1, 0, 0, 0)
        rows = rows[rows[:, 0].argsort(kind="stable")]
        frames, starts = np.unique(rows[:, 0].astype(int), return_index=True)
        # A detector that gives no scores writes the same, often -1, in every row.
        boxes = rows[:, 2:6] if len(set(rows[:, 6])) == 1 and rows[0, 6] <= 0 else rows[:, 2:]
        self._boxes = dict(zip(frames.tolist(), np.split(boxes, starts[1:]), strict=True))
        self.first, self.last, self.count = int(frames[0]), int(frames[-1]), len(rows)
        gaps = np.diff(frames)
        is_regular = len(gaps) and np.gcd.reduce(gaps) == np.median(gaps)
        self._interval = int(gaps.min()) if is_regular else None

    def on(self, frame: int) -> NDArray[np.float64] | None:
        """None if the detector did not run. If it ran at a steady interval, it ran on all those."""
        if frame in self._boxes:
            return self._boxes[frame]
        ran = self._interval and (frame - self.first) % self._interval == 0
        return np.empty((0, 4)) if ran else None
