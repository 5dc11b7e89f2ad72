"""Cut the photographs and the tuning clips into tiles.

python -m training.tracer.cut_tiles STILLS DATA TILES
"""

import argparse
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from training.clips import Clip, tuning_clips
from training.tracer import tiles

MASKED = {"DUTS-TR-Image": "DUTS-TR-Mask", "ECSSD/images": "ECSSD/ground_truth_mask"}
PART_SHARE = 0.35
SMALLEST = 16  # pixels along a box's side
MOST_PER_PHOTOGRAPH = 2
FRAMES_PER_CLIP = 130


def outlined(files: tuple[Path, Path]) -> list[tiles.Tile]:
    """The largest object of a photograph, and sometimes a part of it, often its head."""
    picture, mask = cv2.imread(files[0]), cv2.imread(files[1], cv2.IMREAD_GRAYSCALE)
    count, labels, stats, _ = cv2.connectedComponentsWithStats((mask > 127).astype(np.uint8))
    if count < 2 or mask.shape != picture.shape[:2]:
        return []
    largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    x, y, w, h, area = stats[largest]
    if min(w, h) < SMALLEST:
        return []
    mask = (labels == largest).astype(np.uint8) * 255
    cut = [tiles.cut(picture, mask, (x, y, w, h), tiles.OUTLINED)]
    rng = np.random.default_rng(list(files[0].name.encode()))
    if rng.random() < PART_SHARE:
        sides = np.sqrt(area) * rng.uniform(0.25, 0.6) * np.exp(rng.normal(0, 0.2, 2))
        rows, columns = np.nonzero(mask)
        near_top = np.flatnonzero(abs(rows - y - 0.6 * sides[1]) < 0.15 * sides[1])
        at = rng.choice(near_top if len(near_top) and rng.random() < 0.5 else len(rows))
        box = (columns[at] - sides[0] / 2, rows[at] - sides[1] / 2, *sides)
        cut.append(tiles.cut(picture, mask, box, tiles.PART))
    return cut


def boxed(annotation: Path) -> list[tiles.Tile]:
    """A PASCAL VOC photograph's heads, and a few of its objects: whole ones first."""

    def boxes(elements: list[ElementTree.Element]) -> Iterator[tuple]:
        for element in elements:
            left, top, right, bottom = (
                float(element.findtext(f"bndbox/{edge}"))
                for edge in ("xmin", "ymin", "xmax", "ymax")
            )
            if min(right - left, bottom - top) >= SMALLEST:
                yield left - 1, top - 1, right - left + 1, bottom - top + 1

    root = ElementTree.parse(annotation)
    objects = sorted(root.findall("object[difficult='0']"), key=lambda o: o.findtext("truncated"))
    chosen = list(boxes(objects))[:MOST_PER_PHOTOGRAPH]
    chosen += boxes(root.findall("*/part[name='head']"))
    picture = cv2.imread(annotation.parents[1] / "JPEGImages" / f"{annotation.stem}.jpg")
    return [tiles.cut(picture, None, box, tiles.BOXED) for box in chosen]


def filmed(numbered: tuple[int, Clip]) -> list[tiles.Tile]:
    number, clip = numbered
    pictures, truth, *_ = clip.episode()
    present = np.flatnonzero((truth[:, 2:] >= 3).all(axis=1))
    cut = []
    for index in present[:: -(-len(present) // FRAMES_PER_CLIP)]:
        picture = pictures[index]
        picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if picture.ndim == 2 else picture
        cut.append(tiles.cut(picture, None, tuple(truth[index]), tiles.FILMED, number))
    return cut


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("stills", "data", "tiles"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    masked = [
        (picture, arguments.stills / masks / f"{picture.stem}.png")
        for pictures, masks in MASKED.items()
        for picture in sorted((arguments.stills / pictures).glob("*.jpg"))
    ]
    annotations = sorted((arguments.stills / "VOC2007/Annotations").glob("*.xml"))
    clips = list(enumerate(tuning_clips(arguments.data)))
    arguments.tiles.mkdir(exist_ok=True)
    with ProcessPoolExecutor(initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        for job, inputs in ((outlined, masked), (boxed, annotations), (filmed, clips)):
            cut = [tile for each in pool.map(job, inputs, chunksize=8) for tile in each]
            tiles.save(arguments.tiles / f"{job.__name__}.npz", cut)
            print(f"{job.__name__}: {len(cut):,} tiles", flush=True)


if __name__ == "__main__":
    main()
