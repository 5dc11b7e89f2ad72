"""Do the intervals of fits hold the truth as often as they claim?

    python benchmarks/fit_coverage.py --clips 40 --seed 1

Each clip shows a disc that flies, swings or slows to rest. It is rendered clean, or with noise over
a textured ground, and then compressed, tracked with the default tracker, and fitted.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

import tracker
from tracker.project.measures import Choices, Fitting, Measurement
from tracker.track import Track
from tracker.video import open_source
from tracker.video.writer import VideoWriter

SIZE, FPS = (400, 300), 30
Truth = dict[tuple[str, str, str], float]  # by quantity, model and parameter


def flight(random: np.random.Generator) -> tuple[NDArray, Truth]:
    times = np.arange(random.integers(20, 70)) / FPS
    speed, fall = random.uniform(120, 300) / times[-1], random.uniform(600, 1500) / times[-1] ** 2
    x, y = 40 + speed * times, 250 + fall / 2 * times * (times - times[-1])
    return np.column_stack([x, y]), {
        ("x", "line", "slope"): speed,
        ("y", "parabola", "acceleration"): fall,
        ("vy", "line", "slope"): fall,
        ("ay", "line", "intercept"): fall,
        ("energy", "parabola", "second derivative"): fall**2,
    }


def swing(random: np.random.Generator) -> tuple[NDArray, Truth]:
    times = np.arange(random.integers(70, 120)) / FPS
    period, reach, damping = random.uniform((0.7, 40, 0.05), (1.8, 100, 0.5))
    x = 200 + reach * np.exp(-damping * times) * np.cos(2 * np.pi * times / period)
    rate = np.hypot(2 * np.pi / period, damping)
    return np.column_stack([x, np.full(len(x), 150.3)]), {
        ("x", "sine", "period"): period,
        ("x", "sine", "amplitude"): reach,
        ("x", "sine", "damping"): damping,
        ("vx", "sine", "amplitude"): reach * rate,
        ("vx", "sine", "period"): period,
        ("ax", "sine", "amplitude"): reach * rate**2,
    }


def slowing(random: np.random.Generator) -> tuple[NDArray, Truth]:
    times = np.arange(random.integers(40, 70)) / FPS
    length, rate, way = random.uniform((150, 0.6, 0), (280, 1.5, 0.6))
    along = length * (1 - np.exp(-rate * times))
    return 50 + np.outer(along, (np.cos(way), np.sin(way))), {
        ("x", "exponential", "rate"): -rate,
        ("speed", "exponential", "amplitude"): length * rate,
        ("speed", "a*exp(-k*t)", "k"): rate,
        ("distance", "exponential", "rate"): -rate,
    }


def tracked(centres: NDArray, random: np.random.Generator, is_noisy: bool) -> Track:
    grain = cv2.GaussianBlur(random.standard_normal(SIZE[::-1], np.float32), (0, 0), 3)
    ground, radius = 170 + is_noisy * random.uniform(60, 160) * grain, random.uniform(8, 16)
    across, down = np.meshgrid(*(np.arange(side, dtype=np.float32) + 0.5 for side in SIZE))
    with tempfile.TemporaryDirectory() as folder:
        with VideoWriter(clip := Path(folder, "clip.mp4"), SIZE, FPS) as writer:
            for x, y in centres.tolist():
                cover = np.clip(radius + 0.5 - np.hypot(across - x, down - y), 0, 1)
                noise = (6 if is_noisy else 1) * random.standard_normal(ground.shape, np.float32)
                writer.write(np.clip(ground + cover * (45 - ground) + noise, 0, 255).astype("u1"))
        model, track = tracker.create(), Track()
        box = (*(centres[0] - radius - 2), 2 * radius + 4, 2 * radius + 4)
        with open_source(clip) as source:
            for frame in source.frames():
                found = model.update(frame.image) if frame.index else model.init(frame.image, box)
                track.put(frame.index, frame.time_s, found)
    return track


def held(cases: list[tuple[Track, Truth]]) -> dict[str, NDArray]:
    """For each kind of fit, the shares that hold the truth within their 68% and 95% intervals."""
    found = defaultdict(list)
    for track, truth in cases:
        measurement = Measurement({"disc": track}, Choices(masses_kg={"disc": 1.0}))
        for (quantity, model, name), value in truth.items():
            fitted = measurement.fit(Fitting(("disc",), quantity, model))[name]
            within = abs(fitted.value - value) <= np.array([fitted.uncertainty, fitted.margin])
            found[f"{name} of {model} through {quantity}"].append(within)
    found["all"] = [row for rows in found.values() for row in rows]
    return {label: np.mean(rows, axis=0) for label, rows in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description="Count how often fits' intervals hold the truth.")
    parser.add_argument("--clips", type=int, default=40, help="of each motion, clean and noisy")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    random = np.random.default_rng(arguments.seed)
    motions = [kind(random) for _ in range(arguments.clips) for kind in (flight, swing, slowing)]
    clean, noisy = (
        held([(tracked(centres, random, is_noisy), truth) for centres, truth in motions])
        for is_noisy in (False, True)
    )
    print(f"{'Share of fits that hold the truth':46} clean 68%, 95%   noisy 68%, 95%")
    for label in clean:
        print(f"{label:46}", *(f"{share:7.3f}" for share in (*clean[label], *noisy[label])))


if __name__ == "__main__":
    main()
