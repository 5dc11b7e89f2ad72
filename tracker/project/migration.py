"""Project files of earlier versions, brought up to the present one as they are read."""

import numpy as np

from tracker.project import schema
from tracker.project.document.clip import Clip
from tracker.project.runs.run import FIRST_RELEASE
from tracker.track import UNTRACKED


def migrate(record: schema.ProjectRecord) -> None:
    """A new optional field needs no step here. A field that changes its meaning does."""
    if record.version == 1:
        _from_version_1(record)
    record.version = schema.VERSION


def _from_version_1(record: schema.ProjectRecord) -> None:
    """Its rows hold the video's own times, which the frame rate or capture times then replaced."""
    stored = record.source.times
    recording = Clip("", times=np.frombuffer(stored, "<f8")) if stored else None
    for run in record.results:
        rows = np.frombuffer(run.rows, schema.ROW).copy()
        known = np.flatnonzero(rows["state"] != UNTRACKED)
        frames = run.frame + run.direction * known
        if record.fps:
            rows["time_s"][known] = frames / record.fps
        elif recording:
            rows["time_s"][known] = recording.capture_times(frames)
        run.rows, run.fps = rows.tobytes(), record.fps
        run.releases = {0: FIRST_RELEASE} if len(rows) else {}
