"""A video or a folder of images, with a truth file that is beside it or named by the user."""

import re
import warnings
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from tracker.errors import InputError
from tracker.evaluation.datasets import otb, uav123
from tracker.evaluation.datasets.sequence import (
    Boxes,
    FoundSequence,
    Sequence,
    is_box,
    match_images,
)
from tracker.evaluation.names import as_file_name
from tracker.video import open_source
from tracker.video.annotations import Annotations, check_row_count, read_annotations
from tracker.video.folders import IMAGE_SUFFIXES, frames_folder
from tracker.video.source import Source

TRUTH_SUFFIXES = (".txt", ".csv", ".tsv")
_WORDS = ("groundtruth", "groundtruth_rect", "ground_truth", "truth", "gt")
_GENERAL_NAMES = [word + suffix for word in _WORDS for suffix in (*TRUTH_SUFFIXES, ".xml")]
_ENDINGS = [mark + name for name in _GENERAL_NAMES for mark in "._-"]
# How the CSV, the MOT file and the CVAT file of `sparsetrack track` begin.
_OUR_OUTPUT = re.compile(
    rb"\W*frame\W+time_s\W+target\W.*confidence\W+state|\d+,\d+,(-?\d+\.\d{3},){4}\d\.\d{4},-1,-1,-1"
    rb"|<\?xml .*\s+<!-- Written by sparsetrack -->"
)


def read_truth(path: Path, source: Source) -> Boxes:
    """The 0-based truth of an open source; refused if the rows do not match the frames.

    A file that numbers its rows may stop before the source does, and so may the result.
    """
    annotations = read_annotations(path, source)
    for remark in annotations.remarks:
        warnings.warn(remark, stacklevel=2)
    truth = _boxes(annotations)
    _match_frames(path, len(truth), annotations.numbered, source)
    return truth


def truths_named_after(footage: Path, folder: Path, files: set[str]) -> list[Path]:
    """The folder's files that are named like `clip.mp4.truth.csv`, `clip_gt.txt` or `clip.txt`."""
    stems = dict.fromkeys((footage.name, footage.name if footage.is_dir() else footage.stem))

    def ending_in(endings: Iterable[str]) -> list[Path]:
        return [folder / (stem + end) for stem in stems for end in endings if stem + end in files]

    return ending_in(_ENDINGS) + without_our_outputs(ending_in(TRUTH_SUFFIXES))


def general_truths(folder: Path, files: set[str]) -> list[Path]:
    """With the name that CVAT gives its export."""
    return [folder / name for name in (*_GENERAL_NAMES, "annotations.xml") if name in files]


def without_our_outputs(paths: Iterable[Path]) -> list[Path]:
    """A track is truth only if its name, or the user, says so."""

    def is_ours(path: Path) -> bool:
        try:
            with path.open("rb") as file:
                return bool(_OUR_OUTPUT.match(file.read(1024)))
        except OSError:  # reading it as truth will say why
            return False

    return [path for path in paths if not is_ours(path)]


def has_images(folder: Path) -> bool:
    return any(path.suffix.lower() in IMAGE_SUFFIXES for path in frames_folder(folder).iterdir())


def annotated_by(footage: Path, truths: list[Path]) -> FoundSequence:
    """Its data set is the folder that holds it, or the next one up if that is the clip's own."""
    name, home = footage.name if footage.is_dir() else footage.stem, footage.parent
    alone = footage.is_file() and truths[0] in general_truths(home, {truths[0].name})
    if alone or (footage.is_file() and name == home.name):
        home = home.parent
    dataset = home.name or "clips"
    load = partial(_load, name, dataset, footage, truths)
    return FoundSequence(name, dataset, truths[0], load, home)


def _load(name: str, dataset: str, footage: Path, truths: list[Path]) -> list[Sequence]:
    path, *others = truths
    if any(other.read_bytes() != path.read_bytes() for other in others):
        raise InputError(
            f"{' and '.join(map(str, truths))} could each be the truth of {footage.name}; "
            "name one with --truth, or move the rest."
        )
    footage = frames_folder(footage) if footage.is_dir() else footage
    with open_source(footage) as source:
        annotations = read_annotations(path, source)
        several = len(annotations.names) > 1
        targets = [each for each in annotations.names if annotations.start(each)]
        sequences = []
        for target in targets or annotations.names:
            truth, images = _boxes(annotations, target), None
            if footage.is_dir():
                images = _images(footage, annotations, len(truth), source)
            else:
                _match_frames(path, len(truth), annotations.numbered, source)
            own = f"{name}-{as_file_name(target)}" if several else name
            sequence = Sequence(
                own,
                dataset,
                truth,
                path,
                footage,
                images,
                target=target * several,
                label=annotations.targets[target].label,
                partial=annotations.numbered,
                remarks=tuple(annotations.remarks),
            )
            sequences.append(sequence)
    return sequences


def _boxes(annotations: Annotations, target: str | None = None) -> Boxes:
    """With an empty one as absent."""
    otb_style = otb.TRUTH_NAME.fullmatch(annotations.path.name)
    truth = otb.read_truth(annotations.path)[0] if otb_style else annotations.boxes(target)
    return np.where(is_box(truth)[:, None], truth, np.nan)


def _images(folder: Path, annotations: Annotations, rows: int, source: Source) -> slice:
    if annotations.numbered and rows <= source.count():
        return slice(0, rows)
    return match_images(folder, annotations.path, rows, uav123.known_range(annotations.path.stem))


def _match_frames(path: Path, rows: int, numbered: bool, source: Source) -> None:
    """Counting may decode a whole video, so a header that agrees is believed. A run checks it."""
    claimed = source.count_hint or 0
    if source.live or rows == claimed or (numbered and rows < claimed):
        return
    if not (numbered and rows <= source.count()):
        check_row_count(path, rows, source.count())
