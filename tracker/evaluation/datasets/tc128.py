"""Temple Color 128: `Name/img/`, `Name_gt.txt`, and the range of images in `Name_frames.txt`."""

import re
from functools import partial
from pathlib import Path

from tracker.errors import InputError
from tracker.evaluation.datasets import rules
from tracker.evaluation.datasets.sequence import (
    ATTRIBUTES,
    FoundSequence,
    Sequence,
    match_images,
    shifted,
)
from tracker.video.annotations import read_boxes
from tracker.video.folders import frames_folder


def find(folder: Path, files: set[str]) -> list[FoundSequence]:
    truth, frames, attributes = (
        next((folder / name for name in sorted(files) if name.endswith(ending)), None)
        for ending in ("_gt.txt", "_frames.txt", "_att.txt")
    )
    if truth is None or frames is None:
        return []
    return [FoundSequence(folder.name, "TC128", truth, partial(_load, truth, frames, attributes))]


def _load(path: Path, frames: Path, attributes: Path | None) -> Sequence:
    name, footage = path.parent.name, frames_folder(path.parent)
    truth = shifted(read_boxes(path), -rules.TC128.origin)
    try:
        first, last = map(int, _words(frames))
    except ValueError:
        raise InputError(f"{frames} should hold the first and the last image's number.") from None
    named = _words(attributes) if attributes else []
    return Sequence(
        name,
        "TC128",
        truth,
        path,
        footage,
        match_images(footage, path, len(truth), (first, last)),
        rules.TC128,
        attributes=tuple(key for key in ATTRIBUTES if key in named),
        aliases=(f"tpl_{name}",),
    )


def _words(path: Path) -> list[str]:
    return re.findall(r"\w+", path.read_text("utf-8-sig", "replace"))
