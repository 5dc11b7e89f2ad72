"""The paper's Table I: each tracker's centre error on Girl, over many seeds.

python benchmarks/paper_table.py DATA/otb/Girl

One seed says little. Another processor rounds differently, which acts like another seed.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

COMMAND = Path(sys.executable).with_name("sparsetrack")
TRACKERS = ("paper", "l1", "ivt", "omist", "sparse")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sequence", help="OTB's Girl")
    parser.add_argument("-t", "--tracker", action="append", help="repeats; default: all five")
    parser.add_argument("--seeds", default="20")
    options = parser.parse_args()
    names = options.tracker or TRACKERS
    with tempfile.TemporaryDirectory() as folder:
        words = [word for name in names for word in ("-t", name)]
        command = [COMMAND, "eval", options.sequence, *words, "--seeds", options.seeds]
        subprocess.run([*command, "-o", folder], check=True, stdout=subprocess.DEVNULL)
        runs = list(csv.DictReader(Path(folder, "summary.csv").read_text().splitlines()))
    print("| Tracker | Mean over seeds | Range of the seeds' means |\n|---|---|---|")
    for name in names:
        means, deviations = (
            np.array([float(run[key]) for run in runs if run["tracker"] == name])
            for key in ("mean_error_px", "std_error_px")
        )
        print(
            f"| `{name}` | {means.mean():.2f} ± {deviations.mean():.2f} "
            f"| {means.min():.2f}–{means.max():.2f} |"
        )


if __name__ == "__main__":
    main()
