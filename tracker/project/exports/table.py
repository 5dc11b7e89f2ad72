"""The track as CSV: a row for each frame and target."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.charts.tables import text_cell
from tracker.estimate import Estimate, State
from tracker.files import replacing
from tracker.project.calibration import Scale
from tracker.project.exports.rows import by_frame
from tracker.project.measures import Choices, Measurement
from tracker.project.measures.summary import column_of
from tracker.project.motion import DEFAULT_WINDOW
from tracker.track import Track

HEADINGS = "frame,time_s,target,x,y,w,h,angle_deg,confidence,state"
_OF_EACH = ("x", "y", "vx", "vy", "ax", "ay", "speed", "distance", "heading", "theta", "omega")
_OF_MASSES = ("px", "py", "energy")


def csv_row(frame: int, time_s: float | None, name_cell: str, estimate: Estimate) -> str:
    time = "" if time_s is None or math.isnan(time_s) else f"{time_s:.6f}"
    pose = ",,,,"
    if estimate.state != State.LOST:
        x, y, w, h = estimate.box
        pose = f"{x:z.3f},{y:z.3f},{w:.3f},{h:.3f},{estimate.angle:z.2f}"
    return f"{frame},{time},{name_cell},{pose},{estimate.confidence:.4f},{estimate.state}"


def csv_lines(measurement: Measurement) -> Iterator[str]:
    tracks, names = list(measurement.tracks.values()), list(map(text_cell, measurement.tracks))
    headings, measures = _measures(measurement) if measurement.choices.places_anything else ([], [])
    yield ",".join([HEADINGS, *map(text_cell, headings)]) + "\n"
    pattern = ",%.7g" * len(headings) + "\n"
    for frame, target, estimate in by_frame(tracks):
        track = tracks[target]
        cells = tuple(measures[target][frame - track.first].tolist()) if headings else ()
        row = csv_row(frame, track.time_at(frame), names[target], estimate)
        yield row + (pattern % cells).replace("nan", "")


def write_csv(
    path: Path,
    tracks: Mapping[str, Track],
    scale: Scale | None = None,
    window: int = DEFAULT_WINDOW,
) -> None:
    write_measured(path, Measurement(tracks, Choices(scale, window)))


def write_measured(path: Path, measurement: Measurement) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(csv_lines(measurement))


def _measures(measurement: Measurement) -> tuple[list[str], list[NDArray[np.float64]]]:
    """The headings, and each target's values on the rows that its track holds."""
    choices = measurement.choices
    own = [*_OF_EACH, *(_OF_MASSES if choices.masses_kg else ())]
    own += [f"in_{zone.name}" for zone in choices.zones]
    wanted = [("separation" if len(link) == 2 else "angle", link) for link in choices.links]
    wanted += [(key, ()) for key in _OF_MASSES if () in measurement.subjects]
    shared = [(measurement.series(key, *subject), subject) for key, subject in wanted]
    headings, tables = [""] * len(own) + [column_of(*each) for each in shared], []
    for name, track in measurement.tracks.items():
        table, held = (
            np.full((len(track.held), len(headings)), np.nan),
            slice(track.first, track.stop),
        )
        for place, key in enumerate(own):
            if key in measurement.quantities(name):
                series = measurement.series(key, name)
                headings[place], table[:, place] = series.column, series.values[held]
        for place, (series, _) in enumerate(shared, len(own)):
            table[:, place] = series.values[held]
        tables.append(table + 0.0)  # never -0
        measurement.forget()
    return headings if tables else [], tables
