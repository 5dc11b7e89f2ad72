"""16-bit and floating-point frames as 8 bits, on one scale for the whole run.

A scale for each frame would make the target flicker whenever something bright passed by.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracker.estimate import Box

USUAL_WHITES = (1, 255, 1023, 4095, 16383, 65535)
LEAST_FILL = 0.25  # of a usual range; a fainter picture is stretched
HEADROOM = 0.25  # of a stretched picture's range, on either side, for later frames
SAMPLES_A_SIDE = 256
LARGEST = 1e30  # beyond it lie markers for missing data, and sums that overflow


@dataclass(frozen=True)
class Levels:
    black: float
    white: float

    @classmethod
    def of(cls, frame: NDArray[Any], box: Box) -> "Levels":
        """The range that the frame was made for, if it uses much of that; else its own."""
        x, y, w, h = box
        target = frame[max(int(y), 0) : math.ceil(y + h), max(int(x), 0) : math.ceil(x + w)]
        # Percentiles pass over hot pixels, and the box keeps a small bright target in range.
        ends = [*_extremes(frame, 0.1), *_extremes(target, 2)] or [0.0]
        low, high = min(ends), max(ends)
        if high - low < 1 / LARGEST:
            white = 65535 if frame.dtype.kind != "f" else 1 if high <= 1 else 255
            return cls(min(low, 0), max(high, white))
        white = next((usual for usual in USUAL_WHITES if usual >= high), 0)
        if low >= 0 and 0 < LEAST_FILL * white <= high - low:
            return cls(0, white)
        return cls(low - HEADROOM * (high - low), high + HEADROOM * (high - low))

    def eight_bits(self, frame: NDArray[Any]) -> NDArray[np.uint8]:
        """Values beyond the scale are clipped. NaN and infinity come out black or white."""
        import cv2  # so that 8-bit frames and the coders do without it

        kind = np.float32 if frame.dtype.char == "e" else frame.dtype.newbyteorder("=")
        frame, gain = np.ascontiguousarray(frame, kind), 255 / (self.white - self.black)
        # OpenCV's one call that scales, shifts, rounds and clips in a single pass.
        result = cv2.addWeighted(frame, gain, frame, 0, -self.black * gain, dtype=cv2.CV_8U)
        return np.asarray(result, np.uint8).reshape(frame.shape)


def _extremes(picture: NDArray[Any], percent: float) -> list[float]:
    down, across = (max(side // SAMPLES_A_SIDE, 1) for side in picture.shape[:2])
    values = picture[::down, ::across].astype(np.float64)
    values = values[np.abs(values) < LARGEST]
    return np.percentile(values, (percent, 100 - percent)).tolist() if values.size else []
