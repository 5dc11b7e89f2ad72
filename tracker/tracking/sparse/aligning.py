"""Which keyframe to try, and when. A target that keeps changing is tried ever less often."""

import numpy as np

from tracker.tracking.base import Image
from tracker.tracking.particles import LOG_SIZE, Poses
from tracker.tracking.sparse.doubt import sizes_apart
from tracker.tracking.sparse.keyframe import Keyframe
from tracker.tracking.sparse.outline import Outline
from tracker.tracking.sparse.parameters import Parameters

FURTHEST = 0.15  # sizes from the filter's place; further off, it has locked on to something else
LONGEST_PAUSE = 12  # frames


class Aligner:
    def __init__(self, first: Keyframe, parameters: Parameters) -> None:
        self._first, self._parameters = first, parameters
        self._latest: Keyframe | None = None
        self._failures = self._pause = self._unsettled = 0
        self.rigidity = 0.0  # from 0 to 1: how much the target has lately looked as it first did

    def align(
        self, frame: Image, pose: Poses, last: Poses, first_fit: float
    ) -> tuple[Poses, Outline] | None:
        """The pose near `pose`, and the outline, by a keyframe that the target still looks like."""
        p, tries = self._parameters, []
        self._pause -= 1
        self.rigidity *= p.rigidity_kept
        if self._pause >= 0:
            return None
        if first_fit > p.rigid_fit:
            tries.append((self._first, pose, p.first_rigid_below))
        if self._latest:
            tries.append(
                (self._latest, np.concatenate([pose[:LOG_SIZE], last[LOG_SIZE:]]), p.rigid_below)
            )
        for keyframe, start, most_unexplained in tries:
            aligned = keyframe.align(frame, start, most_unexplained)
            if aligned is not None and sizes_apart(aligned, pose) < FURTHEST:
                keyframe.learn()
                self._failures = 0
                if keyframe is self._first:
                    self.rigidity = min(self.rigidity + p.rigidity_gain, 1)
                return aligned, keyframe.outline
        self._failures += 1
        self._pause, self._latest = min(self._failures // 2, LONGEST_PAUSE), None
        return None

    def watch(self, change: float, is_disputed: bool) -> bool:
        """Call before `align`, with the change in the target's picture since the last frame.

        Returns whether it has come to rest with no keyframe to hold it yet.
        """
        if change < self._parameters.still_below:  # a long pause should not run on
            self._pause = min(self._pause, 1)
            self._unsettled -= self._parameters.settle_for // 2
            return self._latest is None
        if is_disputed:  # alignment would keep a mistake for good
            self._latest = None
            self.unsettle()
        return False

    def unsettle(self) -> None:
        """The box is in doubt, so the next few are not worth a keyframe."""
        self._unsettled = self._parameters.settle_for

    def saw(self, frame: Image, pose: Poses, outline: Outline, is_rigid: bool) -> None:
        """If no keyframe fitted this frame and the next will be tried, make it one."""
        self._unsettled -= 1
        if not is_rigid and self._unsettled < 0 and self._pause <= 0:
            self._latest = Keyframe(frame, pose, outline)
