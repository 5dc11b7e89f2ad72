"""How noisy a track is, from the part of it that no smooth motion explains."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from tracker.kernels.jit import kernel

Array = NDArray[np.float64]

_ORDER = 5  # these differences hold under a thousandth of a circle that takes 15 frames a turn
_NEARBY = 15  # samples


def roughness(times: Array, points: Array, joined: NDArray[np.bool_]) -> Array:
    """High differences of (n, axes) points, scaled so that white noise keeps its size.

    Row k comes from the samples around k. It is NaN where those are not all joined.
    """
    count = max(len(times) - _ORDER, 0)
    runs = [slice(k, k + count) for k in range(_ORDER + 1)]
    unbroken = np.all([joined[run] for run in runs[1:]], axis=0)
    at = [times[run][unbroken] for run in runs]
    weights = np.array([1 / math.prod(a - b for b in at if b is not a) for a in at])
    weights /= np.linalg.norm(weights, axis=0)
    found = np.full(points.shape, np.nan)
    found[_ORDER // 2 + np.flatnonzero(unbroken)] = sum(
        weight[:, None] * points[run][unbroken] for weight, run in zip(weights, runs, strict=True)
    )
    return found


def typical_noise(rough: Array, share: float = 0.5) -> float:
    """The standard deviation along one axis, judged by the calmest `share` of the samples."""
    known = rough[np.isfinite(rough[:, 0])]
    if not len(known):
        return 0.0
    sizes = np.quantile(np.abs(known), share, axis=0) / NormalDist().inv_cdf((1 + share) / 2)
    # The quantile is there to pass over wild points. Of a few samples, it can be far too high.
    return math.sqrt(min(np.mean(sizes**2), np.mean(known**2)))


def local_noise(rough: Array) -> Array:
    """The standard deviation around each sample, which blur or a wild point raises."""
    known = np.isfinite(rough[:, 0])
    power, count = (
        np.convolve(np.pad(each, _NEARBY // 2, "symmetric"), np.ones(_NEARBY), "valid")
        for each in (np.where(known, np.mean(rough**2, axis=1), 0), known)
    )
    return np.sqrt(power / count.clip(1))


@kernel
def running_median(values: Array, width: int) -> Array:
    """Of each `width` values in a row, which is an odd number."""
    medians, ranked = np.empty(len(values) - width + 1), np.full(width, np.inf)
    for k in range(len(values)):
        # The new value takes the place of the one that leaves, and moves to its rank.
        leaving, at = values[k - width] if k >= width else np.inf, 0
        while at < width - 1 and ranked[at] != leaving:
            at += 1
        while at > 0 and ranked[at - 1] > values[k]:
            ranked[at], at = ranked[at - 1], at - 1
        while at < width - 1 and ranked[at + 1] < values[k]:
            ranked[at], at = ranked[at + 1], at + 1
        ranked[at] = values[k]
        medians[max(k - width + 1, 0)] = ranked[width // 2]
    return medians
