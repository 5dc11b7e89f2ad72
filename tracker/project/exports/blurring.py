"""Where to blur so that a target is hidden on every frame, and which frames a person should check.

A tracker's box is right on average, but a blur must be right always. Boxes lag behind quick
movements and shrink on to a part of the target, so each frame's region takes in its neighbours'.
While the target is in doubt, the region takes in every place where it may be, and grows.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import centres
from tracker.estimate import Box, State
from tracker.project.document.document import Target
from tracker.project.document.stretches import Mask, marked, runs_of, stretches_of
from tracker.track import STATES, Track
from tracker.video.effects import Blur

Array = NDArray[np.float64]

MARGIN = 0.3  # on each side, as a share of the geometric mean of the box's sides
CELLS = 2.0  # mean colours that are kept across the target
SURE_FROM = 0.8  # confidence
# The rest count tracked frames, on both sides of the frame in question.
SIZE_FRAMES = 75  # the target is taken to be as large as it was anywhere among these
PLACE_FRAMES = 2  # and to be wherever it was on these
NOTICE_FRAMES = 5  # a tracker may be wrong for this long before it doubts, and after
GROWTH_FRAMES = 25  # in doubt, the region grows as a random walk does, by one box in these


@dataclass(frozen=True, eq=False)
class BlurTrack:
    """One target's blur. Row n of each array is frame `frames[n]`."""

    frames: NDArray[np.intp]
    edges: Array  # left, top, right, bottom
    cells: Array
    to_check: Mask

    def at(self, frame: int) -> Blur | None:
        """A frame that was skipped has the blurs of those on both sides of it."""
        if not len(self.frames) or not self.frames[0] <= frame <= self.frames[-1]:
            return None
        after = int(np.searchsorted(self.frames, frame))
        rows = slice(after - int(self.frames[after] != frame), after + 1)
        (x, y), (right, bottom) = self.edges[rows, :2].min(0), self.edges[rows, 2:].max(0)
        return Blur((x, y, right - x, bottom - y), self.cells[rows].max())

    def doubtful(self) -> list[range]:
        """The stretches of frames on which the target may show."""
        return stretches_of(self.frames, self.to_check)


def blur_track(target: Target, track: Track, swaps: Iterable[int] = ()) -> BlurTrack:
    """`swaps` are the frames on which it may have changed places with an unblurred target."""
    from scipy.ndimage import maximum_filter1d

    frames = track.frames
    rows = track.held[frames - track.first]
    if not len(frames):
        return BlurTrack(frames, np.empty((0, 4)), np.empty(0), np.empty(0, bool))
    sure = (rows["state"] == STATES.index(State.TRACKING)) & (rows["confidence"] >= SURE_FROM)
    settled = marked(frames, target.marks)
    unsure = maximum_filter1d(~sure & ~settled, 2 * NOTICE_FRAMES + 1) & ~settled
    sides = maximum_filter1d(rows["box"][:, 2:], 2 * SIZE_FRAMES + 1, axis=0)
    size = np.sqrt(sides.prod(axis=1, keepdims=True))
    middle, reach = centres(rows["box"]), sides / 2 + MARGIN * size
    # With the left and top negated, the union of regions is a maximum.
    extents = np.hstack([reach - middle, reach + middle])
    to_check = unsure | (_before_missed_corrections(target, frames, extents) & ~settled)
    for frame in swaps:
        until = next((each.back_to for each in target.corrections if each.frame > frame), np.inf)
        to_check |= (frame <= frames) & (frames < until) & ~settled
    extents = maximum_filter1d(extents, 2 * PLACE_FRAMES + 1, axis=0)
    for start, stop in runs_of(unsure):
        found_again = extents[stop] if stop < len(frames) else -np.inf
        so_far = np.maximum(np.maximum.accumulate(extents[start:stop]), found_again)
        waited = np.arange(stop - start)[:, None] - NOTICE_FRAMES + 1
        extents[start:stop] = so_far + size[start] * np.sqrt(waited.clip(0) / GROWTH_FRAMES)
    return BlurTrack(frames, extents * (-1, -1, 1, 1), (size[:, 0] / CELLS).clip(2), to_check)


def blur_around(box: Box) -> Blur:
    """For a frame whose neighbours are not known yet."""
    x, y, w, h = box
    size = (w * h) ** 0.5
    margin = MARGIN * size
    return Blur((x - margin, y - margin, w + 2 * margin, h + 2 * margin), max(size / CELLS, 2))


def _before_missed_corrections(target: Target, frames: NDArray[np.intp], extents: Array) -> Mask:
    """A correction far from the box before it shows that the track strayed, but not since when."""
    strayed = np.zeros(len(frames), bool)
    for earlier, later in pairwise(target.corrections):
        start, stop = np.searchsorted(frames, (earlier.frame + 1, later.back_to))
        if start < stop < len(frames):
            allowed = MARGIN * np.sqrt(later.box[2] * later.box[3])
            strayed[start:stop] = (extents[stop] - extents[stop - 1] > allowed).any()
    return strayed
