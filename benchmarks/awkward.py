"""Track every clip in a folder from frames 0 and 35, and compare it with NAME.truth.csv.

Each is also read on, by jumps and backwards, which must give the same frames.

python benchmarks/awkward.py DATA/awkward [--tracker NAME]
"""

import argparse
import io
import subprocess
import sys
from pathlib import Path

import numpy as np

from tracker import DEFAULT_TRACKER
from tracker.boxes import centre_errors
from tracker.errors import InputError
from tracker.video import open_source

STARTS = (0, 35)
TRUTH_ENDING = ".truth.csv"  # with the columns frame,time_s,x,y,w,h


def check(clip: Path, truth: np.ndarray, start: int, tracker: str) -> str:
    box = ",".join(map(str, truth[start, 2:]))
    command = [Path(sys.executable).with_name("sparsetrack"), "track", clip, f"--box={box}"]
    command += [f"--start={start}", f"--tracker={tracker}"]
    if clip.is_dir() or clip.suffix in (".tif", ".png"):
        command.append("--fps=30")
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode:
        return f"refused: {run.stderr.strip()}"
    rows = np.genfromtxt(
        io.StringIO(run.stdout), delimiter=",", skip_header=1, usecols=(0, 1, 3, 4, 5, 6), ndmin=2
    )
    expected = truth[start : start + len(rows)]
    assert (rows[:, 0] == expected[:, 0]).all()
    errors = centre_errors(rows[:, 2:], expected[:, 2:])
    notices = [line for line in run.stderr.splitlines() if clip.name in line]
    return (
        f"{len(rows)} of {len(truth) - start} frames, "
        f"times within {1000 * np.abs(rows[:, 1] - expected[:, 1]).max():.2f} ms, "
        f"{(errors <= 3).mean():.0%} within 3 px (worst {errors.max():.1f}) {' '.join(notices)}"
    )


def check_routes(clip: Path) -> str:
    try:
        with open_source(clip) as source:
            frames = {frame.index: frame for frame in source.frames()}
    except InputError:
        return "refused"
    with open_source(clip) as source:
        others = [*map(source.frame, np.random.default_rng(0).permutation(list(frames)).tolist())]
        others += source.frames(max(frames), 0)
    same = sum(
        each.time_s == frames[each.index].time_s
        and np.array_equal(each.image, frames[each.index].image)
        for each in others
    )
    return f"{same} of {2 * len(frames)} frames alike by jumps and backwards"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tracker", default=DEFAULT_TRACKER)
    arguments = parser.parse_args()
    for path in sorted(arguments.folder.rglob(f"*{TRUTH_ENDING}")):
        clip = path.with_name(path.name.removesuffix(TRUTH_ENDING))
        truth = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)
        print(f"{clip.name}: {check_routes(clip)}")
        for start in (start for start in STARTS if start < len(truth)):
            print(f"{clip.name} from {start}: {check(clip, truth, start, arguments.tracker)}")


if __name__ == "__main__":
    main()
