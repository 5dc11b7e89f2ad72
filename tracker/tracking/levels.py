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
        """Values beyond the scale are clipped, and NaN is black."""
        # A few rows at a time, so that the passes stay in the processor's cache.
        kind = np.result_type(frame.dtype, np.float32).type
        gain = 255 / (self.white - self.black)
        result, step = np.empty(frame.shape, np.uint8), max(2**16 // frame[0].size, 1)
        with np.errstate(over="ignore", invalid="ignore"):
            for top in range(0, len(frame), step):
                rows = np.subtract(frame[top : top + step], self.black - 0.5 / gain, dtype=kind)
                rows *= gain
                np.clip(rows, 0, 255, out=rows)
                rows[np.isnan(rows)] = 0
                result[top : top + step] = rows
        return result


def _extremes(picture: NDArray[Any], percent: float) -> list[float]:
    down, across = (max(side // SAMPLES_A_SIDE, 1) for side in picture.shape[:2])
    values = picture[::down, ::across].astype(np.float64)
    values = values[np.abs(values) < LARGEST]
    return np.percentile(values, (percent, 100 - percent)).tolist() if values.size else []
