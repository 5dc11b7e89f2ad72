"""Where in the whole picture to scan next, for a missing target or for rivals.

One wide scan fits in a frame's time, so places take turns. A place comes first if it has changed
since it was last scanned, has the target's colours, is near where the target is expected, or has
waited long. All of this is kept on a thumbnail.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from tracker.tracking.base import Image
from tracker.tracking.particles import LOG_SIZE, Poses, X, Y
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.proposals.colour import ColourModel
from tracker.tracking.sparse.scene import thumbnail


class Search:
    def __init__(self, frame: Image, parameters: Parameters) -> None:
        self._parameters, self._scanned = parameters, thumbnail(frame).copy()
        self._waited = np.ones(self._scanned.shape[:2], np.float32)

    def next_place(
        self,
        frame: Image,
        expected: Poses,
        colours: ColourModel,
        edge_band: float,
        scanned: Sequence[Poses],
    ) -> Poses:
        """No further from an edge than `edge_band` of the picture's shorter side."""
        p, small = self._parameters, thumbnail(frame)
        x, y, size = self._on_thumbnail(frame, expected)
        change = cv2.cvtColor(cv2.absdiff(small, self._scanned), cv2.COLOR_BGR2GRAY)
        changed = np.minimum(change * np.float32(1 / p.clear_change), 1) + p.least_promise
        promise = changed * (colours.likelihoods(small) + p.least_promise)
        priority = cv2.blur(promise, (round(size), round(size))) * self._waited
        rows, columns = np.ogrid[: small.shape[0], : small.shape[1]]
        across, down = (columns - x).astype(np.float32), (rows - y).astype(np.float32)
        distances = (across**2 + down**2) / np.float32(p.search_reach * size) ** 2
        priority *= p.least_promise + 1 / (1 + distances)
        for each in scanned:
            priority[self._area(frame, each)] = 0
        band = round(max(edge_band * min(priority.shape), 2 * size))
        priority[band:-band, band:-band] = 0
        _, _, _, (column, row) = cv2.minMaxLoc(priority)
        place = expected.copy()
        place[X] = (column + 0.5) * frame.shape[1] / small.shape[1]
        place[Y] = (row + 0.5) * len(frame) / len(small)
        return place

    def update(self, frame: Image, scanned: Poses) -> None:
        area = self._area(frame, scanned)
        self._waited += 1
        self._scanned[area], self._waited[area] = thumbnail(frame)[area], 0

    def _area(self, frame: Image, scanned: Poses) -> tuple[slice, ...]:
        x, y, size = self._on_thumbnail(frame, scanned)
        reach = size * (self._parameters.scan_context - 1) / 2
        return tuple(slice(max(int(at - reach), 0), max(int(at + reach) + 1, 0)) for at in (y, x))

    def _on_thumbnail(self, frame: Image, pose: Poses) -> tuple[float, float, float]:
        across, down = self._scanned.shape[1] / frame.shape[1], len(self._scanned) / len(frame)
        return pose[X] * across, pose[Y] * down, max(math.exp(pose[LOG_SIZE]) * down, 1)
