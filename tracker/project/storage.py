"""Saving and loading a project."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from tracker.boxes import checked_box
from tracker.errors import InputError
from tracker.files import check_outputs, replacing
from tracker.limits import MAX_PROJECT_BYTES
from tracker.project import schema
from tracker.project.calibration import Calibration, Plane
from tracker.project.document import Correction, Document, Target, Truth
from tracker.project.document.clip import Clip, fingerprint_of
from tracker.project.document.marks import Mark
from tracker.project.document.stride import Stride
from tracker.project.measures import Choices
from tracker.project.migration import migrate
from tracker.project.project import Project
from tracker.project.runs.reading import ClipReader
from tracker.project.runs.run import NO_END, THIS_RELEASE, Recipe, Run, SuspectedSwap
from tracker.project.runs.steadying import CameraRecipe, CameraRun
from tracker.release import release
from tracker.track import ROW, STATES, UNTRACKED, Track
from tracker.tracking.camera import CameraPath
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
    at_home = project.path and path.is_file() and path.resolve() == project.path.resolve()
    if at_home and not overwrite and digest_of(path) != project.file_digest:
        raise ChangedFileError(f"{path} has changed on disk since it was opened here.")
    state = project.state()
    digest = write_copy(project, path)
    project.path, project.file_digest, project.saved = path, digest, state


def write_copy(project: Project, path: Path, copy_of: Path | None = None) -> str:
    """Write the project as it stands, and return its digest. Trackers may carry on meanwhile."""
    footage, document = project.clip.path, project.document
    if footage is None:
        raise InputError("A project needs its video as a file: record or download it first.")
    scale, runs = document.choices.scale, dict.fromkeys(span.run for span in project.spans())
    record = schema.ProjectRecord(
        format=schema.FORMAT,
        version=schema.VERSION,
        source=_source_record(project, footage.resolve(), path.resolve().parent),
        targets=[_target_record(target) for target in document.targets],
        trackers=list(document.trackers),
        # Defaults are written too, so that a release with other defaults tracks the same way.
        settings={
            name: vars(document.settings_of(name))
            for name in (*document.trackers, *document.settings)
        },
        seed=document.seed,
        calibration=schema.CalibrationRecord(**asdict(scale))
        if isinstance(scale, Calibration)
        else None,
        smoothing=document.choices.smoothing,
        measuring=schema.MeasuringRecord(
            **vars(document.choices), plane=scale if isinstance(scale, Plane) else None
        ),
        fps=document.fps,
        stride=document.stride,
        refined=document.refined,
        reach=project.reach,
        copy_of=str(copy_of.resolve()) if copy_of else None,
        copy_of_digest=project.file_digest if copy_of else None,
        results=[_run_record(run, project.clip) for run in runs],
        camera=_camera_record(project),
    )
    content = record.model_dump(exclude_none=True)
    with replacing(path) as draft, draft.open("w", encoding="ascii") as file:
        # Piece by piece: pydantic's own writer would hold up the window until it had finished.
        json.dump(content, file, indent=1, default=schema.pack)
        file.flush()
        os.fsync(file.fileno())  # or a power cut after the rename could leave an empty file
        return digest_of(draft)


def load_project(
    path: Path, footage: Path | None = None, keep_results: bool | None = None
) -> Project:
    """Read a project. `footage` says where its video has gone, if it was not moved with it.

    `keep_results` decides what becomes of results that were made on other footage.
    """
    digest = digest_of(path) if path.is_file() and not _too_large(path) else None
    record = read_record(path)
    try:
        migrate(record)
        document, runs = _document(record), [_run(each) for each in record.results]
        camera = _camera(record.camera, document.stride) if record.camera else None
        stored = record.source.times
        times = np.frombuffer(stored, "<f8") if stored else None
    except ValueError as error:
        raise InputError(f"{path} is damaged: {str(error).rstrip('.')}.") from None
    images = slice(*record.source.images) if record.source.images else None
    if footage and footage.is_file() and record.source.folder:
        footage = footage.parent
    clip = Clip(
        footage or _find_footage(path, record.source), images, times, pick=record.source.pick or {}
    )
    with ClipReader(clip) as reader:
        (width, height), size = reader.source.size, record.source.size
        if (width, height) != size:
            raise InputError(
                f"{clip.spec} is {width}×{height}, but {path.name} was made on "
                f"a clip of {size[0]}×{size[1]}."
            )
        clip = replace(clip, fingerprint=fingerprint_of(reader.source))
        changed = any(r.rows and r.footage not in (None, clip.fingerprint) for r in record.results)
        if changed and keep_results is None:
            raise ChangedFootageError(f"{clip.spec} has changed since {path.name} was tracked.")
        runs = runs if keep_results or not changed else []
        camera = camera if record.camera and record.camera.footage == clip.fingerprint else None
        project = Project(clip, size, document, runs, path, camera)
        project.reach, project.file_digest = record.reach, digest
        remarks = list(reader.source.remarks)
        # A header may promise more frames than there are, and finished work would seem unfinished.
        if runs and reader.read(record.reach + 1) is None:
            project.found_end(reader.source.count())
    if footage or changed:
        project.saved = None
    if any(set(run.releases.values()) - {THIS_RELEASE} for run in runs):
        remarks.append(
            "Some results are from another release of sparsetrack. They stay as they were saved; "
            "Edit > Track Again replaces them."
        )
    project.notice = " ".join(remarks) or None
    return project


def read_record(path: Path) -> schema.ProjectRecord:
    if not path.is_file():
        raise InputError(f"There is no project file {path}.")
    if _too_large(path):
        raise InputError(f"{path} is over {MAX_PROJECT_BYTES >> 20:,} MiB, a project's limit.")
    try:
        # Any hook written in Python lets the window's thread run between objects.
        content = json.loads(path.read_bytes(), object_hook=lambda fields: fields)
        version = schema.Header.model_validate(content).version
    except (ValueError, RecursionError):
        raise InputError(f"{path} is not a sparsetrack project, or is cut short.") from None
    if version > schema.VERSION:
        raise InputError(f"{path} was saved by a newer sparsetrack; upgrade to open it.")
    try:
        return schema.ProjectRecord.model_validate(content)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        place = ".".join(map(str, problem["loc"]))
        raise InputError(f"{path} is damaged at {place}: {problem['msg']}.") from None


def read_choices(path: Path) -> tuple[Choices, tuple[int, int]]:
    """What a project measures, and the size of the picture that it was drawn on."""
    record = read_record(path)
    try:
        return _choices(record), record.source.size
    except InputError as error:
        raise InputError(f"{path} is damaged: {error}") from None


def _too_large(path: Path) -> bool:
    return path.stat().st_size > MAX_PROJECT_BYTES


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _find_footage(path: Path, source: schema.SourceRecord) -> Path:
    folder = path.resolve().parent
    places = (folder / source.path, Path(source.absolute_path), folder / Path(source.path).name)
    for place in places:
        if place.exists():
            return place.resolve()
    raise MissingSourceError(f"{path.name} needs {source.path}, which is no longer there.")


def _source_record(project: Project, footage: Path, folder: Path) -> schema.SourceRecord:
    relative, images, times = footage, project.clip.images, project.clip.times
    with suppress(ValueError):  # there is no relative path to another drive
        relative = Path(os.path.relpath(footage, folder))
    return schema.SourceRecord(
        path=relative.as_posix(),
        absolute_path=str(footage),
        folder=footage.is_dir(),
        size=project.size,
        images=(images.start, images.stop) if images else None,
        times=None if times is None else times.astype("<f8").tobytes(),
        pick=dict(project.clip.pick) or None,
    )


def _target_record(target: Target) -> schema.TargetRecord:
    return schema.TargetRecord(
        name=target.name,
        corrections=[schema.CorrectionRecord(**vars(each)) for each in target.corrections],
        end=target.end,
        truth=target.truth.boxes.astype("<f8").tobytes() if target.truth else None,
        truth_path=str(target.truth.path) if target.truth and target.truth.path else None,
        marks=[
            schema.MarkRecord(**{**vars(mark), "rows": _packed(mark.rows)}) for mark in target.marks
        ],
    )


def _run_record(run: Run, clip: Clip) -> schema.RunRecord:
    recipe = {**vars(run.recipe), "settings": vars(run.recipe.settings)}
    rows = _packed(run.track.rows)
    releases = {row: name or release() for row, name in run.releases.items()}
    return schema.RunRecord(
        **recipe,
        releases=releases,
        footage=clip.fingerprint,
        until=None if run.until == NO_END else run.until,
        together=run.together,
        swaps=list(run.swaps),
        seconds=run.seconds,
        rows=rows,
    )


def _packed(rows: NDArray[np.void]) -> bytes:
    return rows.astype(schema.ROW, copy=False).tobytes()


def _document(record: schema.ProjectRecord) -> Document:
    for name in record.trackers:
        make_settings(name)  # says so if there is no such tracker
    return Document(
        targets=tuple(_target(each, record.source.size) for each in record.targets),
        trackers=tuple(dict.fromkeys(record.trackers)),
        settings={name: make_settings(name, **values) for name, values in record.settings.items()},
        seed=record.seed,
        choices=_choices(record),
        fps=record.fps,
        stride=Stride(*record.stride),
        refined=record.refined,
    )


def _choices(record: schema.ProjectRecord) -> Choices:
    fields = dict(record.measuring)
    calibration = Calibration(**dict(record.calibration)) if record.calibration else None
    return Choices(fields.pop("plane") or calibration, record.smoothing, **fields)


def _camera_record(project: Project) -> schema.CameraRecord | None:
    camera = project.camera
    if not (camera and camera.recipe.steady):
        return None
    first, recipe = camera.first, camera.recipe
    return schema.CameraRecord(
        frame=recipe.frame,
        boxes=recipe.boxes,
        first=first,
        footage=project.clip.fingerprint,
        views=camera.path.views[first:].astype("<f8").tobytes(),
    )


def _camera(record: schema.CameraRecord, stride: Stride) -> CameraRun:
    views = np.frombuffer(record.views, "<f8").reshape(-1, 3, 3)
    known = views[~np.isnan(views).all(axis=(1, 2))]
    if not (np.isfinite(known).all() and np.linalg.det(known).all()):
        raise InputError("its camera has a view that no camera gives")
    path = CameraPath(np.concatenate([np.full((record.first, 3, 3), np.nan), views]))
    return CameraRun(CameraRecipe(record.frame, record.boxes, True, stride), path, record.first)


def _target(record: schema.TargetRecord, size: tuple[int, int]) -> Target:
    corrections = (
        Correction(c.frame, checked_box(c.box, *size), c.frame if c.back_to is None else c.back_to)
        for c in record.corrections
    )
    truth = None
    if record.truth:
        boxes = np.frombuffer(record.truth, "<f8").reshape(-1, 4)
        truth = Truth(boxes, Path(record.truth_path) if record.truth_path else None)
    marks = tuple(Mark(m.kind, m.first, _rows(m.rows), m.jumps) for m in record.marks if m.rows)
    if any(before.last >= after.first for before, after in pairwise(marks)):
        raise InputError(f"the marks of {record.name!r} are out of order")
    return Target(record.name, tuple(corrections), record.end, truth, marks)


def _rows(packed: bytes) -> NDArray[np.void]:
    rows = np.frombuffer(packed, schema.ROW).astype(ROW)
    tracked = rows["state"] != UNTRACKED
    known = (rows["state"] >= 0) & (rows["state"] < len(STATES))
    if (tracked & ~(known & np.isfinite(rows["box"]).all(axis=1))).any():
        raise InputError("its results hold a state or a box that no tracker gives")
    return rows


def _run(record: schema.RunRecord) -> Run:
    rows = _rows(record.rows)
    settings = make_settings(record.tracker, **record.settings)
    recipe = Recipe(
        record.tracker,
        settings,
        record.seed,
        record.frame,
        record.box,
        record.direction,
        record.fps,
        stride=Stride(*record.stride),
    )
    releases = {
        row: THIS_RELEASE if name == release() else name
        for row, name in record.releases.items()
        if row < len(rows)
    }
    run = Run(recipe, Track(rows), record.seconds, releases)
    run.until, run.together = NO_END if record.until is None else record.until, record.together
    run.swaps = tuple(SuspectedSwap(*each) for each in record.swaps)
    return run
