"""Series as charts, for the window and for figures."""

from collections.abc import Iterable

import numpy as np

from tracker.charts.curves import Chart, Line
from tracker.errors import InputError
from tracker.project.measures.choices import Plot, Subject, subject_name
from tracker.project.measures.fits import Fit
from tracker.project.measures.measurement import Measurement
from tracker.project.measures.series import Series

_FIT_POINTS = 200
_FIT_DASHES = (4.0, 2.0)
_FIT_COLOUR = "#222222"


def chart_of(
    measurement: Measurement, plot: Plot, first: int = 0, last: int | None = None
) -> Chart:
    """A line for each subject, and after them the chosen fits that belong on it."""
    lines: list[Line] = []
    curves: list[Line] = []
    for subject in measurement.subjects_of(plot):
        y, x = (measurement.series(key, *subject) for key in (plot.quantity, plot.against))
        lines.append(
            _line(subject_name(subject), measurement.colour_of(*subject), y, x, first, last)
        )
        curves += _fitted(measurement, plot, subject)
    is_map = {plot.quantity, plot.against} == {"x", "y"}
    return Chart(
        "",
        x.label,
        y.label,
        np.empty(0),
        (*lines, *curves),
        same_scales=is_map,
        y_down=is_map and plot.quantity == "y" and measurement.axes.y_down,
    )


def _line(label: str, colour: str, y: Series, x: Series, first: int, last: int | None) -> Line:
    frames = y.known(first, last)
    frames = frames[np.isfinite(x.values[frames])]
    broken = ~y.clock.joined(frames)[1:]
    if y.is_direction:
        broken |= np.abs(np.diff(y.values[frames])) > 180
    gaps = 1 + np.flatnonzero(broken)
    return Line(
        label,
        np.insert(y.values[frames], gaps, np.nan),
        colour,
        x=np.insert(x.values[frames], gaps, x.values[frames[gaps - 1]]),
        frames=np.insert(frames, gaps, frames[gaps - 1]),
    )


def _fitted(measurement: Measurement, plot: Plot, subject: Subject) -> Iterable[Line]:
    for fitting in measurement.choices.fits:
        if (fitting.subject, fitting.quantity, fitting.against) == (
            subject,
            plot.quantity,
            plot.against,
        ):
            try:
                yield _curve(subject_name(subject), measurement.fit(fitting))
            except InputError:  # its range has yet to be tracked
                continue


def _curve(name: str, fit: Fit) -> Line:
    x = np.linspace(fit.x.min(), fit.x.max(), max(len(fit.x), _FIT_POINTS))
    label = f"{name}: {fit.model}, frames {fit.frames[0]}–{fit.frames[-1]}, ± 95%"
    return Line(
        label, fit.at(x), _FIT_COLOUR, _FIT_DASHES, x=x, notes=tuple(map(str, fit.parameters))
    )
