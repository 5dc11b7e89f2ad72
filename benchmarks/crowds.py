"""Does a tracker keep to its target among look-alikes, alone and in a group?

    python benchmarks/crowds.py DATA/crowds

A visible frame is followed if it is `tracking` and overlaps the truth by more than 0.3. A
`tracking` frame is wrong if it overlaps the truth by less than 0.1.
"""

import argparse
import functools
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np

import tracker
from tracker.estimate import Estimate
from tracker.evaluation.running.worker_process import SPAWN
from tracker.tracking.base import Image, Tracker
from training.crowds import Crowd, Rows, find_crowds

Spans = dict[int, range]


def rows_of(estimates: list[Estimate]) -> Rows:
    boxes = np.array([each.box for each in estimates]).reshape(-1, 4)
    return Rows(boxes, np.array([each.state == "tracking" for each in estimates], bool))


def alone(
    crowd: Crowd, pictures: list[Image], spans: Spans, make: Callable[[], Tracker]
) -> tuple[float, float]:
    rows = {}
    for target, span in spans.items():
        model = make()
        model.init(pictures[span.start], crowd.truth[target, span.start])
        rows[target] = rows_of([model.update(pictures[frame]) for frame in span[1:]])
    return crowd.score(spans, rows)


def together(crowd: Crowd, pictures: list[Image], spans: Spans, seed: int) -> tuple[float, float]:
    group, estimates = tracker.create_group(seed), {target: [] for target in spans}
    for frame, picture in enumerate(pictures):
        for name, estimate in group.update(picture).items():
            estimates[int(name)].append(estimate)
        for target, span in spans.items():
            if frame == span[0]:
                group.add(str(target), picture, crowd.truth[target, frame])
            if frame == span[-1]:
                group.remove(str(target))
    return crowd.score(spans, {target: rows_of(each) for target, each in estimates.items()})


def figures(crowd: Crowd, seeds: int) -> np.ndarray:
    cv2.setNumThreads(1)
    pictures, chosen, everyone = crowd.pictures(), crowd.spans(), crowd.spans(None)
    by_seed = []
    for seed in range(seeds):
        make = functools.partial(tracker.create, seed=seed)
        first = alone(crowd, pictures, chosen, make)
        second = first if everyone == chosen else alone(crowd, pictures, everyone, make)
        by_seed.append((first, second, together(crowd, pictures, everyone, seed)))
    return np.mean(by_seed, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description="Score identity in crowds.")
    parser.add_argument("folder", type=Path, help="holds NAME.mp4 with NAME.mot.txt")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    crowds = find_crowds(arguments.folder)
    with ProcessPoolExecutor(mp_context=SPAWN) as pool:
        found = list(pool.map(functools.partial(figures, seeds=arguments.seeds), crowds))
    print("| Followed / wrong | Up to 16, alone | Everyone, alone | Everyone, together |")
    print("|---|---|---|---|")
    names = [*(crowd.name for crowd in crowds), "Mean"]
    for name, row in zip(names, [*found, np.mean(found, axis=0)], strict=True):
        print(f"| {name} | {' | '.join(f'{good:.1%} / {bad:.1%}' for good, bad in row)} |")


if __name__ == "__main__":
    main()
