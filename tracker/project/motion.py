"""Position, velocity and acceleration of a track's centre.

Only unbroken stretches of `tracking` frames are used, at their true times. By default a stretch is
cut at its impacts, starts and stops (smoothing/breaks.py), and each piece is smoothed as far as its
noise needs (smoothing/splines.py). A fixed window takes a parabola through that many frames
(smoothing/parabolas.py). Both are exact for constant acceleration.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tracker.boxes import centres
from tracker.errors import InputError
from tracker.estimate import State
from tracker.project.calibration import Scale, pixel_size
from tracker.project.clock import Array, Clock, Flags, Frames, bounds_of, by_frame
from tracker.project.repeats import Repeats
from tracker.track import STATES, Track

MAX_WINDOW = 999
LEAST_ERROR_PX = 0.06  # of any tracked centre
_RESHAPING_FRAMES = 9


@dataclass(frozen=True)
class Motion:
    """Row n of each is frame n, with x and y, or NaN where unknown."""

    position: Array  # as tracked, not smoothed
    velocity: Array  # per second
    acceleration: Array
    breaks: Array  # one column: the time of an impact, start or stop since the frame before


@dataclass(frozen=True, eq=False)
class Smoothed:
    """A row for each sample."""

    points: Array
    slopes: Array
    curvatures: Array
    breaks: Array  # as in `Motion`


@dataclass(frozen=True, eq=False)
class Samples:
    """The frames on which something is known, with each correction's jump taken out of it."""

    frames: Frames
    times: Array
    points: Array  # (len(frames), axes)
    joined: Flags
    length: int  # of the arrays that have a row for every frame
    timed: bool  # if not, `times` count frames

    @classmethod
    def of(cls, values: Array, clock: Clock) -> Self:
        """From (n, axes) values, in which a row is either all known or all NaN."""
        frames = np.flatnonzero(np.isfinite(values[:, 0]))
        times, points, joined = clock.times[frames], values.take(frames, 0), clock.joined(frames)
        if not (timed := not np.isnan(times).any()):
            times = frames.astype(np.float64)
        after_jump = np.searchsorted(frames, clock.jumps)
        after_jump = np.unique(after_jump[after_jump < len(frames)])
        if joined[after_jump].any():
            _mend(times, points, joined, after_jump[joined[after_jump]])
        return cls(frames, times, points, joined, len(values), timed)

    def smoothed(self, window: int | None, least_error: Array) -> Smoothed:
        """`least_error` is the error that each frame has even if its track looks smooth."""
        fitted = np.full((3, *self.points.shape), np.nan)
        fitted[0], breaks = self.points, np.full(len(self.frames), np.nan)
        if self.joined.any() and window:
            from tracker.project.smoothing.parabolas import fit_parabolas  # numba is slow to import

            fit_parabolas(self.times, self.points, bounds_of(self.joined), window, fitted)
        elif self.joined.any():
            from tracker.project.smoothing.automatic import smooth

            fitted, breaks = smooth(self.times, self.points, self.joined, least_error[self.frames])
        return Smoothed(fitted[0], fitted[1], fitted[2], breaks)

    def motion(self, position: Array, smoothed: Smoothed) -> Motion:
        """Without times there are no rates."""
        rates = smoothed.slopes, smoothed.curvatures, smoothed.breaks
        return Motion(position, *(self.by_frame(r * (1 if self.timed else np.nan)) for r in rates))

    def by_frame(self, values: Array) -> Array:
        if len(self.frames) == self.length:
            return values
        spread = np.full((self.length, *values.shape[1:]), np.nan)
        spread[self.frames] = values
        return spread


def measure(track: Track, calibration: Scale | None = None, window: int | None = None) -> Motion:
    """In metres with y up; without a calibration, in the picture's pixels with y down.

    `window` fixes the frames that are smoothed over, in place of the automatic choice.
    """
    check_window(window)
    position, least_error = seen_centres(track), least_error_px(track)
    clock = Repeats.find([position]).corrected(Clock.of(track))
    position[clock.repeats] = np.nan
    if calibration:
        least_error *= pixel_size(calibration.matrix, position)
        position = calibration.to_metres(position)
    samples = Samples.of(position, clock)
    return samples.motion(position, samples.smoothed(window, least_error))


def check_window(window: int | None) -> None:
    if window is not None and (not 3 <= window <= MAX_WINDOW or window % 2 == 0):
        raise InputError(
            f"Smoothing is auto, or an odd number of frames from 3 to {MAX_WINDOW}, not {window}."
        )


def seen_centres(track: Track, length: int = 0) -> Array:
    """At least `length` rows of pixels, which are NaN unless the target is `tracking`."""
    points = centres(np.ascontiguousarray(track.held["box"]))
    points[track.held["state"] != STATES.index(State.TRACKING)] = np.nan
    return by_frame(track, points, length)


def least_error_px(track: Track, length: int = 0) -> Array:
    """By frame. When a box changes shape, as with blur or limbs, its centre moves by half that."""
    errors = np.full(max(length, track.stop), LEAST_ERROR_PX)
    seen = np.flatnonzero(track.held["state"] == STATES.index(State.TRACKING))
    if len(seen) >= _RESHAPING_FRAMES:
        from tracker.project.smoothing.noise import running_median  # numba is slow to import

        changes = np.abs(np.diff(track.held["box"][seen, 2:], axis=0)).mean(axis=1)
        padded = np.pad(changes, (_RESHAPING_FRAMES // 2 + 1, _RESHAPING_FRAMES // 2), "reflect")
        usual = running_median(padded, _RESHAPING_FRAMES)
        errors[track.first + seen] = np.hypot(LEAST_ERROR_PX, usual / 2)
    return errors


def _mend(times: Array, points: Array, joined: Flags, jumps: Frames) -> None:
    """Give each step in `jumps` the velocity of the steps around it, or else make it a gap.

    Where the velocity changes there, as at an impact or the start of a dart, any velocity between
    the one before and the one after could be true. The step then keeps the nearest of those.
    """
    sound = joined.copy()
    sound[jumps] = False
    kept, stretch = np.flatnonzero(sound), np.cumsum(~joined)
    place = np.searchsorted(kept, jumps)
    stretch_of_kept = np.pad(stretch[kept], 1, constant_values=-1)
    between = (stretch_of_kept[place] == stretch[jumps]) & (
        stretch_of_kept[place + 1] == stretch[jumps]
    )
    joined[jumps[~between]] = False
    jumps, before, after = jumps[between], kept[place[between] - 1], kept[place[between]]
    spans = np.diff(times, prepend=np.nan)[:, None]
    velocities, middles = np.diff(points, axis=0, prepend=np.nan) / spans, times - spans[:, 0] / 2
    change, seen = velocities[after] - velocities[before], velocities[jumps] - velocities[before]
    size = np.linalg.norm(change, axis=1).clip(1e-300)
    nearest = ((seen * change).sum(axis=1) / size / size).clip(0, 1)
    is_motion = np.linalg.norm(seen - nearest[:, None] * change, axis=1) < size / 2
    evenly = (middles[jumps] - middles[before]) / (middles[after] - middles[before])
    excess = np.zeros_like(points)
    excess[jumps] = (seen - np.where(is_motion, nearest, evenly)[:, None] * change) * spans[jumps]
    points -= excess.cumsum(axis=0)
