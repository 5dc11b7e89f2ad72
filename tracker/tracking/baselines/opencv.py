"""OpenCV's CSRT and KCF, with their default settings, behind our interface."""

from typing import ClassVar

import cv2

from tracker.errors import InputError
from tracker.estimate import Box, Estimate, State
from tracker.tracking.base import Image, Tracker
from tracker.tracking.settings import Settings

# OpenCV fails an assertion on smaller or thinner boxes.
MIN_SIDE = 4
MAX_ASPECT = 20


class _OpenCvTracker(Tracker[Settings]):
    """OpenCV follows a whole-pixel box inside the picture; the user's box moves along with it.

    It only says whether it found the target, so the confidence is 1 or 0.
    """

    _opencv_class: ClassVar[str]

    def __init__(self, settings: Settings, seed: int = 0) -> None:
        if not hasattr(cv2, self._opencv_class):
            raise InputError(
                f"This OpenCV has no {self._opencv_class}: install opencv-contrib-python "
                "in its place."
            )
        super().__init__(settings, seed)

    def __getstate__(self) -> dict[str, object]:
        if self._size is not None:
            raise InputError(f"OpenCV cannot copy or save a {self._opencv_class} after init.")
        return vars(self)

    def _start(self, frame: Image, box: Box, time_s: float | None) -> None:
        x, y, w, h = box
        height, width = frame.shape[:2]
        shortest = max(MIN_SIDE, max(min(w, width), min(h, height)) / MAX_ASPECT)
        left, across = _visible_span(x, w, width, shortest)
        top, down = _visible_span(y, h, height, shortest)
        self._box = box
        self._relative = ((x - left) / across, (y - top) / down, w / across, h / down)
        self._model = getattr(cv2, self._opencv_class).create()
        try:
            self._model.init(_colour(frame), (left, top, across, down))
        except cv2.error:
            raise InputError(
                f"OpenCV's tracker cannot start on a {w:g}×{h:g} box in a {width}×{height} picture."
            ) from None

    def _follow(self, frame: Image, time_s: float | None) -> Estimate:
        try:
            found, (left, top, across, down) = self._model.update(_colour(frame))
        except cv2.error:  # raised once its box has shrunk away or left the picture
            found = False
        if not found or across <= 0 or down <= 0:
            return Estimate(self._box, confidence=0.0, state=State.LOST)
        x, y, w, h = self._relative
        self._box = (left + x * across, top + y * down, w * across, h * down)
        return Estimate(self._box)


class CsrtTracker(_OpenCvTracker):
    _opencv_class = "TrackerCSRT"


class KcfTracker(_OpenCvTracker):
    _opencv_class = "TrackerKCF"


def _visible_span(start: float, length: float, limit: int, shortest: float) -> tuple[int, int]:
    """The whole pixels of a span that lie in the picture, widened to `shortest` if they fit."""
    low, high = max(start, 0), min(start + length, limit)
    size = min(round(max(high - low, shortest)), limit)
    return min(max(round((low + high - size) / 2), 0), limit - size), size


def _colour(frame: Image) -> cv2.typing.MatLike:
    """KCF's colour features fail on one channel."""
    return cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR) if frame.shape[2] == 1 else frame
