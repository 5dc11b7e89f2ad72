"""Trackers' frames per processor second, as a ratio to OpenCV's CSRT in the same run.

    python benchmarks/speed.py DATA/otb -t sparse -t paper
    python benchmarks/speed.py DATA/footage -t sparse --peer-frames 40

Frames are decoded beforehand and every library gets one thread. The trackers take turns on each
sequence, so that a change in the machine's load falls on all of them. `init` is counted.
"""

import argparse
import itertools
import time
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

import tracker
from tracker.cli.progress import progress
from tracker.estimate import Box
from tracker.evaluation.datasets import Sequence, find_sequences
from tracker.pipeline import follow
from tracker.video.source import Frame

PEER = "csrt"
WARM_UP_FRAMES = 30  # enough for each tracker to have loaded its kernels


def decode(sequence: Sequence, limit: int | None, height: int | None) -> tuple[list[Frame], Box]:
    """The frames from the first box on, and that box."""
    with sequence.open() as source:
        frames = list(itertools.islice(source.frames(sequence.start), limit))
        zoom = height / source.size[1] if height else 1
    if height:
        images = (cv2.resize(frame.image, None, fx=zoom, fy=zoom) for frame in frames)
        frames = [
            Frame(frame.index, frame.time_s, np.asarray(image, np.uint8))
            for frame, image in zip(frames, images, strict=True)
        ]
    return frames, tuple(sequence.truth[sequence.start] * zoom)


def processor_seconds(name: str, frames: list[Frame], box: Box) -> float:
    starts = [(tracker.create(name), box)]
    began = time.process_time()
    for _ in follow(frames, starts):
        pass
    return time.process_time() - began


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Time trackers against OpenCV's CSRT.")
    parser.add_argument("paths", nargs="+", type=Path, help="sequences, or folders of them")
    parser.add_argument(
        "-t", "--tracker", action="append", choices=tracker.TRACKER_NAMES, help="default: all"
    )
    parser.add_argument("--frames", type=int, help="use at most so many of each sequence")
    parser.add_argument("--peer-frames", type=int, help="time CSRT on so many, and scale that up")
    parser.add_argument("--height", type=int, help="resize the frames and boxes, as to 1080")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    sequences = [sequence for path in arguments.paths for sequence in find_sequences(path)]
    if not sequences:
        raise SystemExit("There are no sequences with truth there.")
    seconds = dict.fromkeys([*(arguments.tracker or tracker.TRACKER_NAMES), PEER], 0.0)
    cv2.setNumThreads(1)
    warm_up = decode(sequences[0], WARM_UP_FRAMES, None)
    for name in seconds:
        processor_seconds(name, *warm_up)
    count = 0
    # The limit reaches only the libraries loaded so far, so it follows the warm-up.
    with threadpool_limits(1), progress("Timing", len(sequences), "sequences") as advance:
        for sequence in sequences:
            frames, box = decode(sequence, arguments.frames, arguments.height)
            count += len(frames)
            for name in seconds:
                timed = frames[: arguments.peer_frames] if name == PEER else frames
                seconds[name] += processor_seconds(name, timed, box) * len(frames) / len(timed)
            advance()
    print(f"{len(sequences)} sequences, {count:,} frames\n")
    print("| Tracker | Frames per processor second | Ratio to CSRT |\n|---|---|---|")
    for name, spent in seconds.items():
        print(f"| `{name}` | {count / spent:,.0f} | {seconds[PEER] / spent:.1f}× |")


if __name__ == "__main__":
    main()
