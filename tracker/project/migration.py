"""Project files of earlier versions, brought up to the present one as they are read."""

from itertools import pairwise

import numpy as np

from tracker.project.document.clip import Clip
from tracker.project.measures import Choices
from tracker.project.schema import VERSION, ProjectRecord, RunRecord
from tracker.track import UNTRACKED

_FORMER_DEFAULT_SMOOTHING = 7


def migrate(record: ProjectRecord) -> None:
    """A new optional field needs no step here. A field that changes its meaning does."""
    for step in (_from_version_1, _from_version_2)[record.version - 1 :]:
        step(record)
    record.version = VERSION


def restore_own_times(record: ProjectRecord, clip: Clip, own_rate: float | None) -> None:
    """Version 2 timed its rows by any typed rate. The clip's own times show if that is cleared."""
    for run in record.results:
        if run.fps:
            _set_times(run, clip, own_rate or np.nan)


def _set_times(run: RunRecord, clip: Clip, rate: float) -> None:
    known = np.flatnonzero(run.rows["state"] != UNTRACKED)
    frames = run.frame + run.direction * known
    times = clip.times_at(frames, rate) if clip.times is None else clip.capture_times(frames)
    run.rows["time_s"][known] = times


def _from_version_1(record: ProjectRecord) -> None:
    """Its rows lack a recording's capture times, and a run stopped where the next took over."""
    used = {
        (start.frame, start.box, 1): after.back_to - start.frame
        for target in record.document.targets
        for start, after in pairwise(target.corrections)
    }
    for run in record.results:
        if record.source.times is not None:
            _set_times(run, Clip("", times=record.source.times), np.nan)
        run.rows = run.rows[: used.get((run.frame, run.box, run.direction))]
        run.releases = {0: "0.1.0"} if len(run.rows) else {}


def _from_version_2(record: ProjectRecord) -> None:
    if record.document.choices.smoothing == _FORMER_DEFAULT_SMOOTHING:
        record.document = record.document.with_choices(smoothing=Choices().smoothing)
