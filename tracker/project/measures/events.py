"""A table of moments: each target's impacts, starts and stops, and the peaks of what is plotted."""

from collections.abc import Iterator

import numpy as np

from tracker.project.clock import Array, bounds_of
from tracker.project.measures.choices import MEAN, Plot, Subject, subject_name
from tracker.project.measures.measurement import Measurement
from tracker.project.measures.series import Series
from tracker.project.measures.table import Row, Table
from tracker.project.measures.unsmoothing import pieces

_AT_REST = 0.1  # of the speed on the other side of a break
_LEAST_PROMINENCE = 0.05  # of the quantity's whole range
_PROMINENCE_IN_NOISE = 8.0
_ARC_SAMPLES = 15  # at most, on each side of an impact
_ARC_MISS = 0.02  # of the impact's change of velocity over one step


def event_table(measurement: Measurement, clip: str) -> Table:
    """Over the chosen range, in order of time for each subject."""
    table, choices = Table(), measurement.choices
    table.cell("target", "Target", "", "")
    plots = [plot for plot in choices.plots if not plot.is_msd] or [Plot("x"), Plot("y")]
    wanted = {
        (plot.quantity, subject): None
        for plot in plots
        for subject in plot.subjects or measurement.having(plot.quantity)
    }
    for subject in measurement.subjects:
        is_target = len(subject) == 1 and subject != MEAN
        found = list(_breaks(measurement, table, *subject)) if is_target else []
        for key in measurement.quantities(*subject):
            if (key, subject) in wanted:
                found += _peaks(measurement, table, key, subject)
        last = measurement.length if choices.last is None else choices.last
        start: Row = {"clip": clip, "target": subject_name(subject)}
        found = sorted(
            (each for each in found if choices.first <= each[0] <= last), key=lambda e: e[0]
        )
        table.rows.extend(start | row for _, row in found)
        measurement.forget()
    return table


def _event(table: Table, kind: str, frame: float, time_s: float) -> Row:
    row = table.cell("event", "Event", "", kind) | table.cell("frame", "Frame", "", round(frame))
    return row | table.cell("time", "Time", "s", time_s)


def _breaks(measurement: Measurement, table: Table, name: str) -> Iterator[tuple[float, Row]]:
    body = measurement.body(name)
    samples, smooth, unit = body.samples, body.smooth, measurement.axes.unit
    bounds = bounds_of(samples.joined & np.isnan(smooth.breaks))
    for place in np.flatnonzero(np.isfinite(smooth.breaks[bounds[:-1]]) & samples.timed).tolist():
        start, step, stop = bounds[place - 1 : place + 2].tolist()
        if min(step - start, stop - step) < 3:  # too near an end to say what happened
            continue
        moment, around = float(smooth.breaks[step]), slice(step - 1, step + 1)
        since = samples.times - moment
        local = smooth.slopes[around] - smooth.curvatures[around] * since[around, None]
        miss = _ARC_MISS * np.linalg.norm(local[1] - local[0]) * np.ptp(since[around])
        sides = np.arange(step - 1, start - 1, -1), np.arange(step, stop)
        before, after = (
            _arc_velocity(since[side], samples.points[side], miss, fallback)
            for side, fallback in zip(sides, local, strict=True)
        )
        speeds, change = np.linalg.norm([before, after], axis=1), after - before
        # A jump in acceleration alone leaves the velocity as it was.
        pull = np.linalg.norm(smooth.curvatures[around], axis=1) * np.ptp(since[around])
        rest = _AT_REST * (speeds + pull).max()
        kind = "impact" if np.linalg.norm(change) > pull.max() else "change of acceleration"
        if (speeds + pull).min() < rest:
            kind = "start" if speeds[0] + pull[0] < rest else "stop"
        frame = float(np.interp(moment, samples.times[around], samples.frames[around]))
        row = _event(table, kind, frame, moment - body.method.zero_s)
        # Along the impulse, off something that stands still. It is a rebound only if it turns back.
        towards, away = -before @ change, after @ change
        ratio = float(away / towards) if kind == "impact" and min(towards, away) > 0 else np.nan
        row |= table.cell("restitution", "Restitution", "", ratio)
        for side, speed in zip(("before", "after"), speeds.tolist(), strict=True):
            row |= table.cell(f"speed_{side}", f"Speed {side}", f"{unit}/s", speed)
        at = body.position[samples.frames[step]] - (after + smooth.slopes[step]) / 2 * since[step]
        for axis, value in zip("xy", at.tolist(), strict=True):
            row |= table.cell(axis, axis, unit, value)
        for side, velocity in (("before", before), ("after", after)):
            for axis, value in zip("xy", velocity.tolist(), strict=True):
                row |= table.cell(f"v{axis}_{side}", f"v{axis} {side}", f"{unit}/s", value)
        yield frame, row


def _arc_velocity(since: Array, points: Array, miss: float, fallback: Array) -> Array:
    """At time zero, by the longest parabola through the first samples that stays within `miss`.

    The frames nearest an impact are the most blurred, and a flight says more than they do alone.
    """
    for count in range(min(len(since), _ARC_SAMPLES), 4, -1):
        terms = np.vander(since[:count] / since[count - 1], 3)
        weights = np.linalg.lstsq(terms, points[:count])[0]
        if np.linalg.norm(terms @ weights - points[:count], axis=1).max() < miss:
            return weights[1] / since[count - 1]
    return fallback


def _peaks(
    measurement: Measurement, table: Table, key: str, subject: Subject
) -> Iterator[tuple[float, Row]]:
    from scipy.signal import find_peaks

    series, time = measurement.series(key, *subject), measurement.series("time", *subject).values
    frames = series.known()
    if len(frames) < 3:
        return
    values, broken = series.continuous(frames), measurement.broken(*subject)[frames]
    least = _least_prominence(measurement, series, subject, values)
    for own in pieces(bounds_of(series.clock.joined(frames)), 3):
        for sign, kind in ((1, "peak"), (-1, "trough")):
            for at in own.start + find_peaks(sign * values[own], prominence=least)[0]:
                if broken[at : at + 2].any() and not series.unsmoothed:
                    continue  # the corner of an impact, which has its own row
                near = slice(at - 1, at + 2)
                shift, value = (0, values[at]) if broken[at : at + 2].any() else _top(values[near])
                frame, time_s = (
                    np.interp(shift, (-1, 0, 1), x) for x in (frames[near], time[frames[near]])
                )
                row = _event(table, f"{kind} of {key}", float(frame), float(time_s))
                yield frame, row | table.cell(key, series.name, series.unit, float(value))


def _least_prominence(
    measurement: Measurement, series: Series, subject: Subject, values: Array
) -> float:
    least = max(_LEAST_PROMINENCE * np.ptp(values), 1e-6 * np.abs(values).max())
    if series.unsmoothed:  # what smoothing took out of it is the size of its noise
        return float(max(least, np.median(np.abs(series.unsmoothed().corrections[series.known()]))))
    if series.unit == measurement.axes.unit and subject not in ((), MEAN):
        return max(least, *(2 * measurement.body(name).tolerance for name in subject))
    noise = np.median(np.abs(np.diff(values, 3))) / 3 if len(values) > 3 else 0
    return float(max(least, _PROMINENCE_IN_NOISE * noise))


def _top(three: Array) -> tuple[float, float]:
    """Where a parabola through three even samples turns, from the middle one, and its value."""
    slope, bend = (three[2] - three[0]) / 2, three[0] - 2 * three[1] + three[2]
    shift = -slope / bend if bend else 0.0
    return shift, three[1] + slope * shift / 2
