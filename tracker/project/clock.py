"""When a track's frames were taken, and which of them follow on from each other."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tracker.track import Track

Array = NDArray[np.float64]
Frames = NDArray[np.intp]
Flags = NDArray[np.bool_]

# A step this many times as long as those on both sides of it is a pause in the recording.
_PAUSE = 10


def no_frames() -> Frames:
    return np.empty(0, np.intp)


@dataclass(frozen=True, eq=False)
class Clock:
    times: Array  # row n is frame n; NaN where there is none
    stride: int = 1  # the usual step between tracked frames; a longer one is a gap
    jumps: Frames = field(default_factory=no_frames)  # as in `Track.jumps`
    repeats: Frames = field(default_factory=no_frames)  # they show the picture before, again

    @classmethod
    def of(cls, track: Track, length: int = 0) -> Self:
        """With at least `length` rows."""
        steps = np.diff(track.frames)
        stride = int(np.quantile(steps, 0.5, method="lower")) if (steps > 1).any() else 1
        times = by_frame(track, track.held["time_s"], length)
        return cls(times, stride, np.array(track.jumps, np.intp))

    def shared_with(self, other: Self) -> Self:
        """For what depends on two tracks of one clip."""
        times, stride = np.fmax(self.times, other.times), max(self.stride, other.stride)
        return replace(self, times=times, stride=stride, jumps=np.union1d(self.jumps, other.jumps))

    def without_jumps(self) -> Self:
        return replace(self, jumps=no_frames())

    def time_at(self, frame: int) -> float:
        """Also of a frame that was not tracked, at the mean rate of those that were."""
        known = np.flatnonzero(np.isfinite(self.times))
        if not len(known):
            return 0.0
        beyond = frame - np.clip(frame, known[0], known[-1])
        step = np.ptp(self.times[known]) / (int(np.ptp(known)) or 1)
        return float(np.interp(frame, known, self.times[known]) + beyond * step)

    def joined(self, frames: Frames) -> Flags:
        """Whether each of these frames follows on from the one before it in the list."""
        joined, times = np.zeros(len(frames), bool), self.times[frames]
        pictures = frames - self.repeats.searchsorted(frames) if len(self.repeats) else frames
        steps, beside = times[1:] - times[:-1], np.full(len(frames) + 1, np.nan)
        beside[1:-1] = steps
        broken = (steps <= 0) | (steps > _PAUSE * np.fmax(beside[:-2], beside[2:]))
        joined[1:] = (pictures[1:] - pictures[:-1] <= self.stride) & ~broken
        return joined


def by_frame(track: Track, held: Array, length: int = 0) -> Array:
    """Values of the rows that `track` holds, as at least `length` rows, of which n is frame n."""
    values = np.full((max(length, track.stop), *held.shape[1:]), np.nan)
    values[track.first : track.stop] = held
    return values


def bounds_of(joined: Flags) -> Frames:
    """Stretch k runs from `bounds[k]` up to `bounds[k + 1]`."""
    return np.append(np.flatnonzero(~joined), len(joined))
