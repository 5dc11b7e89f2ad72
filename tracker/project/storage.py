"""Saving and loading a project."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from tracker.boxes import checked_box
from tracker.errors import InputError
from tracker.files import check_outputs, replacing
from tracker.limits import MAX_PROJECT_BYTES
from tracker.project import schema
from tracker.project.document import Document
from tracker.project.document.clip import Clip
from tracker.project.document.fields import pack
from tracker.project.measures import Choices
from tracker.project.migration import migrate, restore_own_times
from tracker.project.project import Project
from tracker.project.runs.reading import ClipReader
from tracker.project.runs.run import NO_END, THIS_RELEASE, Run, RunKey, SuspectedSwap
from tracker.project.runs.steadying import CameraKey, CameraRun
from tracker.release import release
from tracker.track import Track
from tracker.tracking.camera import CameraPath
from tracker.tracking.choices import CustomTrackerSettings
from tracker.tracking.registry import make_settings

SUFFIX = ".sparsetrack"


class MissingSourceError(InputError):
    """The project is sound but its video is not where it was; `load_project` can be told where."""


class ChangedFootageError(InputError):
    """The results were made on other footage; `load_project` can be told what to do with them."""


class ChangedFileError(InputError):
    """Something else has written the project's file; `save_project` can be told to replace it."""


def is_project(path: Path) -> bool:
    return path.suffix.lower() in (SUFFIX, ".json")


def save_project(project: Project, path: Path, overwrite: bool = False) -> None:
    """Write the project to `path`, which becomes its home."""
    check_outputs([path], project.inputs())
    at_home = project.path and path.resolve() == project.path.resolve()

    def check() -> None:
        if at_home and not overwrite:
            _check_unchanged(path, project.file_digest)

    state = project.state()
    digest = write_copy(project, path, check=check)
    project.path, project.file_digest, project.saved = path, digest, state


def write_copy(
    project: Project,
    path: Path,
    copy_of: Path | None = None,
    check: Callable[[], None] | None = None,
) -> str:
    """Write the project as it stands, and return its digest. Trackers may carry on meanwhile."""
    record = schema.ProjectRecord(
        format=schema.FORMAT,
        version=schema.VERSION,
        source=_source_record(project, path.resolve().parent),
        document=project.document,
        reach=project.reach,
        copy_of=copy_of.resolve() if copy_of else None,
        copy_of_digest=project.file_digest if copy_of else None,
        origin=project.origin,
        results=list(_run_records(project.results.snapshots(), project.clip)),
        camera=_camera_record(project),
    )
    fields = record.model_dump(exclude_none=True)
    content = {"format": record.format, "version": record.version} | fields.pop("document") | fields
    with replacing(path, check) as draft, draft.open("w", encoding="ascii") as file:
        # Piece by piece: pydantic's own writer would hold up the window until it had finished.
        json.dump(content, file, indent=1, default=pack)
        file.flush()
        os.fsync(file.fileno())  # or a power cut after the rename could leave an empty file
        return digest_of(draft)


def check_storable(project: Project) -> Path:
    """Refuse a project that no file can hold. Returns the path of its footage."""
    if project.clip.path is None:
        raise InputError("A project needs its video as a file: record or download it first.")
    for name, settings in project.document.settings.items():
        if isinstance(settings, CustomTrackerSettings):
            raise InputError(
                f"A project holds only our trackers under their own names, not {name}."
            )
    return project.clip.path


