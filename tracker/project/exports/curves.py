"""Each tracker's error against the frame number, as a figure or as its numbers."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.charts.curves import error_chart
from tracker.charts.figures import check_figure_suffix, save_chart
from tracker.project.document.stride import EVERY_FRAME, Stride
from tracker.track import Track


def write_error_curves(
    path: Path,
    tracks: Mapping[str, Track],
    truth: NDArray[np.float64],
    stride: Stride = EVERY_FRAME,
) -> None:
    """`tracks` are one target's, by tracker name. A lost frame is scored by its best guess."""
    check_figure_suffix(path)
    chart = error_chart({name: track.rows["box"] for name, track in tracks.items()}, truth)
    kept = slice(stride.remainder, None, stride.step)
    lines = tuple(replace(line, y=line.y[kept]) for line in chart.lines)
    save_chart(replace(chart, x=chart.x[kept], lines=lines), path)
