"""LaSOT: `name/img/`, `name/groundtruth.txt`, and two files that mark the absent frames."""

from functools import partial
from pathlib import Path

import numpy as np

from tracker.evaluation.datasets import rules
from tracker.evaluation.datasets.sequence import (
    FoundSequence,
    Sequence,
    match_images,
    read_labels,
    shifted,
)
from tracker.video.annotations import read_boxes

_ABSENCE_FILES = ("full_occlusion.txt", "out_of_view.txt")


def find(folder: Path, files: set[str]) -> list[FoundSequence]:
    if "groundtruth.txt" not in files or files.isdisjoint(_ABSENCE_FILES):
        return []
    path = folder / "groundtruth.txt"
    return [FoundSequence(folder.name, "LaSOT", path, partial(_load, folder, path))]


def _load(folder: Path, path: Path) -> Sequence:
    truth = shifted(read_boxes(path), -rules.LASOT.origin)
    images = match_images(folder / "img", path, len(truth))
    for name in _ABSENCE_FILES:
        truth[1:][read_labels(folder / name, len(truth))[1:] != 0] = np.nan
    return Sequence(folder.name, "LaSOT", truth, path, folder / "img", images, rules.LASOT)
