"""The default tracker behind OpenCV's protocol, to use in place of `cv2.TrackerCSRT`."""

import warnings
from collections.abc import Iterable
from numbers import Number
from types import SimpleNamespace
from typing import Any

from tracker.estimate import Estimate, State
from tracker.tracking.registry import create, make_settings


class TrackerSparse:
    """Names and arguments are OpenCV's. `estimate` is the latest answer in full."""

    class Params(SimpleNamespace):
        """Set this tracker's settings on it, as in `params.particles = 32`."""

    def __init__(self, seed: int = 0, **settings: float) -> None:
        self._model = create("sparse", seed, **settings)
        self.estimate: Estimate | None = None

    @classmethod
    def create(cls, parameters: Any = None, **settings: Any) -> "TrackerSparse":
        """`parameters` is a `Params`, ours or OpenCV's, or else the seed."""
        if isinstance(parameters, Number | str):
            return cls(parameters, **settings)  # type: ignore[arg-type]
        return cls(**_own_settings(parameters) | settings)

    def setInitialMask(self, mask: Any) -> None:
        warnings.warn("This tracker starts from the box, and ignores OpenCV's mask.", stacklevel=2)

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
TrackerSparse_Params = TrackerSparse.Params


def _own_settings(parameters: Any) -> dict[str, Any]:
    """Of the options that were changed from their defaults, those that this tracker has."""
    defaults, known = type(parameters)(), {"seed", *vars(make_settings("sparse"))}
    values = {name: getattr(parameters, name) for name in dir(parameters) if name[0] != "_"}
    changed = {key: value for key, value in values.items() if value != getattr(defaults, key, None)}
    if foreign := sorted(changed.keys() - known):
        warnings.warn(
            f"OpenCV's options have no effect on this tracker, so remove {', '.join(foreign)}. "
            f"Its own are {', '.join(sorted(known))}.",
            stacklevel=3,
        )
    return {key: value for key, value in changed.items() if key in known}


def _array(image: Any) -> Any:
    import cv2  # `create` has said what to install if there is none

    return image.get() if isinstance(image, cv2.UMat) else image
