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
        self._failures = self._pause = 0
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

    def wake(self) -> None:
        """The target is standing still, so do not let a long pause run on."""
        self._pause = min(self._pause, 1)

    def drop_latest(self) -> None:
        """Its box is in doubt, and alignment would keep the mistake for good."""
        self._latest = None

    def renew(self, frame: Image, pose: Poses, outline: Outline) -> None:
        """No keyframe fitted this frame. Make it one, if the next will be tried."""
        if self._pause <= 0:
            self._latest = Keyframe(frame, pose, outline)
