"""Tracking only every Nth frame."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker.errors import InputError
from tracker.limits import MAX_PROJECT_FRAMES


class Stride(NamedTuple):
    """The frames whose numbers leave `remainder` when divided by `step`.

    All targets share them. A box on any other frame is tracked from there to the next of these.
    """

    step: int = 1
    remainder: int = 0

    @classmethod
    def through(cls, frame: int, step: int) -> "Stride":
        return cls(step, frame % max(step, 1))

    def checked(self) -> "Stride":
        if not 0 <= self.remainder < self.step <= MAX_PROJECT_FRAMES:
            raise InputError(
                f"The step must be a number of frames from 1 to {MAX_PROJECT_FRAMES:,}."
            )
        return self

    def holds(self, frame: int) -> bool:
        return frame % self.step == self.remainder

    def after(self, frame: int, direction: int = 1) -> int:
        """The next of the frames, or with `direction` -1 the one before."""
        return frame + direction * (self.step - direction * (frame - self.remainder) % self.step)

    def at_or_after(self, frame: int, direction: int = 1) -> int:
        return self.after(frame - direction, direction)

    def bridged(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """For drawing a line: row n is frame n, and skipped frames lie between their neighbours."""
        frames = np.arange(len(values))
        kept = frames[(frames % self.step == self.remainder) | np.isfinite(values)]
        if len(kept) in (0, len(values)):
            return values
        filled = np.interp(frames, kept, values[kept], np.nan, np.nan)
        filled[kept] = values[kept]
        return filled


EVERY_FRAME = Stride()
