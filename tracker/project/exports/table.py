"""The track as CSV or a workbook: a row for each frame and target."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tracker.charts.tables import is_workbook, text_cell, write_table
from tracker.estimate import Estimate, State
from tracker.files import replacing
from tracker.project.calibration import Scale
from tracker.project.clock import Array
from tracker.project.exports.rows import by_frame
from tracker.project.measures import Choices, Measurement, Subject
from tracker.project.measures.choices import MEAN
from tracker.project.measures.summary import column_of
from tracker.track import Track

HEADINGS = "frame,time_s,target,x,y,w,h,angle_deg,confidence,state"
_OF_EACH = ("x", "y", "vx", "vy", "ax", "ay", "speed", "distance", "heading", "theta", "omega")
_OF_MASSES = ("px", "py", "energy")

Advance = Callable[[], object] | None  # called once for each frame


@dataclass(frozen=True, eq=False)
class _Measures:
    headings: list[str]
    tables: list[Array]  # each target's values, on the rows that its track holds


def csv_row(frame: int, time_s: float | None, name_cell: str, estimate: Estimate) -> str:
    time = "" if time_s is None or math.isnan(time_s) else f"{time_s:.6f}"
    pose = ",,,,"
    if estimate.state != State.LOST:
        x, y, w, h = estimate.box
        angle = "" if math.isnan(estimate.angle) else f"{estimate.angle:z.2f}"
        pose = f"{x:z.3f},{y:z.3f},{w:.3f},{h:.3f},{angle}"
    return f"{frame},{time},{name_cell},{pose},{estimate.confidence:.4f},{estimate.state}"


def csv_lines(measurement: Measurement, advance: Advance = None) -> Iterator[str]:
    names, measures = list(map(text_cell, measurement.tracks)), _measures(measurement)
    yield ",".join([HEADINGS, *map(text_cell, measures.headings)]) + "\n"
    pattern = ",%.7g" * len(measures.headings) + "\n"
    for frame, time_s, target, estimate, cells in _rows(measurement, measures, advance):
        row = csv_row(frame, time_s, names[target], estimate)
        yield row + (pattern % cells).replace("nan", "")


def write_csv(
    path: Path, tracks: Mapping[str, Track], scale: Scale | None = None, window: int | None = None
) -> None:
    write_measured(path, Measurement(tracks, Choices(scale, window)))


def write_measured(path: Path, measurement: Measurement, advance: Advance = None) -> None:
    """As a workbook if the name ends in .xlsx, or else as CSV."""
    if is_workbook(path):
        _write_workbook(path, measurement, advance)
        return
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(csv_lines(measurement, advance))


def _write_workbook(path: Path, measurement: Measurement, advance: Advance) -> None:
    names, measures = list(measurement.tracks), _measures(measurement)

    def rows() -> Iterator[list[object]]:
        for frame, time_s, target, each, cells in _rows(measurement, measures, advance):
            pose = [math.nan] * 5 if each.state == State.LOST else [*each.box, each.angle]
            yield [frame, time_s, names[target], *pose, each.confidence, str(each.state), *cells]

    write_table(path, [*HEADINGS.split(","), *measures.headings], rows())


def _rows(
    measurement: Measurement, measures: _Measures, advance: Advance
) -> Iterator[tuple[int, float, int, Estimate, tuple[float, ...]]]:
    """The frame, its time, the target's place, its estimate, and its measures."""
    tracks, reached = list(measurement.tracks.values()), -1
    for frame, target, estimate in by_frame(tracks):
        if advance and frame > reached:
            advance()
        track, reached = tracks[target], frame
        cells = measures.tables[target][frame - track.first].tolist() if measures.tables else ()
        yield frame, track.time_at(frame), target, estimate, tuple(cells)


def _columns(measurement: Measurement) -> list[tuple[str, Subject | None]]:
    """Each one's quantity and subject, which is None for the row's own target."""
    choices, has_total = measurement.choices, () in measurement.subjects
    own = [*_OF_EACH, *(_OF_MASSES if choices.masses_kg else ())]
    own += [f"in_{zone.name}" for zone in choices.zones]
    columns: list[tuple[str, Subject | None]] = [(key, None) for key in own]
    columns += [("separation" if len(link) == 2 else "angle", link) for link in choices.links]
    columns += [(key, ()) for key in _OF_MASSES if has_total]
    for key in dict.fromkeys([*choices.formulas, *choices.asked_for]):
        if key not in ("time", "frame"):
            subjects = (each for each in measurement.having(key) if each != MEAN)
            columns += [(key, each if len(each) != 1 else None) for each in subjects]
    columns += [("inner_angle", link) for link in choices.links if len(link) == 3]
    columns += [("time", None)] * (choices.zero_frame is not None)
    return list(dict.fromkeys(columns))


def _measures(measurement: Measurement) -> _Measures:
    if not (measurement.choices.measures_anything and measurement.tracks):
        return _Measures([], [])
    columns = _columns(measurement)
    shared = {(key, of): measurement.series(key, *of) for key, of in columns if of is not None}
    headings, tables = [""] * len(columns), []
    for name, track in measurement.tracks.items():
        table, offered = (
            np.full((len(track.held), len(columns)), np.nan),
            measurement.quantities(name),
        )
        for place, (key, subject) in enumerate(columns):
            if subject is not None or key in offered:
                series = measurement.series(key, name) if subject is None else shared[key, subject]
                headings[place] = column_of(series, (name,) if subject is None else subject)
                table[:, place] = series.values[track.first : track.stop]
        tables.append(table + 0.0)  # never -0
        measurement.forget()
    taken = {**{name: f"{name}_measured" for name in HEADINGS.split(",")}, "time_s": "since_zero_s"}
    return _Measures([taken.get(heading, heading) for heading in headings], tables)
