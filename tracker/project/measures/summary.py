"""What each target comes to over a range of frames: a row of a table."""

import numpy as np

from tracker.project.measures.choices import Subject
from tracker.project.measures.measurement import Measurement
from tracker.project.measures.series import Series, column_name

Row = dict[str, str | float | int]


def summary_rows(measurement: Measurement, clip: str) -> list[Row]:
    """Over the chosen range. Links and the total of the masses are columns of their targets."""
    rows: list[Row] = []
    shared = {each: _means(measurement, each) for each in measurement.subjects if len(each) != 1}
    for name in measurement.tracks:
        rows.append({"clip": clip, "target": name} | _row(measurement, name))
        for subject, columns in shared.items():
            if name in (subject or measurement.choices.masses_kg):
                rows[-1] |= columns
        measurement.forget()
    return rows


def entries(inside: Series, first: int = 0, last: int | None = None) -> int:
    """How often the target came in. Starting inside is no entry."""
    return int(np.count_nonzero(np.diff(inside.values[inside.known(first, last)]) > 0))


def _row(measurement: Measurement, name: str) -> Row:
    choices, unit = measurement.choices, measurement.axes.unit
    span = choices.first, choices.last
    travel = measurement.series("distance", name).over(*span)
    speed = measurement.series("speed", name).over(*span)
    tracked = measurement.series("time", name).over(*span)
    duration_s = tracked.greatest - tracked.least
    row: Row = {
        "duration_s": duration_s,
        # The columns in metres are always there, so that the rows of any clips line up.
        **dict.fromkeys(("distance_m", "mean_speed_m_s", "peak_speed_m_s"), np.nan),
        f"distance_{unit}": travel.total,
        f"mean_speed_{unit}_s": travel.total / travel.measured_s if travel.measured_s else np.nan,
        f"peak_speed_{unit}_s": speed.peak,
        "measured_s": travel.measured_s,
        "unmeasured_s": round(duration_s - travel.measured_s, 9) + 0.0,
        "gaps": len(travel.gaps),
    }
    for zone in choices.zones:
        inside = measurement.series(f"in_{zone.name}", name)
        row[f"time_in_{zone.name}_s"] = inside.over(*span).total
        row[f"entries_{zone.name}"] = entries(inside, *span)
    return row | _means(measurement, (name,))


def _means(measurement: Measurement, subject: Subject) -> Row:
    row: Row = {}
    for key in ("separation", "angle", "px", "py", "energy"):
        if key in measurement.quantities(*subject):
            series = measurement.series(key, *subject)
            found = series.over(measurement.choices.first, measurement.choices.last)
            column = column_of(series, subject)
            row[f"mean_{column}"] = found.mean
            if len(subject) > 1:
                row |= {f"least_{column}": found.least, f"greatest_{column}": found.greatest}
    return row


def column_of(series: Series, subject: Subject) -> str:
    """A heading on a target's own rows, which must name any other subject."""
    if len(subject) == 1:
        return series.column
    return column_name("_".join([series.key, *(subject or ["total"])]), series.unit)
