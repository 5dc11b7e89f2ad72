"""Finding impacts, starts and stops: the moments at which velocity or acceleration jumps.

Around each step, two explanations with about as many parameters compete: one smooth polynomial,
and two parabolas that meet during the step. A break must lower the squared error by a fixed
multiple of the noise's variance. That is an l0 penalty on jumps, so breaks are few, and unlike an
l1 penalty it does not shrink the jumps that it keeps.

Long windows go first, and shorter ones then find the breaks that lie close together. A short window
is easily misled: a corner in the middle of four samples is an exact parabola, so with one blurred
frame nearby, a wrong step fits better than the right one.
"""

import numpy as np
from numpy.typing import NDArray

from tracker.kernels.jit import kernel
from tracker.project.clock import bounds_of

Array = NDArray[np.float64]

_REACHES = (9, 6, 4, 16)  # samples on each side; the last finds weak breaks between the others
_PLACING_REACH = 6
_FEWEST = 3  # samples on each side
_SMOOTH_DEGREE = 5
_PENALTY = 20.0  # in variances of the noise
# How many times better a break must fit: where what it leaves is noise, and where that is more.
_LEAST_RATIO, _CLEAR_RATIO = 2.5, 15.0
_WITHIN_NOISE = 3.0  # variances
# The frames beside an impact are blurred, and a parabola fits so few of them too well. So a break
# within this many samples of another must lower the error by this share of what the other did.
_BESIDE, _LEAST_SHARE_BESIDE = 4, 0.1
_END_SAMPLES = 6  # of the parabola that the last samples of a stretch are compared with
_END_PENALTY, _END_RATIO = 100.0, 60.0  # a smooth curve leaves a ratio of 15 at most
_MOMENTS = 9  # within a step, between which the parabolas count as straight
_TIME, _WEIGHT, _POINT = range(3)  # the columns of `samples`; errors are in variances of the noise


def find_breaks(times: Array, points: Array, joined: NDArray[np.bool_], noise: Array) -> Array:
    """For each of (n, axes) points, the time of a break in the step that leads to it, or NaN.

    `noise` is each sample's deviation.
    """
    moments, gained = np.full(len(times), np.nan), np.zeros(len(times))
    samples = np.column_stack([times, 1 / noise, points])
    _test_ends(samples, bounds_of(joined), moments)
    for reach in _REACHES:
        smooth, broken, variance, when = tested = np.full((4, len(times)), np.inf)
        _test_steps(samples, bounds_of(joined & np.isnan(moments)), reach, tested)
        # The steps beside a break also beat the polynomial, but they fit less well than it does.
        best = np.isfinite(variance) & (variance == _nearby(np.minimum, variance, 1))
        smooth, broken, variance = smooth[best], broken[best], variance[best]
        ratio = np.where(variance < _WITHIN_NOISE, _LEAST_RATIO, _CLEAR_RATIO)
        pays = smooth > np.maximum(broken + _PENALTY * variance.clip(1), ratio * broken)
        gains = np.zeros(len(times))
        gains[best] = np.where(pays, smooth - broken, 0)
        least = _LEAST_SHARE_BESIDE * _nearby(np.maximum, gained, _BESIDE)
        found = (gains > least) & (gains == _nearby(np.maximum, gains, reach - 1))
        moments[found], gained[found] = when[found], gains[found]
    _place(samples, bounds_of(joined & np.isnan(moments)), moments)
    return moments


def _nearby(extreme: np.ufunc, values: Array, reach: int) -> Array:
    """The least or greatest of the values within `reach` of each."""
    found = values.copy()
    for shift in range(1, reach + 1):
        extreme(found[shift:], values[:-shift], out=found[shift:])
        extreme(found[:-shift], values[shift:], out=found[:-shift])
    return found


@kernel
def _test_ends(samples: Array, bounds: NDArray[np.intp], moments: Array) -> None:
    """Cut off a stretch's last one or two samples, at either end, if they leave a clean parabola.

    They are too few to tell an impact from a wild point, but neither should bend the rest.
    """
    axes = samples.shape[1] - _POINT
    work, found = np.empty((3 + axes, _END_SAMPLES + 1)), np.empty((1 + axes, 1))
    at = np.empty(1)
    for stretch in range(len(bounds) - 1):
        first, stop = bounds[stretch], bounds[stretch + 1]
        for way in range(2 if stop - first >= _END_SAMPLES + _FEWEST else 0):
            for count in range(1, _FEWEST):
                step = first + count if way else stop - count
                start, beyond = (step, step - 1) if way else (step - _END_SAMPLES, step)
                at[0], miss = samples[beyond, _TIME], 0.0
                error = _fit(samples, start, start + _END_SAMPLES, 2, at, found, work)
                for axis in range(axes):
                    miss += (samples[beyond, _POINT + axis] - found[1 + axis, 0]) ** 2
                miss /= samples[beyond, _WEIGHT] ** -2 + found[0, 0]
                if miss > max(_END_PENALTY, _END_RATIO * error):
                    moments[step] = (samples[step - 1, _TIME] + samples[step, _TIME]) / 2
                    break


