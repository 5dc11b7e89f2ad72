"""The exports of an open project. They wait for the trackers, so pause and use a worker."""

import time
from collections.abc import Callable
from enum import Enum
from pathlib import Path

from tracker.errors import InputError
from tracker.files import check_outputs
from tracker.limits import MAX_PROJECT_FRAMES
from tracker.project import exports
from tracker.project.document import Document
from tracker.session.session import Session

# Told what is being done and the share that is finished. It may raise, to cancel.
Progress = Callable[[str, float], None]

POLL_S = 0.02


class Export(Enum):
    CSV = "Track as CSV", (".csv",)
    MOT = "Track as MOT", (".txt",)
    CVAT = "Track as CVAT XML", (".xml",)
    ERRORS = "Error Curves", (".png", ".svg", ".pdf", ".csv")
    VIDEO = "Video with Boxes", (".mp4", ".avi", ".webm")

    def __init__(self, label: str, suffixes: tuple[str, ...]) -> None:
        self.label, self.suffixes = label, suffixes

    def tracker_needed(self, document: Document) -> str | None:
        """None stands for all that are ticked."""
        return None if self in (Export.ERRORS, Export.VIDEO) else document.main_tracker


def is_tracked_to_end(session: Session) -> bool:
    last, project = session.player.length - 1, session.project
    spans = project.spans(project.document.main_tracker)
    return session.live or all(span.goal(project.reach) == span.goal(last) for span in spans)


def export(session: Session, kind: Export, path: Path, whole: bool, progress: Progress) -> None:
    """Write the `whole` clip's results, or else those as far as the picture has been."""
    project, document, target = session.project, session.document, session.target
    if target is None:
        raise InputError("There is nothing to export yet: drag a box around a target.")
    check_outputs([path], [*project.inputs(), *filter(None, [project.path])])
    if not session.live:
        (_track_to_end if whole else _wait)(session, kind.tracker_needed(document), progress)
    progress(f"Writing {path.name}", 0)
    match kind:
        case Export.CSV:
            exports.write_csv(path, project.tracks(), document.calibration, document.smoothing)
        case Export.MOT:
            exports.write_mot(path, project.tracks())
        case Export.CVAT:
            exports.write_cvat(path, project.tracks(), project.size, session.player.length)
        case Export.ERRORS:
            if target.truth is None:
                raise InputError("Error curves need ground truth; load it from the File menu.")
            tracks = {name: project.track(target.name, name) for name in document.trackers}
            exports.write_error_curves(path, tracks, target.truth.boxes)
        case Export.VIDEO:
            _write_video(session, path, progress)


def _write_video(session: Session, path: Path, progress: Progress) -> None:
    if session.live:
        raise InputError("A camera's frames are gone once shown: record it, and export that.")
    project, document, written = session.project, session.document, 0
    results = {
        tracker: {target.name: project.track(target.name, tracker) for target in document.targets}
        for tracker in document.trackers
    }
    tracks, colours = exports.labelled(results)

    def advance() -> None:
        nonlocal written
        written += 1
        progress(f"Writing {path.name}", written / session.player.length)

    with project.clip.open() as source:
        exports.write_video(path, source, tracks, colours, advance)


def _track_to_end(session: Session, tracker: str | None, progress: Progress) -> None:
    """Take `tracker`, or with None all of them, to the end without showing the frames."""
    project, before = session.project, session.project.reach
    # Past any length that a header may claim; the trackers bring it back to the real end.
    session.track_up_to(MAX_PROJECT_FRAMES - 1)
    try:
        _wait(session, tracker, progress)
    finally:
        project.reach = max(before, *(span.furthest for span in project.spans()))


def _wait(session: Session, tracker: str | None, progress: Progress) -> None:
    project, last = session.project, session.player.length - 1
    total = max(project.backlog(tracker, last), 1)
    while project.backlog(tracker):
        progress("Tracking", 1 - project.backlog(tracker, last) / total)
        time.sleep(POLL_S)
    if failures := [span.run.failure for span in project.spans(tracker) if span.run.failure]:
        raise InputError(failures[0])
