"""TrackingNet: `anno/name.txt` beside `frames/name/0.jpg`, in `TEST` and in each `TRAIN_n`."""

from functools import partial
from pathlib import Path

from tracker.evaluation.datasets import rules
from tracker.evaluation.datasets.sequence import (
    FoundSequence,
    Sequence,
    match_images,
    with_withheld_rows,
)
from tracker.video.annotations import read_boxes


def holds_annotations(folder: Path) -> bool:
    return folder.name == "anno" and (folder.parent / "frames").is_dir()


def annotated_by(path: Path) -> FoundSequence:
    test = path.parent.parent.name.lower() == "test"
    dataset = "TrackingNet-test" if test else "TrackingNet"
    return FoundSequence(path.stem, dataset, path, partial(_load, path, dataset, test))


def _load(path: Path, dataset: str, test: bool) -> Sequence:
    footage, truth = path.parent.parent / "frames" / path.stem, read_boxes(path)
    withheld = test and len(truth) == 1
    if withheld:
        truth = with_withheld_rows(truth, footage)
    images = match_images(footage, path, len(truth))
    rule = rules.TRACKINGNET
    return Sequence(path.stem, dataset, truth, path, footage, images, rule, withheld=withheld)
