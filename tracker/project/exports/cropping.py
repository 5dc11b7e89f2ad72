"""A crop that follows targets as a camera operator would: smoothly, and keeping them in view."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tracker.errors import InputError
from tracker.estimate import Box, State
from tracker.track import STATES, Track

Array = NDArray[np.float64]
Size = tuple[int, int]

LEAST_SIDE = 16
ROOM = 2.0  # without a size, the crop is this many times the targets' extent, or half the picture
SMOOTHING_FRAMES = 8.0  # movements that are much quicker than this do not move the crop
BOUND_WEIGHT, MOST_ROUNDS = 1e4, 30


@dataclass(frozen=True, eq=False)
class CropTrack:
    first: int
    corners: Array  # row n is the top-left corner on frame `first + n`
    size: Size

    def at(self, frame: int) -> Box:
        """Before and after the track, the crop stands still."""
        x, y = self.corners[min(max(frame - self.first, 0), len(self.corners) - 1)].tolist()
        return x, y, *self.size


def parse_crop(text: str) -> Size:
    if not (sides := re.fullmatch(r"\s*([1-9]\d{0,8})\s*[xX×]\s*([1-9]\d{0,8})\s*", text)):
        raise InputError(f"A crop is a width and a height in pixels, as in 640x360, not {text!r}.")
    return int(sides[1]), int(sides[2])


def check_crop(crop: Size, picture: Size) -> None:
    if min(crop) < LEAST_SIDE:
        raise InputError(f"A crop is at least {LEAST_SIDE} pixels a side, not {_text(crop)}.")
    if crop[0] > picture[0] or crop[1] > picture[1]:
        largest = _even(np.multiply(crop, min(picture[0] / crop[0], picture[1] / crop[1])))
        raise InputError(
            f"A crop of {_text(crop)} does not fit in the {_text(picture)} picture; "
            f"the largest of that shape is {_text(largest)}."
        )


def crop_track(tracks: Sequence[Track], picture: Size, crop: Size | None) -> CropTrack | None:
    """None until one of the tracks has a box."""
    seen = [(track, frames) for track in tracks if len(frames := _seen_frames(track))]
    if not seen:
        return None
    first = min(int(frames[0]) for _, frames in seen)
    every = np.arange(first, max(frames[-1] for _, frames in seen) + 1)
    edges = np.array([_edges(track, frames, every) for track, frames in seen])
    low, high = edges[..., :2].min(axis=0), edges[..., 2:].max(axis=0)
    width, height = np.minimum(crop or _suitable_size(high - low, picture), picture).tolist()
    size = width, height
    room = np.subtract(picture, size)
    wanted = (low + high - size) / 2
    # Where the targets are larger than the crop, it stays within them instead.
    bounds = np.sort([high - size, low], axis=0).clip(0, room)
    corners = [
        _smoothed(wanted[:, axis].clip(0, room[axis]), *bounds[..., axis]) for axis in (0, 1)
    ]
    return CropTrack(first, np.column_stack(corners), size)


def _seen_frames(track: Track) -> NDArray[np.intp]:
    return track.first + np.flatnonzero(track.held["state"] == STATES.index(State.TRACKING))


def _edges(track: Track, seen: NDArray[np.intp], frames: NDArray[np.intp]) -> Array:
    """Left, top, right and bottom. Guesses are not followed: gaps are crossed in a line."""
    x, y, w, h = (np.interp(frames, seen, each) for each in track.held["box"][seen - track.first].T)
    return np.column_stack([x, y, x + w, y + h])


def _suitable_size(extents: Array, picture: Size) -> Size:
    """It has the picture's shape."""
    share = ROOM * np.percentile(extents / picture, 95, axis=0).max()
    return _even(np.multiply(picture, np.clip(share, 0.5, 1)))


def _smoothed(wanted: Array, low: Array, high: Array) -> Array:
    """A Whittaker smoother, in which the frames that leave their bounds are tied to those."""
    from scipy.linalg import solveh_banded

    if len(wanted) < 4:
        return wanted.clip(low, high)
    # The upper diagonals of DᵀD, where D takes second differences.
    ones, bands = np.ones(len(wanted) - 2), np.zeros((3, len(wanted)))
    bands[0, 2:], bands[1, 1:] = ones, np.convolve(ones, (-2, -2))
    bands[2] = np.convolve(ones, (1, 4, 1))
    bands *= SMOOTHING_FRAMES**4
    path, tied = wanted, np.zeros(len(wanted), bool)
    for _ in range(MOST_ROUNDS):
        weights = BOUND_WEIGHT * tied
        system = np.vstack([bands[:2], bands[2] + 1 + weights])
        path = solveh_banded(system, wanted + weights * path.clip(low, high))
        was_tied, tied = tied, (path < low) | (path > high)
        if (tied == was_tied).all():
            break
    return path.clip(low, high)


def _even(sides: Array) -> Size:
    """The codecs need even sides."""
    width, height = (max(int(side) // 2 * 2, 2) for side in sides)
    return width, height


def _text(size: Size) -> str:
    return f"{size[0]}×{size[1]}"
