"""Distance travelled, without the jitter that a plain sum of steps would add to it.

The smoothed path is replaced by the fewest straight legs that stay within its noise, and legs
shorter than the noise are dropped. So a still target goes nowhere, however long the clip.
"""

import numpy as np

from tracker.estimate import State
from tracker.project.motion import Array, Frames, Samples
from tracker.track import STATES, Track

# Two smoothed points of a still target lie this many of the raw noise's standard deviations apart
# about once in 100,000 times.
_NOISE_WIDTHS = 4.0
_SMOOTHED = 0.75  # the share of the tolerance that a smoothed path needs
_LEAST_TOLERANCE_PX = 0.5  # compression makes even a still target's box wander this far


def tolerance_px(pixels: Samples) -> float:
    """How far a point must move in the picture before the movement can be believed."""
    # Third differences hold nothing of a steady acceleration, and 20 times the noise's variance.
    unbroken = pixels.joined[3:] & pixels.joined[2:-1] & pixels.joined[1:-2]
    if not unbroken.any():
        return _LEAST_TOLERANCE_PX
    thirds = np.diff(pixels.points, 3, axis=0)[unbroken]
    # An animal's own jerks would pass for noise, so only the slower half of the track is used.
    padded = np.pad(pixels.points, ((3, 3), (0, 0)), "edge")
    strides = np.hypot(*(padded[9:] - padded[:-9]).T)[unbroken]
    thirds = thirds[strides <= np.median(strides)]
    sigma = np.median(np.abs(thirds)) / 0.6745 / np.sqrt(20)
    return max(float(_NOISE_WIDTHS * sigma), _LEAST_TOLERANCE_PX)


def wobble_px(track: Track, window: int) -> float:
    """How far a box's centre usually moves within a smoothing window by its changes of shape."""
    sides = track.held["box"][track.held["state"] == STATES.index(State.TRACKING), 2:]
    changes = np.abs(sides[window:] - sides[:-window])
    return float(np.hypot(*np.median(changes, axis=0))) / 2 if len(changes) else 0.0


def turning_points(pixels: Samples) -> Frames:
    """The few frames that draw the same path, with the first and last of each stretch."""
    corner = ~pixels.joined | np.roll(~pixels.joined, -1)
    if not corner.all():
        from tracker.project.smoothing import mark_corners

        mark_corners(pixels.points, _LEAST_TOLERANCE_PX, corner)
    return np.flatnonzero(corner)


def steps_travelled(samples: Samples, window: int, tolerance: float) -> Array:
    """How far each sample is from the one before it. The first after a gap has gone nowhere."""
    if not samples.joined.any():
        return np.zeros(len(samples.frames))
    from tracker.project.smoothing import hold_still, mark_corners  # numba is slow to import

    # Smoothing would round off a bounce, so no point may move by more than noise explains.
    change = samples.parabolas(window)[0] - samples.points
    size = np.hypot(*change.T)
    points = samples.points + change * (tolerance / np.maximum(size, tolerance))[:, None]
    fresh = ~samples.joined
    corner = fresh | np.roll(fresh, -1)
    mark_corners(points, _SMOOTHED * tolerance, corner)
    places = np.flatnonzero(corner)
    corners = points[places]
    hold_still(corners, fresh[places], tolerance)
    legs = np.where(fresh[places[1:]], 0, np.hypot(*np.diff(corners, axis=0).T))
    lengths = np.diff(places)
    return np.append(0.0, np.repeat(legs / lengths, lengths))
