"""What the window shows of a measurement, worked out off its thread."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.charts.curves import Chart
from tracker.errors import InputError
from tracker.limits import MAX_PROJECT_FRAMES
from tracker.project.clock import Array
from tracker.project.measures import (
    Measurement,
    Plot,
    Series,
    Statistics,
    Subject,
    chart_of,
)
from tracker.project.measures.choices import MEAN, Overlay
from tracker.project.measures.events import event_table
from tracker.project.measures.notices import notices
from tracker.project.measures.occupancy import occupancy
from tracker.project.measures.overlays import OverlayShapes
from tracker.project.measures.summary import summary_table
from tracker.project.measures.table import Table
from tracker.project.project import Project
from tracker.session.analysis import Refresher
from tracker.video.shapes import draw_shapes

Layer = NDArray[np.uint8]  # BGRA, to stretch over the scene

SUMMARIES = {"Targets": summary_table, "Peaks and impacts": event_table}
MOST_PATH_POINTS = 8_000  # more take too long to draw on every frame, and become a layer
_LAYER_SIDE = 1280
_GUESSED_STEP_S = 1 / 30  # only for the axis of a plot that has one point


@dataclass(frozen=True)
class Wanted:
    """The parts that are worked out only while they are on show."""

    plots: bool = False
    table: Subject | None = None
    summary: str | None = None  # a key of SUMMARIES
    heat_map: bool = False


@dataclass(frozen=True, eq=False)
class Timebase:
    """Where frames lie along an axis. By default the axis counts them."""

    frames: Array = field(default_factory=lambda: np.array([0.0, MAX_PROJECT_FRAMES]))
    places: Array = field(default_factory=lambda: np.array([0.0, MAX_PROJECT_FRAMES]))

    @classmethod
    def of(cls, times: Array) -> Self:
        """Beyond the frames that have a time, it goes on at their mean rate."""
        known = np.flatnonzero(np.isfinite(times))
        if not len(known):
            return cls()
        first, last = known[0], known[-1]
        step = (times[last] - times[first]) / (last - first) if last > first else _GUESSED_STEP_S
        ends = times[first] - step * (first + 1), times[last] + step * (MAX_PROJECT_FRAMES - last)
        return cls(np.r_[-1.0, known, MAX_PROJECT_FRAMES], np.r_[ends[0], times[known], ends[1]])

    def place_of(self, frame: float) -> float:
        return float(np.interp(frame, self.frames, self.places))

    def frame_at(self, place: float) -> float:
        return float(np.interp(place, self.places, self.frames))


@dataclass(frozen=True, eq=False)
class Graph:
    """A plot's chart, with each subject's series and what it comes to over the chosen range.

    Here and in `MeasuredView`, values are in the units that are shown.
    """

    plot: Plot
    chart: Chart | None = None
    timebase: Timebase | None = None  # None unless it is against time or the frame
    series: dict[Subject, Series] = field(default_factory=dict)
    statistics: dict[Subject, Statistics] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()  # why it, or one of its fits, cannot be drawn


@dataclass(frozen=True, eq=False)
class MeasuredView:
    state: object = None  # what was wanted, and the project's state, when they were worked out
    overlay_shapes: OverlayShapes | None = None  # prepared for `overlays`
    overlays: tuple[Overlay, ...] = ()
    layers: tuple[Layer, ...] = ()
    graphs: tuple[Graph, ...] = ()
    table: tuple[Series, ...] = ()
    summary: Table | str = ""  # or why there is none
    notices: tuple[str, ...] = ()


class Measurer(Refresher[MeasuredView]):
    """Keeps the measured view up to date for what is `wanted`."""

    def __init__(
        self, project: Project, say: Callable[[str], None], changed: Callable[[], None]
    ) -> None:
        super().__init__("measurer", MeasuredView(), say, changed)
        self._project = project
        self.wanted = Wanted()
        self._told: set[str] = set()

    def _task(self) -> tuple[object, Callable[[], MeasuredView]]:
        project, wanted = self._project, self.wanted
        return (wanted, project.state()), partial(self._find, wanted)

    def _find(self, wanted: Wanted) -> MeasuredView:
        measured = measured_view(self._project, wanted)
        for notice in measured.notices:
            # Its counts grow as tracking goes on, and it is said only once.
            if (kind := re.sub(r"[\d,]|:.*", "", notice)) not in self._told:
                self._told.add(kind)
                self._say(notice)
        return measured


def measured_view(project: Project, wanted: Wanted) -> MeasuredView:
    state, measurement = (wanted, project.state()), project.measurement()
    if not measurement.length:
        return MeasuredView(state)
    graphs = _graphs(measurement) if wanted.plots else ()
    subject = wanted.table
    listed = subject is not None and subject in measurement.subjects
    table = measurement.all_series(*subject or ()) if listed else []
    shown = tuple(series.shown_in(measurement.units) for series in table)
    said = tuple(notices(measurement)) if measurement.choices.measures_anything else ()
    summary = _summary(measurement, wanted.summary) if wanted.summary else ""
    # A rate's series refers back to the measurement, which only the collector could then free.
    measurement.forget()
    overlay_shapes, overlays, layers = _drawings(measurement, project.size)
    if wanted.heat_map:
        layers.insert(0, _heat_layer(measurement, project.size))
    return MeasuredView(
        state, overlay_shapes, overlays, tuple(layers), graphs, shown, summary, said
    )


def first_plots(timed: bool) -> tuple[Plot, Plot]:
    """Those that are shown until the person chooses any."""
    against = "time" if timed else "frame"
    return Plot("x", against), Plot("y", against)


def _summary(measurement: Measurement, kind: str) -> Table | str:
    try:
        return SUMMARIES[kind](measurement, "").shown_in(measurement.units)
    except InputError as error:
        return str(error)


def _graphs(measurement: Measurement) -> tuple[Graph, ...]:
    times = measurement.series("time", *MEAN).values
    bases = {"time": Timebase.of(times), "frame": Timebase()}
    plots = measurement.choices.plots or first_plots(bool(np.isfinite(times).any()))
    return tuple(_graph(measurement, plot, bases.get(plot.against)) for plot in plots)


def _graph(measurement: Measurement, plot: Plot, timebase: Timebase | None) -> Graph:
    choices = measurement.choices
    span = choices.first, choices.last
    try:
        subjects = measurement.subjects_of(plot)
        chart = chart_of(measurement, plot) if timebase else chart_of(measurement, plot, *span)
    except InputError as error:
        return Graph(plot, remarks=(str(error),))
    if plot.is_msd:
        return Graph(plot, chart)
    series = {
        s: measurement.series(plot.quantity, *s).shown_in(measurement.units) for s in subjects
    }
    remarks = []
    if not any(len(measurement.series("time", *each).known()) for each in subjects):
        remarks.append("Stills have no times: give the frame rate under Setup.")
    for fitting in choices.fits:
        if fitting.subject in subjects and plot.shows(fitting):
            try:
                measurement.fit(fitting)
            except InputError as error:
                remarks.append(str(error))
    statistics = {subject: each.over(*span) for subject, each in series.items()}
    return Graph(plot, chart, timebase, series, statistics, tuple(remarks))


def _drawings(
    measurement: Measurement, size: tuple[int, int]
) -> tuple[OverlayShapes, tuple[Overlay, ...], list[Layer]]:
    """Zones, and axes that stand still, are left out: they need no tracks."""
    choices, overlay_shapes = (
        measurement.choices,
        OverlayShapes(measurement, size, whole_paths=True),
    )
    overlays: list[Overlay] = [o for o in choices.overlays if o not in ("zones", "scale", "angles")]
    overlays += ["angles", "scale"] if isinstance(choices.origin, str) else ["angles"]
    layers = []
    if "paths" in overlays:
        paths = overlay_shapes.shapes(choices.drawn_on or 0, ["paths"], crosses=False)
        if sum(len(path.points) for path in paths) > MOST_PATH_POINTS:
            overlays.remove("paths")
            drawn = draw_shapes(np.zeros((size[1], size[0], 3), np.uint8), paths)
            layer = cv2.cvtColor(drawn, cv2.COLOR_BGR2BGRA)
            layer[..., 3] = cv2.convertScaleAbs(cv2.cvtColor(drawn, cv2.COLOR_BGR2GRAY), alpha=2)
            shrink = min(_LAYER_SIDE / max(size), 1)
            layers.append(cv2.resize(layer, None, None, shrink, shrink, cv2.INTER_AREA))
    overlay_shapes.prepare(overlays)
    return overlay_shapes, tuple(overlays), [np.asarray(layer, np.uint8) for layer in layers]


def _heat_layer(measurement: Measurement, size: tuple[int, int]) -> Layer:
    found = occupancy(measurement, size)
    heat = (found.values / found.full).clip(0, 1)
    colours = cv2.applyColorMap((255 - 255 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)
    return np.dstack([colours, (180 * np.sqrt(4 * heat).clip(0, 1)).astype(np.uint8)])
