"""Frames that only repeat the picture before them, found from how the targets move.

A recording of 25 pictures a second that is stored at 30 shows every fifth picture twice, and its
timestamps are then not the times of filming. A recorder that drops a picture holds the one before
it, and keeps true times. In both, a moving target stops dead for a frame and goes on as before.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tracker.foreground import yield_to_window
from tracker.project.clock import Array, Clock, Flags, Frames, no_frames

_NEARBY = 3  # steps on each side; a picture that is shown up to three times is found
_LEAST_STEP_PX = 1.0
_STOPPED, _MOVING = 0.12, 0.35  # shares of the longest step nearby
_FEWEST_REPEATS = 3
_LEAST_AGREEMENT = 0.9  # of the repeats that are seen, with a regular pattern
_PHASES = 120


@dataclass(frozen=True, eq=False)
class Repeats:
    frames: Frames = field(default_factory=no_frames)
    # Where they follow a pattern: how many frames from its own each picture was really taken.
    offsets: Array | None = None
    share: float = 1.0  # of the frames that show a new picture, in such a pattern

    @classmethod
    def find(cls, paths: Iterable[Array]) -> Self:
        """From every target's (n, 2) centres in pixels, in which row n is frame n."""
        votes = sum(
            (_votes(path) for path in paths if len(path) > 2 * _NEARBY + 1), np.zeros((4, 1))
        )
        stopped, moving, caught_up, unclear = votes
        seen = np.flatnonzero(stopped > moving)
        # A jerky path stops by chance now and then, but most of its frames are unclear.
        if len(seen) < _FEWEST_REPEATS or unclear.sum() > 1.5 * (stopped + moving).sum():
            return cls()
        held = seen[2 * caught_up[seen] > stopped[seen]]
        if 2 * len(held) > len(seen):
            return cls(held)
        judged = np.flatnonzero(stopped + moving)
        if not (pattern := _pattern(judged, (stopped > moving)[judged])):
            return cls()
        share, phase = pattern
        places = share * np.arange(-1, len(stopped)) + phase
        repeated, offsets = np.diff(np.floor(places)) == 0, -(places[1:] % 1) / share
        return cls(np.flatnonzero(repeated), offsets - offsets[~repeated][0], share)

    def corrected(self, clock: Clock) -> Clock:
        """With the times of filming, and none for the repeats."""
        if not len(self.frames):
            return clock
        times, known = clock.times.copy(), np.flatnonzero(np.isfinite(clock.times))
        if self.offsets is not None and len(known) > 1:
            times += self.offsets * np.ptp(times[known]) / np.ptp(known)
        times[self.frames] = np.nan
        return replace(clock, times=times, repeats=self.frames)


def _votes(path: Array) -> Array:
    """By frame: whether the target stops dead, moves on, stops and catches up, or is unclear."""
    yield_to_window()
    steps = np.diff(path[:, 0] + 1j * path[:, 1], prepend=np.nan)
    sizes, votes = np.abs(steps), np.zeros((4, len(path)))
    nearby = sliding_window_view(sizes, len(sizes) - 2 * _NEARBY)  # a column for each frame
    longest = nearby.max(axis=0)
    moving, is_fast = nearby > _MOVING * longest, longest > _LEAST_STEP_PX
    frames = np.flatnonzero(is_fast & (moving | (nearby < _STOPPED * longest)).all(axis=0))
    votes[3, _NEARBY:-_NEARBY] = is_fast
    moving, frames = moving.T[frames], frames + _NEARBY
    earlier, later = moving[:, _NEARBY - 1 :: -1], moving[:, _NEARBY + 1 :]
    before, after = steps[frames - 1 - earlier.argmax(1)], steps[frames + 1 + later.argmax(1)]
    # A target that slows to a stop, or turns back, says nothing.
    clear = earlier.any(1) & later.any(1) & ((after * before.conj()).real > 0)
    stopped = clear & ~moving[:, _NEARBY]
    caught_up = stopped & (abs(after) > 1.6 * abs(before))
    votes[:, frames] = stopped, clear & ~stopped, caught_up, ~clear
    return votes


def _pattern(frames: Frames, repeated: Flags) -> tuple[float, float] | None:
    """The share and phase for which frame n shows picture floor(share · n + phase), if any do."""
    signal = np.bincount(frames - frames[0], repeated - repeated.mean())
    power = np.abs(np.fft.fft(signal, 1 << (32 * len(signal)).bit_length()))
    shares, roughly = np.arange(len(power)) / len(power), 1 - repeated.mean()
    near = np.abs(shares - roughly) < 0.4 * min(roughly, 1 - roughly)
    if not near.any():
        return None
    found = float(shares[near][power[near].argmax()])
    best, fewest = None, (1 - _LEAST_AGREEMENT) * repeated.sum()
    phases = (np.arange(_PHASES) + 0.5) / _PHASES
    for share in (float(Fraction(found).limit_denominator(12)), found):
        misses = [np.count_nonzero(((share * frames + p) % 1 >= share) != repeated) for p in phases]
        if min(misses) < fewest:
            best, fewest = (share, float(phases[np.argmin(misses)])), min(misses)
    return best
