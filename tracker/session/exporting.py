"""The exports of an open project. They wait for the trackers, so pause and use a worker."""

import itertools
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from tracker.errors import InputError
from tracker.limits import MAX_PROJECT_FRAMES
from tracker.project.exports.dispatch import COMPARING, READING, Kind, check_exports, write_export
from tracker.project.project import Project
from tracker.session.session import Session
from tracker.session.worker import explained

# Told what is being done and the share that is finished. It may raise, to cancel.
Progress = Callable[[str, float], None]

POLL_S = 0.02


def is_tracked_to_end(session: Session) -> bool:
    last, project = session.player.length - 1, session.project
    spans = project.spans(project.document.main_tracker)
    return session.live or all(span.goal(project.reach) == span.goal(last) for span in spans)


def export(session: Session, kind: Kind, path: Path, whole: bool, progress: Progress) -> None:
    """Write the `whole` clip's results, or else those as far as the picture has been."""
    project, document, target = session.project, session.document, session.target
    if target is None:
        raise InputError("There is nothing to export yet: drag a box around a target.")
    check_exports(project, [(kind, path)], target)
    if not session.live:
        tracker = None if kind in COMPARING else document.main_tracker
        (_track_to_end if whole else _wait)(session, tracker, progress)
    shares = (written / max(session.player.length, 1) for written in itertools.count())

    def advance() -> None:
        progress(f"Writing {path.name}", next(shares))

    advance()
    reads = kind in READING and not session.live
    with project.clip.open(project.fps) if reads else nullcontext() as source:
        write_export(project, kind, path, target, source, advance)


def _track_to_end(session: Session, tracker: str | None, progress: Progress) -> None:
    """Take `tracker`, or with None all of them, to the end without showing the frames."""
    project, before = session.project, session.project.reach
    # Past any length that a header may claim; the trackers bring it back to the real end.
    session.track_up_to(MAX_PROJECT_FRAMES - 1)
    try:
        _wait(session, tracker, progress)
    finally:
        project.reach = max(before, *(span.furthest for span in project.spans()))


def _is_steadying(project: Project) -> bool:
    return project.document.choices.steady and project.camera_due() is not None


def _wait(session: Session, tracker: str | None, progress: Progress) -> None:
    project, last = session.project, session.player.length - 1
    total = max(project.backlog(tracker, last), 1)
    session.retry()
    while project.backlog(tracker) or _is_steadying(project):
        if outages := session.outages():
            raise InputError(f"{outages[0]} Nothing was exported.")
        progress("Tracking", 1 - project.backlog(tracker, last) / total)
        time.sleep(POLL_S)
    for span in project.spans(tracker):
        if error := span.run.error:
            raise InputError(f"{span.run.recipe.tracker} stopped. {explained(error)}")
