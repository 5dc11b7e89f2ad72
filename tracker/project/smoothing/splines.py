"""Smoothing as far as the noise needs, and no further.

A discrete smoothing spline (Whittaker's) minimises |y − f|² + λ |D f|², where D takes differences
of some order at the true times. It is the best estimate if those differences of the motion are
white noise, 1/λ times as strong as the track's own. Splines of several orders and strengths are
fitted to each piece of the track. Around each sample, each is weighed by its marginal likelihood
there, so a rest is smoothed hard and a quick turn lightly.

Splines of order 3 and more leave a parabola as it is. Those of order 2 win only on a track that
wanders, where they keep the velocity level at the ends and do not extrapolate its last change.
"""

import numpy as np
from numpy.typing import NDArray

from tracker.kernels.jit import kernel

Array = NDArray[np.float64]

# Each spline's order, and the frequency that it halves, in radians a sample.
_CUTOFFS = {
    2: (0.17, 0.26, 0.38, 0.55),
    3: (0.07, 0.11, 0.17, 0.26, 0.38, 0.55, 0.8, 1.15, 1.6),
    4: (0.17, 0.26, 0.38, 0.55, 0.8, 1.15),
    6: (0.38, 0.55, 0.75, 1.0, 1.3, 1.7, 2.2),
}
_MEMORY = 0.88  # how much of a sample's evidence counts for the next one
_END_COST = 3.0  # −2 log likelihood of each further derivative that is free at a piece's end
_FEWEST_WANDERING = 12  # samples, to tell wandering from a steady acceleration
_STENCIL = 5  # smoothed samples that give a derivative


def _splines() -> Array:
    """A row for each: its order, 1/λ, and −2 log likelihood of a sample that it fits exactly."""
    sines = 2 * np.sin(np.linspace(0, np.pi, 4001)[1::2] / 2)
    return np.array(
        [
            (order, ratio, np.log1p(ratio / sines ** (2 * order)).mean())
            for order, cutoffs in _CUTOFFS.items()
            for ratio in (2 * np.sin(np.array(cutoffs) / 2)) ** (2 * order)
        ]
    )


_SPLINES = _splines()


def fit_splines(times: Array, points: Array, bounds: NDArray[np.intp], noise: Array) -> Array:
    """The value, slope and curvature at each of (n, axes) points: (3, n, axes), or NaN.

    Piece k runs from `bounds[k]` up to `bounds[k + 1]`. `noise` is each sample's deviation.
    """
    fitted = np.full((3, *points.shape), np.nan)
    fitted[0] = points
    for start, stop in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
        own = slice(start, stop)
        if stop - start > 3:
            splines = (
                _SPLINES if stop - start >= _FEWEST_WANDERING else _SPLINES[len(_CUTOFFS[2]) :]
            )
            fitted[0, own] = _blend(times[own], points[own], noise[own] ** 2, splines)
        if stop - start > 1:
            _differentiate(times[own], fitted[0, own], fitted[1, own], fitted[2, own])
        if stop - start >= _STENCIL:
            for way in (1, -1):
                _limit_end(times[own][::way], fitted[0, own][::way], fitted[1, own][::way])
    return fitted


def _limit_end(times: Array, points: Array, slopes: Array) -> None:
    """Keep the first slope as near the first step's as the accelerations further in allow.

    Nothing lies beyond the end to tell a wild point from a movement, so it is not extrapolated.
    """
    spans = np.diff(times[:6])
    steps = np.diff(points[:6], axis=0) / spans[:, None]
    changes = np.linalg.norm(np.diff(steps[1:], axis=0), axis=1) / (spans[1:-1] + spans[2:])
    allowed, beyond = 1.5 * np.abs(changes * spans[0]).max(), slopes[0] - steps[0]
    if (size := np.linalg.norm(beyond)) > allowed:
        slopes[0] = steps[0] + beyond * allowed / size


