"""Velocities against exact truth, by the automatic smoothing and by a window of seven frames.

    python benchmarks/velocity.py SCENES.py DATA/lab [--seed N]

SCENES.py yields `bounces`, and renders any path with `scene`. Each is written as H.264 and tracked.
"""

import argparse
import runpy
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import tracker
from tracker.pipeline import follow
from tracker.project.measures import Measurement
from tracker.project.measures.events import event_table
from tracker.project.motion import measure
from tracker.track import Track
from tracker.video import open_source

FPS, WINDOWS = 30, (None, 7)
Case = tuple[object, np.ndarray]  # a scene, and its true velocities in pixels a second


def tracked(clip: Path, box: tuple[float, ...], start: int = 0) -> Track:
    track = Track()
    with open_source(clip) as source:
        for step in follow(source.frames(start), [(tracker.create(), box)]):
            track.put(step.frame.index, step.frame.time_s, step.estimates[0])
    return track


def circles(scenes: dict, random: np.random.Generator) -> Iterator[Case]:
    for radius, contrast in ((30, 0), (30, 60), (45, 0), (45, 60)):
        turn = np.exp(1j * (2 * np.pi * np.arange(60) / 15 + random.uniform(0, 7)))
        path, velocity = 240 + 160j + radius * turn, 2j * np.pi * FPS / 15 * radius * turn
        centres = np.column_stack([path.real, path.imag])[:, None]
        yield scenes["scene"]("", centres, random, contrast), velocity.view(float).reshape(-1, 2)


def creeping(scenes: dict, random: np.random.Generator) -> Iterator[Case]:
    for step in (0.1, 0.3, 1.0):
        centres = np.add((100, 160), np.outer(np.arange(120), (step, step / 3)))[:, None]
        yield scenes["scene"]("", centres, random, 300), np.tile((step, step / 3), (120, 1)) * FPS


def misses(cases: Iterator[Case]) -> np.ndarray:
    """For each window, every frame's error as a share of its clip's peak speed."""
    found = []
    for scene, truth in cases:
        with tempfile.TemporaryDirectory() as folder:
            box = tuple(map(float, scene.first_box(0).split(",")))
            track = tracked(scene.write(Path(folder, "clip.mp4")), box)
        errors = [np.hypot(*(measure(track, None, w).velocity - truth).T) for w in WINDOWS]
        found.append(np.nan_to_num(errors, nan=np.inf) / np.hypot(*truth.T).max())
    return np.hstack(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes")
    parser.add_argument("lab", type=Path)
    parser.add_argument("--seed", type=int, default=1000)
    arguments = parser.parse_args()
    scenes, random = runpy.run_path(arguments.scenes), np.random.default_rng(arguments.seed)
    bounces = ((scene, v * (100, -100)) for scene, v in scenes["bounces"](arguments.seed, 8))
    kinds = {
        "bounces": bounces,
        "circles": circles(scenes, random),
        "slow": creeping(scenes, random),
    }
    for kind, cases in kinds.items():
        for window, errors in zip(WINDOWS, misses(cases), strict=True):
            print(
                f"{kind}, smoothing {window or 'auto'}: {np.mean(errors <= 0.03):.1%} within 3%, "
                f"RMS {np.sqrt(np.mean(errors**2)):.2%}, worst {errors.max():.1%}"
            )
    ball = tracked(arguments.lab / "bounce.mp4", (467, 13.5, 49.5, 50.5), 6)
    events = event_table(Measurement({"ball": ball}), "").rows
    ratios = [row["restitution"] for row in events if row["event"] == "impact"]
    print("bounce.mp4's first restitutions:", *(f"{ratio:.3f}" for ratio in ratios[:2]))


if __name__ == "__main__":
    main()
