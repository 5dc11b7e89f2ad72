"""The true boxes of several targets, and which target each belongs to."""

import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from tracker.boxes import overlaps
from tracker.errors import InputError
from tracker.estimate import Box
from tracker.evaluation.datasets import otb, read_truth
from tracker.evaluation.datasets.plain import (
    general_truths,
    truths_named_after,
    without_our_outputs,
)
from tracker.evaluation.datasets.sequence import is_box
from tracker.limits import MAX_TARGETS
from tracker.project.document.clip import Clip
from tracker.project.document.document import Truth
from tracker.video.annotations import read_annotations


def read_truths(clip: Clip, path: Path) -> tuple[dict[str, Truth], list[str]]:
    """Each target's truth by its name in the file, and what had to be assumed."""
    with clip.open() as source:
        found = read_annotations(path, source)
        if len(found.names) == 1:
            with warnings.catch_warnings(action="ignore"):  # they repeat the remarks
                return {
                    found.names[0]: Truth(read_truth(path, source), path.absolute())
                }, found.remarks
        if len(found.names) > MAX_TARGETS:
            raise InputError(f"{path} holds over {MAX_TARGETS:,} targets, which is the limit.")
        truths = {}
        for name in filter(found.start, found.names):
            boxes = found.boxes(name)
            if len(boxes) > (source.count_hint or 0) and len(boxes) > source.count():
                raise InputError(f"{path} has boxes past the last frame of {source.name}.")
            truths[name] = Truth(np.where(is_box(boxes)[:, None], boxes, np.nan), path.absolute())
    if not truths:
        raise InputError(f"{path} holds no box to start from.")
    return truths, found.remarks


def truths_beside(footage: Path) -> list[Path]:
    """The annotation files whose names and places say that they are this footage's truth."""
    homes = [footage.parent, *([footage] if footage.is_dir() else [])]
    found = [home / "gt" / "gt.txt" for home in homes]
    for home in homes:
        with suppress(OSError):
            names = set(os.listdir(home))  # noqa: PTH208
            found += truths_named_after(footage, home, names) + general_truths(home, names)
            found += [home / name for name in names if otb.TRUTH_NAME.fullmatch(name)]
    return list(filter(_holds_boxes, without_our_outputs(filter(Path.is_file, found))))


def _holds_boxes(path: Path) -> bool:
    try:
        return bool(read_annotations(path).names)
    except InputError:  # such as a summary that was named after the clip
        return path.suffix == ".txt"  # a benchmark's own kind of box
    except OSError:
        return True


def matching(truths: Mapping[str, Truth], frame: int, box: Box, name: str | None) -> str | None:
    """The truth that has this `name`, or else the one that the box overlaps most."""
    if name in truths:
        return name
    there = {key: found for key, truth in truths.items() if (found := truth.box_at(frame))}
    shares = {key: float(overlaps(box, found)) for key, found in there.items()}
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best is not None and shares[best] > 0 else None
