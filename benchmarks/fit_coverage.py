"""Do the intervals of fits hold the truth as often as they claim?

    python benchmarks/fit_coverage.py --clips 60 --seed 1

Each clip shows a disc that rolls, flies or swings over a random ground. It is rendered with
noise, compressed, tracked with the default tracker, and fitted.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

import tracker
from tracker.project.measures import Fit, Fitting, Measurement
from tracker.track import Track
from tracker.video import open_source
from tracker.video.writer import VideoWriter

SIZE, FPS = (400, 300), 30
Truth = dict[tuple[str, str, str], float]  # by quantity, model and parameter


def motions(random: np.random.Generator) -> Iterator[tuple[NDArray, Truth]]:
    times = np.arange(random.integers(20, 70)) / FPS
    speed, fall = random.uniform(120, 300) / times[-1], random.uniform(600, 1500) / times[-1] ** 2
    x, y = 40 + speed * times, 250 + fall / 2 * times * (times - times[-1])
    truth = {("x", "line", "slope"): speed, ("y", "parabola", "acceleration"): fall}
    yield np.column_stack([x, y]), truth | {("vy", "line", "slope"): fall}
    times = np.arange(random.integers(80, 160)) / FPS
    period, reach, damping = random.uniform((0.9, 40, 0.05), (2, 110, 0.5))
    x = 200 + reach * np.exp(-damping * times) * np.cos(2 * np.pi * times / period)
    values = {"period": period, "amplitude": reach, "damping": damping}
    yield (
        np.column_stack([x, np.full(len(x), 150.3)]),
        {("x", "sine", name): value for name, value in values.items()},
    )


def tracked(centres: NDArray, random: np.random.Generator) -> Track:
    grain = cv2.GaussianBlur(random.standard_normal(SIZE[::-1], np.float32), (0, 0), 3)
    ground, radius = 170 + random.uniform(0, 160) * grain, random.uniform(8, 16)
    across, down = np.meshgrid(*(np.arange(side, dtype=np.float32) + 0.5 for side in SIZE))
    with tempfile.TemporaryDirectory() as folder:
        with VideoWriter(clip := Path(folder, "clip.mp4"), SIZE, FPS) as writer:
            for x, y in centres.tolist():
                cover = np.clip(radius + 0.5 - np.hypot(across - x, down - y), 0, 1)
                noise = 2 * random.standard_normal(ground.shape, np.float32)
                writer.write(np.clip(ground + cover * (45 - ground) + noise, 0, 255).astype("u1"))
        model, track = tracker.create(), Track()
        box = (*(centres[0] - radius - 2), 2 * radius + 4, 2 * radius + 4)
        with open_source(clip) as source:
            for frame in source.frames():
                found = model.update(frame.image) if frame.index else model.init(frame.image, box)
                track.put(frame.index, frame.time_s, found)
    return track


def textbook_margin(fit: Fit, name: str) -> float:
    """The 95% margin of a polynomial's parameter, if errors were independent."""
    terms = len(fit.parameters)
    design = np.vander(fit.x - fit.start, terms, increasing=True) / [1, 1, 2][:terms]
    variances = np.diag(np.linalg.inv(design.T @ design)) * len(fit.x) / (len(fit.x) - terms)
    return 2 * fit.residual * np.sqrt(variances[fit.parameters.index(fit[name])])


def report(cases: list[tuple[Track, Truth]]) -> None:
    held = defaultdict(list)
    for track, truth in cases:
        measurement = Measurement({"disc": track})
        for (quantity, model, name), value in truth.items():
            fit = measurement.fit(Fitting(("disc",), quantity, model))
            miss = abs(fit[name].value - value)
            textbook = np.nan if model == "sine" else miss <= textbook_margin(fit, name)
            within = miss <= fit[name].uncertainty, miss <= fit[name].margin, textbook
            held[f"{name} of a {model} through {quantity}"].append(within)
    held["all"] = [row for rows in held.values() for row in rows]
    print(f"{'Share of fits that hold the truth':42} 68%   95%   textbook 95%")
    for label, rows in held.items():
        print(f"{label:42}", "  ".join(f"{share:.2f}" for share in np.mean(rows, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description="Count how often fits' intervals hold the truth.")
    parser.add_argument("--clips", type=int, default=60, help="of each kind")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    random = np.random.default_rng(arguments.seed)
    kinds = (kind for _ in range(arguments.clips) for kind in motions(random))
    report([(tracked(centres, random), truth) for centres, truth in kinds])


if __name__ == "__main__":
    main()
