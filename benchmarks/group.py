"""Several targets tracked together and alone: identities on real clips, and the cost.

    python benchmarks/group.py DATA [--only spiders]

A row is followed if its box has the target's true centre in it, and no other's nearer its middle.
The runners' and the spiders' first boxes are model-labelled.
"""

import argparse
import time
from collections.abc import Iterable, Iterator
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

import tracker
from tracker.boxes import centres, overlaps
from tracker.estimate import Box
from tracker.video import open_source
from tracker.video.source import Frame

RUNNERS = [
    (64, 91, 32, 55),
    (165, 87, 32, 58),
    (217, 88, 34, 53),
    (269, 75, 34, 64),
    (320, 88, 33, 52),
    (374, 84, 36, 55),
    (424, 87, 34, 52),
]
SPIDERS = [(750, 669, 36, 38), (1085, 80, 110, 160)]


class Outcome:
    """Boxes, (frames, targets, 4), and whether each was `tracking`."""

    def __init__(self) -> None:
        self.boxes, self.tracking, self.seconds = [], [], 0.0

    def add(self, estimates: Iterable[tracker.Estimate], began: float) -> None:
        estimates = list(estimates)
        self.seconds += time.thread_time() - began
        self.boxes.append([each.box for each in estimates])
        self.tracking.append([each.state == "tracking" for each in estimates])


def both_ways(frames: Iterator[Frame], boxes: list[Box]) -> dict[str, Outcome]:
    first, group, models = next(frames), tracker.create_group(), [tracker.create() for _ in boxes]
    for number, (model, box) in enumerate(zip(models, boxes, strict=True)):
        group.add(str(number), first.image, box)
        model.init(first.image, box)
    together, alone = Outcome(), Outcome()
    for frame in frames:
        for turn in (frame.index % 2, 1 - frame.index % 2):  # the first warms the cache
            began = time.thread_time()
            if turn:
                together.add(group.update(frame.image).values(), began)
            else:
                alone.add((model.update(frame.image) for model in models), began)
    print(f"  flagged: {[tuple(swap) for swap in group.swaps]}")
    return {"together": together, "alone": alone}


def report(outcomes: dict[str, Outcome], truth: np.ndarray | None = None) -> None:
    """`truth` has centres, (frames, targets, 2), from the second frame on."""
    for name, outcome in outcomes.items():
        count = None if truth is None else len(truth)
        boxes, tracking = np.array(outcome.boxes[:count]), np.array(outcome.tracking[:count])
        shared = sum(
            ((overlaps(boxes[:, a], boxes[:, b]) > 0.5) & tracking[:, a] & tracking[:, b]).sum()
            for a, b in combinations(range(boxes.shape[1]), 2)
        )
        line = f"  {name}: {tracking.mean():.1%} tracking, {shared} shared boxes"
        if truth is not None:
            misses = centres(boxes)[:, :, None] - truth[: len(boxes), None]
            own = np.arange(boxes.shape[1])
            nearest = np.nan_to_num(np.linalg.norm(misses, axis=3), nan=np.inf).argmin(2) == own
            followed = nearest & (np.abs(misses[:, own, own]) < boxes[..., 2:] / 2).all(2)
            known = np.isfinite(truth[: len(boxes), :, 0])
            line += f", {followed[known].mean():.1%} followed, at the end {followed[-1].sum()}"
            line += f", {(~followed)[known & tracking].mean():.1%} of tracking rows wrong"
        print(f"{line}; {outcome.seconds / outcomes['alone'].seconds:.2f}× the time")


def flies(data: Path) -> None:
    for name in ("two_flies", "three_flies"):
        rows = np.loadtxt(data / f"lab/{name}.mot.txt", delimiter=",")
        rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
        boxes = rows[:, 2:6].reshape(int(rows[-1, 0]), -1, 4)
        with open_source(data / f"lab/{name}.mp4") as source:
            report(both_ways(source.frames(), boxes[0].tolist()), centres(boxes[1:]))


def spiders(data: Path) -> None:
    table = np.loadtxt(data / "lab/spiders.idtracker.tsv", skiprows=1, usecols=(0, 1, 3, 4))
    with open_source(data / "lab/spiders.mp4") as source:
        report(both_ways(source.frames(), SPIDERS), table[1:].reshape(-1, 2, 2))


def pucks(data: Path) -> None:
    from tracker.project.runs.movers import find_movers

    with open_source(data / "lab/pucks.mp4") as source:
        boxes = find_movers(source, 5)[:2]
        outcomes = both_ways(source.frames(5, 26), boxes)
    report(outcomes)
    print(
        "  centres on every third frame:", centres(outcomes["together"].boxes)[::3].round().tolist()
    )


def runners(data: Path) -> None:
    with open_source(data / "otb/Bolt2/img") as source:
        report(both_ways(source.frames(), RUNNERS))


def cost(_: Path) -> None:
    """Textured squares on a grid, which all drift by a pixel a frame."""
    rng = np.random.default_rng(0)
    picture = cv2.GaussianBlur(rng.integers(60, 120, (1100, 1960, 3), np.uint8), (0, 0), 2)
    boxes = [(60.0 + 90 * (n % 20), 60.0 + 95 * (n // 20), 40.0, 40.0) for n in range(200)]
    for x, y, _, _ in np.int_(boxes):
        picture[y : y + 40, x : x + 40] = cv2.resize(
            rng.integers(0, 256, (5, 5, 3), np.uint8), (40, 40)
        )
    touching = [(x - 28, y - 30, 96.0, 100.0) for x, y, _, _ in boxes]
    for kind, count in ((boxes, 20), (boxes, 200), (touching, 20), (touching, 200)):
        frames = (Frame(n, None, np.roll(picture, n, 1)) for n in range(20))
        together, alone = both_ways(frames, kind[:count]).values()
        each_ms = 1000 * together.seconds / count / len(together.boxes)
        name, ratio = (
            f"{count} touching" if kind is touching else count,
            together.seconds / alone.seconds,
        )
        print(f"  {name}: {each_ms:.2f} ms a target, {ratio:.2f}× alone")


def main() -> None:
    jobs = {job.__name__: job for job in (flies, spiders, pucks, runners, cost)}
    parser = argparse.ArgumentParser(description="Track several targets together and alone.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=jobs)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    tracker.prepare()
    for name in arguments.only or jobs:
        print(name)
        jobs[name](arguments.data)


if __name__ == "__main__":
    main()
