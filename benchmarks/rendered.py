"""Identities, speeds and distances on rendered discs, whose truth is exact, through H.264 files.

    python benchmarks/rendered.py SCENES.py [--seed N] [--only identity]

SCENES.py yields the scenes from a seed: `crossings`, `collisions`, `parades`, `turns`, `markers`,
`oblique` and `hand_held`.
"""

import argparse
import runpy
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from lab import track

import tracker
from tracker.boxes import centres
from tracker.pipeline import follow
from tracker.video import open_source
from tracker.video.source import Frame

NEAR, MOST_DEGREES = 6, 15  # pixels; degrees
SPEED = 0.9  # metres a second, of the rolling disc
SCALE = "--scale 0,0,100,0,1m"


def frames_of(scene) -> list[Frame]:
    with open_source(scene.write(Path("scene.mp4"))) as source:
        return list(source.frames())


def holds_identities(scene) -> bool:
    group, (first, *rest) = tracker.create_group(), frames_of(scene)
    for disc in range(2):
        group.add(str(disc), first.image, map(float, scene.first_box(disc).split(",")))
    last = [group.update(frame.image, frame.time_s) for frame in rest][-1]
    misses = centres([last[str(disc)].box for disc in range(2)]) - scene.centres[-1]
    return bool(np.linalg.norm(misses, axis=1).max() < NEAR)


def followed(scene, box: str) -> tuple[list[tracker.Estimate], np.ndarray, np.ndarray]:
    """The estimates, which of them are `tracking`, and their distances from the first thing."""
    start = tracker.create(), tuple(map(float, box.split(",")))
    estimates = [step.estimates[0] for step in follow(frames_of(scene), [start])]
    misses = np.linalg.norm(centres([e.box for e in estimates]) - scene.centres[:, 0], axis=1)
    return estimates, np.array([each.state == "tracking" for each in estimates]), misses


def leaves_its_parade(scene) -> bool:
    """Followed while it is in the picture, and never claimed to be anywhere else."""
    _, is_tracking, misses = followed(scene, scene.first_box(0))
    is_inside = scene.centres[:, 0, 1] < len(scene.frames[0]) - 2 * NEAR
    return is_tracking[is_inside].mean() > 0.8 and misses[is_tracking].max() < 2 * NEAR


def follows_the_turn(scene, box: str, degrees: np.ndarray) -> bool:
    """The last angle is known, and none that is given is off by more than MOST_DEGREES."""
    misses = abs(np.array([each.angle for each in followed(scene, box)[0]]) - degrees)
    return np.isfinite(misses[-1]) and np.nanmax(misses) < MOST_DEGREES


def columns(scene, options: str, *keys: str) -> np.ndarray:
    rows = track(scene.write(Path("scene.mp4")), f"--box {scene.first_box(0)} {options}")
    return np.array([[float(row[key] or "nan") for key in keys] for row in rows])


def identity(scenes: dict, seed: int) -> None:
    for kind in ("crossings", "collisions"):
        held = sum(map(holds_identities, scenes[kind](seed, 20)))
        print(f"{kind}: both identities hold in {held} of 20")
    print(f"parades: {sum(map(leaves_its_parade, scenes['parades'](seed)))} of 10 are right")


def turns(scenes: dict, seed: int) -> None:
    right = sum(follows_the_turn(*each) for each in scenes["turns"](seed))
    print(f"turns: {right} of 10 are within {MOST_DEGREES}° throughout")


def markers(scenes: dict, seed: int) -> None:
    for scene in scenes["markers"](seed):
        found, true = columns(scene, SCALE, "x_m", "y_m", "distance_m"), scene.centres[:, 0]
        error = np.sqrt(np.square(found[:, :2] * (100, -100) - true).sum(axis=1).mean())
        path = np.linalg.norm(np.diff(true, axis=0), axis=1).sum()
        print(f"{scene.name}: RMS {error:.3f} px, {100 * found[-1, 2]:.1f} of {path:.1f} px")


def cameras(scenes: dict, seed: int) -> None:
    slanted, corners = scenes["oblique"](seed)
    for name, scene, options in (
        ("oblique", slanted, f"--plane {','.join(map(str, corners.ravel()))},4m,2.4m"),
        ("hand_held", scenes["hand_held"](seed), f"--steady {SCALE}"),
    ):
        misses = np.hypot(*(columns(scene, options, "vx_m_s", "vy_m_s") - (SPEED, 0)).T)
        print(f"{name}: velocity within {np.percentile(misses, 95) / SPEED:.1%} at the 95th")


def main() -> None:
    jobs = {job.__name__: job for job in (identity, turns, markers, cameras)}
    parser = argparse.ArgumentParser(description="Measure on rendered scenes.")
    parser.add_argument("scenes")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--only", action="append", choices=jobs)
    arguments = parser.parse_args()
    scenes = runpy.run_path(arguments.scenes)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in arguments.only or jobs:
            jobs[name](scenes, arguments.seed)


if __name__ == "__main__":
    main()
