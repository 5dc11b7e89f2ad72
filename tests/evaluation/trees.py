"""Tiny made-up data sets: a bright square that moves over noise."""

import csv
from pathlib import Path

import cv2
import numpy as np
from typer.testing import CliRunner

from tracker.cli.app import app

WIDTH, HEIGHT = 64, 48
TRACKERS = Path(__file__).with_name("made_up_trackers.py")


def boxes_of(count, seed=0):
    """Whole-pixel boxes, 0-based, inside the picture."""
    steps = np.arange(count)
    x, y = 22 + 14 * np.sin(steps / 7 + seed), 16 + 9 * np.cos(steps / 9 + seed)
    return np.column_stack([x, y, np.full(count, 14), np.full(count, 12)]).round()


def picture(box):
    image = np.random.default_rng(0).integers(0, 90, (HEIGHT, WIDTH, 3), dtype=np.uint8)
    if np.isfinite(box).all():
        x, y, w, h = box.astype(int)
        image[y : y + h, x : x + w] = 240
    return image


def write_images(folder, boxes, digits=4, first=1):
    folder.mkdir(parents=True, exist_ok=True)
    for number, box in enumerate(boxes, first):
        cv2.imwrite(str(folder / f"{number:0{digits}}.jpg"), picture(box))


def write_rows(path, rows, origin=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.add(rows, [origin, origin, 0, 0]), fmt="%.3f", delimiter=",")


def write_video(path, boxes):
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 25, (WIDTH, HEIGHT))
    for box in boxes:
        writer.write(picture(box))
    writer.release()


def otb(folder, count=12, seed=0):
    boxes = boxes_of(count, seed)
    write_images(folder / "img", boxes)
    write_rows(folder / "groundtruth_rect.txt", boxes, origin=1)
    return boxes


def got10k(root, split, lengths):
    names = [f"GOT-10k_{split.title()}_{n:06}" for n in range(1, len(lengths) + 1)]
    for seed, (name, count) in enumerate(zip(names, lengths, strict=True)):
        folder, boxes = root / split / name, boxes_of(count, seed)
        write_images(folder, boxes, digits=8)
        write_rows(folder / "groundtruth.txt", boxes[:1] if split == "test" else boxes)
        if split != "test":
            cover = np.where(np.arange(count) % 5 == 3, 0, 8)
            # Scoring goes by cover, so absence is made to disagree with it.
            labels = {"cover": cover, "absence": cover * 0, "cut_by_image": cover * 0}
            for label, values in labels.items():
                np.savetxt(folder / f"{label}.label", values, fmt="%d")
            (folder / "meta_info.ini").write_text(f"[METAINFO]\nresolution: ({WIDTH}, {HEIGHT})\n")
    (root / split / "list.txt").write_text("\n".join(names))
    return names


def lasot(folder, count=10, occluded=(), outside=()):
    boxes = boxes_of(count)
    write_images(folder / "img", boxes, digits=8)
    write_rows(folder / "groundtruth.txt", boxes, origin=1)
    for name, frames in (("full_occlusion", occluded), ("out_of_view", outside)):
        (folder / f"{name}.txt").write_text(",".join(str(int(n in frames)) for n in range(count)))
    return boxes


def uav123(root):
    """Two parts of one folder, sharing image 601, and a whole folder; some frames are absent."""
    parts = {"person12": boxes_of(1621), "uav6": boxes_of(109, 1)}
    truths = {"person12_1": parts["person12"][:601], "person12_2": parts["person12"][600:]}
    truths["uav6"] = parts["uav6"].copy()
    truths["uav6"][40:70] = np.nan
    jpeg = cv2.imencode(".jpg", np.zeros((HEIGHT, WIDTH), np.uint8))[1].tobytes()
    for name, boxes in parts.items():
        folder = root / "data_seq" / "UAV123" / name
        folder.mkdir(parents=True)
        for number in range(1, len(boxes) + 1):
            (folder / f"{number:06}.jpg").write_bytes(jpeg)
    for name, truth in truths.items():
        write_rows(root / "anno" / "UAV123" / f"{name}.txt", truth, origin=1)
    return truths


def tc128(folder, images, first, last):
    boxes = boxes_of(images)
    write_images(folder / "img", boxes)
    write_rows(folder / f"{folder.name}_gt.txt", boxes[first - 1 : last], origin=1)
    (folder / f"{folder.name}_frames.txt").write_text(f"{first},{last}\r\n")
    (folder / f"{folder.name}_att.txt").write_text("OCC\r\nSV\r\n")
    return boxes[first - 1 : last]


def nfs(folder, name, images, rows):
    boxes = boxes_of(rows).astype(int)
    write_images(folder / name, boxes_of(images), digits=5)
    lines = (f'0 {x} {y} {x + w} {y + h} {n} 0 0 1 "a b"\n' for n, (x, y, w, h) in enumerate(boxes))
    (folder / f"{name}.txt").write_text("".join(lines))
    return boxes


def trackingnet(chunk, name, count):
    boxes = boxes_of(count)
    write_images(chunk / "frames" / name, boxes, digits=1, first=0)
    write_rows(chunk / "anno" / f"{name}.txt", boxes[:1] if chunk.name == "TEST" else boxes)
    return boxes


def made_up(name):
    return f"{TRACKERS}:{name}"


def evaluate(*arguments, workers=0, status=0):
    """Run `sparsetrack eval` in this process. Refusals come out as InputError."""
    words = ["eval", *map(str, arguments), "--workers", str(workers)]
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def results_in(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.glob("results/*/*.txt")}
