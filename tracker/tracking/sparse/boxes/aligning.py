"""Which keyframe to try, and when. A target that keeps changing is tried ever less often."""

import math

import numpy as np

from tracker.tracking.base import Image
from tracker.tracking.particles import LOG_SIZE, Poses, X, Y
from tracker.tracking.sparse.appearance.keyframe import Alignment, Keyframe
from tracker.tracking.sparse.outline import Outline
from tracker.tracking.sparse.parameters import GATE, Parameters


class Aligner:
    def __init__(self, first: Keyframe, parameters: Parameters) -> None:
        self.first, self._parameters = first, parameters
        self.latest: Keyframe | None = None
        self.rigidity = 0.0  # from 0 to 1: how much the target has lately looked as it first did
        self._failures = self._pause = self._unsettled = 0

    def align(self, frame: Image, pose: Poses, last: Poses, first_fit: float) -> Alignment | None:
        """By a keyframe that the target still looks like, near `pose`."""
        tries = []
        if self._pause > 0:
            return None
        if first_fit > self._parameters.rigid_fit:
            tries.append((self.first, pose))
        if self.latest:
            tries.append((self.latest, np.concatenate([pose[:LOG_SIZE], last[LOG_SIZE:]])))
        return next(filter(None, (self.align_with(frame, *each) for each in tries)), None)

    def align_with(self, frame: Image, keyframe: Keyframe, pose: Poses) -> Alignment | None:
        """Far from `pose`, an alignment has locked on to something else."""
        p = self._parameters
        most_unexplained = p.first_rigid_below if keyframe is self.first else p.rigid_below
        found = keyframe.align(frame, pose, most_unexplained)
        miss = math.hypot(found.pose[X] - pose[X], found.pose[Y] - pose[Y]) if found else math.inf
        return found if miss < GATE * math.exp(pose[LOG_SIZE]) else None

    def update(
        self, frame: Image, pose: Poses, outline: Outline, found: Alignment | None, is_still: bool
    ) -> None:
        """The target is at `pose`. If no keyframe fitted, this frame may become one."""
        p = self._parameters
        is_first = found is not None and found.keyframe is self.first
        self.rigidity += p.usual_rate * (1.0 if is_first else 0.3) * (is_first - self.rigidity)
        if found:
            found.keyframe.learn(found.misses)
            self._failures = 0
        elif self._pause <= 0:
            self._failures += 1
            self._pause, self.latest = min(self._failures // 2, p.settle_for) + 1, None
        self._pause, self._unsettled = self._pause - 1, self._unsettled - 1
        if is_still:
            self._pause = self._unsettled = 0
        if not found and self._unsettled <= 0 and self._pause <= 0:
            self.latest = Keyframe(frame, pose, outline)

    def unsettle(self) -> None:
        """The box is in doubt, and aligning with a recent one would keep a mistake for good."""
        self.latest, self._unsettled = None, self._parameters.settle_for
