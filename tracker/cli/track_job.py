"""`sparsetrack track`: from its options to a project."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tracker.boxes import checked_box
from tracker.cli.progress import say
from tracker.errors import InputError
from tracker.estimate import Box
from tracker.limits import MAX_TARGETS
from tracker.project.document import Correction, Document, Target, Truth
from tracker.project.document.clip import Clip
from tracker.project.document.stride import Stride
from tracker.project.project import Project
from tracker.project.runs.movers import find_movers
from tracker.project.runs.reading import ClipReader
from tracker.project.storage import ChangedFootageError, is_project, load_project
from tracker.tracking.choices import ChoiceSettings, parse_choice
from tracker.tracking.registry import DEFAULT_TRACKER, make_settings
from tracker.tracking.settings import Settings
from tracker.video.source import Source

ALL = MAX_TARGETS + 1

Starts = dict[str, tuple[int, Box, Truth | None]]  # by name: the frame, the box and the truth


@dataclass(frozen=True)
class Job:
    """What the user asked for. Whatever was not given is None or empty."""

    targets: dict[str, Box] = field(default_factory=dict)
    start: int | None = None
    end: int | None = None
    trackers: tuple[str, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)  # of the first tracker
    seed: int | None = None
    fps: float | None = None
    truth: Path | None = None
    step: int | None = None
    pick: dict[str, str] = field(default_factory=dict)
    find: int | None = None  # how many moving things to take as targets
    refine: bool = False


def parse_find(text: str | None) -> int | None:
    if text is None:
        return None
    if text != "all" and not (text.isdecimal() and 0 < int(text) < ALL):
        raise InputError(f"--find takes all or a number from 1 to {MAX_TARGETS:,}, not {text!r}.")
    return ALL if text == "all" else int(text)


@contextmanager
def opened(spec: str, job: Job) -> Iterator[tuple[Project, ClipReader]]:
    """A project with no results yet, and its clip, which a camera allows to be opened only once."""
    if not (job.targets or job.truth or job.find):
        project = _saved_project(Path(spec), job)
        with project.reader() as reader:
            yield project, reader
        return
    if job.refine:
        raise InputError("--refine works between corrections, so it needs a project file.")
    settings = _settings(job)
    if min(job.start or 0, job.end or 0) < 0:
        raise InputError("--start and --end cannot be negative: frames count from 0.")
    clip, truths = _footage(spec, job)
    with clip.open() as source:
        if job.fps and source.live:
            say("--fps has no effect here: live frames keep their capture times.")
        if job.find:
            job = replace(job, targets=_found(source, job))
        targets = _targets(job, truths, source.size)
        first = min(target.corrections[0].frame for target in targets)
        stride = Stride.through(
            first if job.start is None else job.start, 1 if job.step is None else job.step
        )
        document = Document(
            targets, tuple(settings), settings, job.seed or 0, fps=job.fps, stride=stride
        )
        clip = clip.identified(source)
        project = Project(clip, source.size, document)
        yield project, project.reader(source)


def _settings(job: Job) -> dict[str, Settings]:
    """By each tracker's label, the main one first."""
    found: dict[str, Settings] = {}
    for text in job.trackers or (DEFAULT_TRACKER,):
        choice = replace(parse_choice(text), settings={} if found else job.settings)
        if choice.label in found:
            raise InputError(f"Two trackers are called {choice.label}; name one with -t NAME=.")
        own = make_settings(choice.name, **choice.settings) if choice.is_ours else None
        found[choice.label] = own if own and not choice.renamed else ChoiceSettings(choice)
    return found


def _saved_project(path: Path, job: Job) -> Project:
    if not is_project(path):
        raise InputError(
            "Say what to follow with --box X,Y,W,H, or before a still camera --find all."
        )
    if job != Job(refine=job.refine):
        raise InputError("A project has its own frames, tracker and settings; give only outputs.")
    try:
        project = load_project(path)
    except ChangedFootageError as changed:
        say(f"{changed} Its boxes and corrections were placed on the earlier footage.")
        project = load_project(path, keep_results=False)
    if not project.document.targets:
        raise InputError(f"The project {path} has no targets; draw a box in the window first.")
    if job.refine:
        if not any(target.corrections[1:] for target in project.document.targets):
            say("There is nothing to refine: no target has a second box.")
        project.amend(replace(project.document, refined=True))
    return project.afresh()


