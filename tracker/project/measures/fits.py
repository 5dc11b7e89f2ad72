"""Least-squares curves through a series, with each parameter's unit and uncertainty."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from tracker.errors import InputError
from tracker.project.clock import Array, Frames, bounds_of
from tracker.project.measures.formula_fits import curve_for
from tracker.project.measures.models import Curve, solver
from tracker.project.measures.series import Series
from tracker.project.measures.unsmoothing import integral, pieces, summed
from tracker.project.units import SI, DisplayUnits

_ONE_SIGMA = math.erf(1 / math.sqrt(2))
_MISFIT = 2.0  # residuals this many times the raw noise are the curve's fault, not the track's
_MOST_PIECES = 8  # whose constants of integration the margins allow for in full
_EQUATION_ERROR = 0.002  # from rounding its values, as a share of the curve's range
_MOST_EXTRA_FIGURES, _CHECKED_POINTS = 10, 500


@dataclass(frozen=True)
class Parameter:
    name: str
    value: float
    unit: str
    uncertainty: float  # the truth is this near 68 times in 100
    margin: float  # and this near 95 times

    def __str__(self) -> str:
        """With the 95% margin, to two figures."""
        margin = f" ± {self.margin:{self._style(0)}}" if self._has_margin else ""
        return f"{self.name} = {self.figures}{margin} {self.unit}".strip()

    @property
    def figures(self) -> str:
        """The value, to the figures that its margin supports."""
        return self.with_figures(0)

    def with_figures(self, extra: int) -> str:
        return f"{self.value:{self._style(extra)}}"

    def shown_in(self, units: DisplayUnits) -> "Parameter":
        factor, unit = units.of(self.unit)
        sizes = factor * self.uncertainty, factor * self.margin
        return Parameter(self.name, factor * self.value, unit, *sizes)

    @property
    def _has_margin(self) -> bool:
        return math.isfinite(self.margin) and self.margin > 1e-9 * abs(self.value)

    def _style(self, extra: int) -> str:
        if not self._has_margin:
            return f"z.{6 + extra}g"
        places = max(1 - math.floor(math.log10(self.margin)), 0)
        return f"z.{places + extra}f" if places < 8 and abs(self.value) < 1e9 else f".{3 + extra}e"


@dataclass(frozen=True, eq=False)
class Fit:
    """Its parameters refer to zero on the plotted axis, so its equation is the curve drawn."""

    model: str
    parameters: tuple[Parameter, ...]
    frames: Frames  # those that it was fitted to
    x: Array  # on those frames
    residual: float  # the root mean square, in the series' unit
    curve: Curve
    y_series: tuple[str, str]  # the key and unit
    x_series: tuple[str, str]

    def __getitem__(self, name: str) -> Parameter:
        return {parameter.name: parameter for parameter in self.parameters}[name]

    def at(self, x: ArrayLike) -> Array:
        values = np.array([parameter.value for parameter in self.parameters])
        return self.curve.at(values, np.atleast_1d(np.asarray(x, np.float64)))

    def equation(self, units: DisplayUnits = SI) -> str:
        """With its values, as in `y = 0.3 + 4.1·t - 4.9·t²`."""
        (y, y_unit), (x, x_unit) = self.y_series, self.x_series
        units, x = units if self.curve.has_units else SI, "t" if x == "time" else x
        text = self.curve.equation(self._figures(units), x).replace("+ -", "- ").replace("--", "")
        named = [
            f"{key} in {units.of(unit)[1]}" for key, unit in ((y, y_unit), (x, x_unit)) if unit
        ]
        key = f"  ({', '.join(named)})" if named else ""
        return f"{y} = {text}{key}"

    def notes(self, units: DisplayUnits = SI) -> tuple[str, ...]:
        """The equation, and then each parameter with its 95% margin."""
        return self.equation(units), *(str(each.shown_in(units)) for each in self.parameters)

    def _figures(self, units: DisplayUnits) -> list[str]:
        """Enough for the printed equation to give the curve.

        The margins alone allow too few when the parameters make up for each other's errors.
        """
        factors = [units.of(each.unit)[0] for each in self.parameters]
        x = self.x[:: len(self.x) // _CHECKED_POINTS + 1]
        curve = self.at(x)
        for extra in range(_MOST_EXTRA_FIGURES + 1):
            figures = [each.shown_in(units).with_figures(extra) for each in self.parameters]
            with np.errstate(all="ignore"):
                misses = np.abs(self.curve.at(np.array(figures, float) / factors, x) - curve)
            if misses.max() <= max(_EQUATION_ERROR * np.ptp(curve), self.residual / 4):
                break
        return figures


@dataclass(frozen=True, eq=False)
class _Problem:
    """Values to fit, which are the curve itself or, in each piece, its integral over time."""

    x: Array
    y: Array
    times: Array
    order: int = 0
    pieces: tuple[slice, ...] = ()

    def observed(self, columns: Array) -> Array:
        """What (n, k) columns of curves come to, less any constants of integration."""
        if not self.order:
            return columns
        return self.detrended(
            [integral(self.times[s], columns[s], self.order) for s in self.pieces]
        )

    def detrended(self, parts: list[Array]) -> Array:
        bases = (self._constants(own) for own in self.pieces)
        return np.concatenate([p - b @ (b.T @ p) for p, b in zip(parts, bases, strict=True)])

    def constants(self) -> Array:
        """A column for each constant of integration, in the longest pieces."""
        sizes = [own.stop - own.start for own in self.pieces]
        longest, ends = np.argsort(sizes)[::-1][:_MOST_PIECES], np.cumsum(sizes, dtype=int)
        columns = np.zeros((len(self.y), len(longest), self.order))
        for place, k in enumerate(longest):
            columns[ends[k] - sizes[k] : ends[k], place] = self._constants(self.pieces[k])
        return columns.reshape(len(self.y), -1)

    def _constants(self, own: slice) -> Array:
        return np.linalg.qr(np.vander(self.times[own] - self.times[own.start], self.order))[0]


def fit(
    series: Series, against: Series, model: str, first: int = 0, last: int | None = None
) -> Fit:
    """Over the frames from `first` to `last` inclusive on which both have a value."""
    from tracker.project.measures.uncertainty import margins  # scipy is slow to import

    curve, frames = curve_for(model, against.key), series.known(first, last)
    frames = frames[np.isfinite(against.values[frames])]
    x, y = against.values[frames], series.continuous(frames)
    if (count := len(np.unique(x))) <= curve.terms:
        raise InputError(
            f"{curve.title} needs at least {curve.terms + 1} frames that differ in {against.key} "
            f"and have {series.key}; the range has {count}."
        )
    with np.errstate(all="ignore"):
        values = curve.fitted(x, y)
        misses = y - curve.at(values, x)
        if not (np.isfinite(misses).all() and np.isfinite(curve.slopes(values, x)).all()):
            raise InputError(
                f"{curve.title} does not fit {series.key} over this range. "
                "If the range is far from time zero, move time zero to it."
            )
        plain = _Problem(x, y, series.clock.times[frames])
        problem = _before_smoothing(series, frames, plain, misses.std(), curve.terms)
        values = values if problem is plain else _refined(curve, values, problem)
        design = problem.observed(curve.slopes(values, x))
    residuals = problem.y - problem.observed(curve.at(values, x)[:, None])[:, 0]
    free = np.column_stack([design, problem.constants()])
    sigmas, widths = margins(free, residuals, solver(design).T, [_ONE_SIGMA, 0.95]).tolist()
    named = zip(
        curve.names(series.unit, against.unit), values.tolist(), sigmas, widths, strict=True
    )
    parameters = tuple(Parameter(name, value, unit, *rest) for (name, unit), value, *rest in named)
    residual = float(np.sqrt(np.mean((y - curve.at(values, x)) ** 2)))
    axes = (series.key, series.unit), (against.key, against.unit)
    return Fit(model, parameters, frames, x, residual, curve, *axes)


def _before_smoothing(
    series: Series, frames: Frames, plain: _Problem, miss: float, terms: int
) -> _Problem:
    """The problem in terms of what was tracked, for a series that smoothing has shaped."""
    if series.rate:
        return _along_path(series.rate(), frames, plain)
    if not series.unsmoothed:
        return plain
    raw, times = series.unsmoothed(), plain.times
    corrections, bounds = raw.corrections[frames], series.clock.joined(frames) & ~raw.broken[frames]
    parts = tuple(pieces(bounds_of(bounds), raw.order + 2))
    spare = sum(own.stop - own.start - raw.order for own in parts) - terms
    if spare < 2 or miss > _MISFIT * corrections.std():
        return replace(plain, y=plain.y + corrections)
    problem = replace(plain, order=raw.order, pieces=parts)
    totals = [
        integral(times[own], plain.y[own], raw.order)
        + summed(times[own], corrections[own], raw.order)
        for own in parts
    ]
    return replace(problem, y=problem.detrended(totals))


def _along_path(speed: Series, frames: Frames, plain: _Problem) -> _Problem:
    """The distance travelled has had its noise taken out, and its margins need that noise."""
    if not (speed.unsmoothed and np.isfinite(speed.values[frames]).all()):
        return plain
    raw, along = speed.unsmoothed(), plain.y.copy()
    for own in pieces(bounds_of(speed.clock.joined(frames) & ~raw.broken[frames]), 3):
        times, rates = plain.times[own], speed.values[frames[own]]
        total = integral(times, rates, 1) + summed(times, raw.corrections[frames[own]], 1)
        along[own] = plain.y[own.start] + total
    # A target that rests or jitters has a speed but goes nowhere.
    is_same = abs(along[-1] - plain.y[-1]) < 0.02 * np.ptp(plain.y)
    return replace(plain, y=along) if is_same else plain


def _refined(curve: Curve, values: Array, problem: _Problem) -> Array:
    from scipy.optimize import least_squares

    size = problem.y.std() or 1.0

    def misses(values: Array) -> Array:
        found = np.nan_to_num(curve.at(values, problem.x)).clip(-1e100, 1e100)
        return (problem.observed(found[:, None])[:, 0] - problem.y) / size

    def slopes(values: Array) -> Array:
        return problem.observed(np.nan_to_num(curve.slopes(values, problem.x))) / size

    return np.asarray(least_squares(misses, values, slopes, method="lm", x_scale="jac").x)
