"""VOT: a `sequence` file, or tags, beside truth made of boxes, polygons or masks."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from tracker.errors import InputError
from tracker.evaluation.datasets import rules
from tracker.evaluation.datasets.plain import has_images
from tracker.evaluation.datasets.sequence import Boxes, Candidate, Sequence, is_box, match_images
from tracker.video.annotations import read_boxes
from tracker.video.folders import frames_folder

_TRUTH_NAME = re.compile(r"groundtruth(?:_(.+))?\.txt")
_MASK = re.compile(rb"^m-?\d", re.MULTILINE)
_POLYGON = re.compile(rb"(?:-?[\d.]+,){7}-?[\d.]+\s")


def candidates(folder: Path, files: set[str]) -> list[Candidate]:
    """One for each target, or none if this is not a VOT sequence."""
    truths = [match for name in sorted(files) if (match := _TRUTH_NAME.fullmatch(name))]
    if not truths or not _is_vot(folder / truths[0][0], files):
        return []
    names = [f"{folder.name}-{match[1]}" if match[1] else folder.name for match in truths]
    return [
        Candidate(name, "VOT", folder / match[0], partial(_load, name, folder / match[0]))
        for name, match in zip(names, truths, strict=True)
    ]


def _is_vot(truth: Path, files: set[str]) -> bool:
    if "sequence" in files or any(name.endswith((".tag", ".label")) for name in files):
        return True
    with truth.open("rb") as file:
        row = file.readline(1024)
    return bool(_MASK.match(row) or _POLYGON.match(row)) and has_images(truth.parent)


def _load(name: str, path: Path) -> Sequence:
    content = path.read_bytes()
    truth = _read_masks(path, content) if _MASK.search(content) else read_boxes(path)
    truth[~is_box(truth)] = np.nan
    footage = _colour_folder(path.parent)
    images = match_images(footage, path, len(truth))
    return Sequence(name, "VOT", truth, path, footage, images, rules.VOT)


def _colour_folder(folder: Path) -> Path:
    description = folder / "sequence"
    text = description.read_text("utf-8-sig", "replace") if description.is_file() else ""
    pattern = re.search(r"^channels\.color=(.+)", text, re.MULTILINE)
    return (folder / pattern[1]).parent if pattern else frames_folder(folder)


def _read_masks(path: Path, content: bytes) -> Boxes:
    try:
        return np.array([_region_box(row) for row in content.split()], dtype=np.float64)
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{path} holds a row that is neither a mask nor a box.") from None


def _region_box(row: bytes) -> tuple[float, ...]:
    """A mask is `m x,y,w,h` and then runs of zeros and ones, row by row, in that rectangle."""
    values = np.array(row.removeprefix(b"m").split(b","), dtype=np.float64)
    if not row.startswith(b"m"):
        return (np.nan,) * 4 if len(values) == 1 else tuple(values.reshape(4))
    x, y, width, _ = (int(value) for value in values[:4])
    ends = values[4:].cumsum().astype(int)
    runs = [(first, end - 1) for first, end in zip(ends[::2], ends[1::2], strict=False)]
    runs = [(first, last) for first, last in runs if last >= first]
    if not runs:
        return (np.nan,) * 4
    # A run that wraps onto the next row touches both sides.
    wraps = any(first // width != last // width for first, last in runs)
    left = 0 if wraps else min(first % width for first, _ in runs)
    right = width - 1 if wraps else max(last % width for _, last in runs)
    top, bottom = runs[0][0] // width, runs[-1][1] // width
    return x + left, y + top, right - left + 1, bottom - top + 1