def load_project(
    path: Path, footage: Path | None = None, keep_results: bool | None = None
) -> Project:
    """Read a project. `footage` says where its video has gone, if it was not moved with it.

    `keep_results` decides what becomes of results that were made on other footage.
    """
    file = ProjectFile.read(path)
    record, source = file.record, file.record.source
    if footage and footage.is_file() and source.folder:
        footage = footage.parent
    images = slice(*source.images) if source.images else None
    clip = Clip(footage or file.footage(), images, source.times, pick=source.pick or {})
    with ClipReader(clip) as reader:
        file.check_size(clip, reader.source.size)
        clip = clip.identified(reader.source)
        restore_own_times(record, clip, reader.source.fps_hint)
        changed = file.is_of_other_footage(clip)
        if changed and keep_results is None:
            raise ChangedFootageError(f"{clip.spec} has changed since {path.name} was tracked.")
        runs = file.runs() if keep_results or not changed else []
        project = Project(clip, source.size, file.document_on(clip), runs, path, file.camera(clip))
        project.reach, project.file_digest, project.origin = (
            record.reach,
            file.digest,
            record.origin,
        )
        remarks = list(reader.source.remarks)
        # A header may promise more frames than there are, and finished work would seem unfinished.
        if runs and reader.read(record.reach + 1) is None:
            project.found_end(reader.source.count())
    if footage or changed:
        project.saved = None
    if any(run.is_of_detections for run in runs):
        remarks.append(
            "These results were made with a detector. Tracking again would not use its boxes."
        )
    elif runs and file.is_of_other_release:
        remarks.append(
            "Some results are from another release of sparsetrack. They stay as they were saved; "
            "Edit > Track Again replaces them."
        )
    project.notice = " ".join(remarks) or None
    return project


@dataclass(frozen=True)
class ProjectFile:
    """What a project file held when it was read. Its footage need not be there."""

    path: Path
    record: schema.ProjectRecord
    digest: str

    @classmethod
    def read(cls, path: Path) -> "ProjectFile":
        if not path.is_file():
            raise InputError(f"There is no project file {path}.")
        if path.stat().st_size > MAX_PROJECT_BYTES:
            raise InputError(f"{path} is over {MAX_PROJECT_BYTES >> 20:,} MiB, a project's limit.")
        data = path.read_bytes()
        try:
            # Any hook written in Python lets the window's thread run between objects.
            content = json.loads(data, object_hook=lambda fields: fields)
            version = schema.Header.model_validate(content).version
        except (ValueError, RecursionError):
            raise InputError(f"{path} is not a sparsetrack project, or is cut short.") from None
        if version > schema.VERSION:
            raise InputError(f"{path} was saved by a newer sparsetrack; upgrade to open it.")
        try:
            record = schema.ProjectRecord.model_validate(content | {"document": content})
        except ValidationError as error:
            problem = error.errors(include_input=False)[0]
            place = ".".join(str(part) for part in problem["loc"] if part != "document")
            cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
            raise InputError(f"{path} is damaged{place and f' at {place}'}: {cause}.") from None
        migrate(record)
        return cls(path, record, hashlib.sha256(data).hexdigest())

    def check_unchanged(self) -> None:
        _check_unchanged(self.path, self.digest)

    def footage(self) -> Path:
        folder, source = self.path.resolve().parent, self.record.source
        places = (folder / source.path, Path(source.absolute_path), folder / Path(source.path).name)
        if found := next(filter(Path.exists, places), None):
            return found.resolve()
        raise MissingSourceError(f"{self.path.name} needs {source.path}, which is no longer there.")

    def check_size(self, clip: Clip, size: tuple[int, int]) -> None:
        if size != (own := self.record.source.size):
            raise InputError(
                f"{clip.spec} is {size[0]}×{size[1]}, but {self.path.name} was made on "
                f"a clip of {own[0]}×{own[1]}."
            )
        for target in self.record.document.targets:
            for correction in target.corrections:
                checked_box(correction.box, *size)

    def is_of_other_footage(self, clip: Clip) -> bool:
        return any(len(run.rows) and not clip.is_of(run.footage) for run in self.record.results)

    @property
    def is_of_other_release(self) -> bool:
        return any(set(run.releases.values()) - {release()} for run in self.record.results)

    def document_on(self, clip: Clip) -> Document:
        """With the files that it names where they are now, so that they stay safe from exports."""
        document = self.record.document
        targets = (
            replace(each, truth=replace(each.truth, path=self.moved(each.truth.path, clip.path)))
            if each.truth and each.truth.path
            else each
            for each in document.targets
        )
        keys_path = document.keys_path and self.moved(document.keys_path, clip.path)
        return replace(document, targets=tuple(targets), keys_path=keys_path)

    def moved(self, path: Path, footage: Path | None) -> Path:
        """Where a file is that may have been moved along with the project or with its footage."""
        source, folder = self.record.source, self.path.resolve().parent
        moves = (source.saved_in, folder), (Path(source.absolute_path), footage)
        places = [new / _relative(path, old) for old, new in moves if old and new]
        places = [Path(os.path.normpath(each)) for each in (*places, path, folder / path.name)]
        return next(filter(os.path.exists, places), path)

    def runs(self) -> list[Run]:
        runs = dict(enumerate(map(_run, self.record.results)))
        for run, record in zip(runs.values(), self.record.results, strict=True):
            run.contacts = {runs[n].key: rows for n, rows in record.contacts.items() if n in runs}
        return list(runs.values())

    def camera(self, clip: Clip) -> CameraRun | None:
        saved = self.record.camera
        if not (saved and clip.is_of(saved.footage)):
            return None
        key = CameraKey(saved.frame, saved.boxes, True, self.record.document.stride)
        views = np.concatenate([np.full((saved.first, 3, 3), np.nan), saved.views])
        return CameraRun(key, CameraPath(views), saved.first)


