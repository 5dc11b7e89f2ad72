"""Tracking a project on the command line, and writing what comes of it."""

import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path

from tracker.charts.tables import is_workbook, text_cell
from tracker.cli.progress import per_second, progress, say
from tracker.cli.track_job import Job, keeps_detected_results
from tracker.errors import InputError
from tracker.estimate import State
from tracker.files import check_outputs, new_partial
from tracker.project.detecting import track_detections
from tracker.project.edits import Edits
from tracker.project.exports.dispatch import (
    COMPARING,
    MEASURING,
    Export,
    Kind,
    check_exports,
    table_lines,
    write_export,
)
from tracker.project.exports.partial import Write, is_final_as_tracked, writing_csv
from tracker.project.exports.table import csv_row
from tracker.project.measures import Plot
from tracker.project.measures.notices import report
from tracker.project.project import Project
from tracker.project.rerun import Frames, follow_camera, frames_to_track, track_all
from tracker.project.runs.reading import ClipReader
from tracker.project.schema import Origin
from tracker.project.storage import (
    SUFFIX,
    ProjectFile,
    check_storable,
    digest_of,
    save_project,
    write_copy,
)
from tracker.track import STATES
from tracker.video.annotations.detections import Detections
from tracker.video.source import Source

Files = Sequence[tuple[Kind, Path]]
SWAPS_NAMED = 10


def run_project(
    project: Project, reader: ClipReader, job: Job, output: Path | None, files: Files
) -> None:
    """Write a CSV or project to `output`, or with None print the CSV; then the other `files`."""
    is_csv = not (output and output.suffix.lower() == SUFFIX)
    check_run(project, reader, [(Export.CSV, output), *files] if output and is_csv else files)
    measuring = project.document.choices.measures_anything or _are_measured(files)
    saving = _saving(project, output) if output and not is_csv else None
    if keeps_detected_results(project, reader):
        with saving or nullcontext():
            if is_csv and output:
                write_files(project, reader, [(Export.CSV, output)])
            elif is_csv:
                sys.stdout.writelines(table_lines(project))
    else:
        with saving or writing_csv(project, output) as write:
            keep = measuring or bool(files) or not (is_csv and is_final_as_tracked(project))
            keep = keep or bool(output and is_workbook(output))
            if detections := job.starts.detections:
                frames = _detected(project, reader, job, detections, keep)
            else:
                frames = track_all(project, reader, keep, measuring)
            say(track_with_progress(project, reader, frames, write, keep))
    say_notices(project, reader)
    write_files(project, reader, files, job.starts.trim)
    if measuring:
        say(*report(project.measurement(), any(kind is Export.MSD for kind, _ in files)))


def check_run(project: Project, reader: ClipReader, files: Files) -> None:
    """Refuse what would fail after all the tracking, and say what will be missing."""
    document = project.document
    check_exports(project, files, document.targets[0])
    if document.trackers[1:] and not any(kind in COMPARING for kind, _ in files):
        raise InputError("The CSV holds one tracker; compare several with --errors or --video.")
    if document.targets[1:] and any(kind is Export.ERRORS for kind, _ in files):
        say(f"The error curves are those of {document.targets[0].name!r}; `eval` scores them all.")
    if (document.choices.measures_anything or _are_measured(files)) and not project.clip.live:
        frame = reader.read(document.targets[0].corrections[0].frame)
        if frame and project.time_of(frame) is None:
            say("Still images have no times; give --fps to get velocities and accelerations.")


def say_notices(project: Project, reader: ClipReader) -> None:
    # A typed frame rate settles what the clip's own remarks would doubt.
    with _timed_source(project, reader) as source:
        say(" ".join((*source.remarks, *reader.source.faults())))
    say(project.caveat, _camera_notice(project), _swap_notice(project))


def _detected(
    project: Project, reader: ClipReader, job: Job, detections: Detections, keep: bool
) -> Frames:
    yield from track_detections(project, reader, detections, keep)
    for options in job.options if keep else ():  # now on the real targets
        options.apply(project)
    follow_camera(project, reader)


def _are_measured(files: Files) -> bool:
    return any(isinstance(kind, Plot) or kind in MEASURING for kind, _ in files)


@contextmanager
def _saving(project: Project, path: Path) -> Iterator[None]:
    """The block tracks the project. What it did before failing is kept, as with a CSV."""
    check_outputs([path], [*project.inputs(), *filter(None, [project.path])])
    earlier = ProjectFile.read(path) if path.is_file() and path.stat().st_size else None
    if Edits.of(earlier):
        raise InputError(f"{path} holds work that was done in the window; choose another name.")
    check_storable(project)
    project.path, project.file_digest = path, digest_of(path) if path.is_file() else None
    try:
        yield None
        project.origin = Origin(document=project.document)
        save_project(project, path)
    except BaseException as error:
        if project.frames_tracked():
            with suppress(OSError):
                write_copy(project, partial := new_partial(path, SUFFIX))
                error.add_note(f"The results so far are in {partial}.")
        raise


def _camera_notice(project: Project) -> str | None:
    notice = project.camera.notice(project.size) if project.camera else None
    remedy = "" if project.document.choices.steady else " Add --steady to take it out."
    return notice and notice + remedy


def _swap_notice(project: Project) -> str | None:
    swaps = project.swaps()
    places = [f"{s.first!r} and {s.second!r} on frame {s.frame}" for s in swaps[:SWAPS_NAMED]]
    places += [f"and {len(swaps) - SWAPS_NAMED:,} more"] * (len(swaps) > SWAPS_NAMED)
    return f"These may have changed places; check them: {'; '.join(places)}." if swaps else None


def track_with_progress(
    project: Project,
    reader: ClipReader,
    frames: Frames,
    write: Write | None = None,
    keep_results: bool = True,
) -> str:
    """Go through the `frames`, give each one's CSV rows to `write`, and return a summary."""
    cell = cache(text_cell)
    states: Counter[State] = Counter()
    with (
        progress("Tracking", frames_to_track(project, reader.source.count_hint)) as advance,
        closing(frames),
    ):
        for count, (frame, estimates) in enumerate(frames):
            if not count:
                began, low, high = time.perf_counter(), frame.index, frame.index
            low, high = min(low, frame.index), max(high, frame.index)
            project.reach = max(project.reach, high)
            if write:
                time_s = project.time_of(frame)
                rows = (csv_row(frame.index, time_s, cell(n), e) for n, e in estimates.items())
                write("".join(f"{row}\n" for row in rows))
            states.update(estimate.state for estimate in estimates.values())
            advance()
    rate = f", {per_second(count, time.perf_counter() - began)}" if count > 1 else ""
    if keep_results:  # refining and marks come after the rows that were counted
        tracks = project.tracks().values()
        states = Counter(
            {s: sum((t.held["state"] == n).sum() for t in tracks) for n, s in enumerate(STATES)}
        )
    doubts = " and ".join(f"{states[s]:,} {s}" for s in (State.OCCLUDED, State.LOST) if states[s])
    return f"Tracked frames {low} to {high}{rate}{doubts and f'; rows: {doubts}'}."


def write_files(project: Project, reader: ClipReader, files: Files, trimmed: bool = False) -> None:
    with _timed_source(project, reader) as source:
        for kind, path in files:
            with progress(f"Writing {path.name}", project.frames_tracked()) as advance:
                target = project.document.targets[0]
                say(write_export(project, kind, path, target, source, advance, trimmed))


def _timed_source(project: Project, reader: ClipReader) -> AbstractContextManager[Source]:
    return project.clip.open(project.fps) if project.fps else nullcontext(reader.source)
