"""Diffusing beads from the file to the mean squared displacement, beside trackpy in the same run.

    uv run --group benchmarks python benchmarks/beads.py DATA/lab/beads.mp4

Each job is a whole process, imports included. trackpy follows its own walkthrough, with numba.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

PIXEL_UM, FPS = 100 / 285, 24


def trackpy_job(clip: str) -> None:
    import av
    import trackpy

    trackpy.quiet()
    with av.open(clip) as video:
        frames = [frame.to_ndarray(format="gray") for frame in video.decode(video=0)]
    found = trackpy.batch(frames, 11, invert=True, minmass=20)
    tracks = trackpy.filter_stubs(trackpy.link(found, 5, memory=3), 25)
    means = tracks.reset_index(drop=True).groupby("particle").mean()
    beads = means[(means["mass"] > 50) & (means["size"] < 2.6) & (means["ecc"] < 0.3)].index
    tracks = tracks[tracks["particle"].isin(beads)]
    msd = trackpy.emsd(trackpy.subtract_drift(tracks, trackpy.compute_drift(tracks)), PIXEL_UM, FPS)
    print(np.exp(np.polyfit(np.log(msd.index), np.log(msd), 1)[1]))


def theirs(clip: Path) -> float:
    command = [sys.executable, __file__, str(clip), "--only-trackpy"]
    return float(subprocess.run(command, check=True, capture_output=True).stdout)


def ours(clip: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "msd.csv")
        command = [Path(sys.executable).with_name("sparsetrack"), "track", clip, "--find", "all"]
        command += ["--pixel-size", f"{PIXEL_UM}um", "--msd", table, "-o", Path(folder, "a.csv")]
        subprocess.run(command, check=True, capture_output=True)
        return 1e12 * float(next(csv.DictReader(table.read_text().splitlines()))["slope_m2_s"])


def timed(job: Callable[[Path], float], clip: Path) -> tuple[float, float, float]:
    """Its answer, its seconds, and its seconds of processor time."""
    began, spent = time.perf_counter(), sum(os.times()[2:4])
    return job(clip), time.perf_counter() - began, sum(os.times()[2:4]) - spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clip", type=Path)
    parser.add_argument("--repeats", type=int, default=2, help="the quickest of each counts")
    parser.add_argument("--only-trackpy", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.only_trackpy:
        trackpy_job(str(arguments.clip))
        return
    runs = [
        [timed(job, arguments.clip) for job in (ours, theirs)] for _ in range(arguments.repeats)
    ]
    best = np.min(runs, axis=0)
    for name, (msd, wall, processor) in zip(("sparsetrack", "trackpy"), best, strict=True):
        print(f"{name}: {msd:.3f} µm² a second, in {wall:.1f} s, or {processor:.1f} s of processor")
    print(
        "Ours over trackpy's: {:.2f} in answer, {:.2f} in time, {:.2f} in processor".format(
            *best[0] / best[1]
        )
    )


if __name__ == "__main__":
    main()