def read_choices(path: Path) -> tuple[Choices, tuple[int, int]]:
    """What a project measures, and the size of the picture that it was drawn on."""
    record = ProjectFile.read(path).record
    return record.document.choices, record.source.size


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_unchanged(path: Path, digest: str | None) -> None:
    if path.is_file() and digest_of(path) != digest:
        raise ChangedFileError(f"{path} has changed on disk since it was opened here.")


def _relative(path: Path, start: Path) -> Path:
    with suppress(ValueError):  # there is no relative path to another drive
        return Path(os.path.relpath(path, start))
    return path


def _source_record(project: Project, folder: Path) -> schema.SourceRecord:
    clip = project.clip
    footage = check_storable(project).resolve()
    return schema.SourceRecord(
        path=_relative(footage, folder).as_posix(),
        absolute_path=str(footage),
        saved_in=folder,
        folder=footage.is_dir(),
        size=project.size,
        images=(clip.images.start, clip.images.stop) if clip.images else None,
        times=clip.times,
        pick=dict(clip.pick) or None,
    )


def _camera_record(project: Project) -> schema.CameraRecord | None:
    camera = project.camera
    if not (camera and camera.key.steady):
        return None
    first, key = camera.first, camera.key
    return schema.CameraRecord(
        frame=key.frame,
        boxes=key.boxes,
        first=first,
        footage=project.clip.fingerprint,
        views=camera.path.views[first:],
    )


def _run_records(runs: list[Run], clip: Clip) -> Iterator[schema.RunRecord]:
    places = {run.key: place for place, run in enumerate(runs)}
    for run in runs:
        key: dict[str, Any] = vars(run.key) | {"settings": vars(run.key.settings)}
        yield schema.RunRecord(
            **key,
            releases={row: name or release() for row, name in run.releases.items()},
            footage=clip.fingerprint,
            until=None if run.until == NO_END else run.until,
            together=run.together,
            contacts={places[key]: rows for key, rows in run.contacts.items() if key in places},
            swaps=list(run.swaps),
            seconds=run.seconds,
            rows=run.track.rows,
        )


def _run(record: schema.RunRecord) -> Run:
    fields = {name: getattr(record, name) for name in RunKey.__dataclass_fields__}
    fields["settings"] = make_settings(record.tracker, **record.settings)
    releases = {
        row: THIS_RELEASE if name == release() else name
        for row, name in record.releases.items()
        if row < len(record.rows)
    }
    run = Run(RunKey(**fields), Track(record.rows), record.seconds, releases)
    run.until, run.together = NO_END if record.until is None else record.until, record.together
    run.swaps = tuple(SuspectedSwap(*each) for each in record.swaps)
    return run
