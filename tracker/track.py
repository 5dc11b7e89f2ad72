"""One target's estimates over a clip, held as compact columns."""

import math

import numpy as np
from numpy.typing import NDArray

from tracker.estimate import Estimate, State

STATES = tuple(State)
UNTRACKED = -1
ROW = np.dtype(
    [("time_s", "f8"), ("box", "f8", 4), ("angle", "f8"), ("confidence", "f8"), ("state", "i1")]
)
# numpy copies rows field by field and holds the GIL, unless they are viewed as this.
WHOLE_ROW = np.dtype((np.void, ROW.itemsize))
_BLANK = np.array((np.nan, [np.nan] * 4, np.nan, np.nan, UNTRACKED), dtype=ROW)


class Track:
    """`rows[n]` is frame n. Its state indexes STATES; an UNTRACKED frame is otherwise NaN.

    Only the frames from `first` on take memory: `held[n]` is frame `first + n`.
    """

    def __init__(self, rows: NDArray[np.void] | None = None, first: int = 0) -> None:
        self._storage = blank_rows(0) if rows is None else rows
        self.first, self.stop = first, first + len(self._storage)
        # The frames that a correction moved the box on to. That step is never taken as motion.
        self.jumps: tuple[int, ...] = ()

    @property
    def held(self) -> NDArray[np.void]:
        return self._storage[: self.stop - self.first]

    @property
    def rows(self) -> NDArray[np.void]:
        """This fills in the frames before `first`, so prefer `held` where there are many tracks."""
        self._hold_from(0)
        return self.held

    @property
    def frames(self) -> NDArray[np.intp]:
        """The numbers of the frames that have an estimate."""
        return self.first + np.flatnonzero(self.held["state"] != UNTRACKED)

    def put(self, index: int, time_s: float | None, estimate: Estimate) -> None:
        if not len(self._storage):
            self.first = self.stop = index
        elif index < self.first:
            self._hold_from(max(index - len(self._storage), 0))
        if (place := index - self.first) >= len(self._storage):
            self._storage = np.concatenate([self._storage, blank_rows(place + 16)])
        self._storage[place] = (
            math.nan if time_s is None else time_s,
            estimate.box,
            estimate.angle,
            estimate.confidence,
            STATES.index(estimate.state),
        )
        self.stop = max(self.stop, index + 1)

    def get(self, index: int) -> Estimate | None:
        if not self.first <= index < self.stop:
            return None
        _, box, angle, confidence, state = self._storage[index - self.first].item()
        if state == UNTRACKED:
            return None
        return Estimate(tuple(box.tolist()), angle, confidence, STATES[state])

    def time_at(self, index: int) -> float:
        """The time of a frame that has an estimate; NaN if it has none."""
        return float(self._storage["time_s"][index - self.first])

    def between(self, start: int, stop: int) -> NDArray[np.void]:
        """The rows held from `start` up to, but not including, `stop`."""
        return self.held[max(start - self.first, 0) : max(stop - self.first, 0)]

    def _hold_from(self, first: int) -> None:
        if first < self.first:
            self._storage = np.concatenate([blank_rows(self.first - first), self._storage])
            self.first = first


def blank_rows(count: int) -> NDArray[np.void]:
    return np.full(count, _BLANK.view(WHOLE_ROW)).view(ROW)
