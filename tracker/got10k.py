"""Any of the trackers inside the got10k toolkit's own experiments. This needs got10k."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from got10k.trackers import Tracker
from numpy.typing import NDArray

from tracker.tracking.registry import DEFAULT_TRACKER, create, prepare


class Got10kTracker(Tracker):
    """Takes the arguments of `tracker.create`. Images are PIL's, or RGB arrays."""

    def __init__(self, name: str = DEFAULT_TRACKER, seed: int = 0, **settings: float) -> None:
        # got10k reuses results by name, so another seed or setting must have another name.
        changes = sorted((settings | {"seed": seed} if seed else settings).items())
        label = "_".join([name, *(f"{key}={value}" for key, value in changes)])
        super().__init__(label, is_deterministic=True)
        self._model = create(name, seed, **settings)
        prepare(name)  # got10k times the first frame too

    def init(self, image: Any, box: Iterable[float]) -> None:
        self._model.init(_bgr(image), box)

    def update(self, image: Any) -> NDArray[np.float64]:
        return np.array(self._model.update(_bgr(image)).box)


def _bgr(image: Any) -> NDArray[Any]:
    pixels = image if isinstance(image, np.ndarray) else np.asarray(image.convert("RGB"))
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
