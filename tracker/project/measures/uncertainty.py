"""How far a fitted number may be from the truth, when errors linger from frame to frame.

The textbook formula takes errors to be independent. A tracker's are not, and that formula then
claims several times too much precision. Here the errors are white noise plus a slow wander, of
unknown strength and duration. Each such mixture is weighed by how well it explains the residuals
(their restricted likelihood), and the interval is that of all of them together. In the cosine
basis these noises are all but uncorrelated, so nothing larger than the samples is ever built.
"""

import numpy as np
from scipy import fft, special

from tracker.project.clock import Array

_WANDERS = np.geomspace(1, 1e5, 11)  # its power at the slowest rates, as a multiple of the noise's
_DURATIONS = 8
_ODDS_OF_NO_WANDER = 0.2  # beforehand; benchmarks/fit_coverage.py checks the outcome
_BANDS = 400


def margins(design: Array, residuals: Array, influence: Array, coverages: list[float]) -> Array:
    """Half-widths of intervals, (len(coverages), k), for the k sums `errors @ influence`.

    `residuals` are the errors, less any mixture of the columns of `design`.
    """
    basis, sizes, _ = np.linalg.svd(design / np.linalg.norm(design, axis=0).clip(1e-300), False)
    basis = basis[:, sizes > 1e-10 * sizes[0]]
    count, terms = basis.shape
    if count <= terms:
        return np.full((len(coverages), influence.shape[1]), np.nan)
    residuals = residuals - basis @ (basis.T @ residuals)
    columns = fft.dct(np.column_stack([basis, residuals]), norm="ortho", axis=0)
    # The spectra are smooth, so neighbouring high frequencies are taken together.
    starts = np.unique(np.geomspace(1, count, _BANDS).round().astype(int)) - 1
    widths = np.diff(starts, append=count)
    products = np.add.reduceat(columns[:, :, None] * columns[:, None, :], starts)
    powers = np.add.reduceat(fft.dct(influence, norm="ortho", axis=0) ** 2, starts)
    spectra, priors = _spectra(starts + (widths - 1) / 2, count)
    weighed = np.tensordot(1 / spectra, products, 1)
    normal, cross, total = weighed[:, :-1, :-1], weighed[:, :-1, -1:], weighed[:, -1, -1]
    left = (total - (cross * np.linalg.solve(normal, cross)).sum(axis=(1, 2))).clip(1e-300)
    freedom = count - terms
    misfit = np.log(spectra) @ widths + np.linalg.slogdet(normal)[1] + freedom * np.log(left)
    weights = special.softmax(np.log(priors) - misfit / 2)
    scales = np.sqrt(left[:, None] / freedom * (spectra @ powers)).clip(1e-150)
    return np.array([_quantile(weights, scales, freedom, (1 + share) / 2) for share in coverages])


def _spectra(frequencies: Array, count: int) -> tuple[Array, Array]:
    """The power of each kind of error at each frequency, and how likely each is beforehand."""
    rates = 2 * np.sin(np.pi / 2 * frequencies / count)
    knees = np.geomspace(min(np.pi / count, 1), 1, _DURATIONS)
    shapes = 1 / (1 + (rates / knees[:, None]) ** 2)
    wandering = (1 + _WANDERS[:, None, None] * shapes).reshape(-1, len(rates))
    priors = np.append(_ODDS_OF_NO_WANDER * len(wandering), np.ones(len(wandering)))
    return np.vstack([np.ones(len(rates)), wandering]), priors


def _quantile(weights: Array, scales: Array, freedom: int, share: float) -> Array:
    """Of a mixture of Student's distributions, for each column of `scales`."""
    low, high = special.stdtrit(freedom, share) * np.array([scales.min(0), scales.max(0)])
    for _ in range(20):
        middle = np.sqrt(low * high)
        under = weights @ special.stdtr(freedom, middle / scales) < share
        low, high = np.where(under, middle, low), np.where(under, high, middle)
    return high
