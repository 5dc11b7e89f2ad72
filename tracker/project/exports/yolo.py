"""A data set in Ultralytics' YOLO layout: images/, labels/ and data.yaml."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from tracker.errors import InputError
from tracker.files import check_output_folder
from tracker.project.exports.dataset import (
    SIGNATURE,
    TRAIN,
    VALIDATION,
    Dataset,
    Instance,
    check_replaceable,
    replacing_entries,
)
from tracker.project.project import Project
from tracker.video.source import Source


def check_yolo(project: Project, folder: Path) -> None:
    existing = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    check_output_folder(existing)
    if not os.access(existing, os.W_OK):
        raise InputError(f"There is no permission to write {folder}.")
    check_replaceable(
        project, [folder / name for name in ("images", "labels", "data.yaml")], folder
    )


def write_yolo(
    folder: Path, project: Project, source: Source, advance: Callable[[], object] | None = None
) -> str:
    """Returns a sentence on what it holds. `advance` is called after each picture."""
    check_yolo(project, folder)
    dataset = Dataset.of(project)
    with replacing_entries(folder) as draft:
        images, labels = draft / "images", draft / "labels"
        dataset = dataset.with_pictures_in(images, source, advance)
        for split, pictures in dataset.splits().items():
            (images / split).mkdir()
            (labels / split).mkdir(parents=True)
            for picture in pictures:
                name = dataset.name_of(picture)
                (images / f"{name}.jpg").rename(images / split / f"{name}.jpg")
                rows = (_row(instance, dataset.size) for instance in picture.instances)
                (labels / split / f"{name}.txt").write_text("".join(rows), "utf-8", newline="")
        (draft / "data.yaml").write_text(_description(dataset), "utf-8", newline="")
    return dataset.summary()


def _row(instance: Instance, size: tuple[int, int]) -> str:
    """The class, then the centre and the sides as shares of the picture."""
    (x, y, w, h), (width, height) = instance.box, size
    shares = (x + w / 2) / width, (y + h / 2) / height, w / width, h / height
    return f"{instance.category} {' '.join(f'{share:.7f}' for share in shares)}\n"


def _description(dataset: Dataset) -> str:
    """Paths start from this file's folder. Names are quoted, or YAML would read `no` as false."""
    held_out = VALIDATION if dataset.splits()[VALIDATION] else TRAIN  # the key is required
    lines = [f"# {SIGNATURE}", f"train: images/{TRAIN}", f"val: images/{held_out}", "names:"]
    for number, name in enumerate(dataset.classes):
        lines.append(f"  {number}: {json.dumps(name, ensure_ascii=False)}")
    return "\n".join([*lines, ""])
