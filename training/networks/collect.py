"""Pack the photographs.

python -m training.networks.collect STILLS PACKS
"""

import argparse
import itertools
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from training.networks.packs import Entry, Kind, compressed, packed, stretched_mask

PICTURES_PER_PERSON = 12
WALKER_SIZE = 48, 120  # the files are all 64×128, which is stouter than people are
MASK_FOLDERS = {"DUTS-TR-Image": "DUTS-TR-Mask", "ECSSD/images": "ECSSD/ground_truth_mask"}


def masked(files: tuple[Path, Path]) -> list[Entry]:
    """The largest object of a photograph. Its category is ImageNet's, where the name gives it."""
    picture, mask = cv2.imread(files[0]), cv2.imread(files[1], cv2.IMREAD_GRAYSCALE)
    count, labels, stats, _ = cv2.connectedComponentsWithStats((mask > 127).astype(np.uint8))
    if count < 2 or mask.shape != picture.shape[:2]:
        return []
    largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    x, y, w, h = box = stats[largest, :4]
    if min(w, h) < 16:
        return []
    data, scale = compressed(picture, np.clip(90 / np.sqrt(w * h), 0.35, 0.8))
    category = files[0].name.split("_")[0] if files[0].name.startswith("n") else "unknown"
    truncated = min(x, y, mask.shape[1] - x - w, mask.shape[0] - y - h) < 2
    mask = stretched_mask((labels[y : y + h, x : x + w] == largest).astype(np.uint8) * 255)
    return [Entry(data, [((box * scale, Kind.MASKED, category, -1, truncated), mask)])]


def boxed(annotation: Path) -> list[Entry]:
    """The objects and heads of a photograph that is annotated as PASCAL VOC's are."""
    root, is_thermal = ElementTree.parse(annotation), "HIT-UAV" in annotation.parts
    found = []
    for element in root.findall("object") + root.findall("*/part[name='head']"):
        left, top, right, bottom = (
            float(element.findtext(f"bndbox/{edge}")) for edge in ("xmin", "ymin", "xmax", "ymax")
        )
        box = np.array([left - 1, top - 1, right - left + 1, bottom - top + 1])
        box = np.array([left, top, right - left, bottom - top]) if is_thermal else box
        name = "thermal " * is_thermal + element.findtext("name")
        if min(box[2:]) >= 5 and "DontCare" not in name:
            is_cut = "1" in (element.findtext("truncated"), element.findtext("difficult"))
            found.append((box, name, is_cut))
    if not found:
        return []
    picture = cv2.imread(annotation.parents[1] / "JPEGImages" / f"{annotation.stem}.jpg")
    side = np.quantile([np.sqrt(box[2] * box[3]) for box, _, _ in found], 0.3)
    data, scale = compressed(picture, np.clip(64 / side, 0.4, 1 if is_thermal else 0.75), 55)
    return [
        Entry(data, [((box * scale, Kind.BOXED, name, -1, cut), None) for box, name, cut in found])
    ]


def walking(files: list[Path]) -> list[Entry]:
    """One person of Market-1501, as seen by the cameras that saw them most. Masks come later."""
    person, cameras = int(files[0].name[:4]), [file.name[6] for file in files]
    chosen = sorted(files, key=lambda file: -cameras.count(file.name[6]))[:PICTURES_PER_PERSON]
    record = (0, 0, *WALKER_SIZE), Kind.BOXED, "walker", person, False
    return [
        Entry(compressed(cv2.resize(cv2.imread(file), WALKER_SIZE), 1, 70)[0], [(record, None)])
        for file in sorted(chosen)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stills", type=Path)
    parser.add_argument("packs", type=Path)
    arguments = parser.parse_args()
    stills = arguments.stills
    with_masks = [
        (picture, stills / masks / f"{picture.stem}.png")
        for pictures, masks in MASK_FOLDERS.items()
        for picture in sorted((stills / pictures).glob("*.jpg"))
    ]
    walkers = sorted(stills.glob("Market-1501/gt_bbox/*.jpg"))
    people = [list(files) for _, files in itertools.groupby(walkers, lambda file: file.name[:4])]
    jobs = {
        "walkers": (walking, people),
        "voc": (boxed, sorted(stills.glob("VOC2007/Annotations/*.xml"))),
        "salient": (masked, with_masks),
        "thermal": (boxed, sorted(stills.glob("HIT-UAV/Annotations/*.xml"))[::4]),
    }
    arguments.packs.mkdir(exist_ok=True)
    with ProcessPoolExecutor(initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        for name, (job, inputs) in jobs.items():
            pack = packed(entry for each in pool.map(job, inputs, chunksize=8) for entry in each)
            pack.save(arguments.packs / f"{name}.npz")
            print(f"{name}: {len(pack.ends):,} pictures, {len(pack.objects):,} objects", flush=True)


if __name__ == "__main__":
    main()
