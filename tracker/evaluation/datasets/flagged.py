"""GOT-10k and LaSOT, which mark the frames without a target in files of their own."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.errors import InputError
from tracker.evaluation.datasets import rules
from tracker.evaluation.datasets.sequence import Sequence, match_images, shifted
from tracker.video.annotations import check_row_count, read_boxes
from tracker.video.images import ImageSequence, list_images

LASOT_FLAGS = ("full_occlusion.txt", "out_of_view.txt")


def got10k_dataset(folder: Path, files: set[str]) -> str | None:
    """The name of the GOT-10k split that a folder belongs to. Splits are never pooled."""
    split = folder.parent.name
    if folder.name.startswith("GOT-10k_"):
        split = folder.name.split("_")[1].lower()
    elif "cover.label" not in files and not _in_test_split(folder, files):
        return None
    return f"GOT-10k-{split}" if split in ("train", "test") else "GOT-10k"


def load_got10k(folder: Path, dataset: str) -> Sequence:
    path = folder / "groundtruth.txt"
    truth = read_boxes(path)
    files = list_images(folder)
    withheld = dataset.endswith("test") and len(truth) == 1
    if withheld:
        truth = np.vstack([truth, np.full((max(len(files) - 1, 0), 4), np.nan)])
    images = match_images(folder, path, len(truth))
    if not withheld:
        truth[1:][_flags(folder / "cover.label", len(truth))[1:] <= 0] = np.nan
    with ImageSequence(files[:1]) as source:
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


def load_lasot(folder: Path) -> Sequence:
    path = folder / "groundtruth.txt"
    truth = shifted(read_boxes(path), -rules.LASOT.origin)
    images = match_images(folder / "img", path, len(truth))
    for name in LASOT_FLAGS:
        truth[1:][_flags(folder / name, len(truth))[1:] != 0] = np.nan
    return Sequence(folder.name, "LaSOT", truth, path, folder / "img", images, rules.LASOT)


def _in_test_split(folder: Path, files: set[str]) -> bool:
    listed = folder.parent.name == "test" and (folder.parent / "list.txt").is_file()
    truth = folder / "groundtruth.txt"
    return listed and "00000001.jpg" in files and len(truth.read_bytes().strip().splitlines()) == 1


def _flags(path: Path, frames: int) -> NDArray[np.float64]:
    try:
        values = np.array(path.read_text("utf-8-sig").replace(",", " ").split(), dtype=np.float64)
    except ValueError:
        raise InputError(f"{path} should hold one number for each frame.") from None
    check_row_count(path, len(values), frames)
    return values
