"""Processor time of a batch, beside that of another checkout of sparsetrack in the same run.

python benchmarks/batch.py [OTHER_CHECKOUT] [--clips 100]

The other checkout needs its own .venv. Both should have compiled their kernels already.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from jobs import box
from reading import make_clip


def seconds(python: Path, *arguments: object, folder: Path) -> float:
    """Of the command and its workers."""
    command = [python, "-c", "from tracker.cli import main; main()", "track", *map(str, arguments)]
    before = os.times()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description="Time a batch.")
    parser.add_argument("other", type=Path, nargs="?")
    parser.add_argument("--clips", type=int, default=100)
    options = parser.parse_args()
    pythons = {"this": Path(sys.executable)}
    if options.other:
        pythons["other"] = options.other.absolute() / ".venv/bin/python"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        clip, clips = make_clip(folder, 360, 120), folder / "clips"
        clips.mkdir()
        for number in range(options.clips):
            shutil.copy(clip, clips / f"{number}.mp4")
        for python in pythons.values():
            seconds(python, clip, box(360), "--summary", "warm.csv", folder=folder)
        for run in ("first run", "run again"):
            found = {
                name: seconds(python, clips, box(360), "-o", name, folder=folder)
                for name, python in pythons.items()
            }
            ratio = f"; ratio {found['this'] / found['other']:.2f}" if options.other else ""
            print(f"{run}: {', '.join(f'{k} {v:.1f} s' for k, v in found.items())}{ratio}")


if __name__ == "__main__":
    main()