@kernel
def _blend(times: Array, points: Array, variances: Array, splines: Array) -> Array:
    count, axes = points.shape
    blended, residuals = np.zeros((count, axes)), np.empty((count, axes))
    least, total = np.full(count, np.inf), np.zeros(count)
    costs, later = np.empty(count), np.zeros(count + 1)
    order, weights, products = 0, np.empty((0, 0)), np.empty((0, 0))
    for spline in range(len(splines)):
        if splines[spline, 0] != order:
            order = int(splines[spline, 0])
            if count <= order:
                break
            weights, products = _differences(times, order)
        _solve(points, weights, products, splines[spline, 1], residuals, costs)
        for k in range(count - 1, -1, -1):
            costs[k] = costs[k] / variances[k] + axes * splines[spline, 2]
            if k in (0, count - 1):
                costs[k] += axes * _END_COST * max(order, 3)
            later[k] = costs[k] + _MEMORY * later[k + 1]
        earlier = 0.0
        for k in range(count):
            cost, earlier = earlier + later[k], _MEMORY * (earlier + costs[k])
            # A running softmax, so that the splines need not all be kept.
            kept, weight = 1.0, np.exp(-abs(cost - least[k]) / 2)
            if cost < least[k]:
                kept, weight, least[k] = weight, 1.0, cost
            total[k] = kept * total[k] + weight
            for axis in range(axes):
                blended[k, axis] = kept * blended[k, axis] + weight * residuals[k, axis]
    for k in range(count):
        for axis in range(axes):
            blended[k, axis] = points[k, axis] - blended[k, axis] / total[k]
    return blended


@kernel
def _differences(times: Array, order: int) -> tuple[Array, Array]:
    """The band of D, whose rows are divided differences, and the lower band of D Dᵀ."""
    rows, step = len(times) - order, (times[-1] - times[0]) / (len(times) - 1)
    weights, products = np.ones((rows, order + 1)), np.zeros((rows, order + 1))
    for row in range(rows):
        for j in range(order + 1):
            for k in range(order):
                other = k + (k >= j)
                weights[row, j] *= (k + 1) * step / (times[row + j] - times[row + other])
        for back in range(min(row, order) + 1):
            for j in range(order + 1 - back):
                products[row, back] += weights[row, j] * weights[row - back, j + back]
    return weights, products


@kernel
def _solve(
    points: Array, weights: Array, products: Array, ratio: float, residuals: Array, costs: Array
) -> None:
    """Fill in y − f, and each sample's share of |y − f|² + λ |D f|², where `ratio` is 1/λ.

    In Reinsch's form, y − f = Dᵀ u and (D Dᵀ + I/λ) u = D y, which is solved by banded L D Lᵀ.
    """
    rows, order = len(weights), weights.shape[1] - 1
    band, scaled, solved = np.empty((rows, order + 1)), np.empty(order + 1), np.empty(rows)
    for row in range(rows):
        width, pivot = min(row, order), products[row, 0] + ratio
        for back in range(width, 0, -1):
            value = products[row, back]
            for further in range(back + 1, width + 1):
                value -= scaled[further] * band[row - back, further - back]
            scaled[back], band[row, back] = value, value * band[row - back, 0]
            pivot -= value * band[row, back]
        band[row, 0] = 1 / pivot
    for k in range(len(costs)):
        costs[k] = 0
    for axis in range(points.shape[1]):
        for row in range(rows):
            value = 0.0
            for j in range(1, order + 1):
                value += weights[row, j] * (points[row + j, axis] - points[row, axis])
            for back in range(1, min(row, order) + 1):
                value -= band[row, back] * solved[row - back]
            solved[row] = value
        for row in range(rows - 1, -1, -1):
            value = solved[row] * band[row, 0]
            for on in range(1, min(rows - 1 - row, order) + 1):
                value -= band[row + on, on] * solved[row + on]
            solved[row] = value
            costs[row + order // 2] += ratio * value**2 / 2
            costs[row + (order + 1) // 2] += ratio * value**2 / 2
        for k in range(len(costs)):
            value = 0.0
            for row in range(max(k - order, 0), min(k + 1, rows)):
                value += weights[row, k - row] * solved[row]
            residuals[k, axis] = value
            costs[k] += value**2


@kernel
def _differentiate(times: Array, points: Array, slopes: Array, curvatures: Array) -> None:
    """From Newton's polynomial through the nearest samples. Two samples give no curvature."""
    width = min(len(times), _STENCIL)
    terms = np.empty(width)
    for here in range(len(times)):
        first = min(max(here - width // 2, 0), len(times) - width)
        for axis in range(points.shape[1]):
            for k in range(width):
                terms[k] = points[first + k, axis]
            for level in range(1, width):
                for k in range(width - 1, level - 1, -1):
                    span = times[first + k] - times[first + k - level]
                    terms[k] = (terms[k] - terms[k - 1]) / span
            value = slope = curvature = 0.0
            for k in range(width - 1, -1, -1):
                since = times[here] - times[first + k]
                curvature = curvature * since + 2 * slope
                slope, value = slope * since + value, value * since + terms[k]
            slopes[here, axis] = slope
            curvatures[here, axis] = curvature if width > 2 else np.nan