def _footage(spec: str, job: Job) -> tuple[Clip, dict[str, Truth]]:
    """The clip, and its truths by name."""
    clip = Clip(Path(spec) if spec and os.path.exists(spec) else spec, pick=job.pick)  # noqa: PTH110
    if job.truth is None:
        return clip, {}
    from tracker.evaluation.datasets import find_sequences
    from tracker.project.document.truths import read_truths
    from tracker.video.annotations import read_annotations

    folder = clip.path is not None and clip.path.is_dir() and not job.pick
    if folder and len(read_annotations(job.truth).names) == 1:
        sequence = find_sequences(spec, job.truth)[0]  # a benchmark may use only some of its images
        clip, remarks = Clip(sequence.footage, sequence.images), list(sequence.remarks)
        truths = {"": Truth(sequence.truth, job.truth)}
    else:
        truths, remarks = read_truths(clip, job.truth)
    if len(job.targets) > len(truths) == 1:
        raise InputError(f"{job.truth} describes one target, so give one --box or none.")
    for remark in remarks:
        say(remark)
    return clip, truths


def _found(source: Source, job: Job) -> dict[str, Box]:
    start = job.start or 0
    boxes, wanted = find_movers(source, start, job.end), job.find or ALL
    if len(boxes) < (1 if wanted == ALL else wanted):
        raise InputError(
            f"Found {len(boxes)} moving things on frame {start} of {source.name}. "
            "Choose a --start on which all are in view and apart, or give --box."
        )
    return {str(number): box for number, box in enumerate(boxes[: min(wanted, MAX_TARGETS)], 1)}


def _targets(job: Job, truths: dict[str, Truth], size: tuple[int, int]) -> tuple[Target, ...]:
    targets = []
    for name, (start, box, truth) in (_given(job, truths) or _from_truths(job, truths)).items():
        back_to, end = (start, None) if job.end is None else sorted((start, job.end))
        correction = Correction(start, checked_box(box, *size), back_to)
        targets.append(Target(name, (correction,), end, truth))
    return tuple(targets)


def _given(job: Job, truths: dict[str, Truth]) -> Starts:
    start = job.start or 0
    if len(truths) <= 1:
        only = next(iter(truths.values()), None)
        return {name: (start, box, only) for name, box in job.targets.items()}
    from tracker.project.document.truths import matching

    starts: Starts = {}
    for number, (name, box) in enumerate(job.targets.items(), 1):
        # A box without a name gets a number, which has nothing to do with the file's ids.
        found = matching(truths, start, box, None if name == str(number) else name)
        if found is None:
            raise InputError(f"The box of {name!r} is on none of the targets in {job.truth}.")
        starts[name] = start, box, truths[found]
    return starts


def _from_truths(job: Job, truths: dict[str, Truth]) -> Starts:
    """Of several targets, each starts on its first frame between --start and --end."""
    starts: Starts = {}
    for name, truth in truths.items():
        frame = truth.first_frame if job.start is None else job.start
        if len(truths) > 1 and (job.end is None or job.end >= (job.start or 0)):
            last = len(truth.boxes) - 1 if job.end is None else min(job.end, len(truth.boxes) - 1)
            frame = next(filter(truth.box_at, range(frame, last + 1)), len(truth.boxes))
        if box := truth.box_at(frame):
            starts[name if len(truths) > 1 and name else "1"] = frame, box, truth
    if not starts:
        raise InputError(f"{job.truth} has no box on frame {job.start or 0}; give one with --box.")
    if absent := len(truths) - len(starts):
        say(f"{absent:,} of the targets in {job.truth} have no box there, and are left out.")
    return starts
