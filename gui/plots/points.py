"""Cutting a long line down to what a plot can show, and finding the point under the pointer."""

import numpy as np
from numpy.typing import NDArray

from tracker.charts.curves import lone_points

Floats = NDArray[np.float64]
Points = tuple[Floats, Floats]  # x and y


def thinned(x: Floats, y: Floats, low: float, high: float, columns: int) -> Points:
    """The part from `low` to `high` of a rising x, as each column's least and greatest."""
    start, stop = max(int(x.searchsorted(low)) - 1, 0), int(x.searchsorted(high)) + 1
    x, y = x[start:stop], y[start:stop]
    if len(x) <= 2 * columns:
        return x, y
    edges = np.append(0, x.searchsorted(np.linspace(low, high, columns + 1)))
    edges = edges[np.diff(edges, append=len(x)) > 0]
    ends = np.append(edges[1:], len(x)) - 1
    points = np.column_stack([x[edges], x[edges], x[ends]])
    rows = np.column_stack([np.fmin.reduceat(y, edges), np.fmax.reduceat(y, edges), y[ends]])
    kept = np.isnan(rows) | (True, True, False)  # a column that ends in a gap ends the line
    return points[kept], rows[kept]


def sampled(x: Floats, y: Floats, most: int) -> Points:
    """Evenly chosen steps of a line that may turn back, with none drawn where it did not go."""
    if len(x) <= most:
        return x, y
    places = np.linspace(0, len(x) - 2, most // 2).astype(np.intp)[:, None] + (0, 1, 1)
    return x[places].ravel(), (y[places] + (0, 0, np.nan)).ravel()


def dashed(x: Floats, y: Floats, width: float) -> Points:
    """With each lone point made a dash of this width."""
    lone = lone_points(y)
    return np.insert(x, lone + 1, x[lone] + width), np.insert(y, lone + 1, y[lone])


def joined(lines: list[Points]) -> Points:
    """As one line, with a gap between each and the next."""
    x, y = (np.concatenate([np.append(line[axis], np.nan) for line in lines]) for axis in (0, 1))
    return x[:-1], y[:-1]


def nearest(x: Floats, y: Floats, to: tuple[float, float], pixel: Floats) -> tuple[float, int]:
    """The distance on screen to the nearest point, and its place. `pixel` is one's x and y size."""
    away = np.nan_to_num(((x - to[0]) / pixel[0]) ** 2 + ((y - to[1]) / pixel[1]) ** 2, nan=np.inf)
    return (float(np.sqrt(away.min())), int(away.argmin())) if len(x) else (np.inf, 0)
