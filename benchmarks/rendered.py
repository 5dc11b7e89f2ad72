"""Identities, speeds and distances on rendered discs, whose truth is exact, through H.264 files.

    python benchmarks/rendered.py SCENES.py [--seed N]

SCENES.py yields the scenes from a seed: `crossings`, `collisions`, `markers`, `oblique` and
`hand_held`.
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
from tracker.video import open_source

SPEED = 0.9  # metres a second, of the rolling disc
SCALE = "--scale 0,0,100,0,1m"


def holds_identities(scene) -> bool:
    group = tracker.create_group()
    with open_source(scene.write(Path("scene.mp4"))) as source:
        first, *rest = source.frames()
    for disc in range(2):
        group.add(str(disc), first.image, map(float, scene.first_box(disc).split(",")))
    last = [group.update(frame.image, frame.time_s) for frame in rest][-1]
    misses = centres([last[str(disc)].box for disc in range(2)]) - scene.centres[-1]
    return bool(np.linalg.norm(misses, axis=1).max() < 6)


def columns(scene, options: str, *keys: str) -> np.ndarray:
    rows = track(scene.write(Path("scene.mp4")), f"--box {scene.first_box(0)} {options}")
    return np.array([[float(row[key] or "nan") for key in keys] for row in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure on rendered scenes.")
    parser.add_argument("scenes")
    parser.add_argument("--seed", type=int, default=1000)
    arguments = parser.parse_args()
    scenes, seed = runpy.run_path(arguments.scenes), arguments.seed
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for kind in ("crossings", "collisions"):
            held = sum(map(holds_identities, scenes[kind](seed, 20)))
            print(f"{kind}: both identities hold in {held} of 20")
        for scene in scenes["markers"](seed):
            found, true = columns(scene, SCALE, "x_m", "y_m", "distance_m"), scene.centres[:, 0]
            error = np.sqrt(np.square(found[:, :2] * (100, -100) - true).sum(axis=1).mean())
            path = np.linalg.norm(np.diff(true, axis=0), axis=1).sum()
            print(f"{scene.name}: RMS {error:.3f} px, {100 * found[-1, 2]:.1f} of {path:.1f} px")
        slanted, corners = scenes["oblique"](seed)
        for name, scene, options in (
            ("oblique", slanted, f"--plane {','.join(map(str, corners.ravel()))},4m,2.4m"),
            ("hand_held", scenes["hand_held"](seed), f"--steady {SCALE}"),
        ):
            misses = np.hypot(*(columns(scene, options, "vx_m_s", "vy_m_s") - (SPEED, 0)).T)
            print(f"{name}: velocity within {np.percentile(misses, 95) / SPEED:.1%} at the 95th")


if __name__ == "__main__":
    main()
