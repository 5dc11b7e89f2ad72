"""One tracker going one way from one box: its rows so far, and what it needs to make more."""

import copy
import math
import sys
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tracker.estimate import Box, Estimate, State
from tracker.pipeline import TrackerInstance
from tracker.project.document.stride import EVERY_FRAME, Stride
from tracker.track import STATES, Track
from tracker.tracking.settings import Settings

NO_END = sys.maxsize
THIS_RELEASE = ""
DETECTIONS = "detections"  # in place of a release, so that rows made with a detector are kept
SAME_BOX_PX = 0.01


@dataclass(frozen=True)
class RunKey:
    """All that decides a run's rows, apart from the other runs that it comes into contact with."""

    tracker: str
    settings: Settings
    seed: int
    frame: int
    box: Box
    direction: int  # 1 is forwards, -1 backwards
    attempt: int = 0
    stride: Stride = EVERY_FRAME
    resumes: bool = False  # it takes over the tracker of the target's previous run

    def row_of(self, frame: int) -> int:
        return (frame - self.frame) * self.direction

    def frame_of(self, row: int) -> int:
        return self.frame + row * self.direction

    def after(self, frame: int) -> int:
        return self.stride.after(frame, self.direction)


class SuspectedSwap(NamedTuple):
    """On `frame`, the run may have changed places with the one from another box."""

    frame: int
    noticed: int  # the frame on which that came out
    other_frame: int
    other_box: Box


