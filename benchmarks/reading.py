"""Processor time for reading and scrubbing, on clips that ffmpeg makes here.

python benchmarks/reading.py [PART …] [--clips FOLDER]
"""

import argparse
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from tracker.video import open_source

CURVES = {"HLG": 18, "PQ": 16}
PERIOD = 120  # frames, after which the motion repeats and the clip can be looped without encoding


def box_at(index: int, height: int) -> tuple[int, int, int, int]:
    turn, side = 2 * np.pi * index / PERIOD, height // 8
    x, y = 0.8 + 0.25 * np.cos(turn), 0.45 + 0.15 * np.sin(turn)
    return round(height * x), round(height * y), side, side


def crowd(count: int) -> list[tuple[int, int, int, int]]:
    """Up to 200 boxes that lie apart on 1080p."""
    return [(40 + 92 * (n % 20), 40 + 100 * (n // 20), 48, 48) for n in range(count)]


def make_clip(folder: Path, height: int, frames: int) -> Path:
    """H.264 at 30 frames a second and about 8 Mbit/s for 1080p: a patch circles over texture."""
    path, loop = folder / f"{height}p-{frames}.mp4", folder / f"{height}p.mp4"
    width, rng = height * 16 // 9, np.random.default_rng(0)
    if not loop.exists():
        scenery = cv2.resize(rng.integers(60, 190, (90, 160, 3), np.uint8), (width, height))
        patch = cv2.resize(rng.integers(0, 256, (6, 6, 3), np.uint8), box_at(0, height)[2:])
        options = (
            f"-v error -f rawvideo -pix_fmt bgr24 -s {width}x{height} -r 30 -i - -c:v libx264 "
            f"-preset superfast -pix_fmt yuv420p -g 60 -b:v {max(7 * height**2, 200_000)}"
        )
        with subprocess.Popen(["ffmpeg", *options.split(), loop], stdin=subprocess.PIPE) as encoder:
            assert encoder.stdin
            for index in range(PERIOD):
                x, y, w, h = box_at(index, height)
                image = np.roll(scenery, round(9 * np.sin(2 * np.pi * index / PERIOD)), axis=1)
                image[y : y + h, x : x + w] = patch
                encoder.stdin.write(image.tobytes())
    if not path.exists():
        ffmpeg("-stream_loop", "-1", "-i", loop, "-c", "copy", "-frames:v", str(frames), path)
    return path


def ffmpeg(*arguments: str | Path) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments], check=True)


def make_hdr(folder: Path, height: int, curve: str) -> Path:
    """10-bit HEVC, whose pictures are the same for each of CURVES."""
    path, untagged = folder / f"{height}p-{curve}.mp4", folder / f"{height}p-untagged.mp4"
    if not untagged.exists():
        options = "-c:v libx265 -preset ultrafast -x265-params log-level=0 -pix_fmt yuv420p10le"
        source = make_clip(folder, height, PERIOD)
        ffmpeg("-i", source, *options.split(), "-b:v", str(7 * height**2), untagged)
    if not path.exists():
        tags = f"transfer_characteristics={CURVES[curve]}:colour_primaries=9:matrix_coefficients=9"
        ffmpeg("-i", untagged, "-c", "copy", "-bsf:v", f"hevc_metadata={tags}", path)
    return path


def opencv_cost(clip: Path) -> float:
    began, capture, frames = time.process_time(), cv2.VideoCapture(str(clip)), 0
    while capture.read()[0]:
        frames += 1
    return (time.process_time() - began) / frames


def rate(folder: Path) -> None:
    clip = make_clip(folder, 1080, 600)
    theirs, ours = np.min([(opencv_cost(clip), reading_cost(clip)) for _ in range(3)], axis=0)
    print(f"1080p H.264: {1000 * ours:.1f} ms a frame, {ours / theirs:.2f} times OpenCV's reader")


def hdr(folder: Path) -> None:
    """Processor time to open and read the same 10-bit HEVC pictures, with and without HDR tags."""
    clips = {name: make_hdr(folder, 1080, name) for name in ("untagged", *CURVES)}
    costs = {name: min(reading_cost(clip) for _ in range(3)) for name, clip in clips.items()}
    for name, cost in costs.items():
        print(f"1080p {name}: {1000 * cost:.1f} ms a frame, {cost / costs['untagged']:.2f} times")


def reading_cost(clip: Path) -> float:
    began = time.process_time()
    with open_source(clip) as source:
        frames = sum(1 for _ in source.frames())
    return (time.process_time() - began) / frames


def seconds(action: Callable[..., object], *arguments: object) -> float:
    began = time.process_time()
    action(*arguments)
    return time.process_time() - began


def scrub(folder: Path) -> None:
    clip = make_clip(folder, 1080, 18_000)
    open_source(clip).close()  # loads PyAV
    print(f"Ten minutes of 1080p: opening {seconds(lambda: open_source(clip).close()):.2f} s")
    with open_source(clip) as source:
        print(f"  first jump to the end {seconds(source.frame, 17_900):.2f} s")
        jumps = [seconds(source.frame, n) for n in random.Random(0).sample(range(17_900), 15)]
        print(f"  later jumps: median {statistics.median(jumps):.2f} s, most {max(jumps):.2f} s")
        backwards = seconds(lambda: sum(1 for _ in source.frames(17_000, 16_701)))
        print(f"  backwards {300 / backwards:.0f} frames/s")


def main() -> None:
    parts = {part.__name__: part for part in (rate, hdr, scrub)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--clips", type=Path, help="a folder that keeps the clips between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts or parts:
            parts[name](arguments.clips or Path(scratch))


if __name__ == "__main__":
    main()