@kernel
def _test_steps(samples: Array, bounds: NDArray[np.intp], reach: int, out: Array) -> None:
    """Fill in the squared errors without and with a break, the variance left, and its time."""
    axes = samples.shape[1] - _POINT
    work = np.empty((3 + axes, 2 * reach + _MOMENTS))
    at, sides = np.empty(_MOMENTS), np.empty((2, 1 + axes, _MOMENTS))
    for stretch in range(len(bounds) - 1):
        for step in range(bounds[stretch] + _FEWEST, bounds[stretch + 1] - _FEWEST + 1):
            start, stop = max(step - reach, bounds[stretch]), min(step + reach, bounds[stretch + 1])
            smooth = _fit(samples, start, stop, _SMOOTH_DEGREE, at[:0], sides[0], work)
            # A parabola passes through any three samples, so such a side needs more evidence.
            needed = _PENALTY / 2 * (10 if min(step - start, stop - step) == _FEWEST else 1)
            if smooth < needed + axes * (stop - start - _SMOOTH_DEGREE - 1):  # what noise leaves
                continue
            broken, out[3, step] = _broken(samples, start, step, stop, at, sides, work)
            out[0, step], out[1, step] = smooth, broken
            out[2, step] = broken / max(axes * (stop - start - 5) - 1, 1)


@kernel
def _place(samples: Array, bounds: NDArray[np.intp], moments: Array) -> None:
    """Move each break to whichever step beside it best explains the same samples.

    The window that found it may have reached past another break, which is known by now.
    """
    axes = samples.shape[1] - _POINT
    work = np.empty((3 + axes, 2 * _PLACING_REACH + _MOMENTS))
    at, sides = np.empty(_MOMENTS), np.empty((2, 1 + axes, _MOMENTS))
    for k in range(1, len(bounds) - 1):
        found, least = bounds[k], np.inf
        start = max(found - _PLACING_REACH, bounds[k - 1])
        stop = min(found + _PLACING_REACH, bounds[k + 1])
        if np.isnan(moments[found]) or min(found - start, stop - found) < _FEWEST:
            continue
        for step in range(max(found - 1, start + _FEWEST), min(found + 1, stop - _FEWEST) + 1):
            error, moment = _broken(samples, start, step, stop, at, sides, work)
            if error < least:
                moments[bounds[k]] = np.nan
                least, bounds[k], moments[step] = error, step, moment


@kernel
def _broken(
    samples: Array, start: int, step: int, stop: int, at: Array, sides: Array, work: Array
) -> tuple[float, float]:
    """The squared error of two parabolas that meet on the way to sample `step`, and when."""
    before, after = samples[step - 1, _TIME], samples[step, _TIME]
    for k in range(_MOMENTS):
        at[k] = before + (after - before) * k / (_MOMENTS - 1)
    error = _fit(samples, start, step, 2, at, sides[0], work)
    error += _fit(samples, step, stop, 2, at, sides[1], work)
    least, place = _meeting(sides)
    return error + least, at[0] + place * (at[1] - at[0])


@kernel
def _meeting(sides: Array) -> tuple[float, float]:
    """The least that making two parabolas meet adds to their error, and where among `_MOMENTS`."""
    least, place = np.inf, 0.0
    for k in range(_MOMENTS - 1):
        apart = closing = speed = 0.0
        for axis in range(1, sides.shape[1]):
            gap = sides[0, axis, k] - sides[1, axis, k]
            change = sides[0, axis, k + 1] - sides[1, axis, k + 1] - gap
            apart, closing, speed = apart + gap**2, closing + gap * change, speed + change**2
        share = min(max(-closing / speed, 0.0), 1.0) if speed else 0.0
        error = (apart + share * (2 * closing + share * speed)) / (sides[0, 0, k] + sides[1, 0, k])
        if error < least:
            least, place = error, k + share
    return max(least, 0.0), place


@kernel
def _fit(
    samples: Array,
    start: int,
    stop: int,
    degree: int,
    at: Array,
    found: Array,
    work: Array,
) -> float:
    """The squared error of a weighted least-squares polynomial, by Forsythe's recurrence.

    Row 0 of `found` gets its variance at the times `at`, and the rest its values.
    """
    count, axes = stop - start, samples.shape[1] - _POINT
    x, before, term, left = work[0], work[1], work[2], work[3:]
    first, span = samples[start, _TIME], samples[stop - 1, _TIME] - samples[start, _TIME]
    for k in range(count + len(at)):
        # The recurrence is linear, so scaling its first term and the points weighs them all.
        time = samples[start + k, _TIME] if k < count else at[k - count]
        scale = samples[start + k, _WEIGHT] if k < count else 1.0
        x[k], before[k], term[k] = (time - first) / span, 0, scale
        for axis in range(axes):
            left[axis, k] = scale * samples[start + k, _POINT + axis] if k < count else 0.0
    for k in range(len(at)):
        found[0, k] = 0
    last_norm = 1.0
    for _ in range(degree + 1):
        norm = centre = 0.0
        for k in range(count):
            norm, centre = norm + term[k] ** 2, centre + x[k] * term[k] ** 2
        for axis in range(axes):
            weight = 0.0
            for k in range(count):
                weight += left[axis, k] * term[k]
            for k in range(count + len(at)):
                left[axis, k] -= weight / norm * term[k]
        for k in range(len(at)):
            found[0, k] += term[count + k] ** 2 / norm
        for k in range(count + len(at)):
            following = (x[k] - centre / norm) * term[k] - norm / last_norm * before[k]
            before[k], term[k] = term[k], following
        last_norm = norm
    error = 0.0
    for axis in range(axes):
        for k in range(count):
            error += left[axis, k] ** 2
        for k in range(len(at)):
            found[1 + axis, k] = -left[axis, count + k]
    return error
