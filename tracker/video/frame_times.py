"""The time of each frame of a video, from timestamps that may be missing or start again."""

from array import array
from itertools import pairwise

# A clock that goes back by more than this has started again, as in two recordings joined.
RESTART_S = 0.5
# A step this many times the longest of the few before it is a hole.
_HOLE, _USUAL_STEPS = 1.75, 8


class FrameTimes:
    """`times[n]` is frame n's time in seconds. It runs from 0 and always rises."""

    def __init__(self, interval: float) -> None:
        self.times = array("d")
        self.first_stamp = 0.0
        self.first_restart: int | None = None
        self._interval = interval  # stands in where a timestamp is missing
        self._offset = 0.0

    def append(self, stamp: float | None) -> None:
        if not self.times:
            time = 0.0
            self.first_stamp = self._offset = stamp or 0.0
        elif stamp is None:
            time = self.times[-1] + self._interval
        elif stamp - self._offset < self.times[-1] - RESTART_S:
            time = self.times[-1] + self._interval
            self._offset = stamp - time
            self.first_restart = self.first_restart or len(self.times)
        else:
            time = max(stamp - self._offset, self.times[-1] + self._interval / 100)
        self.times.append(time)

    def follows_hole(self, index: int) -> bool:
        """Whether a frame comes well after it was due."""
        recent = self.times[max(index - _USUAL_STEPS - 1, 0) : index + 1]
        steps = [after - before for before, after in pairwise(recent)]
        return len(steps) > 1 and steps[-1] > _HOLE * max(steps[:-1])
