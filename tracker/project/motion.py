"""Position, velocity and acceleration of a track's centre.

At each frame a parabola in time is fitted, by least squares on the true timestamps, to the
`window` frames around it; its slope and curvature there are the velocity and the acceleration.
This is a Savitzky-Golay filter that allows uneven steps, and it is exact for constant
acceleration. A fit uses one unbroken stretch of `tracking` frames, and slides inwards at its ends.

With independent errors of σ and frames Δt apart, windows of 3, 7 and 15 frames give errors of
0.71, 0.19 and 0.06 σ/Δt in velocity, and 2.45, 0.22 and 0.03 σ/Δt² in acceleration.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import centres
from tracker.errors import InputError
from tracker.estimate import State
from tracker.project.calibration import Scale
from tracker.track import STATES, Track

DEFAULT_WINDOW = 7
MAX_WINDOW = 999
# A step this many times as long as those on both sides of it is a pause in the recording.
_PAUSE = 10

Array = NDArray[np.float64]
Frames = NDArray[np.intp]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Motion:
    """Each is (n, 2): row n is x and y at frame n, or NaN where unknown."""

    position: Array  # as tracked, not smoothed
    velocity: Array  # per second
    acceleration: Array


@dataclass(frozen=True, eq=False)
class Clock:
    """When a track's frames were taken, and which of them follow on from each other."""

    times: Array  # row n is frame n; NaN where there is none
    stride: int = 1  # the usual step between tracked frames; a longer one is a gap
    jumps: Frames = field(default_factory=lambda: np.empty(0, np.intp))  # as in `Track.jumps`

    @classmethod
    def of(cls, track: Track) -> Self:
        steps = np.diff(track.frames)
        stride = int(np.quantile(steps, 0.5, method="lower")) if (steps > 1).any() else 1
        jumps = np.array(track.jumps, np.intp)
        return cls(from_frame_zero(track, track.held["time_s"]), stride, jumps)

    def shared_with(self, other: Self) -> Self:
        """For what depends on two tracks of one length."""
        times, stride = np.fmax(self.times, other.times), max(self.stride, other.stride)
        return type(self)(times, stride, np.union1d(self.jumps, other.jumps))

    def joined(self, frames: Frames) -> Flags:
        """Whether each of these frames follows on from the one before it in the list."""
        steps = np.diff(self.times[frames], prepend=np.nan)
        beside = np.pad(steps, 1, constant_values=np.nan)
        broken = (steps <= 0) | (steps > _PAUSE * np.fmax(beside[:-2], beside[2:]))
        return (np.diff(frames, prepend=-1 - self.stride) <= self.stride) & ~broken


@dataclass(frozen=True, eq=False)
class Samples:
    """The frames on which something is known, with each correction's jump taken out of it."""

    frames: Frames
    times: Array
    points: Array  # (len(frames), axes)
    joined: Flags
    length: int  # of the arrays that have a row for every frame

    @classmethod
    def of(cls, values: Array, clock: Clock) -> Self:
        """From (n, axes) values, in which a row is either all known or all NaN."""
        frames = np.flatnonzero(np.isfinite(values[:, 0]))
        times, points, joined = clock.times[frames], values.take(frames, 0), clock.joined(frames)
        if np.isnan(times).any():
            times = frames.astype(np.float64)
        after_jump = np.searchsorted(frames, clock.jumps)
        after_jump = np.unique(after_jump[after_jump < len(frames)])
        if joined[after_jump].any():
            _mend(times, points, joined, after_jump[joined[after_jump]])
        return cls(frames, times, points, joined, len(values))

    def parabolas(self, window: int) -> Array:
        """The smoothed points, their slopes and their curvatures: (3, len(frames), axes)."""
        fitted = np.full((3, *self.points.shape), np.nan)
        fitted[0] = self.points
        if self.joined.any():
            from tracker.project.smoothing import fit_parabolas  # numba is slow to import

            bounds = np.append(np.flatnonzero(~self.joined), len(self.frames))
            fit_parabolas(self.times, self.points, bounds, window, fitted)
        return fitted

    def by_frame(self, values: Array) -> Array:
        if len(self.frames) == self.length:
            return values
        spread = np.full((self.length, *values.shape[1:]), np.nan)
        spread[self.frames] = values
        return spread


def check_window(window: int) -> None:
    if not 3 <= window <= MAX_WINDOW or window % 2 == 0:
        raise InputError(
            f"Smoothing takes an odd number of frames from 3 to {MAX_WINDOW}, not {window}."
        )


def measure(track: Track, calibration: Scale | None = None, window: int = DEFAULT_WINDOW) -> Motion:
    """In metres with y up; without a calibration, in the picture's pixels with y down."""
    check_window(window)
    position = seen_centres(track)
    if calibration:
        position = calibration.to_metres(position)
    return Motion(position, *derivatives(position, Clock.of(track), window))


def seen_centres(track: Track) -> Array:
    """(n, 2) pixels, and NaN unless the target is `tracking`."""
    points = centres(np.ascontiguousarray(track.held["box"]))
    points[track.held["state"] != STATES.index(State.TRACKING)] = np.nan
    return from_frame_zero(track, points)


def from_frame_zero(track: Track, held: Array) -> Array:
    """Values of the rows that `track` holds, as an array in which row n is frame n."""
    return np.concatenate([np.full((track.first, *held.shape[1:]), np.nan), held])


def derivatives(values: Array, clock: Clock, window: int) -> tuple[Array, Array]:
    """The first and second, by time, of (n, axes) values."""
    samples = Samples.of(np.where(np.isnan(clock.times)[:, None], np.nan, values), clock)
    _, slopes, curvatures = samples.parabolas(window)
    return samples.by_frame(slopes), samples.by_frame(curvatures)


def _mend(times: Array, points: Array, joined: Flags, jumps: NDArray[np.intp]) -> None:
    """Give each step in `jumps` the velocity of the steps around it, or else make it a gap."""
    sound = joined.copy()
    sound[jumps] = False
    kept, stretch = np.flatnonzero(sound), np.cumsum(~joined)
    place = np.searchsorted(kept, jumps)
    stretch_of_kept = np.pad(stretch[kept], 1, constant_values=-1)
    between = (stretch_of_kept[place] == stretch[jumps]) & (
        stretch_of_kept[place + 1] == stretch[jumps]
    )
    joined[jumps[~between]] = False
    if not between.any():
        return
    jumps = jumps[between]
    spans, steps = np.diff(times, prepend=np.nan), np.diff(points, axis=0, prepend=np.nan)
    middles, excess = times - spans / 2, np.zeros_like(points)
    for axis, moved in enumerate(steps.T):
        velocity = np.interp(middles[jumps], middles[kept], moved[kept] / spans[kept])
        excess[jumps, axis] = moved[jumps] - velocity * spans[jumps]
    points -= excess.cumsum(axis=0)
