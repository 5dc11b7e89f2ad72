"""Made-up clips that take a tracker down each of its paths, so that all its kernels get called."""

import json
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

CALLS_FILE = Path(__file__).with_name("kernel_calls.json")
SIDE = 256
SEEN_FRAMES = 7  # enough for the trackers that learn in batches
USUAL_BOX = (96, 96, 32, 32)

_lock = threading.RLock()
_begun: set[str] = set()
_done: set[str] = set()


def rehearse_once(name: str, like: Any) -> None:
    """Compile or load the calls listed for `name`, then let a new tracker `like` touch the rest."""
    if name in _done:
        return
    with _lock:
        if name in _begun | _done:  # the rehearsal's own `init` comes back here
            return
        from tracker.kernels.ahead import compile_ahead

        _begun.add(name)
        try:
            compile_ahead(listed_calls().get(name, []))
            for channels in (3, 1):
                play(type(like)(type(like.settings)()), USUAL_BOX, channels, hidden_frames=4)
        finally:
            _begun.remove(name)
        _done.add(name)


def listed_calls() -> dict[str, list[str]]:
    return json.loads(CALLS_FILE.read_bytes())


def play(model: Any, box: tuple[int, ...], channels: int, hidden_frames: int) -> None:
    frames = _clip(box, channels, hidden_frames)
    model.init(next(frames), box)
    for frame in frames:
        model.update(frame)
    model.update(frame[::-1])  # a view with other strides
    model.inspect()


def _clip(box: tuple[int, ...], channels: int, hidden_frames: int) -> Iterator[NDArray]:
    """A target drifts, vanishes and comes back."""
    rng = np.random.default_rng(0)
    x, y, w, h = box

    def blocks(height: int, width: int, low: int, high: int) -> NDArray:
        levels = rng.integers(low, high, (height // 4, width // 4, channels), np.uint8)
        return levels.repeat(4, axis=0).repeat(4, axis=1)

    scene, target = blocks(SIDE, SIDE, 100, 140), blocks(h, w, 0, 256)
    for step in range(SEEN_FRAMES + 2):
        if step == SEEN_FRAMES:
            yield from [scene] * hidden_frames
        frame = scene.copy()
        frame[y : y + h, x + step : x + step + w] = target
        yield frame
