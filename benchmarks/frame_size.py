"""The time of an update on the same scenes at three sizes, and in each layout of frame.

    python benchmarks/frame_size.py DATA/otb

Half way through each clip the picture cuts to another scene for ten frames, as the worst frames
are those on which the target is searched for.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from speed import decode

import tracker
from tracker.estimate import Box
from tracker.evaluation.datasets import find_sequences
from tracker.video.source import Frame

SIZES = {"360p": (640, 360), "1080p": (1920, 1080), "4K": (3840, 2160)}
LAYOUTS = {
    "BGR": lambda image: image,
    "RGB, reversed": lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2RGB)[..., ::-1],
    "BGRA": lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2BGRA),
}
FRAMES, CUT = 50, range(25, 35)


def update_seconds(frames: list[Frame], box: Box, size: tuple, layout: Callable) -> list[float]:
    """Each frame is resized just before its update, as a decoder would have just written it."""
    colour = (np.broadcast_to(np.atleast_3d(f.image), (*f.image.shape[:2], 3)) for f in frames)
    scenes = (255 - image[::-1] if n in CUT else image for n, image in enumerate(colour))
    images = (layout(cv2.resize(image, size)) for image in scenes)
    model, seconds = tracker.create(), []
    model.init(next(images), box * np.tile(np.divide(size, frames[0].image.shape[1::-1]), 2))
    for image in images:
        began = time.thread_time()
        model.update(image)
        seconds.append(time.thread_time() - began)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the default tracker on large frames.")
    parser.add_argument("path", type=Path, help="a folder of sequences")
    clips = [decode(each, FRAMES, None) for each in find_sequences(parser.parse_args().path)]
    cv2.setNumThreads(1)
    tracker.prepare()
    print("| ms: mean / 99th percentile / worst | " + " | ".join(SIZES) + " |\n|---|---|---|---|")
    for name, layout in LAYOUTS.items():
        cells = []
        for size in SIZES.values():
            ms = 1000 * np.concatenate([update_seconds(*clip, size, layout) for clip in clips])
            cells.append(f"{ms.mean():.1f} / {np.percentile(ms, 99):.1f} / {ms.max():.1f}")
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
