"""The track as CSV: a row for each frame and target."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from tracker.charts.tables import text_cell
from tracker.estimate import Estimate, State
from tracker.files import replacing
from tracker.project.calibration import Calibration
from tracker.project.exports.rows import by_frame
from tracker.project.motion import DEFAULT_WINDOW, measure
from tracker.track import Track

HEADINGS = "frame,time_s,target,x,y,w,h,angle_deg,confidence,state"
MOTION_HEADINGS = "x_m,y_m,vx_m_s,vy_m_s,ax_m_s2,ay_m_s2"


def csv_row(frame: int, time_s: float | None, name_cell: str, estimate: Estimate) -> str:
    time = "" if time_s is None or math.isnan(time_s) else f"{time_s:.6f}"
    pose = ",,,,"
    if estimate.state != State.LOST:
        x, y, w, h = estimate.box
        pose = f"{x:z.3f},{y:z.3f},{w:.3f},{h:.3f},{estimate.angle:z.2f}"
    return f"{frame},{time},{name_cell},{pose},{estimate.confidence:.4f},{estimate.state}"


def csv_lines(
    tracks: Mapping[str, Track],
    calibration: Calibration | None = None,
    window: int = DEFAULT_WINDOW,
) -> Iterator[str]:
    names = [text_cell(name) for name in tracks]
    times = [track.rows["time_s"] for track in tracks.values()]
    motions = [measure(track, calibration, window) for track in tracks.values() if calibration]
    columns = [np.hstack([m.position, m.velocity, m.acceleration]) for m in motions]
    yield f"{HEADINGS},{MOTION_HEADINGS}\n" if calibration else f"{HEADINGS}\n"
    for frame, target, estimate in by_frame(list(tracks.values())):
        cells = [csv_row(frame, times[target][frame], names[target], estimate)]
        if calibration:
            cells += ("" if math.isnan(v) else f"{v:z.7g}" for v in columns[target][frame].tolist())
        yield ",".join(cells) + "\n"


def write_csv(
    path: Path,
    tracks: Mapping[str, Track],
    calibration: Calibration | None = None,
    window: int = DEFAULT_WINDOW,
) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(csv_lines(tracks, calibration, window))
