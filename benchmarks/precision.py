"""How exactly a rigid marker is placed, and whether a frozen picture moves the box.

    python benchmarks/precision.py DATA

The marker is a dark disc 24 pixels across, with noise of 2 grey levels, in a box of 28.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import tracker
from tracker.boxes import centres
from tracker.video import open_source
from training.clips import find_clips

FRAMES, SEEDS, SIDE = 600, 3, 256
MARKERS = {"Still": (0, 0), "Moving": (100, 0), "Over texture": (100, 14)}  # reach, texture
PENDULUM = "lab/pendulum.mp4", (441, 564, 37, 40)
FROZEN_ON, FROZEN_FOR = 59, 200


def marker(seed: int, reach: float, texture: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    rng = np.random.default_rng(seed)
    ground = cv2.GaussianBlur(rng.normal(size=(SIDE, SIDE)), (0, 0), 3)
    ground = 180 + texture * ground / ground.std()
    middle, periods = SIDE / 2 + rng.random(2), rng.uniform(170, 260, 2)
    along = np.arange(SIDE) + 0.5
    for index in range(FRAMES):
        centre = middle + reach * np.sin(2 * np.pi * index / periods)
        outside = np.hypot(along - centre[0], (along - centre[1])[:, None]) - 12
        picture = 40 + (ground - 40) * np.clip(outside / 1.5 + 0.5, 0, 1)
        yield cv2.convertScaleAbs(picture + rng.normal(0, 2, picture.shape)), centre


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the default tracker's precision.")
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    for name, scene in MARKERS.items():
        errors = np.empty((SEEDS, FRAMES))
        for seed in range(SEEDS):
            model = tracker.create(seed=seed)
            for index, (frame, centre) in enumerate(marker(seed, *scene)):
                found = model.update(frame) if index else model.init(frame, (*centre - 14, 28, 28))
                errors[seed, index] = np.linalg.norm(centres(found.box) - centre)
        spreads = np.sqrt((errors**2).mean(axis=1))
        print(f"{name}: RMS {spreads.mean():.3f} px {spreads.round(3)}")

    moves = []
    for clip in find_clips(data):
        (pictures, truth, *_), model = clip.episode(FROZEN_ON + 1), tracker.create()
        model.init(pictures[0], truth[0])
        last = [model.update(picture) for picture in pictures[1:]][-1]
        boxes = [model.update(pictures[-1]).box for _ in range(FROZEN_FOR)]
        if last.state == "tracking":
            moves.append((abs(np.subtract(boxes, last.box)) / (last.box[2:] * 2)).max())
    moved = np.count_nonzero(np.array(moves) > 0.001)
    print(f"Frozen: the box moves in {moved} of {len(moves)} clips, by at most {max(moves):.1%}")

    with open_source(data / PENDULUM[0]) as source:
        frames, model = source.frames(), tracker.create()
        model.init(next(frames).image, PENDULUM[1])
        tracking = [model.update(frame.image).state == "tracking" for frame in frames]
    print(f"The pendulum: {np.mean(tracking):.1%} of the frames are `tracking`")


if __name__ == "__main__":
    main()
