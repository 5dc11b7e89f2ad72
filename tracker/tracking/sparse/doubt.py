"""What has happened in the picture since the target was last seen."""

import math

import numpy as np

from tracker.kernels.jit import kernel
from tracker.tracking.base import Floats, Image
from tracker.tracking.particles import Poses
from tracker.tracking.sparse.grid import picture_of
from tracker.tracking.sparse.pixels import difference, sample
from tracker.tracking.sparse.sharing import once_a_frame

STILL_CHANGE = 0.35
COVER_FRAMES = 2
UNCOVERED_FRAMES = 30
SCENE_ROWS, SCENE_COLUMNS = 12, 16
STEPS_REMEMBERED = 20


class Doubt:
    """One stretch of frames in which the target is not believed to be in sight."""

    def __init__(self, frame: Image, last_seen: Poses) -> None:
        self.frames = 0
        self._without_target = _copy(frame)
        self._last_seen = last_seen
        self._covered_for = self._uncovered_for = 0

    @property
    def covered(self) -> bool:
        """Whether something stands still over the last known place."""
        return self._uncovered_for == 0

    @property
    def just_uncovered(self) -> bool:
        """Whether something stood still over the last known place, and has now gone."""
        return self._covered_for >= COVER_FRAMES and 0 < self._uncovered_for <= UNCOVERED_FRAMES

    @property
    def fresh(self) -> bool:
        """Whether the target has only just gone, or its cover has."""
        return self.frames < 2 or (self.just_uncovered and self._uncovered_for < 4)

    def needs_search(self, every: int) -> bool:
        """Whatever the effort left: asking about one hopeless place can use all of it up."""
        return self.fresh or self.just_uncovered or self.frames % every == 0

    def watch(self, frame: Image) -> None:
        """Call first on each new frame."""
        self.frames += 1
        if self.change_at(frame, self._last_seen) < STILL_CHANGE:
            self._covered_for, self._uncovered_for = self._covered_for + 1, 0
        else:
            self._uncovered_for += 1

    def change_at(self, frame: Image, pose: Poses) -> float:
        """How much a place has changed since the target went missing."""
        then = self._without_target.view()
        then.flags.writeable = False  # as frames are, or the kernel would compile again
        return difference(*(picture_of(image, pose, 0.8, 24, 32) for image in (frame, then)))


class SceneWatch:
    """Notices a cut to another scene, and the cut back."""

    def __init__(self, frame: Image) -> None:
        self._latest = self._with_target = _thumbnail(frame)
        self._largest_step, self._steps = 0.0, 1
        self.usual_step = 0.1  # from one frame to the next
        self.cut = 0.0  # from 0 to about 1

    def watch(self, frame: Image) -> None:
        previous, self._latest = self._latest, _thumbnail(frame)
        self._largest_step = max(self._largest_step, _unlikeness(self._latest, previous))
        self.cut = self._largest_step
        if previous is not self._with_target:
            self.cut = min(self.cut, _unlikeness(self._latest, self._with_target))

    def remember(self) -> None:
        """The latest frame holds the target."""
        self._steps = min(self._steps + 1, STEPS_REMEMBERED)
        self.usual_step += (self._largest_step - self.usual_step) / self._steps
        self._with_target, self._largest_step = self._latest, 0.0


def sizes_apart(pose: Poses, other: Poses) -> float:
    (x, y, *_), (other_x, other_y, log_size, *_) = pose.tolist(), other.tolist()
    return math.hypot(x - other_x, y - other_y) / math.exp(log_size)


@once_a_frame
def _copy(frame: Image) -> Image:
    return frame.copy()


@once_a_frame
def _thumbnail(frame: Image) -> Floats:
    height, width = frame.shape[:2]
    axes = width / SCENE_COLUMNS, 0.0, 0.0, height / SCENE_ROWS
    return sample(frame, width / 2, height / 2, axes, SCENE_ROWS, SCENE_COLUMNS)


@kernel
def _unlikeness(first: Floats, second: Floats) -> float:
    """One less the correlation, which a change of light leaves alone. Noise counts as shared."""
    a, b = first.reshape(-1), second.reshape(-1)
    mean_a, mean_b = np.float32(a.sum() / len(a)), np.float32(b.sum() / len(b))
    aa = ab = bb = np.float32(9 * len(a))
    for i in range(len(a)):
        x, y = a[i] - mean_a, b[i] - mean_b
        aa, ab, bb = aa + x * x, ab + x * y, bb + y * y
    return 1 - max(float(ab) / math.sqrt(float(aa) * float(bb)), 0.0)
