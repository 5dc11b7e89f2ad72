"""The track as CSV or a workbook: a row for each frame and target."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tracker.charts.tables import is_workbook, text_cell, write_table
from tracker.estimate import Estimate, State
from tracker.files import replacing
from tracker.project.calibration import Scale
from tracker.project.clock import Array
from tracker.project.measures import Choices, Measurement, Subject
from tracker.project.measures.choices import MEAN
from tracker.project.measures.summary import column_of
from tracker.track import STATES, UNTRACKED, Track

HEADINGS = "frame,time_s,target,x,y,w,h,angle_deg,confidence,state"
_OF_EACH = ("x", "y", "vx", "vy", "ax", "ay", "speed", "distance", "heading", "theta", "omega")
_OF_MASSES = ("px", "py", "energy")
_POSE_AND_STATE, _NO_POSE = "{:z.3f},{:z.3f},{:.3f},{:.3f},{:z.2f},{:.4f},{}", (math.nan,) * 5
_STATE, _TRACKED = 9, 10  # the state's column, and how many come before the measures
_BLOCK_ROWS, _LEAST_BLOCK_FRAMES = 20_000, 100

Row = list[Any]  # the cells under HEADINGS, and then the measures; NaN is an empty one
Advance = Callable[[], object] | None  # called once for each frame


@dataclass(frozen=True, eq=False)
class _Measures:
    headings: list[str]
    tables: list[Array]  # each target's values, on the rows that its track holds


def csv_row(frame: int, time_s: float | None, name_cell: str, estimate: Estimate) -> str:
    pose = _NO_POSE if estimate.state == State.LOST else (*estimate.box, estimate.angle)
    time = math.nan if time_s is None else time_s
    return _csv_row([frame, time, name_cell, *pose, estimate.confidence, estimate.state])


def _csv_row(row: Row) -> str:
    time, rest = f"{row[1]:.6f}", _POSE_AND_STATE.format(*row[3:_TRACKED])
    return f"{row[0]},{time.replace('nan', '')},{row[2]},{rest.replace('nan', '')}"


def csv_lines(measurement: Measurement, advance: Advance = None) -> Iterator[str]:
    names, measures = list(map(text_cell, measurement.tracks)), _measures(measurement)
    yield ",".join([HEADINGS, *map(text_cell, measures.headings)]) + "\n"
    pattern = ",%.7g" * len(measures.headings) + "\n"
    for row in _rows(measurement, names, measures, advance):
        yield _csv_row(row) + (pattern % tuple(row[_TRACKED:])).replace("nan", "")


def write_csv(
    path: Path, tracks: Mapping[str, Track], scale: Scale | None = None, window: int | None = None
) -> None:
    write_measured(path, Measurement(tracks, Choices(scale, window)))


def write_measured(path: Path, measurement: Measurement, advance: Advance = None) -> None:
    """As a workbook if the name ends in .xlsx, or else as CSV."""
    if is_workbook(path):
        measures = _measures(measurement)
        rows = _rows(measurement, list(measurement.tracks), measures, advance)
        write_table(path, [*HEADINGS.split(","), *measures.headings], rows)
        return
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(csv_lines(measurement, advance))


def _rows(
    measurement: Measurement, names: list[str], measures: _Measures, advance: Advance
) -> Iterator[Row]:
    """In order of frames, and then of targets."""
    tracks, states, reached = list(measurement.tracks.values()), list(map(str, STATES)), -1
    step = max(_BLOCK_ROWS // max(len(tracks), 1), _LEAST_BLOCK_FRAMES)
    for start in range(min((each.first for each in tracks), default=0), measurement.length, step):
        block = np.vstack([_numbers(t, n, measures, start, step) for n, t in enumerate(tracks)])
        for numbers in block[np.argsort(block[:, 0], kind="stable")]:
            row = numbers.tolist()
            row[0], row[2], row[_STATE] = int(row[0]), names[int(row[2])], states[int(row[_STATE])]
            if advance and row[0] > reached:
                advance()
            reached = row[0]
            yield row


def _numbers(track: Track, place: int, measures: _Measures, start: int, count: int) -> Array:
    """A target's rows on `count` frames, with its `place` for a name and its state's number."""
    at = np.flatnonzero(track.between(start, start + count)["state"] != UNTRACKED)
    at += max(start - track.first, 0)
    held, own = track.held[at], [table[at] for table in measures.tables[place : place + 1]]
    pose = np.column_stack([held["box"], held["angle"]])
    pose[held["state"] == STATES.index(State.LOST)] = np.nan
    which = track.first + at, held["time_s"], np.full(len(at), place)
    return np.column_stack([*which, pose, held["confidence"], held["state"], *own])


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
