"""Made-up clips that take a tracker down each of its paths, so that all its kernels get called.

After changing a kernel's arguments, run `python -m tracker.tracking.rehearsal` to renew
kernel_calls.json. An outdated list costs only time: what it lacks is compiled on one core.
"""

import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from tracker.tracking import registry
from tracker.tracking.base import Image, Tracker

CALLS_FILE = Path(__file__).with_name("kernel_calls.json")
SIDE = 256
SEEN_FRAMES = 7  # enough for the trackers that learn in batches
USUAL_BOX = (96, 96, 32, 32)
ODD_BOXES = ((96, 96, 4, 4), (8, 8, 224, 224), (8, 96, 200, 8))


def prepare(name: str) -> None:
    """Compile or load what is listed for this tracker, then let a short clip touch the rest."""
    model = registry.create(name)
    if lines := listed_calls().get(name):
        from tracker.kernels.ahead import compile_ahead

        compile_ahead(lines)
    for channels in (3, 1):
        _play(model, USUAL_BOX, channels, hidden_frames=4)


def listed_calls() -> dict[str, list[str]]:
    return json.loads(CALLS_FILE.read_bytes())


def record_calls() -> dict[str, list[str]]:
    """The calls that each tracker makes to kernels in a long rehearsal, with a long loss."""
    from tracker.kernels.calls import recorded_calls

    calls = {}
    for name in registry.TRACKER_NAMES:
        if (model := registry.create(name)).has_kernels:
            with recorded_calls() as lines:
                for box, channels in product((USUAL_BOX, *ODD_BOXES), (3, 1)):
                    _play(model, box, channels, hidden_frames=70 if box == USUAL_BOX else 4)
            calls[name] = sorted(lines)
    return calls


def _play(model: Tracker, box: tuple[int, ...], channels: int, hidden_frames: int) -> None:
    frames = _clip(box, channels, hidden_frames)
    model.init(next(frames), box)
    for frame in frames:
        model.update(frame)
    model.inspect()


def _clip(box: tuple[int, ...], channels: int, hidden_frames: int) -> Iterator[Image]:
    """A target drifts, vanishes and comes back."""
    rng = np.random.default_rng(0)
    x, y, w, h = box

    def blocks(height: int, width: int, low: int, high: int) -> Image:
        levels = rng.integers(low, high, (height // 4, width // 4, channels), np.uint8)
        return levels.repeat(4, axis=0).repeat(4, axis=1)

    scene, target = blocks(SIDE, SIDE, 100, 140), blocks(h, w, 0, 256)
    for step in range(SEEN_FRAMES + 2):
        if step == SEEN_FRAMES:
            yield from [scene] * hidden_frames
        frame = scene.copy()
        frame[y : y + h, x + step : x + step + w] = target
        yield frame


if __name__ == "__main__":
    CALLS_FILE.write_text(json.dumps(record_calls(), indent=2) + "\n", encoding="utf-8")