class Run:
    """Any thread may read the rows. They are changed only under the lock of the run's store.

    Row n of `track` is the nth frame from the start, with the clip's own time. A run without its
    tracker goes further by first replaying the frames that it has seen. Where that cannot give the
    same rows, as after another release, it starts again from the last box that it was sure of.
    """

    def __init__(
        self,
        key: RunKey,
        track: Track | None = None,
        seconds: float = 0.0,
        releases: Mapping[int, str] | None = None,
    ) -> None:
        self.key = key
        self.track = track or Track()
        self.seconds = seconds  # of processor time, on the rows after the first
        self.releases = releases or {}  # by first row, which release made the rows from there on
        # The first and last of its rows that depend on each other run.
        self.contacts: Mapping[RunKey, tuple[int, int]] = {}
        self.swaps: tuple[SuspectedSwap, ...] = ()
        self.until = NO_END  # the frame that it stops on
        self.together = False
        self.parent: Run | None = None  # whose tracker it takes over
        self.error: Exception | None = None
        # Copies of the tracker, by the row that each would make next.
        self.checkpoints: dict[int, TrackerInstance] = {}
        self.instance: TrackerInstance | None = None
        self.done = self.next_row = self.start_row = 0
        self._set_aside: dict[int, TrackerInstance] = {}  # the furthest tracker, during a replay
        self._first_own = -1  # the first row that a replay gives
        self._rows_changed()

    @property
    def group(self) -> Hashable | None:
        """Equal for runs that are tracked together."""
        key = self.key
        ends = (key.frame, self.until) if key.direction < 0 else None
        return (key.tracker, ends) if self.together else None

    @property
    def next_frame(self) -> int:
        return self.key.frame_of(self.next_row)

    def owes(self, frame: int) -> bool:
        """Whether it has yet to reach `frame`."""
        return self.error is None and self.key.row_of(frame) >= self.done

    def is_earlier(self, frame: int) -> bool:
        """Whether another release made this frame's row."""
        row = self.key.row_of(frame)
        first = max((first for first in self.releases if first <= row), default=0)
        return row < self.done and self.releases.get(first, THIS_RELEASE) != THIS_RELEASE

    @property
    def is_of_detections(self) -> bool:
        return DETECTIONS in self.releases.values()

    def can_replay(self, frame: int) -> bool:
        """Whether tracking from `start_row` gives this frame's row."""
        return self.key.row_of(frame) >= self._first_own

    def keep(self, frame: int, time_s: float | None, estimate: Estimate, seconds: float) -> None:
        """Take the tracker's result: as a new row, or to check a replay by."""
        row, self.next_row = self.key.row_of(frame), self.key.row_of(self.key.after(frame))
        if row >= self.done:
            if self._first_own not in self.releases:
                self.releases = {**self.releases, self._first_own: THIS_RELEASE}
            if self._start_angle:
                estimate = replace(estimate, angle=estimate.angle + self._start_angle)
            self.track.put(row, time_s, estimate)
            self.seconds += seconds if row else 0
            self.done = self.next_row
        elif row >= self._first_own:
            # Another processor or decoder can take the same code down another path.
            saved = self.track.get(row)
            if saved and math.dist(saved.box, estimate.box) > SAME_BOX_PX:
                self._start_before(self.done)

    def cut(self, rows: int) -> bool:
        """Keep this many rows, and any that another release made. Returns whether some went."""
        stop = self.track.stop
        latest = max(self.releases, default=0)
        is_own = self.releases.get(latest, THIS_RELEASE) == THIS_RELEASE
        if (rows := max(rows, latest if is_own else stop)) >= stop:
            return False
        self.track, self.error = Track(self.track.between(0, rows)), None
        self.seconds *= rows / stop
        self.releases = {row: name for row, name in self.releases.items() if row < rows}
        self.swaps = tuple(each for each in self.swaps if self.key.row_of(each.noticed) < rows)
        self.contacts = {
            key: (first, min(last, rows - 1))
            for key, (first, last) in self.contacts.items()
            if first < rows
        }
        self._rows_changed()
        self._drop_trackers_after(self.done)
        return True

    def snapshot(self) -> Self:
        """A copy that shares the rows so far, and holds no tracker."""
        copied = copy.copy(self)
        copied.track, copied.checkpoints, copied.parent = Track(self.track.held), {}, None
        copied.rest()
        return copied

    def restore(self, snapshot: Self) -> None:
        """Go back to the rows of `snapshot`, unless these only carry on from them."""
        shared = min(self.track.stop, snapshot.track.stop)
        agree = self.track.held[:shared].tobytes() == snapshot.track.held[:shared].tobytes()
        if agree and shared == snapshot.track.stop:
            return
        self._drop_trackers_after(self.done if agree else -1)
        self.track, self.seconds = Track(snapshot.track.held), snapshot.seconds
        self.releases, self.swaps = snapshot.releases, snapshot.swaps
        self.contacts, self.error = snapshot.contacts, None
        self._rows_changed()

    def forget(self) -> None:
        """Drop all but the newest row, when the others have been written out."""
        self.track = Track(self.track.held[-1:].copy(), max(self.track.stop - 1, 0))

    def rest(self) -> None:
        """Let go of the tracker, which holds far more memory than the rows."""
        self.instance, self._set_aside, self.next_row = None, {}, self.start_row

    def resumable_from(self, row: int) -> int:
        """The latest row, up to `row`, that a tracker is ready to make; else `start_row`."""
        ready = (self.next_row, *self._set_aside, *self.checkpoints)
        return max((each for each in ready if each <= row), default=self.start_row)

    def resume_from(self, row: int) -> None:
        """`row` is one that `resumable_from` gave."""
        if row == self.next_row:
            return
        instance = self._set_aside.pop(row, None) or copy.deepcopy(self.checkpoints.get(row))
        if self.instance and self.next_row > max([row, *self._set_aside]):
            self._set_aside = {self.next_row: self.instance}
        self.instance, self.next_row = instance, row

    def _drop_trackers_after(self, row: int) -> None:
        self.checkpoints = {at: each for at, each in self.checkpoints.items() if at <= row}
        self._set_aside = {at: each for at, each in self._set_aside.items() if at <= row}
        if self.next_row > row:
            self.instance, self.next_row = None, self.start_row

    def _rows_changed(self) -> None:
        key, stop = self.key, self.track.stop
        # Rows settled, counting those that the stride or a camera's tracker skipped.
        self.done = key.row_of(key.after(key.frame_of(stop - 1))) if stop else 0
        self.revision = object()  # replaced whenever rows are, for caches of what comes of them
        latest = max(self.releases, default=0)
        first_own = latest if self.releases.get(latest) == THIS_RELEASE else self.done
        if first_own != self._first_own:
            self._start_before(first_own)

    def _start_before(self, row: int) -> None:
        """Leave the rows before `row` as they are, and track on from the last sure one of them."""
        states = self.track.between(0, row)["state"]
        self.start_row = int(np.flatnonzero(states == STATES.index(State.TRACKING)).max(initial=0))
        sure = self.track.get(self.start_row) if row else None
        angles = self.track.between(0, min(self.start_row + 1, row))["angle"]
        self.start_box = sure.box if sure else self.key.box
        self._start_angle = float(angles[~np.isnan(angles)][-1:].sum())  # the last that is known
        self._first_own, self.checkpoints = row, {}
        self.rest()
