"""The summary's last column, which says what to check before trusting a row."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from tracker.boxes import overlaps
from tracker.estimate import State
from tracker.project.measures import summary_rows
from tracker.project.measures.table import Row
from tracker.project.project import Project
from tracker.track import STATES, Track

NOTE = "note"
OTHERS_NAMED = 5
NOTED_DOUBT = 0.1  # of a target's frames; its distance and times then fall well short


def noted_summary(project: Project, clip: str) -> list[Row]:
    """A clip with no targets has one row, which says why."""
    if not project.document.targets:
        return [{"clip": clip, "target": "", NOTE: project.caveat or "It has no targets."}]
    measurement = project.measurement()
    notes = {name: [project.caveat] if project.caveat else [] for name in measurement.tracks}
    for name, track in measurement.tracks.items():
        if (share := _share_in_doubt(track)) >= NOTED_DOUBT:
            notes[name].append(f"In doubt on {share:.0%} of its frames.")
    for name, others in _touching(measurement.tracks).items():
        listed = ", ".join(others[:OTHERS_NAMED]) + " and others" * (len(others) > OTHERS_NAMED)
        notes[name].append(f"Touches {listed}.")
    for frame, first, second in project.swaps():
        for name, other in ((first, second), (second, first)):
            notes[name].append(f"May have changed places with {other} on frame {frame}.")
    rows = summary_rows(measurement, clip)
    return [row | {NOTE: " ".join(notes.get(str(row["target"]), ()))} for row in rows]


def _share_in_doubt(track: Track) -> float:
    states = track.held["state"][track.frames - track.first]
    return float(np.mean(states != STATES.index(State.TRACKING))) if len(states) else 0.0


def _touching(tracks: Mapping[str, Track]) -> dict[str, list[str]]:
    """For each target whose box overlaps another's, those others and from which frame."""
    boxes, extents = {}, {}
    for name, track in tracks.items():
        lost = track.held["state"] == STATES.index(State.LOST)
        boxes[name] = seen = np.where(lost[:, None], np.nan, track.held["box"])
        if np.isfinite(seen).any():
            extents[name] = *np.nanmin(seen[:, :2], 0), *np.nanmax(seen[:, :2] + seen[:, 2:], 0)
    found: dict[str, list[str]] = {}
    for (one, a), (other, b) in combinations(extents.items(), 2):
        if a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]:
            first = max(tracks[one].first, tracks[other].first)
            count = max(min(tracks[one].stop, tracks[other].stop) - first, 0)
            both = (boxes[name][first - tracks[name].first :][:count] for name in (one, other))
            if len(frames := first + np.flatnonzero(overlaps(*both) > 0)):
                found.setdefault(one, []).append(f"{other} from frame {frames[0]}")
                found.setdefault(other, []).append(f"{one} from frame {frames[0]}")
    return found
