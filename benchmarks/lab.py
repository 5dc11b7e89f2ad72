"""Measurements on real clips whose answers are known, and what `--steady` costs.

python benchmarks/lab.py DATA/lab
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import cv2
import numpy as np

from tracker import Estimate, create
from tracker.pipeline import follow
from tracker.project.measures import Choices, Measurement, Zone, summary_rows
from tracker.track import Track
from tracker.video import open_source
from tracker.video.writer import VideoWriter

COMMAND = [Path(sys.executable).with_name("sparsetrack"), "track"]
CENTRE = "centre=309,235,105"
RACK = ("110,960,50,75", "110,730,60,60", "5,385,55,50", "60,325,50,50")


def track(clip: Path, options: str, table: str = "track.csv") -> list[dict[str, str]]:
    subprocess.run(
        [*COMMAND, clip, "-o", "track.csv", *options.split()], check=True, capture_output=True
    )
    return list(csv.DictReader(Path(table).read_text().splitlines()))


def pendulum(lab: Path) -> None:
    period = track(
        lab / "pendulum.mp4", "--box 441,564,37,40 --fit x=sine --fit-table f.csv", "f.csv"
    )[0]
    print(f"Pendulum: {float(period['value']):.4f} ± {float(period['margin_95']):.4f} s")


def cups(lab: Path) -> None:
    rows = track(lab / "cups.mp4", "--start 2 --box 248.8,53.1,9,6.4")
    marks = csv.DictReader((lab / "cups.points.csv").read_text().splitlines())
    true = {m["frame"]: complex(float(m["x"]), float(m["y"])) for m in marks if "7" in m["target"]}
    claimed = {row["frame"]: row for row in rows if row["state"] == "tracking"}
    misses = [
        abs(complex(x + w / 2, y + h / 2) - true.get(frame, np.inf))
        for frame, row in claimed.items()
        for x, y, w, h in [[float(row[key]) for key in "xywh"]]
    ]
    print(f"Cup: {len(claimed)} frames are `tracking`, within {max(misses):.1f} px of its marks")


def loop(lab: Path) -> None:
    with open_source(lab / "loop.mp4") as source:
        steps = follow(source.frames(), [(create(), (535.48, 511.77, 239.11, 63))])
        rows = [step.estimates[0] for step in steps]
    tracking = sum(row.state == "tracking" for row in rows)
    angles = [row.angle for row in rows if np.isfinite(row.angle)]
    print(f"Loop: {tracking} of {len(rows)} frames are `tracking`, and {len(angles)} have an angle")
    print(f"The last of those is {angles[-1]:.0f}°")


def pucks(lab: Path) -> None:
    options = "--start 5 --find 2 --scale 33,183,33,220,10cm --mass 48g --summary s.csv --range"
    for name, frames in (("before", "5,11"), ("after", "20,26")):
        row = track(lab / "pucks.mp4", f"{options} {frames}", "s.csv")[0]
        x, y = (1000 * float(row[f"mean_p{axis}_total_kg_m_s"]) for axis in "xy")
        print(f"Pucks' momentum {name}: ({x:.1f}, {y:.1f}) g·m/s")


def squat(lab: Path) -> None:
    rows = track(lab / "squat.mp4", "--steady " + " ".join(f"--box {box}" for box in RACK))
    for number, box in enumerate(RACK):
        keys = "x", "y", "w", "h", "x_px", "y_px"
        own = np.array([[float(r[k] or "nan") for k in keys] for r in rows[number :: len(RACK)]])
        seen, left = (
            np.hypot(*(np.nanmax(points, axis=0) - np.nanmin(points, axis=0)))
            for points in (own[:, :2] + own[:, 2:4] / 2, own[:, 4:])
        )
        print(f"Rack at {box}: {seen:.1f} px become {left:.1f}, or {left / seen:.2f}")


def mouse_reference(lab: Path, zone: Zone) -> tuple[np.ndarray, dict]:
    """idTracker's centres, and our summary of them."""
    centres, theirs = np.loadtxt(lab / "mouse.idtracker.tsv", skiprows=1, usecols=(0, 1)), Track()
    for frame, (x, y) in enumerate(centres):
        theirs.put(frame, frame / 30, Estimate((x - 1, y - 1, 2, 2)))
    (row,) = summary_rows(Measurement({"": theirs}, Choices(zones=(zone,))), "")
    return centres, row


def mouse(lab: Path) -> None:
    (ours,) = track(lab / "mouse.mp4", f"--find all --zone {CENTRE} --summary s.csv", "s.csv")
    centres, row = mouse_reference(lab, Zone.parse(CENTRE))
    for key in ("distance_px", "time_in_centre_s", "entries_centre"):
        print(f"Mouse's {key}: {float(ours[key]):.1f}, and from idTracker's centres {row[key]:.1f}")
    print(f"The plain sum of idTracker's steps: {np.hypot(*np.diff(centres, axis=0).T).sum():.0f}")


def steady(lab: Path) -> None:
    with (
        open_source(lab / "squat.mp4") as source,
        VideoWriter(Path("hd.mp4"), (1080, 1920), 60) as writer,
    ):
        for frame in source.frames():
            writer.write(cv2.resize(frame.image, (1080, 1920)))
    for clip, box in ((Path("hd.mp4"), "308,365,306,315"), (lab / "spiders.mp4", "756,675,26,20")):
        seconds = []
        for more in ("", "--steady") * 2:
            began = time.perf_counter(), sum(os.times()[2:4])
            track(clip, f"--box {box} {more}")
            seconds.append(np.subtract((time.perf_counter(), sum(os.times()[2:4])), began))
        wall, processor = np.minimum(*seconds[1::2]) / np.minimum(*seconds[::2])
        print(
            f"--steady on {clip.name}: {wall:.2f} times the time, {processor:.2f} of the processor"
        )


def main() -> None:
    jobs = {job.__name__: job for job in (pendulum, cups, loop, pucks, squat, mouse, steady)}
    parser = argparse.ArgumentParser(description="Measure the lab clips on the command line.")
    parser.add_argument("lab", type=Path)
    parser.add_argument("--only", action="append", choices=jobs)
    arguments = parser.parse_args()
    lab = arguments.lab.resolve()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in arguments.only or jobs:
            jobs[name](lab)


if __name__ == "__main__":
    main()
