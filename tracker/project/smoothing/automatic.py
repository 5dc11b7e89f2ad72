"""Smoothing that needs no setting: estimate the noise, cut at the breaks, and fit each piece."""

import hashlib
import threading
from collections import OrderedDict

import numpy as np

from tracker.project.clock import Array, Flags, Frames, bounds_of
from tracker.project.smoothing.breaks import find_breaks
from tracker.project.smoothing.noise import local_noise, roughness, typical_noise
from tracker.project.smoothing.splines import fit_splines

# A tracker's errors are correlated between frames, and their differences show about half of them.
_ERROR_PER_ROUGHNESS = 2.0
_CALM_SHARE = 0.3  # of the frames, which are taken to be clear of impacts
_KEPT_SAMPLES, _KEPT_TRACKS = 2_400_000, 2_000  # 130 MB at most

_recent: OrderedDict[bytes, tuple[Array, Array]] = OrderedDict()
_lock = threading.Lock()


def smooth(times: Array, points: Array, joined: Flags, least_error: Array) -> tuple[Array, Array]:
    """What `fit_splines` and `find_breaks` give, read-only.

    Recent results are kept, as each export and most edits measure the same tracks again.
    """
    digest = hashlib.sha256()
    for each in (times, points, joined, least_error):
        digest.update(np.ascontiguousarray(each).data)
    with _lock:
        found = _recent.pop(key := digest.digest(), None)
    found = found or _smooth(times, points, joined, least_error)
    with _lock:
        _recent[key] = found
        held = sum(len(breaks) for _, breaks in _recent.values())
        while held > _KEPT_SAMPLES or len(_recent) > _KEPT_TRACKS:
            held -= len(_recent.popitem(last=False)[1][1])
    return found


def _smooth(times: Array, points: Array, joined: Flags, least_error: Array) -> tuple[Array, Array]:
    rough = roughness(times, points, joined)
    calm = np.maximum(typical_noise(rough, _CALM_SHARE), least_error)
    breaks = find_breaks(times, points, joined, calm)
    unbroken = joined & np.isnan(breaks)
    if np.isfinite(breaks).any():
        rough = roughness(times, points, unbroken)
    noise = _ERROR_PER_ROUGHNESS * local_noise(rough).clip(typical_noise(rough))
    fitted = fit_splines(times, points, bounds_of(unbroken), np.hypot(noise, least_error))
    _fill_short_pieces(times, fitted, np.flatnonzero(np.isfinite(breaks)))
    fitted.flags.writeable = breaks.flags.writeable = False
    return fitted, breaks


def _fill_short_pieces(times: Array, fitted: Array, steps: Frames) -> None:
    """One or two samples beyond a break have no rates of their own, and continue the others'."""
    _, slopes, curvatures = fitted
    for step in steps.tolist():
        for known, lacking in ((step - 1, step), (step, step - 1)):
            if np.isnan(slopes[lacking, 0]):
                slopes[lacking] = slopes[known] + curvatures[known] * (
                    times[lacking] - times[known]
                )
                curvatures[lacking] = curvatures[known]
            elif np.isnan(curvatures[lacking, 0]):
                pair, half = [lacking, 2 * lacking - known], curvatures[known] / 2
                slopes[pair] += half * (times[pair] - times[pair[::-1]])[:, None]
                curvatures[pair] = curvatures[known]
