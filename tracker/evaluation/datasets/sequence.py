"""One target in one clip, and the rule that matches a truth file's rows to the frames."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.errors import InputError
from tracker.evaluation.datasets.regions import Regions
from tracker.evaluation.datasets.rules import PLAIN, Rule
from tracker.video import open_source
from tracker.video.annotations import check_row_count
from tracker.video.folders import list_images
from tracker.video.images import ImageSequence
from tracker.video.source import Source

Boxes = NDArray[np.float64]  # (n, 4)
ATTRIBUTES = {
    "IV": "illumination variation",
    "SV": "scale variation",
    "OCC": "occlusion",
    "DEF": "deformation",
    "MB": "motion blur",
    "FM": "fast motion",
    "IPR": "in-plane rotation",
    "OPR": "out-of-plane rotation",
    "OV": "out of view",
    "BC": "background clutter",
    "LR": "low resolution",
    # UAV123 adds:
    "ARC": "aspect ratio change",
    "FOC": "full occlusion",
    "POC": "partial occlusion",
    "VC": "viewpoint change",
    "CM": "camera motion",
    "SOB": "similar object",
}


@dataclass(frozen=True, eq=False)
class Sequence:
    """Row n of `truth` is frame n of `open()`: 0-based pixels, NaN where the target is absent."""

    name: str
    dataset: str
    truth: Boxes
    truth_path: Path
    footage: Path  # a video, or a folder of images
    images: slice | None = None  # the part of the folder that is used; None for a video
    rule: Rule = PLAIN
    attributes: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()  # what other toolkits call it
    target: str = ""  # its name in a truth file that holds several
    label: str | None = None  # its class, where the truth file gives one
    remarks: tuple[str, ...] = ()  # what had to be assumed in reading the truth
    dropped_rows: int = 0  # rows at the top of the truth file that the benchmark does not use
    partial: bool = False  # the truth numbers its rows, and may end before the footage does
    withheld: bool = False  # only the first box is published
    bounds: tuple[int, int] | None = None  # the picture's size, where the rule clips to it
    regions: Regions | None = None  # VOT's truth as it was drawn
    ignored: Regions | None = None  # pixels that VOT's overlap leaves out
    tags: dict[str, NDArray[np.bool_]] = field(default_factory=dict)  # the frames that have each
    anchors: NDArray[np.float64] | None = None  # VOT starts forwards where > 0, backwards where < 0

    def __post_init__(self) -> None:
        if not len(self.starts):
            raise InputError(f"{self.truth_path} holds no box to start from.")

    @property
    def starts(self) -> NDArray[np.intp]:
        """The frames with a box that a tracker can start from."""
        return np.flatnonzero(is_box(self.truth))

    @cached_property
    def start(self) -> int:
        return int(self.starts[0])

    @property
    def absent_frames(self) -> int:
        return 0 if self.withheld else int(np.isnan(self.truth[self.start :, 0]).sum())

    @property
    def inputs(self) -> tuple[Path, Path]:
        return self.footage, self.truth_path

    @cached_property
    def picture_size(self) -> tuple[int, int]:
        with self.open() as source:
            return source.size

    def open(self, fps: float | None = None) -> Source:
        if self.images is None:
            return open_source(self.footage, fps)
        return ImageSequence(self.files(), fps)

    def fingerprint(self) -> str:
        """Changes with the truth, and with the name, size or time of any file of the footage."""
        digest = hashlib.sha256(self.truth.tobytes())
        for path in self.files():
            with suppress(OSError):  # a run will report it
                status = path.stat()
                digest.update(bytes(path) + b"%d,%d" % (status.st_size, status.st_mtime_ns))
        return digest.hexdigest()

    def files(self) -> list[Path]:
        return [self.footage] if self.images is None else list_images(self.footage)[self.images]


@dataclass(frozen=True)
class FoundSequence:
    """A sequence that has been seen but not read, so that a broken one still has a name."""

    name: str
    dataset: str
    truth: Path
    load: Callable[[], Sequence | list[Sequence]]  # a truth file may hold several targets
    home: Path | None = None  # the data set's folder, where the layout alone does not tell the set


def is_box(boxes: Boxes) -> NDArray[np.bool_]:
    return np.isfinite(boxes.sum(axis=1)) & (boxes[:, 2] > 0) & (boxes[:, 3] > 0)


def shifted(boxes: Boxes, offset: float) -> Boxes:
    return boxes + np.array([offset, offset, 0, 0])


def with_withheld_rows(first: Boxes, folder: Path) -> Boxes:
    """A test split publishes the first box alone."""
    count = len(list_images(folder)) if folder.is_dir() else 0
    return np.vstack([first, np.full((max(count - 1, 0), 4), np.nan)])


def read_labels(path: Path, frames: int | None = None) -> NDArray[np.float64]:
    """A number for each frame, on one line or on many."""
    try:
        values = np.array(path.read_text("utf-8-sig").replace(",", " ").split(), dtype=np.float64)
    except ValueError:
        raise InputError(f"{path} should hold only numbers.") from None
    if frames is not None:
        check_row_count(path, len(values), frames)
    return values


def match_images(
    folder: Path, truth_path: Path, rows: int, known: tuple[int, int] | None = None
) -> slice:
    """The images that `rows` boxes belong to: all of them, or those numbered in a known range."""
    if not folder.is_dir():
        raise InputError(f"The images for {truth_path} are missing: there is no folder {folder}.")
    images = list_images(folder)
    if known is not None and len(images) != rows:
        inside = [n for n, path in enumerate(images) if known[0] <= _number(path) <= known[1]]
        if len(inside) == rows == known[1] - known[0] + 1:
            return slice(inside[0], inside[-1] + 1)
    check_row_count(truth_path, rows, len(images))
    return slice(0, rows)


def _number(image: Path) -> int:
    digits = re.search(r"\d+$", image.stem)
    return int(digits[0]) if digits else -1
