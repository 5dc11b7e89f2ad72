"""Series as charts, for the window and for figures."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from tracker.charts.curves import Chart, Line
from tracker.errors import InputError
from tracker.project.measures.choices import MEAN, Limits, Plot, Subject, subject_name
from tracker.project.measures.diffusion import diffusion
from tracker.project.measures.fits import Fit
from tracker.project.measures.measurement import Measurement
from tracker.project.measures.series import Series
from tracker.project.units import DisplayUnits

_FIT_POINTS = 200
_FIT_DASHES = (4.0, 2.0)
_FIT_COLOUR = "#222222"
_MSD_COLOUR = "#0072B2"
_COUNTED_DOWN = ("y", "vy", "ay", "py")  # without a scale, as in the picture


def chart_of(
    measurement: Measurement,
    plot: Plot,
    first: int = 0,
    last: int | None = None,
    units: DisplayUnits | None = None,
) -> Chart:
    """A line for each subject, and then its fits. By default the units suit the scale."""
    units = units or measurement.units
    if plot.is_msd:
        chart = _msd_chart(measurement, plot, units)
    else:
        chart = _series_chart(measurement, plot, (first, last), units)
    x_factor, y_factor = axis_factors(measurement, plot, units)
    return replace(
        chart,
        title=plot.title or chart.title,
        x_limits=scaled(plot.x_limits, x_factor),
        y_limits=scaled(plot.y_limits, y_factor),
    )


def axis_factors(measurement: Measurement, plot: Plot, units: DisplayUnits) -> tuple[float, float]:
    """What SI values are multiplied by, along the bottom and up the side."""
    if plot.is_msd:
        return 1.0, units.of(f"{measurement.axes.unit}²")[0]
    subject = measurement.subjects_of(plot)[0]
    x, y = (measurement.quantity(key, subject) for key in (plot.against, plot.quantity))
    return units.of(x.unit_in(measurement.axes.unit))[0], units.of(
        y.unit_in(measurement.axes.unit)
    )[0]


def scaled(limits: Limits, factor: float) -> Limits:
    low, high = (None if limit is None else limit * factor for limit in limits)
    return low, high


def _series_chart(
    measurement: Measurement, plot: Plot, span: tuple[int, int | None], units: DisplayUnits
) -> Chart:
    lines: list[Line] = []
    curves: list[Line] = []
    subjects = measurement.subjects_of(plot)
    for subject in subjects:
        y, x = (
            measurement.series(k, *subject).shown_in(units) for k in (plot.quantity, plot.against)
        )
        lines.append(_line(subject, measurement.colour_of(*subject), y, x, span))
        curves += _fitted(measurement, plot, subject, units)
    y_down = measurement.axes.y_down and plot.quantity in _COUNTED_DOWN
    title = f"{y.name} against {x.name[0].lower()}{x.name[1:]}"
    return Chart(
        title,
        x.label,
        y.label,
        np.empty(0),
        (*lines, *curves),
        same_scales={plot.quantity, plot.against} == {"x", "y"},
        y_down=y_down,
    )


def _line(
    subject: Subject, colour: str, y: Series, x: Series, span: tuple[int, int | None]
) -> Line:
    frames = y.known(*span)
    frames = frames[np.isfinite(x.values[frames])]
    broken = ~y.clock.joined(frames)[1:]
    if y.is_direction:
        broken |= np.abs(np.diff(y.values[frames])) > 180
    gaps = 1 + np.flatnonzero(broken)
    return Line(
        subject_name(subject),
        np.insert(y.values[frames], gaps, np.nan),
        colour,
        x=np.insert(x.values[frames], gaps, x.values[frames[gaps - 1]]),
        frames=np.insert(frames, gaps, frames[gaps - 1]),
        points=True,
        bold=subject == MEAN,
    )


def _fitted(
    measurement: Measurement, plot: Plot, subject: Subject, units: DisplayUnits
) -> Iterable[Line]:
    for fitting in measurement.choices.fits:
        if fitting.subject == subject and plot.shows(fitting):
            try:
                yield _curve(subject_name(subject), measurement.fit(fitting), units)
            except InputError:  # its range has yet to be tracked
                continue


def _curve(name: str, fit: Fit, units: DisplayUnits) -> Line:
    x = np.linspace(fit.x.min(), fit.x.max(), max(len(fit.x), _FIT_POINTS))
    model = fit.model if fit.curve.has_units else "formula"
    return Line(
        f"{name}: {model}, frames {fit.frames[0]}–{fit.frames[-1]}",
        fit.at(x) * units.of(fit.y_series[1])[0],
        _FIT_COLOUR,
        _FIT_DASHES,
        x=x * units.of(fit.x_series[1])[0],
        notes=fit.notes(units),
    )


def _msd_chart(measurement: Measurement, plot: Plot, units: DisplayUnits) -> Chart:
    chosen = [subject[0] for subject in plot.subjects or () if subject != MEAN]
    found = diffusion(measurement, chosen)
    (factor, unit), ends = units.of(found.unit), np.array([0, found.lags_s[-1]])
    label = f"{found.targets:,} targets" if found.targets > 1 else "1 target"
    lines = (
        Line(label, found.msd * factor, _MSD_COLOUR, x=found.lags_s, points=True),
        Line(
            f"Line through the first {found.fitted_lags} lags",
            found.at(ends) * factor,
            _FIT_COLOUR,
            _FIT_DASHES,
            x=ends,
            notes=found.notes(units),
        ),
    )
    title = "Mean squared displacement, with the drift removed"
    return Chart(title, "Lag (s)", f"MSD ({unit})", np.empty(0), lines)
