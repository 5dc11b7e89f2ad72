"""Pictures with their boxes, to train a detector on: what the YOLO and COCO exports share."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np

from tracker.errors import InputError
from tracker.estimate import Box, Estimate, State
from tracker.evaluation.names import as_file_name
from tracker.project.document import Target
from tracker.project.document.marks import MarkKind
from tracker.project.project import Project
from tracker.video.source import Source

SIGNATURE = "Written by sparsetrack"  # near the top of a file that a later export may replace
TRAIN, VALIDATION = "train", "val"
JPEG_QUALITY = 95
LEAST_SIDE_PX = 1.0  # of a box, once it is clipped to the picture


class Instance(NamedTuple):
    target: int  # its place among the project's targets
    category: int  # its place among the classes
    box: Box
    occluded: bool


class Picture(NamedTuple):
    frame: int
    instances: list[Instance]
    unsure: int  # how many targets that may be in it have no box


@dataclass(frozen=True)
class Dataset:
    stem: str  # of the pictures' names
    size: tuple[int, int]
    classes: list[str]  # sorted, so that clips with the same classes number them alike
    pictures: list[Picture]  # in frame order
    validation: float  # the share that is held out

    @classmethod
    def of(cls, project: Project) -> Self:
        """A frame without a box is left out, unless a person said that nothing is there."""
        document, tracks = project.document, list(project.tracks().values())
        classes = sorted(set(map(class_of, document.targets)))
        categories = [classes.index(class_of(target)) for target in document.targets]
        tracked = np.unique(np.concatenate([np.empty(0, int), *(each.frames for each in tracks)]))
        states, pictures = (State.TRACKING, *document.dataset.include), []
        for frame in [*filter(document.stride.holds, tracked.tolist())][:: document.dataset.every]:
            instances, unsure = [], 0
            for place, (target, track) in enumerate(zip(document.targets, tracks, strict=True)):
                estimate, mark = track.get(frame), target.mark_at(frame)
                if estimate is None or (mark and mark.kind is MarkKind.HIDDEN):
                    continue
                if not (estimate.state in states or (mark and mark.kind is MarkKind.PLACED)):
                    unsure += 1
                elif box := _clipped(estimate, project.size):
                    occluded = estimate.state != State.TRACKING
                    instances.append(Instance(place, categories[place], box, occluded))
            if instances or not unsure:
                pictures.append(Picture(frame, instances, unsure))
        if not any(picture.instances for picture in pictures):
            raise InputError("No frame has a sure box, so there is no data set to write.")
        return cls(_stem(project), project.size, classes, pictures, document.dataset.validation)

    def name_of(self, picture: Picture) -> str:
        return f"{self.stem}_{picture.frame:06}"

    def splits(self) -> dict[str, list[Picture]]:
        """Validation takes the end of the clip: a frame's neighbours are nearly copies of it."""
        count = len(self.pictures)
        held_out = min(max(round(self.validation * count), self.validation > 0), count - 1)
        cut = count - held_out
        return {TRAIN: self.pictures[:cut], VALIDATION: self.pictures[cut:]}

    def with_pictures_in(
        self, folder: Path, source: Source, advance: Callable[[], object] | None
    ) -> Self:
        """Write `NAME.jpg` for each picture, and return the data set without the damaged ones."""
        folder.mkdir(parents=True)
        written = []
        for picture in self.pictures:
            try:
                image = source.frame(picture.frame).image
            except InputError:
                continue
            data = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1]
            (folder / f"{self.name_of(picture)}.jpg").write_bytes(data.tobytes())
            written.append(picture)
            if advance:
                advance()
        if not written:
            raise InputError(f"No picture can be read from {source.name}.")
        return replace(self, pictures=written)

    def summary(self) -> str:
        train, validation = self.splits().values()
        boxes = sum(len(picture.instances) for picture in self.pictures)
        text = (
            f"The data set has {boxes:,} boxes of {', '.join(map(repr, self.classes[:10]))}"
            f"{' and more' * (len(self.classes) > 10)}, in {len(train):,} pictures for training "
            f"and {len(validation):,} for validation."
        )
        if partly := sum(picture.unsure > 0 for picture in self.pictures):
            text += f" In {partly:,} of them, a target that is doubtful or lost has no box."
        return text


def class_of(target: Target) -> str:
    """Without a class, `fly 1` and `fly 2` are flies, and a numbered target is an object."""
    word = re.sub(r"(^|\s+)\d+$", "", target.name)
    return target.label or ("object" if word in ("", "Target") else word)


def check_replaceable(project: Project, entries: Sequence[Path], named: Path) -> None:
    """Refuse to replace anything but an earlier export of this clip, or the file `named`."""
    if project.clip.live:
        raise InputError("A camera's frames are not kept; the window can record them.")
    signed = [entry for entry in entries if _is_signed(entry)]
    # Ultralytics leaves a cache beside the labels, and file managers leave hidden files.
    ours = re.compile(rf"{re.escape(_stem(project))}_\d+\.(jpg|txt)|\w+\.cache|\..*")
    for entry in entries:
        files = (each for each in entry.rglob("*") if not each.is_dir())
        foreign = next((each for each in files if not (signed and ours.fullmatch(each.name))), None)
        if entry.is_symlink() or (entry.is_file() and entry not in (named, *signed)):
            foreign = entry
        if foreign:
            raise InputError(
                f"{foreign} is not from an earlier export of this clip, and would be lost; "
                "give the data set a place of its own."
            )
    places = [entry.resolve() for entry in entries]
    if project.clip.path and any(map(project.clip.path.resolve().is_relative_to, places)):
        raise InputError(f"The output {named} would replace an input; choose another name.")


@contextmanager
def replacing_entries(folder: Path) -> Iterator[Path]:
    """Yield a draft folder. If the block succeeds, what it holds replaces the same in `folder`."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as place:
            draft, earlier = Path(place, "new"), Path(place, "earlier")
            draft.mkdir()
            earlier.mkdir()
            yield draft
            for entry in sorted(draft.iterdir()):
                if (folder / entry.name).exists():
                    (folder / entry.name).rename(earlier / entry.name)
                entry.rename(folder / entry.name)
    except BaseException:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
        raise


def _stem(project: Project) -> str:
    return as_file_name(project.clip.name.encode(errors="replace").decode())


def _is_signed(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return SIGNATURE.encode() in file.read(200)


def _clipped(estimate: Estimate, size: tuple[int, int]) -> Box | None:
    x, y, w, h = estimate.box
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + w, size[0]), min(y + h, size[1])
    width, height = right - left, bottom - top
    return (left, top, width, height) if min(width, height) >= LEAST_SIDE_PX else None
