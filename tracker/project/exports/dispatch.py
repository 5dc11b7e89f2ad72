"""From a project and a kind of export to its file, for the window and the commands alike."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from pathlib import Path

import numpy as np

from tracker.charts.figures import FIGURE_SUFFIXES, check_figure_suffix
from tracker.charts.tables import TABLE_SUFFIXES
from tracker.errors import InputError
from tracker.files import check_outputs
from tracker.project.document import Target
from tracker.project.exports.coco import check_coco, write_coco
from tracker.project.exports.curves import write_error_curves
from tracker.project.exports.cvat import write_cvat
from tracker.project.exports.editing import VideoEdit, check_edit
from tracker.project.exports.measures import (
    fit_rows,
    write_events,
    write_heat_map,
    write_msd,
    write_plot,
    write_rows,
)
from tracker.project.exports.mot import write_mot
from tracker.project.exports.notes import noted_summary
from tracker.project.exports.table import csv_lines, write_measured
from tracker.project.exports.video import write_project_video
from tracker.project.exports.yolo import check_yolo, write_yolo
from tracker.project.measures import Measurement, Plot
from tracker.project.project import Project
from tracker.video.source import Source
from tracker.video.writer import check_video_suffix

# A text export may have any name but one that promises another format.
_OTHER_FORMATS = (
    ".json .jsonl .sparsetrack .xml .html .yaml .yml .tsv .xls .xlsx .ods .docx .zip .gz .npy .npz "
    ".mat .h5 .hdf5 .parquet .pkl .png .jpg .jpeg .gif .svg .pdf .mp4 .m4v .mov .mkv .avi .webm"
)


class Export(Enum):
    CSV = "Track as CSV", TABLE_SUFFIXES
    MOT = "Track as MOT", (".txt",)
    CVAT = "Track as CVAT XML", (".xml",)
    YOLO = "Data Set for YOLO", ()  # a folder
    COCO = "Data Set as COCO", (".json",)
    SUMMARY = "Summary", TABLE_SUFFIXES
    FITS = "Fits", TABLE_SUFFIXES
    EVENTS = "Peaks and Impacts", TABLE_SUFFIXES
    MSD = "Mean Squared Displacement", FIGURE_SUFFIXES
    HEAT_MAP = "Heat Map", FIGURE_SUFFIXES
    ERRORS = "Error Curves", FIGURE_SUFFIXES
    VIDEO = "Video", (".mp4", ".avi", ".webm")

    def __init__(self, label: str, suffixes: tuple[str, ...]) -> None:
        self.label, self.suffixes = label, suffixes


Kind = Export | Plot
COMPARING = (Export.ERRORS, Export.VIDEO)  # these show every tracker, and not only the main one
# These need the clip.
READING = (Export.CVAT, Export.YOLO, Export.COCO, Export.HEAT_MAP, Export.VIDEO)
# These measure the tracks, and so does every plot.
MEASURING = (Export.SUMMARY, Export.FITS, Export.EVENTS, Export.MSD, Export.HEAT_MAP)


def check_exports(project: Project, wanted: Iterable[tuple[Kind, Path]], target: Target) -> None:
    """Refuse now what would otherwise fail after all the tracking. `target` has the curves."""
    wanted = list(wanted)
    inputs = [*project.inputs(), *filter(None, [project.path])] if wanted else []
    check_outputs((path for kind, path in wanted if kind is not Export.YOLO), inputs)
    for kind, path in wanted:
        check_name(kind, path, project.fps and project.fps / project.document.stride.step)
        if kind is Export.ERRORS and target.truth is None:
            raise InputError(
                "Error curves need the target's true boxes, from --truth or the File menu."
            )
        if kind is Export.VIDEO and project.clip.live:
            raise InputError("A camera's frames are not kept; the window can record them.")
        if kind is Export.YOLO:
            check_yolo(project, path)
        if kind is Export.COCO:
            check_coco(project, path)
        if kind is Export.VIDEO:
            check_edit(project.document, project.size)
        if kind is Export.FITS and not project.document.choices.fits:
            raise InputError("There are no fits to write; ask for one first.")
        if isinstance(kind, Plot):
            names = (target.name for target in project.document.targets)
            Measurement.before_tracking(names, project.document.choices).subjects_of(kind)


def check_name(kind: Kind, path: Path, fps: float | None = None) -> None:
    suffix = path.suffix.lower()
    if isinstance(kind, Plot) or kind.suffixes == FIGURE_SUFFIXES:
        check_figure_suffix(path)
    elif kind is Export.VIDEO:
        check_video_suffix(path, fps)
    elif kind is Export.COCO and suffix != ".json":
        raise InputError(f"{path.name} would hold COCO, so end its name in .json.")
    elif kind.suffixes and suffix in _OTHER_FORMATS.split() and suffix not in kind.suffixes:
        raise InputError(
            f"{path.name} would hold {kind.name}, so end its name in {kind.suffixes[0]}. "
            "A track can be written as CSV, MOT text, CVAT XML, a workbook, error curves or video."
        )


def table_lines(project: Project) -> Iterator[str]:
    """The CSV export, for a pipe."""
    return csv_lines(project.measurement())


def write_export(
    project: Project,
    kind: Kind,
    path: Path,
    target: Target,
    source: Source | None = None,
    advance: Callable[[], object] | None = None,
    trimmed: bool = False,
) -> str | None:
    """Returns whatever the person should be told about the file.

    `source` is the clip, open, unless it is live. `advance` is called after each picture.
    `trimmed` says that only a part of the clip was asked for.
    """
    document = project.document
    match kind:
        case Export.CSV:
            write_measured(path, project.measurement(), advance)
        case Export.SUMMARY:
            write_rows(path, noted_summary(project, project.clip.label))
        case Export.FITS:
            write_rows(path, fit_rows(project.measurement(), project.clip.label))
        case Export.EVENTS:
            write_events(path, project.measurement(), project.clip.label)
        case Export.MSD:
            write_msd(path, project.measurement(), project.clip.label)
        case Plot():
            write_plot(path, project.measurement(), kind)
        case Export.HEAT_MAP:
            measurement, picture = project.measurement(), np.full(project.size[::-1], 255, np.uint8)
            if source and not source.live:
                drawn_on = measurement.choices.drawn_on
                frame = target.corrections[0].frame if drawn_on is None else drawn_on
                edit = VideoEdit.of(document, measurement.tracks, project.size)
                picture = edit.blurred(source.frame(frame).image, frame)
            write_heat_map(path, measurement, picture)
        case Export.MOT:
            write_mot(path, project.tracks())
        case Export.CVAT:
            count = source.count() if source else project.reach + 1
            stored = source.unstretched_size if source else None
            write_cvat(
                path,
                project.tracks(),
                project.size,
                count,
                stored,
                document.stride,
                document.targets,
            )
        case Export.YOLO | Export.COCO:
            assert source is not None
            write = write_yolo if kind is Export.YOLO else write_coco
            remarks = [write(path, project, source, advance)]
            if any(each.blurred for each in document.targets):
                remarks.append("The pictures of a data set are not blurred.")
            return " ".join(filter(None, remarks)) or None
        case Export.ERRORS:
            assert target.truth is not None
            tracks = {name: project.track(target.name, name) for name in document.trackers}
            write_error_curves(path, tracks, target.truth.boxes, document.stride)
        case Export.VIDEO:
            assert source is not None
            return write_project_video(path, project, source, advance, trimmed)
    return None
