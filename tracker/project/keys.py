"""Taking the boxes that a person drew in CVAT, or wrote to a MOT file, as a project's own."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import checked_box
from tracker.errors import InputError
from tracker.estimate import State
from tracker.evaluation.datasets.plain import has_images
from tracker.limits import MAX_TARGETS
from tracker.project.document import MAX_NAME_LENGTH, NOT_IN_NAMES, Correction, Document, Target
from tracker.project.document.marks import Mark, MarkKind
from tracker.project.project import Project
from tracker.track import STATES, blank_rows
from tracker.video.annotations import read_annotations
from tracker.video.annotations.targets import AnnotatedTarget
from tracker.video.folders import VIDEO_SUFFIXES
from tracker.video.source import Source


class FootageNotFoundError(InputError):
    """An annotation file was opened by itself, and its clip is not beside it."""


def with_keys(project: Project, path: Path) -> tuple[Document, list[str]]:
    """The document with the file's targets added, and what had to be assumed or left out.

    Where there are frames between key boxes, it is refined, so they are tracked from both ends.
    """
    if project.clip.live:
        raise InputError("Key boxes need a recorded clip, not a camera or a stream.")
    with project.clip.open() as source:
        new, remarks = read_keys(path, source)
    document = project.document
    taken = {target.name for target in document.targets}
    names = (name for name in document.unused_names() if all(name != t.name for t in new))
    added = (replace(t, name=next(names)) if t.name in taken else t for t in new)
    refined = document.refined or any(target.corrections[1:] for target in new)
    document = replace(document, targets=(*document.targets, *added), refined=refined)
    return replace(document, keys_path=path.absolute()), remarks


def read_keys(path: Path, source: Source) -> tuple[list[Target], list[str]]:
    """A target for each of the file's, with its class, and its key boxes as corrections."""
    found = read_annotations(path, source)
    if len(found.targets) > MAX_TARGETS:
        raise InputError(f"{path} holds over {MAX_TARGETS:,} targets, which is the limit.")
    targets, outside = [], 0
    for name, annotated in found.targets.items():
        shown = annotated.frames[annotated.has_box]
        last = int(shown.max(where=annotated.is_key[annotated.has_box], initial=0))
        if last >= (source.count_hint or 0) and last >= source.count():
            raise InputError(f"{path} has boxes past the last frame of {source.name}.")
        is_key = annotated.is_key & annotated.has_box
        usable = is_key & _touch_picture(annotated.boxes, source.size)
        outside += int(np.count_nonzero(is_key & ~usable))
        if usable.any():
            targets.append(_target(name, annotated, usable, source))
    if not targets:
        raise InputError(f"{path} holds no key box within the picture of {source.name}.")
    left_out = f"{outside:,} key boxes in {path.name} lie outside the picture, and are left out."
    return targets, [*found.remarks, *([left_out] if outside else [])]


def footage_beside(path: Path) -> Path:
    """The clip that an annotation file is named after, or else the only one in its folder."""
    folder = path.parent.parent if path.parent.name == "gt" else path.parent
    entries = sorted(folder.iterdir(), key=lambda entry: -len(entry.name))
    videos = [entry for entry in entries if entry.suffix.lower() in VIDEO_SUFFIXES]
    for entry in (*videos, *filter(Path.is_dir, entries)):
        stem = entry.name if entry.is_dir() else entry.stem
        is_namesake = path.name.startswith(tuple(stem + mark for mark in "._-"))
        if is_namesake and (entry.is_file() or has_images(entry)):
            return entry
    if len(videos) == 1:
        return videos[0]
    if not videos and has_images(folder):
        return folder
    raise FootageNotFoundError(
        f"{path.name} holds no frames, and its clip is not beside it; open the clip, and then "
        "import the boxes."
    )


def _target(
    name: str, annotated: AnnotatedTarget, is_key: NDArray[np.bool_], source: Source
) -> Target:
    frames, boxes = annotated.frames[is_key], annotated.boxes[is_key]
    # Nothing is left to track from a box with key boxes on both sides, so a mark holds it.
    is_inner = np.isin(frames - 1, frames) & np.isin(frames + 1, frames)
    corrections = [
        Correction(frame, checked_box(box, *source.size), frame)
        for frame, box in zip(frames[~is_inner].tolist(), boxes[~is_inner], strict=True)
    ]
    first = int(annotated.frames[annotated.has_box][0])
    if not annotated.is_key[annotated.has_box][0]:  # it was tracked backwards to there
        corrections[0] = replace(corrections[0], back_to=first)

    is_occluded = annotated.is_occluded[is_key]
    rows = blank_rows(len(frames))
    rows["box"], rows["confidence"] = boxes, 1
    rows["state"] = np.where(is_occluded, *map(STATES.index, (State.OCCLUDED, State.TRACKING)))
    marked = np.flatnonzero(is_inner | is_occluded)
    runs = np.split(marked, np.flatnonzero(np.diff(frames[marked]) > 1) + 1)
    marks = [Mark(MarkKind.PLACED, int(frames[run[0]]), rows[run]) for run in runs if len(run)]
    marks += [_absence(absent, annotated) for absent in annotated.absences]

    end = annotated.end
    if end is not None and end + 1 == source.count_hint:
        end = None
    return Target(
        one_line(name) or "1",
        tuple(corrections),
        end=None if end is None else max(end, int(frames[-1])),
        marks=tuple(sorted(marks, key=lambda mark: mark.first)),
        label=one_line(annotated.label or "") or None,
    )


def _absence(frames: range, annotated: AnnotatedTarget) -> Mark:
    rows = blank_rows(len(frames))
    rows["box"] = annotated.boxes[annotated.has_box & (annotated.frames < frames.start)][-1]
    rows["confidence"], rows["state"] = 0, STATES.index(State.LOST)
    return Mark(MarkKind.HIDDEN, frames.start, rows)


def _touch_picture(boxes: NDArray[np.float64], size: tuple[int, int]) -> NDArray[np.bool_]:
    return np.asarray(((boxes[:, :2] < size) & (boxes[:, :2] + boxes[:, 2:] > 0)).all(axis=1))


def one_line(text: str) -> str:
    """Any text as a name or a class."""
    return NOT_IN_NAMES.sub("\ufffd", text).strip()[:MAX_NAME_LENGTH]
