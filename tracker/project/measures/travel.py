"""Distance travelled, without the jitter that a plain sum of steps would add to it.

The smoothed path is replaced by the fewest straight legs that stay within its noise, and legs
shorter than the noise are dropped. So a still target goes nowhere, however long the clip.
"""

import math

import numpy as np

from tracker.estimate import State
from tracker.project.clock import Array, Frames
from tracker.project.motion import Samples
from tracker.track import STATES, Track

# Two smoothed points of a still target lie this many of the raw noise's standard deviations apart
# about once in 100,000 times.
_NOISE_WIDTHS = 4.0
_SMOOTHED = 0.75  # the share of the tolerance that a smoothed path needs
_LEAST_TOLERANCE_PX = 0.5  # compression makes even a still target's box wander this far
_WOBBLE_FRAMES, _TREND_FRAMES = 7, 15
_WALK_FRAMES = 32  # in which a random walk goes 5.7 steps' length, and noise no further than in one


def tolerances_px(pixels: Samples, track: Track) -> tuple[float, float]:
    """How far a point must move before that can be believed, and how far smoothing may move it."""
    jitter, wobble = _jitter_px(pixels), _wobble_px(track)
    noise = jitter * _noise_share(pixels) if jitter > _LEAST_TOLERANCE_PX else _LEAST_TOLERANCE_PX
    return math.hypot(max(noise, _LEAST_TOLERANCE_PX), wobble), math.hypot(noise, wobble)


def _jitter_px(pixels: Samples) -> float:
    # Third differences hold nothing of a steady acceleration, and 20 times the noise's variance.
    unbroken = pixels.joined[3:] & pixels.joined[2:-1] & pixels.joined[1:-2]
    if not unbroken.any():
        return 0.0
    thirds = np.diff(pixels.points, 3, axis=0)[unbroken]
    # An animal's own jerks would pass for noise, so only the slower half of the track is used.
    padded = np.pad(pixels.points, ((3, 3), (0, 0)), "edge")
    strides = np.hypot(*(padded[9:] - padded[:-9]).T)[unbroken]
    thirds = thirds[strides <= np.median(strides)]
    sigma = np.median(np.abs(thirds)) / 0.6745 / np.sqrt(20)
    return float(_NOISE_WIDTHS * sigma)


def _noise_share(pixels: Samples) -> float:
    """How much of a path's roughness is the tracker's, and not a bead's real, random steps.

    An error is undone by the next step, so noise gives steps a correlation of −0.5. Random steps
    have none, and they also add up to go somewhere.
    """
    from tracker.project.smoothing.noise import running_median  # numba is slow to import

    steps = np.diff(pixels.points, axis=0)[pixels.joined[1:]]
    if len(steps) < 1.5 * _WALK_FRAMES:
        return 1.0
    path = steps.cumsum(axis=0)
    reach = np.median(np.hypot(*(path[_WALK_FRAMES:] - path[:-_WALK_FRAMES]).T))
    if reach < 2.5 * np.median(np.hypot(*steps.T)):
        return 1.0
    padded = (np.pad(each, _TREND_FRAMES // 2, "edge") for each in steps.T)
    jerks = steps - np.column_stack([running_median(each, _TREND_FRAMES) for each in padded])
    limit = 4 * np.median(np.abs(jerks))
    jerks = jerks.clip(-limit, limit)
    correlation = (jerks[1:] * jerks[:-1]).sum() / (np.square(jerks).sum() or 1)
    return float(np.interp(correlation, (-0.38, -0.2), (1, 0)))


def _wobble_px(track: Track) -> float:
    """How far a box's centre usually moves in a few frames by its changes of shape."""
    sides = track.held["box"][track.held["state"] == STATES.index(State.TRACKING), 2:]
    changes = np.abs(sides[_WOBBLE_FRAMES:] - sides[:-_WOBBLE_FRAMES])
    return float(np.hypot(*np.median(changes, axis=0))) / 2 if len(changes) else 0.0


def turning_points(pixels: Samples) -> Frames:
    """The few frames that draw the same path, with the first and last of each stretch."""
    corner = ~pixels.joined | np.roll(~pixels.joined, -1)
    if not corner.all():
        from tracker.project.smoothing.corners import mark_corners

        mark_corners(pixels.points, _LEAST_TOLERANCE_PX, corner)
    return np.flatnonzero(corner)


def steps_travelled(samples: Samples, smoothed: Array, tolerance: float, noise: float) -> Array:
    """How far each sample is from the one before it. The first after a gap has gone nowhere."""
    if not samples.joined.any():
        return np.zeros(len(samples.frames))
    from tracker.project.smoothing.corners import (  # numba is slow to import
        hold_still,
        mark_corners,
    )

    # Smoothing may round off a real corner, so no point may move by more than noise explains.
    change = smoothed - samples.points
    size = np.hypot(*change.T)
    points = samples.points + change * (noise / size.clip(noise + 1e-300))[:, None]
    fresh = ~samples.joined
    corner = fresh | np.roll(fresh, -1)
    mark_corners(points, _SMOOTHED * tolerance, corner)
    places = np.flatnonzero(corner)
    corners = points[places]
    hold_still(corners, fresh[places], tolerance)
    legs = np.where(fresh[places[1:]], 0, np.hypot(*np.diff(corners, axis=0).T))
    lengths = np.diff(places)
    return np.append(0.0, np.repeat(legs / lengths, lengths))
