"""Need for Speed, as published: `name/30/name.txt` beside `name/30/name/`, and the same in `240`.

pytracking's copy has `anno/nfs_name.txt` and `sequences/name/`, at 30 frames a second.
"""

import math
from functools import partial
from pathlib import Path

import numpy as np

from tracker.errors import InputError
from tracker.evaluation.datasets import rules
from tracker.evaluation.datasets.sequence import Boxes, FoundSequence, Sequence, match_images
from tracker.video.annotations import read_boxes
from tracker.video.folders import list_images

_RATES = ("30", "240")
_RATIO = 8


def find(folder: Path, files: set[str]) -> list[FoundSequence]:
    """The sequence in a folder that is named after its rate."""
    if folder.name not in _RATES:
        return []
    paths = (folder / name for name in sorted(files) if name.endswith(".txt"))
    return [_found(path) for path in paths if path.with_suffix("").is_dir() and _is_vatic(path)]


def holds_annotations(folder: Path) -> bool:
    beside = folder.name == "anno" and (folder.parent / "sequences").is_dir()
    return beside and any(folder.glob("nfs_*.txt"))


def annotated_by(path: Path) -> FoundSequence:
    name = path.stem.removeprefix("nfs_")

    def load() -> Sequence:
        footage, truth = path.parent.parent / "sequences" / name, read_boxes(path)
        images = match_images(footage, path, len(truth))
        return Sequence(name, "NfS", truth, path, footage, images, rules.NFS, aliases=(path.stem,))

    return FoundSequence(name, "NfS", path, load)


def _found(path: Path) -> FoundSequence:
    """Papers mean 30 frames a second when they say NfS."""
    mark = "" if path.parent.name == "30" else "-240"
    name, dataset = path.stem + mark, "NfS" + mark
    return FoundSequence(name, dataset, path, partial(_load, name, dataset, path))


def _load(name: str, dataset: str, path: Path) -> Sequence:
    footage, truth = path.with_suffix(""), _read(path)
    count = len(list_images(footage))
    # Some of the slower sequences carry the rows of the faster one, and some are one row off.
    if abs(math.ceil(len(truth) / _RATIO) - count) <= 1 < abs(len(truth) - count):
        truth = truth[::_RATIO]
    if abs(len(truth) - count) == 1 and count:
        truth = truth[:count]
        images = slice(0, len(truth))
    else:
        images = match_images(footage, path, len(truth))
    aliases = path.stem, f"nfs_{path.stem}"
    return Sequence(name, dataset, truth, path, footage, images, rules.NFS, aliases=aliases)


def _is_vatic(path: Path) -> bool:
    """The annotation tool's rows: track, left, top, right, bottom, frame, three flags, label."""
    with path.open("rb") as file:
        return len(file.readline(1024).split()) >= 9


def _read(path: Path) -> Boxes:
    try:
        boxes = np.loadtxt(path, usecols=(1, 2, 3, 4), ndmin=2, encoding="utf-8-sig")
    except ValueError:
        raise InputError(f"{path} holds a row without its left, top, right and bottom.") from None
    boxes[:, 2:] -= boxes[:, :2]
    return boxes
