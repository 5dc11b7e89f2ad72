"""Animated WebP, PNG and AVIF."""

import warnings
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tracker.video.images import Stills, check_header

_UNSTATED_MS = 100  # as browsers show a frame that has no duration


def is_animated(path: Path) -> bool:
    check_header(path)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as picture:
            return picture.format in ("WEBP", "PNG", "AVIF") and getattr(picture, "n_frames", 1) > 1
    except (OSError, ValueError):
        return False


class Animation(Stills):
    """Each frame is drawn over the last, so going back starts again from the first."""

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.files = [path]
        self._picture = Image.open(path)
        # A PNG may begin with a still for programs that show no animation.
        self._first = int(bool(self._picture.info.get("default_image")))
        self._starts = [0.0]
        super().__init__(path.name, getattr(self._picture, "n_frames", 1) - self._first, fps)
        self.fps_hint = fps or 1 / self._starts[1]

    def close(self) -> None:
        self._picture.close()

    def _label(self, index: int) -> str:
        return f"Picture {index + 1} of {self.name}"

    def _time(self, index: int) -> float | None:
        return index / self._fps if self._fps else self._starts[index]

    def _read(self, index: int) -> NDArray | None:
        try:
            if index + self._first < self._picture.tell():
                self._picture.close()  # Pillow loses its place when it rewinds a PNG
                self._picture = Image.open(self.files[0])
            for at in range(min(len(self._starts) - 1, index), index + 1):
                self._picture.seek(at + self._first)
                self._picture.load()
                if at == len(self._starts) - 1:
                    duration = self._picture.info.get("duration") or _UNSTATED_MS
                    self._starts.append(self._starts[-1] + duration / 1000)
        except (OSError, ValueError, EOFError, SyntaxError):
            return None
        grey = Image.new("RGBA", self._picture.size, (128, 128, 128))
        shown = Image.alpha_composite(grey, self._picture.convert("RGBA"))
        return cv2.cvtColor(np.asarray(shown), cv2.COLOR_RGBA2BGR)
