"""What was measured, as files: plots, the heat map, and the tables of results."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.charts.figures import check_figure_suffix, figure_file, save_chart
from tracker.charts.tables import TABLE_SUFFIXES, write_table
from tracker.project.measures import Measurement, Plot, chart_of, subject_name
from tracker.project.measures.choices import MSD_PLOT
from tracker.project.measures.diffusion import diffusion
from tracker.project.measures.events import event_table
from tracker.project.measures.occupancy import occupancy
from tracker.project.measures.table import Row
from tracker.project.units import SI

_HEAT_MAP_PIXELS = 2000
_HEAT_MAP_INCHES = 5.4


def write_plot(path: Path, measurement: Measurement, plot: Plot) -> None:
    """Over the chosen range, with its fits. As a table it has SI units, like every table."""
    check_figure_suffix(path)
    choices, is_table = measurement.choices, path.suffix.lower() in TABLE_SUFFIXES
    units = SI if is_table else measurement.units
    save_chart(chart_of(measurement, plot, choices.first, choices.last, units), path)


def write_msd(path: Path, measurement: Measurement, clip: str) -> None:
    """The mean squared displacement with its fitted line, as a table or a figure."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        write_rows(path, diffusion(measurement).table(clip).rows)
    else:
        write_plot(path, measurement, MSD_PLOT)


def write_events(path: Path, measurement: Measurement, clip: str) -> None:
    write_rows(
        path, event_table(measurement, clip).rows, ("clip", "target", "event", "frame", "time_s")
    )


def write_rows(path: Path, rows: Sequence[Row], first_columns: Sequence[str] = ()) -> None:
    """A table of results, of any number of clips. A column that a row lacks is left empty."""
    header = list(dict.fromkeys([*first_columns, *(column for row in rows for column in row)]))
    write_table(path, header, ([row.get(column) for column in header] for row in rows))


def fit_rows(measurement: Measurement, clip: str) -> list[Row]:
    """A row for each parameter of each chosen fit."""
    return [
        {
            "clip": clip,
            "target": subject_name(fitting.subject),
            "quantity": fitting.quantity,
            "against": fitting.against,
            "model": fitting.model,
            "first_frame": int(fit.frames[0]),
            "last_frame": int(fit.frames[-1]),
            "parameter": parameter.name,
            "value": parameter.value,
            "unit": parameter.unit,
            "uncertainty": parameter.uncertainty,
            "margin_95": parameter.margin,
            "equation": fit.equation(),
        }
        for fitting in measurement.choices.fits
        for fit in [measurement.fit(fitting)]
        for parameter in fit.parameters
    ]


def write_heat_map(path: Path, measurement: Measurement, picture: NDArray[np.uint8]) -> None:
    """Over `picture`, with the zones. The CSV has each visited cell's centre and time."""
    check_figure_suffix(path)
    height, width = picture.shape[:2]
    found = occupancy(measurement, (width, height))
    if path.suffix.lower() in TABLE_SUFFIXES:
        centres = (np.argwhere(found.values)[:, ::-1] + 0.5) * found.cell_px
        rows = np.column_stack([centres, found.values[found.values != 0]])
        write_table(path, ["x_px", "y_px", f"time_{found.unit}"], rows.tolist())
        return
    full = found.full
    inches = np.multiply((width, height), _HEAT_MAP_INCHES / max(width, height))
    with figure_file(path, (inches[0] + 1, max(inches[1], 2))) as figure:
        axes = figure.subplots()
        step = max(width, height) // _HEAT_MAP_PIXELS + 1  # more would only take memory
        grey = np.atleast_3d(picture)[::step, ::step].mean(axis=2)
        axes.imshow(grey, "gray", vmin=-120, vmax=255, extent=(0, width, height, 0))
        down, across = np.multiply(found.values.shape, found.cell_px)
        heat = axes.imshow(
            found.values,
            "inferno_r",
            alpha=np.sqrt(found.values / full * 4).clip(0, 0.9),
            vmin=0,
            vmax=full,
            extent=(0, across, down, 0),
            interpolation="bilinear",
        )
        for zone in measurement.choices.zones:
            x, y = zone.outline.T
            axes.fill(x, y, fill=False, edgecolor="#0072B2")
            top = (x.min() + x.max()) / 2, y.min()
            label = {"facecolor": "#0072B2", "linewidth": 0, "pad": 2}
            axes.text(*top, zone.name, color="white", ha="center", bbox=label, clip_on=True)
        axes.set(xlim=(0, width), ylim=(height, 0))
        axes.set_axis_off()
        label_text = f"Time in each square of {found.cell_px:.3g} px ({found.unit})"
        figure.colorbar(heat, label=label_text, extend="max", shrink=0.8)
