"""GOT-10k: images, `groundtruth.txt` and `cover.label` in one folder. Splits are never pooled."""

from functools import partial
from pathlib import Path

import numpy as np

from tracker.evaluation.datasets import rules
from tracker.evaluation.datasets.sequence import (
    FoundSequence,
    Sequence,
    match_images,
    read_labels,
    with_withheld_rows,
)
from tracker.video.annotations import read_boxes
from tracker.video.folders import list_images
from tracker.video.images import ImageSequence


def find(folder: Path, files: set[str]) -> list[FoundSequence]:
    if "groundtruth.txt" not in files:
        return []
    split, path = folder.parent.name, folder / "groundtruth.txt"
    if folder.name.startswith("GOT-10k_"):
        split = folder.name.split("_")[1].lower()
    elif "cover.label" not in files and not _in_test_split(path, files):
        return []
    dataset = f"GOT-10k-{split}" if split in ("train", "test") else "GOT-10k"
    return [FoundSequence(folder.name, dataset, path, partial(_load, path, dataset))]


def _load(path: Path, dataset: str) -> Sequence:
    folder, truth = path.parent, read_boxes(path)
    withheld = dataset.endswith("test") and len(truth) == 1
    if withheld:
        truth = with_withheld_rows(truth, folder)
    images = match_images(folder, path, len(truth))
    if not withheld:
        truth[1:][read_labels(folder / "cover.label", len(truth))[1:] <= 0] = np.nan
    with ImageSequence(list_images(folder)[:1]) as source:
        bounds = source.size
    return Sequence(
        folder.name,
        dataset,
        truth,
        path,
        folder,
        images,
        rules.GOT10K,
        withheld=withheld,
        bounds=bounds,
    )


def _in_test_split(truth: Path, files: set[str]) -> bool:
    split = truth.parent.parent
    listed = split.name == "test" and (split / "list.txt").is_file()
    return listed and "00000001.jpg" in files and len(truth.read_bytes().strip().splitlines()) == 1
