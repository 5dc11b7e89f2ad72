"""Where in the whole picture to look next for a missing target.

One wide scan fits in a frame's time, so places take turns. A place comes first if it has changed
since it was last scanned, has the target's colours, is near where the target was, or has waited
long. All of this is kept on a thumbnail.
"""

import math

import cv2
import numpy as np

from tracker.tracking.base import Image
from tracker.tracking.particles import LOG_SIZE, Poses, X, Y, box_of
from tracker.tracking.sparse.colour import ColourModel
from tracker.tracking.sparse.doubt import sizes_apart
from tracker.tracking.sparse.pixels import difference
from tracker.tracking.sparse.sharing import once_a_frame
from tracker.tracking.sparse.spectra import Reals

THUMBNAIL_PIXELS = 160 * 120
SMALLEST_JUDGED = 3  # thumbnail pixels
REMEMBER_EVERY = 10  # frames
LEAST_PROMISE = 0.02  # beside 1 for a complete change to the target's colours


class Search:
    def __init__(self, frame: Image, first: Poses, scan_context: float) -> None:
        self._scan_context = scan_context
        height, width = frame.shape[:2]
        shrink = min(math.sqrt(THUMBNAIL_PIXELS / (width * height)), 1)
        self._size = max(round(width * shrink), 1), max(round(height * shrink), 1)
        self._scale = self._size[0] / width, self._size[1] / height
        self._sightings = 0
        self.remember(frame, first)

    def remember(self, frame: Image, pose: Poses) -> None:
        """Note how the picture looks while the target is in sight."""
        self._sightings += 1
        if self._sightings % REMEMBER_EVERY != 1:
            return
        self._with_target, self._target = _thumbnail(frame, self._size), pose
        self._seen = self._with_target.copy()
        self._waited = np.zeros(self._seen.shape[:2], np.float32)

    def change_at(self, frame: Image, pose: Poses) -> float:
        """How unlike a place is to what stood there while the target was seen elsewhere."""
        if sizes_apart(pose, self._target) < 1:
            return math.inf
        x, y, w, h = np.multiply(box_of(pose), self._scale * 2).round().astype(int).tolist()
        area = np.s_[max(y, 0) : max(y + h, 0), max(x, 0) : max(x + w, 0)]
        then = self._with_target[area]
        if min(then.shape[:2]) < SMALLEST_JUDGED:
            return math.inf
        return difference(
            _thumbnail(frame, self._size)[area].astype(np.float32), then.astype(np.float32)
        )

    def next_place(self, frame: Image, last: Poses, colour_model: ColourModel) -> Poses:
        thumbnail = _thumbnail(frame, self._size)
        size = max(math.exp(last[LOG_SIZE]) * self._scale[0], 1)
        change = cv2.cvtColor(cv2.absdiff(thumbnail, self._seen), cv2.COLOR_BGR2GRAY)
        promise = np.minimum(change * np.float32(1 / 32), 1) * (
            colour_model.likelihoods(thumbnail) + 0.1
        )
        self._waited += 1
        priority = (cv2.blur(promise, (round(size), round(size))) + LEAST_PROMISE) * self._waited
        _, _, _, (column, row) = cv2.minMaxLoc(priority * self._nearness(last, size))

        reach = math.ceil(size * self._scan_context * 0.4)
        area = np.s_[
            max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1
        ]
        self._seen[area], self._waited[area] = thumbnail[area], 0
        place = last.copy()
        place[X], place[Y] = (column + 0.5) / self._scale[0], (row + 0.5) / self._scale[1]
        return place

    def _nearness(self, last: Poses, size: float) -> Reals:
        x = np.arange(self._size[0], dtype=np.float32) - np.float32(last[X] * self._scale[0])
        y = np.arange(self._size[1], dtype=np.float32) - np.float32(last[Y] * self._scale[1])
        return 0.3 + 1 / (1 + (x * x + (y * y)[:, None]) / (6 * size) ** 2)


@once_a_frame
def _thumbnail(frame: Image, size: tuple[int, int]) -> Image:
    # Bilinear shrinking reads four pixels for each that it writes, however large the frame.
    small = cv2.resize(frame, size, interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.cvtColor(small, cv2.COLOR_GRAY2BGR) if small.ndim == 2 else small)
