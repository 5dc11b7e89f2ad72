"""Least-squares curves through a series, with each parameter's unit and uncertainty."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tracker.errors import InputError
from tracker.project.measures.choices import Model
from tracker.project.measures.models import DampedSine, Polynomial, solver
from tracker.project.measures.series import Series, unit_per
from tracker.project.motion import Array, Frames, Samples

_CURVES: dict[Model, Polynomial | DampedSine] = {
    "line": Polynomial(2),
    "parabola": Polynomial(3),
    "sine": DampedSine(),
}
_ONE_SIGMA = math.erf(1 / math.sqrt(2))


@dataclass(frozen=True)
class Parameter:
    name: str
    value: float
    unit: str
    uncertainty: float  # the truth is this near 68 times in 100
    margin: float  # and this near 95 times

    def __str__(self) -> str:
        """With the 95% margin, to two figures."""
        if math.isfinite(self.margin) and self.margin > 1e-9 * abs(self.value):
            places = max(1 - math.floor(math.log10(self.margin)), 0)
            style = f"z.{places}f" if places < 10 else ".2e"
            return f"{self.name} = {self.value:{style}} ± {self.margin:{style}} {self.unit}".strip()
        return f"{self.name} = {self.value:z.6g} {self.unit}".strip()


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    parameters: tuple[Parameter, ...]
    frames: Frames  # those that it was fitted to
    x: Array  # on those frames
    start: float  # the x that the curve counts from: the first frame's time, or else zero
    residual: float  # the root mean square, in the series' unit

    def __getitem__(self, name: str) -> Parameter:
        return {parameter.name: parameter for parameter in self.parameters}[name]

    def at(self, x: ArrayLike) -> Array:
        values = np.array([parameter.value for parameter in self.parameters])
        return _CURVES[self.model].at(values, np.atleast_1d(np.subtract(x, self.start)))


def fit(
    series: Series, against: Series, model: Model, first: int = 0, last: int | None = None
) -> Fit:
    """Over the frames from `first` to `last` inclusive on which both have a value."""
    from tracker.project.measures.uncertainty import margins  # scipy is slow to import

    if model not in _CURVES:
        raise InputError(f"A fit is one of {', '.join(_CURVES)}, not {model!r}.")
    curve, frames = _CURVES[model], series.known(first, last)
    frames = frames[np.isfinite(against.values[frames])]
    x, y = against.values[frames], series.values[frames]
    if (count := len(np.unique(x))) <= curve.terms:
        raise InputError(
            f"A {model} needs at least {curve.terms + 1} frames that differ in {against.key} "
            f"and have {series.key}; the range has {count}."
        )
    start = float(x[0]) if against.key in ("time", "frame") else 0.0
    if series.is_direction:
        y = np.unwrap(y, period=360)
    values = curve.fitted(x - start, y)
    design, residuals = curve.slopes(values, x - start), y - curve.at(values, x - start)
    if not np.isfinite(design).all():
        raise InputError(f"No {model} fits {series.key} over this range.")
    errors = design, residuals, solver(design).T
    if series.window:
        errors = _before_smoothing(series, frames, design, errors[2]) or errors
    sigmas, widths = margins(*errors, [_ONE_SIGMA, 0.95]).tolist()
    named = zip(
        _names(model, series.unit, against.unit), values.tolist(), sigmas, widths, strict=True
    )
    parameters = tuple(Parameter(name, value, unit, *rest) for (name, unit), value, *rest in named)
    return Fit(model, parameters, frames, x, start, float(np.sqrt(np.mean(residuals**2))))


def _names(model: Model, unit: str, x_unit: str) -> list[tuple[str, str]]:
    if model == "sine":
        damping = "damping", unit_per("", x_unit)
        return [("period", x_unit), ("amplitude", unit), damping, ("phase", "°"), ("offset", unit)]
    second = "acceleration" if x_unit == "s" and "/" not in unit else "second derivative"
    names = ("intercept", "slope", second)[: _CURVES[model].terms]
    return [(name, unit_per(unit, x_unit, power)) for power, name in enumerate(names)]


def _before_smoothing(
    series: Series, frames: Frames, design: Array, influence: Array
) -> tuple[Array, Array, Array] | None:
    """A derivative's errors in terms of the positions that it came from, within one stretch.

    Smoothing hides from a derivative's own residuals how few independent errors there are.
    """
    source, order, window = series, 0, series.window
    while source.window and source.integral:
        source, order = source.integral(), order + 1
    samples = Samples.of(source.values[:, None], source.clock)
    places, stretch = np.searchsorted(samples.frames, frames), np.cumsum(~samples.joined)
    start, stop = np.searchsorted(stretch, stretch[places[0]] + np.arange(2))
    if places[-1] >= stop or stop - start < window or np.ptp(places) >= len(places):
        return None
    firsts = np.clip(places - window // 2, start, stop - window)
    step_s = np.ptp(samples.times[places]) / (len(places) - 1)
    # Row k holds the weights that give the derivative at a window's kth frame.
    parabola, offsets = Polynomial(3), np.arange(window) * step_s
    terms = parabola.slopes(np.empty(0), offsets)
    weights = terms[:, : 3 - order] @ solver(terms)[order:]
    used = slice(firsts[0], firsts[-1] + window)
    carried = np.zeros((used.stop - used.start, influence.shape[1]))
    for offset, column in enumerate(weights.T):
        np.add.at(carried, firsts - used.start + offset, column[places - firsts, None] * influence)
    # What the curve can be, as a position, over all the frames that the windows reach.
    design = np.pad(
        design,
        ((places[0] - used.start, used.stop - 1 - places[-1]), (0, 0)),
        "reflect",
        reflect_type="odd",
    )
    for _ in range(order):
        design = np.column_stack([design.cumsum(axis=0) - design / 2, np.ones(len(design))])
    return design, samples.points[used, 0], carried
