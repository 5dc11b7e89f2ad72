"""What each target comes to over a range of frames, or over each bin of time in it."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from tracker.errors import InputError
from tracker.project.measures.choices import MEAN, Subject, subject_name
from tracker.project.measures.measurement import Measurement
from tracker.project.measures.series import Series, column_name
from tracker.project.measures.table import Row, Table

MAX_ROWS = 100_000
_AVERAGED = ("separation", "angle", "px", "py", "energy")
_SAME_TIME_S = 1e-6

Span = tuple[int, int | None]  # the first and last frames


def summary_rows(measurement: Measurement, clip: str) -> list[Row]:
    return summary_table(measurement, clip).rows


def summary_table(measurement: Measurement, clip: str) -> Table:
    """Over the chosen range. Links and the total of the masses are columns of their targets."""
    table, choices = Table(), measurement.choices
    table.cell("target", "Target", "", "")
    bins = _bins(measurement, table)
    shared = {
        each: [_means(measurement, table, each, span) for span, _ in bins]
        for each in measurement.subjects
        if len(each) != 1
    }
    by_bin: list[list[Row]] = [[] for _ in bins]
    for name in measurement.tracks:
        for place, (span, times) in enumerate(bins):
            row: Row = {"clip": clip, "target": name} | _row(measurement, table, name, span)
            for subject, columns in shared.items():
                row |= columns[place] if name in (subject or choices.masses_kg) else {}
            by_bin[place].append(row)
            table.rows.append(row | times)
        measurement.forget()
    if MEAN in measurement.subjects:
        for rows, (_, times) in zip(by_bin, bins, strict=True):
            table.rows.extend(row | times for row in _across(table, rows, clip))
    return table


def entries(inside: Series, first: int = 0, last: int | None = None) -> int:
    """How often the target came in. Starting inside is no entry."""
    values = inside.values[inside.known(first, last)]
    return int(np.count_nonzero(values[1:] > values[:-1]))


def column_of(series: Series, subject: Subject) -> str:
    """A heading on a target's own rows, which must name any other subject."""
    return column_name(_key_of(series, subject), series.unit)


def _bins(measurement: Measurement, table: Table) -> list[tuple[Span, Row]]:
    """Each bin's frames, and its times as columns. Bins count from time zero.

    Neighbours share the frame between them, so that their distances and times add up exactly.
    """
    choices, size = measurement.choices, measurement.choices.bins_s
    if size is None or not measurement.length:
        return [((choices.first, choices.last), {})]
    frames = (time := measurement.series("time", *MEAN)).known(choices.first, choices.last)
    if len(frames) < 2:
        return [((choices.first, choices.last), {})]
    times = np.maximum.accumulate(time.values[frames]) + _SAME_TIME_S
    if size < np.median(np.diff(times)) - _SAME_TIME_S:
        raise InputError(f"Bins of {size:g} s are shorter than the time between frames.")
    low, high = np.floor(times[0] / size), np.ceil((times[-1] - 2 * _SAME_TIME_S) / size)
    if (count := (high - low) * len(measurement.tracks)) > MAX_ROWS:
        raise InputError(
            f"Bins of {size:g} s would make {count:,.0f} rows, over the limit of {MAX_ROWS:,}."
        )
    edges = np.arange(low, high + 1) * size
    at = frames[times.searchsorted(edges).clip(max=len(frames) - 1)].tolist()
    return [
        (
            (at[k], at[k + 1]),
            table.cell("bin_start", "From", "s", float(edges[k]))
            | table.cell("bin_end", "To", "s", float(edges[k + 1])),
        )
        for k in range(len(edges) - 1)
    ]


def _row(measurement: Measurement, table: Table, name: str, span: Span) -> Row:
    unit, speed = measurement.axes.unit, measurement.series("speed", name)
    travel = measurement.series("distance", name).over(*span)
    tracked = measurement.series("time", name).over(*span)
    duration_s = tracked.greatest - tracked.least
    mean_speed = travel.total / travel.measured_s if travel.measured_s else np.nan
    row = table.cell("duration", "Duration", "s", duration_s)
    # The columns in metres are always there, so that the rows of any clips line up.
    row |= dict.fromkeys(("distance_m", "mean_speed_m_s", "peak_speed_m_s"), np.nan)
    row |= table.cell("distance", "Distance", unit, travel.total)
    row |= table.cell("mean_speed", "Mean speed", speed.unit, mean_speed)
    # A jerky path's smoothed speed can stay under its mean, which its true peak cannot.
    peak_speed = float(np.maximum(speed.over(*span).peak, np.nan_to_num(mean_speed)))
    row |= table.cell("peak_speed", "Peak speed", speed.unit, peak_speed)
    row |= table.cell("measured", "Measured", "s", travel.measured_s)
    unmeasured_s = round(duration_s - travel.measured_s, 9) + 0.0
    row |= table.cell("unmeasured", "Unmeasured", "s", unmeasured_s)
    row |= table.cell("gaps", "Gaps", "", len(travel.gaps))
    for zone in (each.name for each in measurement.choices.zones):
        inside = measurement.series(f"in_{zone}", name)
        row |= table.cell(f"time_in_{zone}", f"Time in {zone}", "s", inside.over(*span).total)
        row |= table.cell(f"entries_{zone}", f"Entries to {zone}", "", entries(inside, *span))
    return row | _means(measurement, table, (name,), span)


def _means(measurement: Measurement, table: Table, subject: Subject, span: Span) -> Row:
    row: Row = {}
    for key in dict.fromkeys([*_AVERAGED, *measurement.choices.formulas]):
        if key in measurement.quantities(*subject):
            series = measurement.series(key, *subject)
            found, title = series.over(*span), series.name[0].lower() + series.name[1:]
            title += f", {subject_name(subject)}" if len(subject) != 1 else ""
            for kind in ("mean", "least", "greatest") if len(subject) > 1 else ("mean",):
                column = f"{kind}_{_key_of(series, subject)}", f"{kind.title()} {title}"
                row |= table.cell(*column, series.unit, getattr(found, kind))
    return row


def _across(table: Table, rows: Iterable[Row], clip: str) -> tuple[Row, Row]:
    """Each column's mean and standard deviation, over the targets that were measured."""
    columns: dict[str, list[float]] = defaultdict(list)
    measured = [row for row in rows if row["measured_s"]]
    for row in measured:
        for key, value in row.items():
            if not isinstance(value, str) and np.isfinite(value):
                columns[key].append(value)
    means = {key: float(np.mean(values)) for key, values in columns.items()}
    spreads = {key: float(np.std(values, ddof=1)) for key, values in columns.items() if values[1:]}
    count = table.cell("targets", "Targets", "", len(measured))
    return (
        {"clip": clip, "target": "Mean", **means, **count},
        {"clip": clip, "target": "Standard deviation", **spreads, **count},
    )


def _key_of(series: Series, subject: Subject) -> str:
    return series.key if len(subject) == 1 else "_".join([series.key, *(subject or ["total"])])
