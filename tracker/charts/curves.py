"""Plots as data. One chart gives its CSV, its exported figure and its drawing in the report."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracker.boxes import centre_errors
from tracker.charts.palette import styles_of

MARGINS_NOTE = "± gives a 95% confidence interval."


@dataclass(frozen=True)
class Line:
    label: str
    y: NDArray[np.float64]  # NaN leaves a gap
    colour: str
    dashes: tuple[float, ...] = ()  # lengths on and off, in line widths
    score: float | None = None  # shown beside the label
    marker: str = ""  # matplotlib's, drawn at a few points so that the line can be told in grey
    x: NDArray[np.float64] | None = None  # its own, in place of the chart's
    frames: NDArray[np.intp] | None = None  # of each point, where the line is a measurement
    notes: tuple[str, ...] = ()  # shown under the label, such as a fit's parameters
    points: bool = False  # each value is a measurement, to be marked if there is room
    bold: bool = False  # it stands out from the other lines, as their mean does

    @property
    def legend(self) -> str:
        return self.label if self.score is None else f"{self.label} [{self.score:.3f}]"


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    x: NDArray[np.float64]
    lines: tuple[Line, ...]
    y_range: tuple[float, float | None] | None = None  # it must hold the data; None fits them
    same_scales: bool = False  # as for a path, where a circle must look round
    y_down: bool = False
    x_limits: tuple[float | None, float | None] = (None, None)  # as a person chose them
    y_limits: tuple[float | None, float | None] = (None, None)

    def x_of(self, line: Line) -> NDArray[np.float64]:
        return self.x if line.x is None else line.x

    @property
    def x_column(self) -> str:
        """The x label as a CSV header: "Centre error (px)" becomes `centre_error_px`."""
        return heading(self.x_label.lower())


def lone_points(y: NDArray[np.float64]) -> NDArray[np.intp]:
    """Those with a gap on both sides, which no line would show."""
    known = np.pad(np.isfinite(y), 1)
    return np.flatnonzero(known[1:-1] & ~known[:-2] & ~known[2:])


def heading(text: str) -> str:
    """Words and units as one name for a CSV column: `ay m/s²` becomes `ay_m_s2`."""
    return "_".join(
        re.findall(r"\w+", text.replace("°", "deg").replace("²", "2").replace("³", "3"))
    )


def error_chart(boxes: Mapping[str, ArrayLike], truth: ArrayLike, title: str = "") -> Chart:
    """Each tracker's centre error against the frame number. Row n of every array is frame n."""
    truth = np.asarray(truth, dtype=np.float64)
    lines = []
    for (name, rows), style in zip(boxes.items(), styles_of(list(boxes)), strict=True):
        found = np.asarray(rows, dtype=np.float64).reshape(-1, 4)[: len(truth)]
        errors = np.full(len(truth), np.nan)
        errors[: len(found)] = centre_errors(found, truth[: len(found)])
        lines.append(Line(name, errors, style.colour, style.dashes, marker=style.marker))
    frames = np.arange(len(truth), dtype=np.float64)
    return Chart(title, "Frame", "Centre error (px)", frames, tuple(lines), (0, None))
