"""From whatever a person opens to a project."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tracker.boxes import checked_box
from tracker.errors import InputError
from tracker.evaluation.datasets import Sequence, find_sequences
from tracker.project.document import (
    Correction,
    Document,
    Target,
    Truth,
)
from tracker.project.document.clip import Clip
from tracker.project.keys import footage_beside, one_line, with_keys
from tracker.project.project import Project
from tracker.project.storage import is_project, load_project
from tracker.video.annotations import read_annotations

COMPARED_WITH_TRUTH = ("sparse", "l1", "ivt")
ANNOTATION_SUFFIXES = (".xml", ".txt", ".csv", ".tsv")


class SeveralClipsError(InputError):
    """The folder is a data set. Each of `choices` can be given to `project_on`."""

    def __init__(self, folder: Path, choices: dict[str, list[Sequence]]) -> None:
        super().__init__(f"{folder} holds {len(choices)} sequences; open one of them.")
        self.choices = choices


def open_project(spec: Path | str | int, stay_connected: bool = False) -> Project:
    """Open a project file, video, folder, benchmark sequence, annotation file, stream or camera.

    With `stay_connected`, a live source is left open for the session that must then follow.
    """
    if isinstance(spec, int) or not spec or not (Path(spec).is_file() or Path(spec).is_dir()):
        return _blank(Clip(spec), stay_connected)
    path = Path(spec).absolute()
    if path.is_file() and is_project(path):
        return load_project(path)
    is_text = path.is_file() and path.suffix.lower() in ANNOTATION_SUFFIXES
    try:
        sequences = find_sequences(path)
    except InputError as bad_truth:
        if is_text:
            return _on_key_boxes(path)
        # A stray text file beside a video must not keep the video from opening.
        try:
            project = _blank(Clip(path))
        except InputError:
            if path.is_dir():
                raise bad_truth from None
            raise
        project.notice = f"Opened without ground truth. {bad_truth} {project.notice or ''}".strip()
        return project
    if is_text and not sequences:
        return _on_key_boxes(path)
    clips: dict[tuple[Path, str], list[Sequence]] = {}
    for sequence in sequences:
        clips.setdefault((sequence.footage, str(_images_of(sequence))), []).append(sequence)
    if len(clips) > 1:
        names = (", ".join(sequence.name for sequence in same) for same in clips.values())
        raise SeveralClipsError(path, dict(zip(names, clips.values(), strict=True)))
    return project_on(sequences) if sequences else _blank(Clip(path))


def project_on(sequences: list[Sequence]) -> Project:
    """A project on one clip, with a target for each of its sequences."""
    project = _blank(Clip(sequences[0].footage, _images_of(sequences[0])))
    targets = tuple(_target_for(each, project.size) for each in sequences)
    # A file of many targets is opened to work on them, and a benchmark's to compare trackers.
    document = Document(targets) if sequences[0].target else Document(targets, COMPARED_WITH_TRUTH)
    if sequences[0].withheld:
        document = Document(tuple(replace(target, truth=None) for target in targets))
    opened = Project(project.clip, project.size, document)
    remarks = dict.fromkeys(remark for each in sequences for remark in each.remarks)
    opened.notice = " ".join(filter(None, (project.notice, *remarks))) or None
    return opened


def picked(spec: Path, pick: Mapping[str, str]) -> Project:
    """A new project on one channel, plane or series of a file or folder."""
    return _blank(Clip(spec.absolute(), pick=pick))


def with_pick(project: Project, pick: Mapping[str, str]) -> Project:
    """The same work on another channel, plane or series, where it is tracked afresh."""
    other = _blank(replace(project.clip, pick=pick))
    if project.document.targets and other.size != project.size:
        raise InputError("That part has another size; open the file again to start on it.")
    other.amend(project.document)
    other.path, other.file_digest, other.origin = project.path, project.file_digest, project.origin
    other.saved = None if project.path or project.unsaved else other.state()
    return other


def target_of(name: str, truth: Truth, size: tuple[int, int]) -> Target:
    """A target that starts from the first box of its truth. `name` may be a file's."""
    name = one_line(name) or "Target 1"
    frame = truth.first_frame
    if (box := truth.box_at(frame)) is None:
        raise InputError("The ground truth holds no box to start from.")
    return Target(name, (Correction(frame, checked_box(box, *size), frame),), truth=truth)


def _target_for(sequence: Sequence, size: tuple[int, int]) -> Target:
    """One of many in a file ends with its truth, or it would be sought until the clip ends."""
    target = target_of(sequence.name, Truth(sequence.truth, sequence.truth_path), size)
    end = len(sequence.truth) - 1 if sequence.target else None
    return replace(target, end=end, label=one_line(sequence.label or "") or None)


def _images_of(sequence: Sequence) -> slice | None:
    """Where the truth numbers its frames, its targets share the whole folder."""
    return None if sequence.partial else sequence.images


def _on_key_boxes(path: Path) -> Project:
    read_annotations(path)  # what is wrong with the file comes before where its clip is
    blank = _blank(Clip(footage_beside(path)))
    document, remarks = with_keys(blank, path)
    project = Project(blank.clip, blank.size, document)
    project.notice = " ".join(filter(None, (blank.notice, *remarks))) or None
    return project


def _blank(clip: Clip, stay_connected: bool = False) -> Project:
    with ExitStack() as stack:
        source = stack.enter_context(clip.open())
        clip = clip.identified(source)
        project = Project(clip, source.size, Document())
        project.notice = " ".join(source.remarks) or None
        if stay_connected and source.live:  # cameras are slow to wake, and a server may serve once
            project.connection = source
            stack.pop_all()
        return project
