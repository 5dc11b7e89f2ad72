"""A chart's geometry for inline SVG, which is far quicker and smaller than matplotlib's."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tracker.charts.curves import Chart
from tracker.evaluation.metrics import Floats

LEFT, RIGHT, TOP, BOTTOM = 46, 14, 10, 38  # margins, in pixels
SUBPIXELS = 4  # paths are in whole quarter pixels
_MOST_POINTS = 500


@dataclass(frozen=True)
class Geometry:
    width: int
    height: int
    left: int
    right: int
    top: int
    bottom: int
    x_ticks: list[tuple[float, str]]  # a position and its label
    y_ticks: list[tuple[float, str]]
    paths: list[str]  # one for each line


def lay_out(chart: Chart, width: int, height: int) -> Geometry:
    """Both axes start at 0, as they do in every chart of the report."""
    right, bottom = width - RIGHT, height - BOTTOM
    x_most = float(chart.x[-1]) or 1.0
    y_most = chart.y_range[1] if chart.y_range else None
    if y_most is None:
        peak = np.nan_to_num([line.y for line in chart.lines], posinf=0).max(initial=1)
        y_most = math.ceil(peak / _step(peak, 5)) * _step(peak, 5)
    x_scale, y_scale = (right - LEFT) / x_most, (TOP - bottom) / y_most
    return Geometry(
        width,
        height,
        LEFT,
        right,
        TOP,
        bottom,
        _ticks(x_most, max(width // 70, 5), LEFT, x_scale),
        _ticks(y_most, 5, bottom, y_scale),
        [_path(LEFT + chart.x * x_scale, bottom + line.y * y_scale) for line in chart.lines],
    )


def _step(most: float, intervals: int) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that gives no more intervals than asked."""
    power = 10.0 ** math.floor(math.log10(most / intervals))
    return next(n * power for n in (1, 2, 5, 10) if most / (n * power) <= intervals * 1.001)


def _ticks(most: float, intervals: int, origin: float, scale: float) -> list[tuple[float, str]]:
    values = np.arange(0, most * 1.001, _step(most, intervals))
    return [(round(origin + value * scale, 1), f"{value:g}") for value in values.tolist()]


def _path(x: Floats, y: Floats) -> str:
    """Relative steps between whole numbers are the shortest way to write a line."""
    kept = _extremes(y)
    x, y = x[kept], y[kept]
    shown = np.isfinite(y)
    begins = (shown & ~np.r_[False, shown[:-1]])[shown]
    points = np.rint(np.column_stack([x, y])[shown] * SUBPIXELS).astype(int)
    steps = np.diff(points, axis=0, prepend=[[0, 0]]).tolist()
    return "".join(
        f"m{dx} {dy}l0 0" if begin else f" {dx} {dy}"
        for (dx, dy), begin in zip(steps, begins.tolist(), strict=True)
    )


def _extremes(y: Floats) -> NDArray[np.intp]:
    """A long curve keeps the lowest and highest point of each stretch, so no spike is lost."""
    if len(y) <= _MOST_POINTS:
        return np.arange(len(y))
    length = math.ceil(2 * len(y) / _MOST_POINTS)
    stretches = np.pad(y, (0, -len(y) % length), "edge").reshape(-1, length)
    lowest = np.nan_to_num(stretches, nan=np.inf).argmin(axis=1)
    highest = np.nan_to_num(stretches, nan=-np.inf).argmax(axis=1)
    return np.unique(np.arange(0, len(y), length) + np.array([lowest, highest]))
