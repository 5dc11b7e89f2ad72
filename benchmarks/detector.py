"""A group with a slow detector, beside ByteTrack in the same run.

    python benchmarks/detector.py DATA/crowds

The detector is made up: it finds nine in ten of the true boxes that are over half visible, with 3%
of noise. IDF1 counts the boxes that overlap their own identity's by half, among all true boxes and
all reported ones. sparsetrack reports the boxes that are `tracking`.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

import tracker
from tracker.boxes import overlaps
from training.crowds import VISIBLE, Crowd, find_crowds

RECALL, NOISE = 0.9, 0.03
EVERY = 5
Reported = dict[object, tuple]  # one frame's boxes, by identity


def detections_of(crowd: Crowd, seed: int) -> list[np.ndarray]:
    rng = np.random.default_rng(seed)
    is_found = (crowd.visibility > VISIBLE) & (rng.random(crowd.visibility.shape) < RECALL)
    noisy = crowd.truth + rng.normal(0, NOISE, crowd.truth.shape) * np.tile(crowd.truth[..., 2:], 2)
    return [noisy[is_found[:, frame], frame] for frame in range(noisy.shape[1])]


def ours(pictures: list, detections: list, every: int, seed: int) -> Iterator[Reported]:
    group = tracker.create_group(seed)
    for frame, picture in enumerate(pictures):
        estimates = group.update(picture, detections=None if frame % every else detections[frame])
        yield {name: each.box for name, each in estimates.items() if each.state == "tracking"}


def bytetrack(_pictures: list, detections: list, every: int, _seed: int) -> Iterator[Reported]:
    """Between detections, each of its tracks keeps its last box."""
    import supervision

    with warnings.catch_warnings(action="ignore"):
        peer = supervision.ByteTrack(frame_rate=30 // every)
    for frame, boxes in enumerate(detections):
        if frame % every == 0:
            corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
            given = supervision.Detections(corners, confidence=np.full(len(boxes), 0.9))
            found = peer.update_with_detections(given)
            tracked = np.hstack([found.xyxy[:, :2], found.xyxy[:, 2:] - found.xyxy[:, :2]])
        yield dict(zip(found.tracker_id.tolist(), tracked, strict=True))


def idf1(crowd: Crowd, reported: list[Reported]) -> float:
    columns = {name: n for n, name in enumerate({name for each in reported for name in each})}
    agreeing = np.zeros((len(crowd.truth), len(columns)))
    for frame, boxes in enumerate(reported):
        for name, box in boxes.items():
            agreeing[:, columns[name]] += overlaps(crowd.truth[:, frame], box) >= 0.5
    right = agreeing[linear_sum_assignment(agreeing, maximize=True)].sum()
    return 2 * right / (np.isfinite(crowd.truth[..., 0]).sum() + sum(map(len, reported)))


def main() -> None:
    parser = argparse.ArgumentParser(description="Track crowds from a made-up detector's boxes.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    tracker.prepare()
    runs = {
        "sparsetrack, every fifth frame": (ours, EVERY),
        "ByteTrack, every frame": (bytetrack, 1),
        "ByteTrack, every fifth": (bytetrack, EVERY),
    }
    print(f"| IDF1 | {' | '.join(runs)} | Our ms a frame, for ten targets |\n|{'---|' * 5}")
    table = []
    for crowd in find_crowds(arguments.folder):
        pictures, scores = crowd.pictures(), np.zeros(len(runs) + 1)
        for seed in range(arguments.seeds):
            detections = detections_of(crowd, seed)
            for column, (run, every) in enumerate(runs.values()):
                began, reported = time.process_time(), list(run(pictures, detections, every, seed))
                if run is ours:
                    scores[-1] += 1e4 * (time.process_time() - began) / sum(map(len, reported))
                scores[column] += idf1(crowd, reported)
        table.append(scores / arguments.seeds)
        print(f"| {crowd.name} | {' | '.join(f'{each:.2f}' for each in table[-1])} |")
    print(f"| Mean | {' | '.join(f'{each:.2f}' for each in np.mean(table, axis=0))} |")


if __name__ == "__main__":
    main()
