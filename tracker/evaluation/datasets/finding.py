"""Searching a path for sequences: which layout is where."""

import logging
import os
from pathlib import Path
from typing import NoReturn

from tracker.errors import InputError
from tracker.evaluation.datasets import (
    got10k,
    lasot,
    nfs,
    otb,
    plain,
    tc128,
    trackingnet,
    uav123,
    vot,
)
from tracker.evaluation.datasets.sequence import FoundSequence
from tracker.video.folders import VIDEO_SUFFIXES, frames_folder

MAX_DEPTH = 4  # of folders below a path; LaSOT's sequences lie two deep
_STACK_SUFFIXES = frozenset({".tif", ".tiff"})
_WITH_ANNO_FOLDERS = (uav123, trackingnet, nfs)  # these keep all their truth files together


def search(given: str | Path, given_truth: str | Path | None) -> list[FoundSequence]:
    if not Path(given).exists():
        raise InputError(f"There is no file or folder {given}.")
    # Links are not followed, so that a linked sequence keeps the name that the user gave it.
    path = Path(os.path.abspath(given))  # noqa: PTH100
    if given_truth is not None:
        return _with_truth(path, Path(os.path.abspath(given_truth)))  # noqa: PTH100
    if path.is_file():
        return _of_file(path)
    if found := _walk(path, _contents(path.parent)[0], MAX_DEPTH):
        return found
    if frames_folder(path.parent) == path:
        return _of_folder(path.parent, *_contents(path.parent), set())
    names = (name for name in _contents(path)[0] if name.endswith(plain.TRUTH_SUFFIXES))
    texts = plain.without_our_outputs(path / name for name in names)
    return [plain.annotated_by(path, texts)] if len(texts) == 1 and plain.has_images(path) else []


def _with_truth(path: Path, truth: Path) -> list[FoundSequence]:
    """Naming a benchmark's own truth file keeps the benchmark's conventions."""
    if not truth.is_file():
        raise InputError(f"There is no truth file {truth}.")
    folder = path.parent if frames_folder(path.parent) == path else path
    if path.is_dir() and truth.parent == folder:
        own = _of_benchmark(folder, _contents(folder)[0])
        if chosen := [each for each in own if each.truth == truth]:
            return chosen
    if path.is_dir() and otb.TRUTH_NAME.fullmatch(truth.name):
        return otb.find(folder, [truth])
    return [plain.annotated_by(path, [truth])]


def _of_file(path: Path) -> list[FoundSequence]:
    if path.suffix != ".txt":
        return _of_videos(path.parent, _contents(path.parent)[0], only=path.name)
    if found := _of_annotations(path.parent, {path.name}):
        return found
    if path.name == "list.txt" or path.name.endswith("_set.txt"):
        return _listed(path)
    raise InputError(f"{path} holds no frames: name the video or folder, and this with --truth.")


def _walk(folder: Path, beside: set[str], depth: int) -> list[FoundSequence]:
    files, folders = _contents(folder)
    if found := _of_annotations(folder, files):
        return found
    if "anno" in folders and (
        found := _of_annotations(folder / "anno", _contents(folder / "anno")[0])
    ):
        return found
    if {"anno", "data_seq"} <= folders:
        return _walk(folder / "anno", set(), 1)
    if own := _of_folder(folder, files, folders, beside):
        return own
    found = _of_videos(folder, files)
    for name in sorted(folders) if depth else ():
        found += _member(folder / name, files, depth - 1)
    if found and "list.txt" in files:
        names = {each.truth.parent.name for each in found}
        lacking = (name for name in _names_in(folder / "list.txt") if name not in names)
        found += [_missing(folder / name, "is in list.txt, but is no sequence") for name in lacking]
    return found


def _of_annotations(folder: Path, files: set[str]) -> list[FoundSequence]:
    for layout in _WITH_ANNO_FOLDERS:
        if layout.holds_annotations(folder):
            names = sorted(name for name in files if name.endswith(".txt"))
            return [layout.annotated_by(folder / name) for name in names]
    return []


def _member(folder: Path, beside: set[str], depth: int) -> list[FoundSequence]:
    """A folder within a data set. One that looks like a sequence is never passed over."""
    try:
        found = _walk(folder, beside, depth)
        if not found and any((folder / inner).is_dir() for inner in ("img", "color")):
            return [_missing(folder, "has frames but no truth file")]
    except OSError as error:
        return [_missing(folder, f"cannot be read: {error}")]
    return found


def _of_folder(
    folder: Path, files: set[str], folders: set[str], beside: set[str]
) -> list[FoundSequence]:
    """The targets of a folder that is itself a sequence."""
    if _videos(files) and not plain.has_images(folder):
        return []
    if found := _of_benchmark(folder, files):
        return found
    truths = plain.general_truths(folder, files) + plain.truths_named_after(folder, folder, files)
    truths += plain.truths_named_after(folder, folder.parent, beside)
    if "gt" in folders and (folder / "gt" / "gt.txt").is_file():  # MOTChallenge
        truths.append(folder / "gt" / "gt.txt")
    if not truths or (folders and not plain.has_images(folder)):
        return []
    return [plain.annotated_by(folder, truths)]


def _of_benchmark(folder: Path, files: set[str]) -> list[FoundSequence]:
    if truths := sorted(folder / name for name in files if otb.TRUTH_NAME.fullmatch(name)):
        return otb.find(folder, truths)
    layouts = lasot, got10k, tc128, nfs, vot
    return next(filter(None, (layout.find(folder, files) for layout in layouts)), [])


def _of_videos(folder: Path, files: set[str], only: str | None = None) -> list[FoundSequence]:
    videos = _videos(files)
    stacks = [name for name in sorted(files) if Path(name).suffix.lower() in _STACK_SUFFIXES]
    found = []
    for name in [only] if only else videos + stacks:
        truths = plain.truths_named_after(folder / name, folder, files)
        if (videos or stacks) == [name]:
            truths += plain.general_truths(folder, files)
        if truths:
            found.append(plain.annotated_by(folder / name, truths))
        elif name in videos and not only:
            logging.getLogger(__name__).info("%s has no truth file, so it is left out.", name)
    return found


def _listed(path: Path) -> list[FoundSequence]:
    """The sequences that a list names. LaSOT keeps `cat-1` in a folder `cat`."""
    found = []
    for name in _names_in(path):
        folder = path.parent / name
        if not folder.is_dir():
            folder = path.parent / name.rpartition("-")[0] / name
        own = _walk(folder, set(), 0) if folder.is_dir() else []
        found += own or [_missing(folder, f"is in {path.name}, but is no sequence")]
    return found


def _names_in(path: Path) -> list[str]:
    return [
        row.strip() for row in path.read_text("utf-8-sig", "replace").split("\n") if row.strip()
    ]


def _missing(folder: Path, complaint: str) -> FoundSequence:
    def refuse() -> NoReturn:
        raise InputError(f"{folder} {complaint}.")

    return FoundSequence(folder.name, "", folder / "groundtruth.txt", refuse)


def _videos(files: set[str]) -> list[str]:
    return sorted(name for name in files if name[name.rfind(".") :].lower() in VIDEO_SUFFIXES)


def _contents(folder: Path) -> tuple[set[str], set[str]]:
    """The names of a folder's files and of its folders, without the hidden ones."""
    _, folders, files = next(os.walk(folder), ("", [], []))
    return {name for name in files if name[0] != "."}, {name for name in folders if name[0] != "."}
