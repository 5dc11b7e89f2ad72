"""A rate's integral, free of the bias that smoothing gave the rate.

A fit to a smoothed velocity inherits its flattened peaks, and its residuals hide how few
independent errors there are. So a fit is made to the integral, which for `vx` is the tracked `x`
itself. For any other quantity, the integral is corrected to first order: the tracks' derivatives
are nudged a little towards the raw differences, and the quantity's response is scaled up again.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tracker.project.clock import Array, Frames, bounds_of
from tracker.project.motion import Samples, Smoothed

NUDGE = 1e-4


def nudged(samples: Samples, smoothed: Smoothed, order: int) -> Smoothed:
    """For a quantity that depends on derivatives up to `order`."""
    slopes, curvatures = smoothed.slopes.copy(), smoothed.curvatures.copy()
    for own in pieces(bounds_of(samples.joined & np.isnan(smoothed.breaks)), 3):
        times, spans = samples.times[own], np.diff(samples.times[own])[:, None]
        missed = np.diff(samples.points[own] - integral(times, slopes[own], 1), axis=0) / spans
        slopes[own][1:] += NUDGE * missed
        if order == 2:
            missed = np.diff(samples.points[own] - integral(times, curvatures[own], 2), axis=0)
            bends = np.diff(missed / spans, axis=0) / (spans[1:] + spans[:-1]) * 2
            curvatures[own][1:-1] += NUDGE * bends
    return replace(smoothed, slopes=slopes, curvatures=curvatures)


def pieces(bounds: Frames, fewest: int) -> Iterator[slice]:
    return (slice(*ends) for ends in pairwise(bounds.tolist()) if ends[1] - ends[0] >= fewest)


def integral(times: Array, values: Array, order: int) -> Array:
    """Of smooth values, `order` times over."""
    from scipy.interpolate import CubicSpline

    return np.asarray(CubicSpline(times, values).antiderivative(order)(times))


def summed(times: Array, corrections: Array, order: int) -> Array:
    """The integral of corrections, which undoes the differences of `nudged` exactly."""
    spans = np.diff(times)
    if order == 1:
        return np.append(0, np.cumsum(corrections[1:] * spans))
    slopes = np.append(0, np.cumsum(corrections[1:-1] * (spans[1:] + spans[:-1]) / 2))
    return np.append(0, np.cumsum(slopes * spans))
