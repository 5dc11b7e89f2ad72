"""What has changed in the picture since the target was seen.

This tells a cut from a motion, and a target that has come back from what stood there all along.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from tracker.boxes import overlap
from tracker.estimate import Box
from tracker.kernels.jit import kernel
from tracker.tracking.base import Floats, Image
from tracker.tracking.particles import Poses, box_of
from tracker.tracking.sparse.appearance.grid import picture_of
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.pixels import difference, sample
from tracker.tracking.sparse.sharing import once_a_frame

SUMMARY_SHAPE = 12, 16
THUMBNAIL_PIXELS = 160 * 120
NOISE = 3  # grey levels


class SceneChange(NamedTuple):
    summary: Floats  # the frame in a few points
    cut: float  # from 0 to about 1: how unlike it is to the scene that held the target
    usual_cut: float  # the same from one frame to the next, as a rule
    still_for: int  # frames for which the last known place has looked as it did without the target
    stirred_for: int  # frames since then
    is_cut: bool = False  # whether `cut` is far above the usual one


class SceneMemory:
    def __init__(self, frame: Image, pose: Poses, parameters: Parameters) -> None:
        self._parameters, self._sightings = parameters, 0
        self._latest = SceneChange(_summary(frame), 0.0, parameters.first_cut, 0, 0)
        self._last_seen = pose
        self._missing: Floats | None = None  # the last known place, as it was without the target
        self.update(frame, self._latest, pose, True)

    def compare(self, frame: Image) -> SceneChange:
        before, summary = self._latest, _summary(frame)
        cut, still_for, stirred_for = _unlikeness(summary, before.summary), 0, 0
        if self._missing is not None:
            cut = min(max(cut, before.cut), _unlikeness(summary, self._with_target))
            change = difference(_place(frame, self._last_seen), self._missing)
            is_still = change < self._parameters.still_cover
            still_for = before.still_for + is_still
            stirred_for = 0 if is_still else before.stirred_for + 1
        p = self._parameters
        is_cut = cut > min(p.least_cut + 3 * before.usual_cut, p.sure_cut)
        # On a plain ground, a few things that move undo the correlation too.
        is_cut = is_cut and bool(np.median(abs(summary - self._with_target)) > NOISE)
        return SceneChange(summary, cut, before.usual_cut, still_for, stirred_for, is_cut)

    def change_since_seen(self, frame: Image, box: Box) -> float:
        """How unlike a place is to what stood there while the target was seen elsewhere."""
        if overlap(box, self._remembered_box):
            return math.inf
        return _change_in(frame, self._remembered, box)

    def update(self, frame: Image, change: SceneChange, pose: Poses, is_seen: bool) -> None:
        if not is_seen:
            self._latest = change
            if self._missing is None:
                self._missing = _place(frame, self._last_seen)
            return
        every = self._parameters.remember_every
        if self._sightings % every == 0:
            self._remembered, self._remembered_box = thumbnail(frame), box_of(pose)
        self._sightings += 1
        usual = change.usual_cut + (change.cut - change.usual_cut) / min(self._sightings + 1, every)
        self._latest = SceneChange(change.summary, 0.0, usual, 0, 0)
        self._with_target, self._last_seen, self._missing = change.summary, pose, None


@once_a_frame
def thumbnail(frame: Image) -> Image:
    height, width = frame.shape[:2]
    shrink = min(math.sqrt(THUMBNAIL_PIXELS / (width * height)), 1)
    planes = _whole(frame, max(round(height * shrink), 1), max(round(width * shrink), 16))
    return np.asarray(cv2.convertScaleAbs(cv2.merge(list(planes))), np.uint8)


@once_a_frame
def _summary(frame: Image) -> Floats:
    return _whole(frame, *SUMMARY_SHAPE)


def _whole(frame: Image, rows: int, columns: int) -> Floats:
    height, width = frame.shape[:2]
    axes = width / columns, 0.0, 0.0, height / rows
    return sample(frame, width / 2, height / 2, axes, rows, columns)


def _place(frame: Image, pose: Poses) -> Floats:
    return picture_of(frame, pose, 1.0, 16, 16)


def _change_in(frame: Image, then: Image, box: Box) -> float:
    (x, y, w, h), scale = box, len(then) / len(frame)
    columns = slice(max(int(x * scale), 0), max(math.ceil((x + w) * scale), 0))
    area = slice(max(int(y * scale), 0), max(math.ceil((y + h) * scale), 0)), columns
    if not then[area].size:
        return math.inf
    return difference(*(each[area].astype(np.float32) for each in (thumbnail(frame), then)))


@kernel
def _unlikeness(first: Floats, second: Floats) -> float:
    """One less the correlation, which a change of light leaves alone. Noise counts as shared."""
    a, b = first.reshape(-1), second.reshape(-1)
    mean_a, mean_b = np.float32(a.sum() / len(a)), np.float32(b.sum() / len(b))
    aa = ab = bb = np.float32(NOISE**2 * len(a))
    for i in range(len(a)):
        x, y = a[i] - mean_a, b[i] - mean_b
        aa, ab, bb = aa + x * x, ab + x * y, bb + y * y
    return 1 - max(float(ab) / math.sqrt(float(aa) * float(bb)), 0.0)
