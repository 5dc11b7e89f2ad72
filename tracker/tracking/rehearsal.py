"""A tiny made-up clip that takes a tracker down each of its paths, so that its kernels load."""

import numpy as np

from tracker.tracking.base import Image, Tracker

BOX = (40, 32, 32, 32)
SEEN_FRAMES = 7  # enough for the trackers that learn in batches
HIDDEN_FRAMES = 4


def rehearse(model: Tracker) -> None:
    """Follow a target, lose it and find it again, in colour and then in grey."""
    for channels in (3, 1):
        first, *rest = _clip(channels)
        model.init(first, BOX)
        for frame in rest:
            model.update(frame)
        model.inspect()


def _clip(channels: int) -> list[Image]:
    rng = np.random.default_rng(0)
    x, y, w, h = BOX

    def blocks(height: int, width: int, low: int, high: int) -> Image:
        levels = rng.integers(low, high, (height // 4, width // 4, channels), np.uint8)
        return levels.repeat(4, axis=0).repeat(4, axis=1)

    scene, target = blocks(96, 128, 100, 140), blocks(h, w, 0, 256)
    frames = [scene.copy() for _ in range(SEEN_FRAMES + HIDDEN_FRAMES + 2)]
    for step, frame in enumerate(frames[:SEEN_FRAMES] + frames[-2:]):
        frame[y : y + h, x + step : x + step + w] = target
    return frames
