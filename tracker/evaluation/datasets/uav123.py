"""UAV123 and UAV20L: `anno/UAV123/name.txt`, over part of `data_seq/UAV123/folder/`."""

import csv
import re
from functools import cache, partial
from importlib import resources
from itertools import compress
from pathlib import Path

from tracker.evaluation.datasets import rules
from tracker.evaluation.datasets.sequence import (
    FoundSequence,
    Sequence,
    match_images,
    read_labels,
    shifted,
)
from tracker.video.annotations import read_boxes

_ATTRIBUTES = ("SV", "ARC", "LR", "FM", "FOC", "POC", "OV", "BC", "IV", "VC", "CM", "SOB")


def holds_annotations(folder: Path) -> bool:
    return folder.parent.name == "anno" and (folder.parent.parent / "data_seq").is_dir()


def annotated_by(truth_path: Path) -> FoundSequence:
    return FoundSequence(
        truth_path.stem, truth_path.parent.name, truth_path, partial(_load, truth_path)
    )


def known_range(name: str) -> tuple[int, int] | None:
    """The first and last image. Parts of a folder overlap or leave gaps, so rows cannot tell."""
    return _ranges().get(name)


def _load(path: Path) -> Sequence:
    name, dataset = path.stem, path.parent.name
    truth = shifted(read_boxes(path), -rules.UAV123.origin)
    # UAV20L uses UAV123's images.
    frames = path.parents[2] / "data_seq" / dataset.replace("UAV20L", "UAV123")
    footage = frames / re.sub(r"_\d+$", "", name)
    images = match_images(footage, path, len(truth), known_range(name))
    flags = path.parent / "att" / path.name
    attributes = tuple(compress(_ATTRIBUTES, read_labels(flags))) if flags.is_file() else ()
    aliases = (f"uav_{name}",)
    return Sequence(name, dataset, truth, path, footage, images, rules.UAV123, attributes, aliases)


@cache
def _ranges() -> dict[str, tuple[int, int]]:
    table = resources.files(__package__).joinpath("uav123_ranges.csv").read_text()
    rows = csv.DictReader(table.splitlines())
    return {row["name"]: (int(row["first"]), int(row["last"])) for row in rows}
