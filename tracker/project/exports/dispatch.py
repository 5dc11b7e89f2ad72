"""From a project and a kind of export to its file, for the window and the commands alike."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from pathlib import Path

from tracker.errors import InputError
from tracker.files import check_outputs
from tracker.project import exports
from tracker.project.document import Target
from tracker.project.exports.curves import check_curves_suffix
from tracker.project.exports.table import csv_lines
from tracker.project.project import Project
from tracker.video.source import Source
from tracker.video.writer import check_video_suffix

# A text export may have any name but one that promises another format.
_OTHER_FORMATS = (
    ".json .jsonl .sparsetrack .xml .html .yaml .yml .tsv .xls .xlsx .ods .docx .zip .gz .npy .npz "
    ".mat .h5 .hdf5 .parquet .pkl .png .jpg .jpeg .gif .svg .pdf .mp4 .m4v .mov .mkv .avi .webm"
)


class Export(Enum):
    CSV = "Track as CSV", (".csv",)
    MOT = "Track as MOT", (".txt",)
    CVAT = "Track as CVAT XML", (".xml",)
    ERRORS = "Error Curves", (".png", ".svg", ".pdf", ".csv")
    VIDEO = "Video with Boxes", (".mp4", ".avi", ".webm")

    def __init__(self, label: str, suffixes: tuple[str, ...]) -> None:
        self.label, self.suffixes = label, suffixes

    @property
    def compares(self) -> bool:
        """Whether it shows every tracker, and not only the main one."""
        return self in (Export.ERRORS, Export.VIDEO)


def check_exports(project: Project, wanted: Iterable[tuple[Export, Path]], target: Target) -> None:
    """Refuse now what would otherwise fail after all the tracking. `target` has the curves."""
    wanted = list(wanted)
    inputs = [*project.inputs(), *filter(None, [project.path])] if wanted else []
    check_outputs((path for _, path in wanted), inputs)
    for kind, path in wanted:
        suffix = path.suffix.lower()
        if kind is Export.ERRORS:
            check_curves_suffix(path)
            if target.truth is None:
                raise InputError(
                    "Error curves need the target's true boxes, from --truth or the File menu."
                )
        elif kind is Export.VIDEO:
            check_video_suffix(path, project.fps and project.fps / project.document.stride.step)
            if project.clip.live:
                raise InputError("A camera's frames are not kept; the window can record them.")
        elif suffix in _OTHER_FORMATS.split() and suffix not in kind.suffixes:
            raise InputError(
                f"{path.name} would hold {kind.name}, so end its name in {kind.suffixes[0]}. "
                "A track can be written as CSV, MOT text, CVAT XML, error curves or video."
            )


def table_lines(project: Project) -> Iterator[str]:
    """The CSV export, for a pipe."""
    return csv_lines(project.tracks(), project.document.calibration, project.document.smoothing)


def write_export(
    project: Project,
    kind: Export,
    path: Path,
    target: Target,
    source: Source | None = None,
    advance: Callable[[], object] | None = None,
) -> None:
    """`source` is the clip, open, unless it is live. `advance` is called on each frame of video."""
    document = project.document
    match kind:
        case Export.CSV:
            exports.write_csv(path, project.tracks(), document.calibration, document.smoothing)
        case Export.MOT:
            exports.write_mot(path, project.tracks())
        case Export.CVAT:
            count = source.count() if source else project.reach + 1
            stored = source.unstretched_size if source else None
            exports.write_cvat(path, project.tracks(), project.size, count, stored, document.stride)
        case Export.ERRORS:
            assert target.truth is not None
            tracks = {name: project.track(target.name, name) for name in document.trackers}
            exports.write_error_curves(path, tracks, target.truth.boxes, document.stride)
        case Export.VIDEO:
            assert source is not None
            results = {name: project.tracks(name) for name in document.trackers}
            exports.write_video(path, source, *exports.labelled(results), advance, document.stride)
