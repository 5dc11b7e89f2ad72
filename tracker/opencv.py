"""The default tracker behind OpenCV's protocol, to use in place of `cv2.TrackerCSRT`."""

from collections.abc import Iterable
from typing import Any

from tracker.estimate import Estimate, State
from tracker.tracking.registry import create


class TrackerSparse:
    """Names and arguments are OpenCV's. `estimate` is the latest answer in full."""

    def __init__(self, seed: int = 0, **settings: float) -> None:
        self._model = create("sparse", seed, **settings)
        self.estimate: Estimate | None = None

    @classmethod
    def create(cls, seed: int = 0, **settings: float) -> "TrackerSparse":
        return cls(seed, **settings)

    def init(self, image: Any, boundingBox: Iterable[float]) -> None:
        self.estimate = self._model.init(_array(image), boundingBox)

    def update(self, image: Any) -> tuple[bool, tuple[int, int, int, int]]:
        """Whether the target is seen, and its box: the best guess while it is not."""
        self.estimate = self._model.update(_array(image))
        x, y, w, h = map(round, self.estimate.box)
        return self.estimate.state == State.TRACKING, (x, y, max(w, 1), max(h, 1))

    def getTrackingScore(self) -> float:
        """The confidence, from 0 to 1."""
        return self.estimate.confidence if self.estimate else 0.0


TrackerSparse_create = TrackerSparse.create


def _array(image: Any) -> Any:
    import cv2  # `create` has said what to install if there is none

    return image.get() if isinstance(image, cv2.UMat) else image
