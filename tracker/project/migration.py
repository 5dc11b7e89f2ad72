"""Project files of earlier versions, brought up to the present one as they are read."""

import numpy as np

from tracker.project.document.clip import Clip
from tracker.project.measures import Choices
from tracker.project.runs.run import FIRST_RELEASE
from tracker.project.schema import VERSION, ProjectRecord
from tracker.track import UNTRACKED

_FORMER_DEFAULT_SMOOTHING = 7


def migrate(record: ProjectRecord) -> None:
    """A new optional field needs no step here. A field that changes its meaning does."""
    for step in (_from_version_1, _from_version_2)[record.version - 1 :]:
        step(record)
    record.version = VERSION


def _from_version_1(record: ProjectRecord) -> None:
    """Its rows hold the video's own times, which the frame rate or capture times then replaced."""
    times, fps = record.source.times, record.document.fps
    for run in record.results:
        known = np.flatnonzero(run.rows["state"] != UNTRACKED)
        frames = run.frame + run.direction * known
        if fps:
            run.rows["time_s"][known] = frames / fps
        elif times is not None:
            run.rows["time_s"][known] = Clip("", times=times).capture_times(frames)
        run.fps, run.releases = fps, {0: FIRST_RELEASE} if len(run.rows) else {}


def _from_version_2(record: ProjectRecord) -> None:
    if record.document.choices.smoothing == _FORMER_DEFAULT_SMOOTHING:
        record.document = record.document.with_choices(smoothing=Choices().smoothing)
