"""The exports of an open project. They wait for the trackers, so pause and use a worker."""

import itertools
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from tracker.errors import InputError
from tracker.limits import MAX_PROJECT_FRAMES
from tracker.project.exports.dispatch import (
    COMPARING,
    READING,
    Export,
    Kind,
    check_exports,
    write_export,
)
from tracker.session.session import Session
from tracker.session.worker import explained

# Told what is being done, and how much of it remains if that is known. It may raise, to stop.
Report = Callable[[str, float | None], None]

POLL_S = 0.02
DATA_SETS = (Export.YOLO, Export.COCO)


def is_tracked_to_end(session: Session) -> bool:
    last, project = session.player.length - 1, session.project
    segments = project.segments(project.document.main_tracker)
    return session.live or all(
        segment.goal(project.reach) == segment.goal(last) for segment in segments
    )


def export(session: Session, kind: Kind, path: Path, whole: bool, report: Report) -> str | None:
    """Write the `whole` clip's results, or else those so far. Returns any remark on them."""
    project, document, target = session.project, session.document, session.target
    if target is None:
        raise InputError("There is nothing to export yet: drag a box around a target.")
    check_exports(project, [(kind, path)], target)
    if not session.live:
        catch_up(session, None if kind in COMPARING else document.main_tracker, whole, report)
    frames = project.frames_tracked() / (document.dataset.every if kind in DATA_SETS else 1)
    if kind is Export.VIDEO and any(each.blurred for each in document.targets):
        frames = max(frames, session.player.length)  # it may hold the whole clip
    doing, remaining = f"Writing {path.name}", itertools.count(frames, -1)
    report(doing, None)
    reads = kind in READING and not session.live
    with project.clip.open(project.fps) if reads else nullcontext() as source:
        return write_export(
            project, kind, path, target, source, lambda: report(doing, next(remaining))
        )


def catch_up(session: Session, tracker: str | None, whole: bool, report: Report) -> None:
    """Wait for `tracker`, or with None for all of them. If it is stopped, so is the tracking."""
    project = session.project
    # Past any length that a header may claim; the trackers bring it back to the real end.
    session.track_up_to(MAX_PROJECT_FRAMES - 1 if whole else project.reach)
    try:
        _wait(session, tracker, report)
    except BaseException:
        session.suspend()
        raise
    project.reach = min(project.reach, session.player.length - 1)


def _wait(session: Session, tracker: str | None, report: Report) -> None:
    project = session.project
    session.retry()
    while (pending := session.pending(tracker))[1] or project.backlog(tracker):
        if outages := session.outages():
            raise InputError(f"{outages[0]} The tracking could not be finished.")
        report(pending[0] or "Tracking", pending[1])
        time.sleep(POLL_S)
    for segment in project.segments(tracker):
        if error := segment.run.error:
            raise InputError(f"{segment.run.key.tracker} stopped. {explained(error)}")
