"""What the next clicks in the picture do, in place of moving boxes. Esc puts a tool down."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tracker.estimate import Box
from tracker.project.calibration import Point
from tracker.video.source import Frame


@dataclass(frozen=True)
class BoxTool:
    """Gives `done` the frame in view and the box that is dragged on it."""

    hint: str
    done: Callable[[Frame, Box], object]
    repeats: bool = False  # stays in hand afterwards


@dataclass(frozen=True)
class PointTool:
    """Gives `done` the frame in view and the points that are clicked on it, in its pixels."""

    hint: str
    done: Callable[[Frame, list[Point]], object]
    points: int | None = 1  # None: until the first or the last is clicked again
    outline: Callable[[list[Point]], Sequence[Point]] = list  # the line to show meanwhile
    repeats: bool = False


Tool = BoxTool | PointTool
