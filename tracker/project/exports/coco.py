"""A data set in COCO's format: NAME.json, NAME_train.json, NAME_val.json and NAME_images/."""

import json
from collections.abc import Callable
from pathlib import Path

from tracker.project.exports.dataset import (
    SIGNATURE,
    TRAIN,
    VALIDATION,
    Dataset,
    Picture,
    check_replaceable,
    replacing_entries,
)
from tracker.project.project import Project
from tracker.video.source import Source


def check_coco(project: Project, path: Path) -> None:
    splits = (_split_file(path, split) for split in (TRAIN, VALIDATION))
    check_replaceable(project, [path, *splits, _pictures_folder(path)], path)


def write_coco(
    path: Path, project: Project, source: Source, advance: Callable[[], object] | None = None
) -> str:
    """Returns a sentence on what it holds. `advance` is called after each picture."""
    check_coco(project, path)
    dataset, folder = Dataset.of(project), _pictures_folder(path).name
    with replacing_entries(path.parent) as draft:
        dataset = dataset.with_pictures_in(draft / folder, source, advance)
        files = {_split_file(path, split): own for split, own in dataset.splits().items()}
        for file, pictures in {path: dataset.pictures, **files}.items():
            (draft / file.name).write_text(json.dumps(_contents(dataset, pictures, folder)))
    return dataset.summary()


def _contents(dataset: Dataset, pictures: list[Picture], folder: str) -> dict[str, object]:
    """Ids count from 1, as COCO's scorer takes 0 for no match. An image's id is its frame's."""
    width, height = dataset.size
    images, annotations = [], list[dict[str, object]]()
    for picture in pictures:
        name, image_id = f"{folder}/{dataset.name_of(picture)}.jpg", picture.frame + 1
        images.append({"id": image_id, "file_name": name, "width": width, "height": height})
        for target, category, (x, y, w, h), occluded in picture.instances:
            # The edges are rounded, so that a box never reaches past the picture.
            left, top, right, bottom = (round(edge * 64) / 64 for edge in (x, y, x + w, y + h))
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": category + 1,
                    "bbox": [left, top, right - left, bottom - top],
                    "area": (right - left) * (bottom - top),
                    "iscrowd": 0,
                    "segmentation": [],
                    "attributes": {"track_id": target + 1, "occluded": occluded},
                }
            )
    categories = [
        {"id": number, "name": name, "supercategory": ""}
        for number, name in enumerate(dataset.classes, 1)
    ]
    return {
        "info": {"description": SIGNATURE},
        "licenses": [],
        "categories": categories,
        "images": images,
        "annotations": annotations,
    }


def _split_file(path: Path, split: str) -> Path:
    return path.with_name(f"{path.stem}_{split}.json")


def _pictures_folder(path: Path) -> Path:
    return path.with_name(f"{path.stem}_images")
