"""What a tracker says about one frame."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

# x, y, w, h in displayed pixels, with the picture's top-left corner at (0, 0).
Box = tuple[float, float, float, float]


class State(StrEnum):
    TRACKING = "tracking"
    OCCLUDED = "occluded"  # hidden or doubtful: the position is predicted
    LOST = "lost"


@dataclass(frozen=True, slots=True, eq=False)
class Estimate:
    """`box` is axis-aligned and always finite: the best guess, even when lost.

    `angle` is in degrees turned since `init`, counter-clockwise on screen, or NaN if unknown.
    `confidence` runs from 0 to 1.
    """

    box: Box
    angle: float = 0.0
    confidence: float = 1.0
    state: State = State.TRACKING

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Estimate) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def _values(self) -> tuple[object, ...]:
        """Two unknown angles are equal, though two NaNs are not."""
        return self.box, None if math.isnan(self.angle) else self.angle, self.confidence, self.state


class Swap(NamedTuple):
    """Two targets met on this frame, and neither looks nor motion could say which left as which."""

    frame: int
    first: str
    second: str
