"""VOT: a `sequence` file, or tags, beside truth made of boxes, polygons or masks."""

import re
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.evaluation.datasets import rules
from tracker.evaluation.datasets.plain import has_images
from tracker.evaluation.datasets.regions import Regions, read_regions
from tracker.evaluation.datasets.sequence import (
    FoundSequence,
    Sequence,
    is_box,
    match_images,
    read_labels,
)
from tracker.video.annotations import check_row_count
from tracker.video.folders import frames_folder

_TRUTH_NAME = re.compile(r"groundtruth(?:_([^_].*))?\.txt")  # an id like `_ignore` is no target
_MASK = re.compile(rb"m-?\d")
_POLYGON = re.compile(rb"(?:-?[\d.]+,){7}-?[\d.]+\s")
_TAG_SUFFIXES = (".tag", ".label")


def find(folder: Path, files: set[str]) -> list[FoundSequence]:
    """One for each target, or none if this is not a VOT sequence."""
    truths = [match for name in sorted(files) if (match := _TRUTH_NAME.fullmatch(name))]
    if not truths or not _is_vot(folder / truths[0][0], files):
        return []
    found = []
    for match in truths:
        name, path = f"{folder.name}-{match[1]}" if match[1] else folder.name, folder / match[0]
        aliases = [f"{folder.name}_{match[1]}"] * bool(match[1]) + [folder.name] * (len(truths) < 2)
        load = partial(_load, name, tuple(aliases), path, files)
        found.append(FoundSequence(name, "VOT", path, load, home=folder.parent))
    return found


def _is_vot(truth: Path, files: set[str]) -> bool:
    if "sequence" in files or any(name.endswith(_TAG_SUFFIXES) for name in files):
        return True
    with truth.open("rb") as file:
        row = file.readline(1024)
    return bool(_MASK.match(row) or _POLYGON.match(row)) and has_images(truth.parent)


def _load(name: str, aliases: tuple[str, ...], path: Path, files: set[str]) -> Sequence:
    folder, regions = path.parent, read_regions(path)
    truth = np.where(is_box(regions.boxes)[:, None], regions.boxes, np.nan)
    footage = _channel_folder(folder)
    images = match_images(footage, path, len(truth))
    tags = (folder / each for each in sorted(files) if each.endswith(_TAG_SUFFIXES))
    anchors = folder / "anchor.value"
    return Sequence(
        name,
        "VOT",
        truth,
        path,
        footage,
        images,
        rules.VOT,
        aliases=aliases,
        regions=regions,
        ignored=_ignored(folder / "groundtruth__ignore.txt", len(truth)),
        tags={tag.stem: _padded_labels(tag, len(truth)) == 1 for tag in tags},
        anchors=_padded_labels(anchors, len(truth)) if anchors.name in files else None,
    )


def _channel_folder(folder: Path) -> Path:
    """The toolkit writes `color/%08d.jpg`, `color/`, and on Windows `color\\%08d.jpg`."""
    description = folder / "sequence"
    text = description.read_text("utf-8-sig", "replace") if description.is_file() else ""
    channels = dict(re.findall(r"^channels\.(\w+) *= *(.*\S)", text, re.MULTILINE))
    if not (pattern := channels.get("color") or channels.get("ir")):
        return frames_folder(folder)
    place = folder / pattern.replace("\\", "/")
    return place.parent if "%" in place.name else place


def _padded_labels(path: Path, frames: int) -> NDArray[np.float64]:
    """These files may end with their last mark."""
    values = read_labels(path)[:frames]
    return np.pad(values, (0, frames - len(values)))


def _ignored(path: Path, frames: int) -> Regions | None:
    if not path.is_file():
        return None
    regions = read_regions(path)
    check_row_count(path, len(regions), frames)
    return regions
