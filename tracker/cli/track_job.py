"""`sparsetrack track`: from its options to a project."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tracker.boxes import checked_box
from tracker.cli.progress import say
from tracker.errors import InputError
from tracker.estimate import Box
from tracker.project.clip import Clip
from tracker.project.document import Correction, Document, Target, Truth
from tracker.project.project import Project
from tracker.project.reading import ClipReader
from tracker.project.storage import ChangedFootageError, is_project, load_project
from tracker.tracking.registry import DEFAULT_TRACKER, make_settings


@dataclass(frozen=True)
class Job:
    """What the user asked for. Whatever was not given is None or empty."""

    targets: dict[str, Box] = field(default_factory=dict)
    start: int | None = None
    end: int | None = None
    trackers: tuple[str, ...] = ()
    settings: dict[str, float] = field(default_factory=dict)  # of the first tracker
    seed: int | None = None
    fps: float | None = None
    truth: Path | None = None


@contextmanager
def opened(spec: str, job: Job) -> Iterator[tuple[Project, ClipReader]]:
    """A project with no results yet, and its clip, which a camera allows to be opened only once."""
    if not (job.targets or job.truth):
        project = _saved_project(Path(spec), job)
        with project.reader() as reader:
            yield project, reader
        return
    trackers = job.trackers or (DEFAULT_TRACKER,)
    settings = {name: make_settings(name) for name in trackers}
    settings[trackers[0]] = make_settings(trackers[0], **job.settings)
    if min(job.start or 0, job.end or 0) < 0:
        raise InputError("--start and --end cannot be negative: frames count from 0.")
    place, images, truth = _footage(spec, job)
    with Clip(place, images).open(job.fps) as source:
        if job.fps and source.live:
            say("--fps has no effect here: live frames keep their capture times.")
        targets = _targets(job, truth, source.size)
        document = Document(targets, trackers, settings, job.seed or 0, fps=job.fps)
        project = Project(Clip(place, images, live=source.live), source.size, document)
        yield project, ClipReader(project.clip, project.fps, source)


def _saved_project(path: Path, job: Job) -> Project:
    if not is_project(path):
        raise InputError("Say what to follow with --box X,Y,W,H.")
    if job != Job():
        raise InputError("A project has its own frames, tracker and settings; give only outputs.")
    try:
        project = load_project(path)
    except ChangedFootageError as changed:
        say(f"{changed} Its boxes and corrections were placed on the earlier footage.")
        project = load_project(path, keep_results=False)
    if not project.document.targets:
        raise InputError(f"The project {path} has no targets; draw a box in the window first.")
    return project.afresh()


def _footage(spec: str, job: Job) -> tuple[Path | str, slice | None, Truth | None]:
    if job.truth is None:
        return Path(spec) if spec and os.path.exists(spec) else spec, None, None  # noqa: PTH110
    if len(job.targets) > 1:
        raise InputError("--truth describes one target, so give one --box or none.")
    from tracker.evaluation.datasets import find_sequences

    sequence = find_sequences(spec, job.truth)[0]
    return sequence.footage, sequence.images, Truth(sequence.truth, job.truth)


def _targets(job: Job, truth: Truth | None, size: tuple[int, int]) -> tuple[Target, ...]:
    boxes, start = job.targets, job.start or 0
    if truth and not boxes:
        start = truth.first_frame if job.start is None else start
        if (box := truth.box_at(start)) is None:
            raise InputError(f"{job.truth} has no box on frame {start}; give one with --box.")
        boxes = {"1": box}
    back_to, end = (start, None) if job.end is None else sorted((start, job.end))
    return tuple(
        Target(name, (Correction(start, checked_box(box, *size), back_to),), end, truth)
        for name, box in boxes.items()
    )
