"""OTB: `Name/img/0001.jpg` and `Name/groundtruth_rect.txt`, or a numbered file for each target."""

import csv
import re
from functools import cache, partial
from importlib import resources
from pathlib import Path

from tracker.evaluation.datasets import rules
from tracker.evaluation.datasets.sequence import (
    Boxes,
    FoundSequence,
    Sequence,
    match_images,
    shifted,
)
from tracker.video.annotations import read_boxes
from tracker.video.folders import frames_folder

TRUTH_NAME = re.compile(r"groundtruth_rect(?:\.(\d+))?\.txt")
# The first and last image, where a folder holds more images than its truth has rows.
_RANGES = {
    "david": (300, 770),
    "diving": (1, 215),
    "football1": (1, 74),
    "freeman3": (1, 460),
    "freeman4": (1, 283),
    "tiger1": (6, 354),
}


def find(folder: Path, truths: list[Path]) -> list[FoundSequence]:
    """One for each truth file. Human4's first file is empty, and is no target."""
    filled = [path for path in truths if path.read_bytes().strip()] or truths[:1]
    names = [
        f"{folder.name}-{_target(path) or 0}" if len(filled) > 1 else folder.name for path in filled
    ]
    return [
        FoundSequence(name, "OTB", path, partial(_load, name, folder, path), home=folder.parent)
        for name, path in zip(names, filled, strict=True)
    ]


def read_truth(path: Path) -> tuple[Boxes, int]:
    """The 0-based boxes that OTB uses, and how many rows it drops before them."""
    truth = shifted(read_boxes(path), -rules.OTB.origin)
    dropped = 5 if path.parent.name.lower() == "tiger1" and len(truth) == 354 else 0
    return truth[dropped:], dropped


def _load(name: str, folder: Path, path: Path) -> Sequence:
    truth, dropped = read_truth(path)
    footage = frames_folder(folder)
    images = match_images(footage, path, len(truth), _RANGES.get(folder.name.lower()))
    target = _target(path)
    return Sequence(
        name,
        "OTB",
        truth,
        path,
        footage,
        images,
        rules.OTB,
        attributes=_attributes().get(name.lower(), ()),
        aliases=tuple(folder.name + mark + target for mark in (".", "_", "-", "") if target),
        dropped_rows=dropped,
    )


def _target(path: Path) -> str | None:
    match = TRUTH_NAME.fullmatch(path.name)
    return match[1] if match else None


@cache
def _attributes() -> dict[str, tuple[str, ...]]:
    table = resources.files(__package__).joinpath("otb_attributes.csv").read_text()
    rows = csv.DictReader(table.splitlines())
    return {row["name"].lower(): tuple(row["attributes"].split()) for row in rows}
