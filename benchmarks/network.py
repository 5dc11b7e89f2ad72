"""How good is the network by itself, on real frames?

    python benchmarks/network.py DATA

It is given the first frame and one from 8 frames earlier as templates, and is asked about a box
that is a little off, or up to 0.9 sides off centre. The slope is the share of an error in that
box's size that it corrects. In crowds, the AUROC is that of telling a person, or a fish, from the
three nearest others, by the first view alone.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

from tracker.boxes import overlap
from tracker.estimate import Box
from tracker.tracking.sparse.networks import network, stored
from training.clips import Clip, find_clips
from training.crowds import Crowd, find_crowds

PAIRS, GAP = 12, 8
MOST_FRAMES = 600


def disturbed(box: np.ndarray, rng: np.random.Generator, error: float, reach: float = 0) -> Box:
    sides = box[2:] * np.exp(rng.normal(0, error) + rng.normal(0, 0.7 * error, 2))
    shift = rng.normal(0, 0.6 * error, 2) + rng.uniform(-reach, reach, 2)
    return tuple(np.concatenate([box[:2] + box[2:] / 2 + sides * (shift - 0.5), sides]).tolist())


def pairs(weights: Path, clip: Clip, rng: np.random.Generator) -> list[tuple]:
    """Both overlaps; the true and the found change of size; and the seconds of a call."""
    pictures, truth, *_ = clip.episode(MOST_FRAMES)
    present, rows = np.flatnonzero((truth[:, 2:] >= 3).all(axis=1)), []

    def template(index: int, box: Box) -> network.Template:
        return network.template(weights, network.encode(weights, pictures[index], box), box)

    first = template(0, tuple(truth[0]))
    for place in np.linspace(GAP, len(present) - 1, PAIRS).astype(int):
        before, now = present[place - GAP], present[place]
        recent = template(before, disturbed(truth[before], rng, 0.06))
        near, far = disturbed(truth[now], rng, 0.12), disturbed(truth[now], rng, 0.12, 0.9)
        began = time.process_time()
        middle, anywhere = (
            network.detect(weights, network.encode(weights, pictures[now], box), first, recent)
            for box in (near, far)
        )
        seconds = (time.process_time() - began) / 2
        boxes = middle[0].box, max(anywhere, key=lambda each: each.score).box
        growths = (np.log(box[2] * box[3] / near[2] / near[3]) for box in (truth[now], boxes[0]))
        rows.append((*(overlap(box, tuple(truth[now])) for box in boxes), *growths, seconds))
    return rows


def identities(weights: Path, crowd: Crowd, rng: np.random.Generator) -> np.ndarray:
    """The AUROC of the descriptor, and of the score."""
    pictures, own, others = crowd.pictures(), [], []
    for target, span in crowd.spans().items():
        box = tuple(crowd.truth[target, span.start])
        view = network.encode(weights, pictures[span.start], box)
        first, descriptor = (
            network.template(weights, view, box),
            network.describe(weights, view, box),
        )
        frames = [frame for frame in span[1:] if crowd.visibility[target, frame] > 0.6]
        for frame in frames[:: max(len(frames) // PAIRS, 1)]:
            boxes = crowd.truth[crowd.visibility[:, frame] > 0.6, frame]
            apart = abs(boxes - crowd.truth[target, frame]).sum(axis=1)
            for rank, box in enumerate(boxes[apart.argsort()[:4]]):
                view = network.encode(weights, pictures[frame], disturbed(box, rng, 0.1))
                found = network.detect(weights, view, first, first)[0]
                (others if rank else own).append((found.descriptor @ descriptor, found.score))
    return mannwhitneyu(own, others).statistic / len(own) / len(others)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--weights", type=Path, default=stored.SHIPPED)
    arguments, rng, groups = parser.parse_args(), np.random.default_rng(0), defaultdict(list)
    for clip in find_clips(arguments.data):
        rows = pairs(arguments.weights, clip, rng)
        groups[clip.kind] += rows
        groups["held out"] += rows if clip.fold is None else []
    print(f"{'':14}overlap  off centre  slope    ms")
    for name, rows in groups.items():
        near, far, true, found, seconds = np.transpose(rows)
        slope, ms = true @ found / (true @ true), 1000 * np.median(seconds)
        print(f"{name:14}{near.mean():7.3f}{far.mean():12.3f}{slope:7.2f}{ms:6.2f}")
    print(f"\n{'':14}descriptor  score")
    for crowd in find_crowds(arguments.data / "crowds"):
        print("{:14}{:10.3f}{:7.3f}".format(crowd.name, *identities(arguments.weights, crowd, rng)))


if __name__ == "__main__":
    main()
